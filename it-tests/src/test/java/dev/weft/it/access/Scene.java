package dev.weft.it.access;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.gateway.api.Endpoint;
import dev.weft.it.rig.Rest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** One of everything that can be read, with things waiting that a careless read would use up. */
final class Scene {
  private static final Map<String, String> QUERIES =
      Map.of(
          "TraceRoute", "?from=leaf0000&to=leaf0001",
          "ExportFabric", "?format=ibnetdiscover",
          "ReadAmso1100Bar", "?bar=4&length=64");

  private final Caller admin;
  private final Map<String, List<String>> known = new HashMap<>();

  Scene(Caller admin) {
    this.admin = admin;
    admin.post("fabrics", "{'id': 'a', 'fatTree': {'radix': 4, 'hosts': 4}}");
    // Early in the list, so that the search for an Omni-Path port is short.
    admin.post(
        "fabrics", "{'id': 'b', 'linkLayer': 'OMNI_PATH', 'fatTree': {'radix': 4, 'hosts': 4}}");
    for (String model : List.of("cxgb3", "nes", "amso1100", "hfi1")) {
      admin.post("adapters", "{'id': 'x-%s', 'model': '%s'}".formatted(model, model));
    }
    admin.post("adapters", "{'id': 'a', 'model': 'ib', 'fabric': 'a'}");
    admin.post("adapters", "{'id': 'x-ib', 'model': 'ib', 'fabric': 'a'}");
    admin.post("adapters", "{'id': 'sender', 'model': 'amso1100'}");
    admin.post("fabrics/a/faults", "{'fabricPort': 'leaf0000/ports/3', 'linkDown': {}}");
    // On a fabric of its own, as its counters never stand still.
    admin.post("fabrics", "{'id': 'z', 'fatTree': {'radix': 4, 'hosts': 4}}");
    admin.post("fabrics/z/traffic", "{'pattern': 'ALL_TO_ALL'}");
    admin.post("fabrics/a/multicastGroups", "{}");
    admin.post(
        "fabrics/a/endpoints",
        "{'mad': {'socketName': 'access-%d'}}".formatted(ProcessHandle.current().pid()));
    admin.post("listeners", "{'adapter': 'x-ib', 'port': 1, 'autoAccept': true}");
    admin.post("listeners", "{'adapter': 'a', 'port': 2, 'responder': 'ECHO'}");
    admin.post("adapters/a/captures", "{'id': 'a'}");
    admin.post("adapters/a/srqs", "{'maxWr': 4}");
    admin.post("adapters/a/ahs", "{'dlid': 1}");
    admin.post("adapters/a/mrs", "{'length': 16}");
    admin.post("adapters/a/cqs", "{'id': 'a'}");
    admin.post("adapters/a/qps", "{'id': 'a', 'sendCq': 'a'}");
    admin.post("connections", "{'adapter': 'a', 'peer': 'x-ib', 'port': 1, 'qp': 'a'}");
    admin.post("adapters/a/cqs/a:arm", "{}");
    admin.post("adapters/a/qps/a:postSend", "{'requests': [{'wrId': 7, 'opcode': 'RDMA_WRITE'}]}");
    admin.post(
        "adapters/sender/amso1100:sendFrames", "{'frames': ['////////AgEKAAABiLVoZWxsbw==']}");
  }

  /** Takes what has been waiting since the start. */
  void assertNothingWasUsedUp() {
    String soon = "{'timeout': '20s'}";
    assertThat(admin.post("adapters/a/cqs/a:poll", soon).get("completions")).hasSize(1);
    assertThat(admin.post("adapters/a/cqs/a:wait", soon).get("notifications").asInt()).isOne();
    assertThat(admin.post("adapters/x-amso1100/amso1100:receiveFrames", soon).get("frames"))
        .hasSize(1);
  }

  /** Calls an endpoint on each resource that it might be for, until one takes it. */
  Rest.Answer call(Caller caller, Endpoint endpoint) {
    Rest.Answer answer = new Rest.Answer(404, "The scene has nothing for this call.");
    for (String path : (Iterable<String>) paths("", endpoint.path().segments())::iterator) {
      String query = QUERIES.getOrDefault(endpoint.rpc().name(), "");
      answer = caller.send(endpoint.method(), path + verb(endpoint) + query, "");
      if (answer.status() == 200) {
        break;
      }
    }
    return answer;
  }

  /** An endpoint's path, with {@code a} for each id. */
  static String anyPath(Endpoint endpoint) {
    return "/" + String.join("/", endpoint.path().segments()).replace("*", "a") + verb(endpoint);
  }

  private static String verb(Endpoint endpoint) {
    return endpoint.path().verb().isEmpty() ? "" : ":" + endpoint.path().verb();
  }

  private Stream<String> paths(String start, List<String> rest) {
    if (rest.isEmpty()) {
      return Stream.of(start);
    }
    List<String> next =
        rest.getFirst().equals("*") ? known.computeIfAbsent(start, this::ids) : rest.subList(0, 1);
    return next.stream().flatMap(each -> paths(start + "/" + each, rest.subList(1, rest.size())));
  }

  private List<String> ids(String collection) {
    String field = collection.substring(collection.lastIndexOf('/') + 1);
    if (field.equals("responders")) {
      return List.of("2"); // They have no list.
    }
    List<String> ids = new ArrayList<>();
    for (JsonNode each : admin.send("GET", collection, "").json().path(field)) {
      ids.add(each.get("name").asString().replaceFirst(".*/", ""));
    }
    return ids;
  }
}
