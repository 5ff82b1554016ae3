package dev.weft.it.stored;

import static dev.weft.it.rig.End.name;

import dev.weft.it.rig.Rest;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** The API's answers about all that is stored, by path, and their comparison with later ones. */
final class Answers {
  /** What a restart changes of a connection that was live, and of a QP that was in use. */
  private static final Set<String> ENDS_WITH_THE_WORKER =
      Set.of(
          "state",
          "stateReason",
          "connection",
          "tid",
          "closeReason",
          "closeMessage",
          "cmEvents",
          "trace",
          "history");

  private final Rest rest;
  private final ObjectNode byPath = JsonNodeFactory.instance.objectNode();

  private Answers(Rest rest) {
    this.rest = rest;
  }

  static ObjectNode record(Rest rest) {
    var answers = new Answers(rest);
    List.of("workers", "listeners", "connections", "receipts", "cxgb3Clients")
        .forEach(answers::list);
    answers.list("fabrics").forEach(answers::recordFabric);
    answers.list("adapters").forEach(answers::recordAdapter);
    // The rest of a T3's view is caches and statistics.
    ((ObjectNode) answers.take("adapters/cxgb3-a/cxgb3"))
        .retain("linkMtu", "neighbours")
        .withArrayProperty("neighbours")
        .removeIf(neighbour -> !neighbour.get("held").asBoolean());
    for (String resource : List.of(Furnishings.LAB + "/faults/cut", "adapters/keyed")) {
      answers.take("events:list?resource=" + resource);
    }
    return answers.byPath;
  }

  /** Asks each question again, and lists the differences. A later version may add fields. */
  static List<String> differences(JsonNode recorded, Rest rest) {
    List<String> found = new ArrayList<>();
    recorded.forEachEntry((path, then) -> compare(path, then, ask(rest, path), false, found));
    return found;
  }

  static void compare(String where, JsonNode then, JsonNode now, boolean live, List<String> found) {
    if (then.isObject()) {
      boolean wasLive =
          live
              || Set.of("ESTABLISHED", "RTS").contains(then.path("state").asString(""))
              || then.at("/ib/state").asString("").equals("TIMEWAIT")
              || !then.path("connection").asString("").isEmpty();
      then.forEachEntry(
          (field, value) -> {
            if (!(wasLive && ENDS_WITH_THE_WORKER.contains(field)) && !isOfThisRun(where, field)) {
              compare(where + "." + field, value, now.path(field), wasLive, found);
            }
          });
    } else if (then.isArray() && then.size() == now.size()) {
      for (int i = 0; i < then.size(); i++) {
        compare(where + "[" + i + "]", then.get(i), now.get(i), live, found);
      }
    } else if (where.matches(Furnishings.BUSY + ".*\\.(counters|narrowCounters|background)\\..*")
        ? now.asLong(-1) < then.asLong()
        : !then.equals(now)) {
      found.add(where + " was " + then + ", and is " + now);
    }
  }

  /** Not stored, or moved as the fixture is restored. */
  private static boolean isOfThisRun(String where, String field) {
    return field.equals("closeTime")
        || field.equals("cursor")
        || (where.endsWith(".ufm") && Set.of("port", "url").contains(field));
  }

  private void recordFabric(JsonNode fabric) {
    String name = name(fabric);
    List.of("cables", "faults", "traffic", "endpoints").forEach(kind -> list(name + "/" + kind));
    boolean infiniband = fabric.get("linkLayer").asString().equals("INFINIBAND");
    for (JsonNode node : list(name + "/nodes")) {
      if (infiniband || node.get("type").asString().equals("CA")) {
        JsonNode port = list(name(node) + "/ports").getFirst();
        if (infiniband && node.get("type").asString().equals("CA")) {
          take(name(port) + "/pkeyTable");
        }
      }
    }
    if (infiniband) {
      List.of("partitions", "multicastGroups").forEach(kind -> list(name + "/" + kind));
      take(name + ":export?format=lfts");
    }
  }

  private void recordAdapter(JsonNode adapter) {
    String name = name(adapter);
    List.of("pds", "cqs", "srqs", "qps", "ahs").forEach(kind -> list(name + "/" + kind));
    list(name + "/mrs").forEach(region -> take(name(region) + ":read"));
    list(name + "/captures").forEach(capture -> take(name(capture) + ":download"));
  }

  private List<JsonNode> list(String path) {
    return take(path).get(path.replaceAll(".*/", "")).valueStream().toList();
  }

  private JsonNode take(String path) {
    byPath.set(path, ask(rest, path));
    return byPath.get(path);
  }

  private static JsonNode ask(Rest rest, String path) {
    if (path.endsWith(":read")) {
      return rest.post(path, "{}");
    }
    if (path.endsWith(":download") || path.contains(":export")) {
      return JsonNodeFactory.instance.stringNode(
          Base64.getEncoder().encodeToString(rest.download(path).body()));
    }
    return rest.get(path);
  }
}
