package dev.weft.fabric.api;

import com.google.protobuf.Empty;
import dev.weft.api.v1.ClearCountersRequest;
import dev.weft.api.v1.ClearCountersRequest.Group;
import dev.weft.api.v1.CounterServiceGrpc;
import dev.weft.api.v1.PresetCountersRequest;
import dev.weft.fabric.counters.CounterBank;
import dev.weft.fabric.counters.PortCounter;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.registry.NodeFinder;
import dev.weft.fabric.topology.Topology;
import dev.weft.fabric.traffic.CounterAccess;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.event.EventLog;
import dev.weft.kit.resource.Names;
import dev.weft.kit.rpc.Change;
import dev.weft.kit.store.Row;
import io.grpc.ServerServiceDefinition;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** The handlers of CounterService. */
public final class CounterApi {
  private final Fabrics fabrics;
  private final CounterAccess counters;
  private final EventLog events;

  public CounterApi(Fabrics fabrics, CounterAccess counters, EventLog events) {
    this.events = events;
    this.fabrics = fabrics;
    this.counters = counters;
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(CounterServiceGrpc.getServiceDescriptor())
        .change(CounterServiceGrpc.getClearPortCountersMethod(), this::clearPort)
        .change(CounterServiceGrpc.getClearNodeCountersMethod(), this::clearNode)
        .change(CounterServiceGrpc.getClearFabricCountersMethod(), this::clearFabric)
        .change(CounterServiceGrpc.getPresetCountersMethod(), this::preset)
        .build();
  }

  private Empty clearPort(ClearCountersRequest request, Change<Empty> change) {
    LiveFabric fabric = fabrics.require(Names.root(request.getName()));
    return clear(port(fabric, request.getName()), request.getGroup(), change);
  }

  private Empty clearNode(ClearCountersRequest request, Change<Empty> change) {
    LiveFabric fabric = fabrics.require(Names.root(request.getName()));
    Topology topology = fabric.committed().topology();
    int node = NodeFinder.find(fabric, topology, request.getName());
    int first = topology.nodes().firstPort(node);
    int limit = first + topology.nodes().portCount(node);
    return clear(
        new Ports(fabric, fabric.nodeName(topology, node), first, limit),
        request.getGroup(),
        change);
  }

  private Empty clearFabric(ClearCountersRequest request, Change<Empty> change) {
    LiveFabric fabric = fabrics.require(request.getName());
    int limit = fabric.latest().topology().portCount();
    return clear(new Ports(fabric, fabric.name(), 0, limit), request.getGroup(), change);
  }

  private Empty clear(Ports ports, Group given, Change<Empty> change) {
    Group group = given == Group.GROUP_UNSPECIFIED ? Group.ALL : given;
    List<PortCounter> cleared =
        PortCounter.ALL.stream()
            .filter(counter -> group != (counter.isTraffic() ? Group.ERRORS : Group.TRAFFIC))
            .toList();
    Row event = CounterAccess.clearedEvent(events, ports.name, Map.of("group", group.name()));
    return apply(ports, update -> update.clear(ports.first, ports.limit, cleared), event, change);
  }

  private Empty preset(PresetCountersRequest request, Change<Empty> change) {
    Ports port = port(fabrics.require(Names.root(request.getName())), request.getName());
    Map<PortCounter, Long> values = new EnumMap<>(PortCounter.class);
    Map<String, String> shown = new TreeMap<>();
    for (var entry : request.getCountersMap().entrySet()) {
      PortCounter counter = PortCounter.named(entry.getKey());
      if (values.put(counter, entry.getValue()) != null) {
        throw ApiException.invalidArgument(
            "REPEATED_COUNTER", counter.jsonName() + " is given in both its spellings. Use one.");
      }
      shown.put(counter.jsonName(), Long.toUnsignedString(entry.getValue()));
    }
    Row event =
        events.row(
            "COUNTERS_PRESET", port.name, "Counters of " + port.name + " were preset.", shown);
    return apply(
        port,
        update -> values.forEach((counter, value) -> update.set(port.first, counter, value)),
        event,
        change);
  }

  private Empty apply(
      Ports ports, Consumer<CounterBank.Update> edit, Row event, Change<Empty> change) {
    Empty answer = Empty.getDefaultInstance();
    counters.change(
        ports.fabric,
        edit,
        rows -> {
          rows.add(event);
          return change.commit(answer, rows);
        });
    return answer;
  }

  private static Ports port(LiveFabric fabric, String name) {
    Topology topology = fabric.committed().topology();
    int port = NodeFinder.findPort(fabric, topology, name);
    return new Ports(fabric, fabric.portName(topology, port), port, port + 1);
  }

  /** A resource, and the ids of its ports. */
  private record Ports(LiveFabric fabric, String name, int first, int limit) {}
}
