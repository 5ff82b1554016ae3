package dev.weft.it.stored;

import static dev.weft.it.rig.End.name;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.it.rig.End;
import dev.weft.it.rig.MadSocket;
import dev.weft.it.rig.OpenSm;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.Ufm;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import tools.jackson.databind.JsonNode;

/** Makes one of every kind of thing that Weft stores. */
final class Furnishings {
  /** The fabric whose counters rise by themselves. */
  static final String BUSY = "fabrics/busy";

  static final String LAB = "fabrics/lab";

  private static final String TREE = "'fatTree': {'radix': 4, 'hosts': 4}";
  private static final String LISTING =
      """
      Switch 2 "top"
      [1] "left"[1]

      Hca 1 "left"
      [1] "top"[1]

      Hca 1 "spare"
      """;

  private final Rest rest;

  Furnishings(Rest rest) {
    this.rest = rest;
  }

  /** Changes to each service. A repeat must get the first answers. */
  List<JsonNode> keyedCalls() {
    Rest keyed = rest.with("Idempotency-Key", "kept");
    return List.of(
        keyed.post("adapters", "{'id': 'keyed', 'model': 'iwarp'}"),
        keyed.post("adapters/keyed/pds", "{}"),
        keyed.post("listeners", "{'adapter': 'keyed', 'port': 1}"));
  }

  void fabrics() {
    rest.tryUpload("fabrics:import?id=imported", LISTING.getBytes(UTF_8)).ok();
    rest.post("fabrics/imported/nodes", "{'type': 'CA', 'description': 'gone'}");
    rest.delete("fabrics/imported/nodes/gone");
    rest.post("fabrics", "{'id': 'busy', %s}".formatted(TREE));
    rest.post(BUSY + "/traffic", "{'id': 'job', 'pattern': 'ALL_TO_ALL'}");
    rest.post(
        BUSY + "/faults", "{'fabricPort': 'leaf0000/ports/3', 'symbolErrors': {'perSecond': 1}}");
    rest.post("fabrics", "{'id': 'lab', %s}".formatted(TREE));
    rest.post(LAB + "/faults", "{'id': 'cut', 'fabricPort': 'leaf0000/ports/3', 'linkDown': {}}");
    rest.post(LAB + "/nodes/leaf0001/ports/2:presetCounters", "{'counters': {'portRcvErrors': 7}}");
    for (String pkey : List.of("0x14", "0x13", "0x12")) {
      rest.post(
          LAB + "/partitions",
          "{'pkey': '%s', 'members': [{'guid': 'ALL_CAS', 'membership': 'FULL'}]}",
          pkey);
    }
    rest.delete(LAB + "/partitions/0x14");
    rest.post(
        "receipts",
        "{'id': '00000000-0000-4000-8000-000000000001', 'resource': 'fabrics/lab', 'file': 'lab.yaml', 'host': 'laptop'}");
  }

  void managedFabric(Path scratch) {
    rest.post(
        "fabrics",
        "{'id': 'managed', 'subnetManager': 'EXTERNAL', 'fatTree': {'radix': 4, 'hosts': 2}}");
    String socket = "weft-stored-" + UUID.randomUUID();
    String endpoint =
        name(rest.post("fabrics/managed/endpoints", "{'mad': {'socketName': '%s'}}", socket));
    OpenSm.start(new MadSocket(endpoint, scratch, Map.of("IBSIM_SOCKNAME", socket)), "").close();
  }

  /** Returns a job's path. */
  String ufm(Ufm ufm) {
    String host = ufm.list("/resources/systems?type=host").getLast().get("guid").asString();
    Rest.Answer started =
        ufm.tryCall(
            "POST", "/actions", "{'action': 'mark_device_unhealthy', 'object_ids': ['%s']}", host);
    ufm.tryCall(
        "DELETE", "/app/events/" + ufm.list("/app/events").getFirst().get("id").asString(), "");
    return started.json().get("job").asString().replace("/ufmRest", "");
  }

  void adapters() {
    for (JsonNode model : rest.list("models")) {
      String id = name(model).replace("models/", "");
      String place = id.equals("ib") ? ", \"fabric\": \"lab\"" : "";
      String a = name(rest.post("adapters", "{'id': '%s-a', 'model': '%s'%s}", id, id, place));
      String b = name(rest.post("adapters", "{'id': '%s-b', 'model': '%s'%s}", id, id, place));
      End.listen(rest, b, true);
      String capture = name(rest.post(a + "/captures", "{'snapLength': 96}"));
      End end = End.connect(rest, a, b);
      end.roundTrip(end.peer().register(300), id.hashCode());
      rest.post(capture + ":stop", "{}");
      rest.post(name(End.connect(rest, a, b).connection()) + ":disconnect", "{}");
    }
    rest.post("listeners", "{'adapter': 'iwarp-b', 'port': 7174, 'responder': 'RPING'}");
    rest.post("adapters/iwarp-a/faults", "{'split': {'sizes': [256]}}");
    rest.post("adapters/cxgb3-a/cxgb3:setMtu", "{'mtu': 1500}");
    rest.post(
        "adapters/cxgb3-a/cxgb3:updateNeighbour", "{'address': '198.19.0.9', 'action': 'HOLD'}");
    rest.post("cxgb3Clients", "{'id': 'mine', 'opcodes': ['RX_DATA']}");

    String a = "adapters/ib-a";
    End failed = End.connect(rest, a, "adapters/ib-b");
    failed.rdma("RDMA_WRITE", failed.register(16), failed.peer().register(8)); // For an event.
    rest.post(a + "/pds", "{'id': 'other'}");
    rest.post(a + "/cqs", "{'id': 'shared', 'cqe': 9}");
    rest.post(a + "/srqs", "{'id': 'shared', 'maxWr': 8}");
    rest.post(a + "/qps", "{'id': 'ud', 'type': 'UD', 'sendCq': 'shared', 'srq': 'shared'}");
    JsonNode group =
        rest.post(LAB + "/multicastGroups", "{'members': %s}", rest.get(a).get("fabricPorts"));
    rest.post(a + "/qps/ud:attachMulticast", "{'mgid': %s}", group.get("mgid"));
    rest.post(a + "/ahs", "{'dlid': %s, 'dgid': %s}", group.get("mlid"), group.get("mgid"));
  }
}
