package dev.weft.it.crash;

import static dev.weft.it.rig.End.name;

import dev.weft.it.rig.Series;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** All that Weft has acknowledged to one client, which shares no resource with another. */
final class Promises {
  /** The fields that may change with no call to their resource, by collection. */
  private static final Map<String, String> MOVING =
      Map.of(
          "fabrics", "epoch",
          "faults", "epoch absentWorkers",
          "adapters", "state",
          "cqs", "pending",
          "qps", "state stateReason connection attributes postedSends",
          "captures", "state endReason endTime packets bytes",
          "connections",
              "state tid peerConnection closeReason closeMessage closeTime trace cmEvents ib mpa");

  final Map<String, JsonNode> resources = new LinkedHashMap<>();
  final Map<String, byte[]> bytes = new HashMap<>();
  final Set<String> deleted = new HashSet<>();

  /** What has been made since the last audit. */
  final List<String> fresh = new ArrayList<>();

  /** The adapters on which a connect may have failed since then, and so left records. */
  final Set<String> triedInVain = new HashSet<>();

  private final Map<String, String> owners = new HashMap<>();
  private final Map<String, Map<String, Double>> counters = new HashMap<>();

  /** Such as {@code qps}, for {@code adapters/a/qps/1}. */
  static String kindOf(String name) {
    String[] parts = name.split("/", -1);
    return parts[parts.length - 2];
  }

  /** A resource without the fields that may change by themselves. */
  static JsonNode lasting(JsonNode resource) {
    if (!resource.has("name")) {
      return resource;
    }
    String moving = MOVING.getOrDefault(kindOf(name(resource)), "");
    return ((ObjectNode) resource.deepCopy()).without(List.of(moving.split(" ")));
  }

  /** Notes a new resource, which goes when its owner does. */
  String made(JsonNode resource, String owner) {
    String name = name(resource);
    if (resources.put(name, resource) != null) {
      throw Check.SAME_IDS_AND_KEYS.broken(name, "was given out twice");
    }
    owners.put(name, owner);
    deleted.remove(name);
    fresh.add(name);
    return name;
  }

  void deleted(String name) {
    deleted.add(name);
    forget(name);
  }

  /** The names in one collection, oldest first. */
  List<String> all(String kind) {
    return resources.keySet().stream().filter(name -> kindOf(name).equals(kind)).toList();
  }

  List<String> of(String owner, String kind) {
    return all(kind).stream().filter(name -> owner.equals(owners.get(name))).toList();
  }

  String field(String name, String field) {
    return resources.get(name).get(field).asString();
  }

  void checkBytes(String region, byte[] found) {
    int at = Arrays.mismatch(bytes.get(region), found);
    if (at >= 0) {
      throw Check.SAME_BYTES.broken(region, "differs from byte", at);
    }
  }

  /** Takes a new reading of a fabric's port counters and its epoch. */
  void checkCounters(Caller caller, String fabric) {
    var now = new HashMap<>(Series.parse(caller.text(fabric + "/metrics")).with("_total{"));
    now.put("epoch", caller.get(fabric).get("epoch").asDouble());
    Map<String, Double> before = counters.put(fabric, now);
    if (before != null) {
      before.forEach(
          (series, was) -> {
            if (now.getOrDefault(series, -1.0) < was) {
              throw Check.COUNTERS_NEVER_FALL.broken(fabric, series, was, "to", now.get(series));
            }
          });
    }
  }

  private void forget(String name) {
    resources.remove(name);
    bytes.remove(name);
    counters.remove(name);
    owners.remove(name);
    List.copyOf(owners.keySet()).stream()
        .filter(other -> name.equals(owners.get(other)))
        .forEach(this::forget);
  }
}
