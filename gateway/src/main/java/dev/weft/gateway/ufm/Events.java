package dev.weft.gateway.ufm;

import static dev.weft.gateway.json.JsonWriter.object;

import dev.weft.api.internal.v1.UfmEvents;
import dev.weft.api.v1.Event;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A fabric's events. Those that UFM has a number for go by its name. */
final class Events {
  static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss", Locale.US).withZone(ZoneOffset.UTC);

  private static final List<String> FILTERS =
      List.of("object_name", "type", "category", "severity");

  private record Kind(String number, String name, String severity) {}

  private Events() {}

  static Object list(Call call) {
    List<String> filters = FILTERS.stream().filter(f -> !call.parameter(f).isEmpty()).toList();
    return call.list(
        call.fabric().readEvents(call.about(0)).getEntriesList().stream()
            .map(Events::view)
            .filter(view -> filters.stream().allMatch(f -> call.parameter(f).equals(view.get(f)))));
  }

  static Object delete(Call call) {
    var _ = call.fabric().deleteEvent(call.about(call.id()));
    return Map.of();
  }

  private static Map<String, Object> view(UfmEvents.Entry entry) {
    Event event = entry.getEvent();
    Kind kind =
        switch (event.getType()) {
          case "PORT_ACTIVE" -> new Kind("328", "Link is Up", "Info");
          case "PORT_DOWN" -> new Kind("329", "Link is Down", "Warning");
          default -> new Kind("N/A", event.getType(), "Info");
        };
    boolean ofPort = entry.hasPort();
    return object(
        "id",
        event.getSequence(),
        "name",
        kind.name,
        "event_type",
        kind.number,
        "type",
        ofPort ? "IBPort" : "Site",
        "severity",
        kind.severity,
        "timestamp",
        TIME.format(Instant.ofEpochSecond(event.getTime().getSeconds())),
        "category",
        ofPort ? "Fabric Topology" : "Fabric Notification",
        "object_name",
        ofPort ? Shapes.name(entry.getPort()) : "default",
        "object_path",
        ofPort ? Shapes.path(entry.getPort()) : event.getResource(),
        "description",
        event.getMessage());
  }
}
