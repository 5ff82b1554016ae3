package dev.weft.fabric.ufm;

import dev.weft.api.internal.v1.ReadEventsRequest;
import dev.weft.api.internal.v1.UfmEvents;
import dev.weft.api.v1.Event;
import dev.weft.fabric.endpoints.StoredEndpoint;
import dev.weft.fabric.registry.NodeFinder;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.event.EventLog;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The events that an endpoint shows: its fabric's newest, less those that were deleted. */
final class FabricEvents {
  private static final Pattern PORT = Pattern.compile(".*/nodes/(\\w+)/ports/(\\d+)");

  private final EventLog log;
  private final Records records;

  FabricEvents(EventLog log, Records records) {
    this.log = log;
    this.records = records;
  }

  List<Event> of(StoredEndpoint endpoint) {
    var request =
        ReadEventsRequest.newBuilder()
            .setResource(endpoint.fabric().name())
            .setLimit(Integer.MAX_VALUE);
    return log.read(request.build()).getEventsList().reversed().stream()
        .takeWhile(event -> !event.getType().equals("FABRIC_DELETED")) // An earlier namesake.
        .limit(Records.MAX_EVENTS)
        .filter(event -> !records.isDeleted(endpoint.uid(), event.getSequence()))
        .toList()
        .reversed();
  }

  UfmEvents withPorts(StoredEndpoint endpoint) {
    List<Event> events = of(endpoint);
    var systems = new Systems(endpoint.fabric().committed().topology());
    var answer = UfmEvents.newBuilder();
    for (Event event : events) {
      UfmEvents.Entry.Builder entry = answer.addEntriesBuilder().setEvent(event);
      int port = port(systems.topology, event);
      if (port != Topology.NONE) {
        entry.setPort(systems.end(port));
      }
    }
    return answer.build();
  }

  /** The port that an event happened to, if the fabric still has it. */
  private static int port(Topology topology, Event event) {
    Matcher name = PORT.matcher(event.getResource());
    long guid = name.matches() ? NodeFinder.parseGuid(name.group(1)).orElse(0) : 0;
    int node = topology.nodes().withGuid(guid);
    return guid == 0 || node == Topology.NONE
        ? Topology.NONE
        : topology.nodes().port(node, Integer.parseInt(name.group(2)));
  }
}
