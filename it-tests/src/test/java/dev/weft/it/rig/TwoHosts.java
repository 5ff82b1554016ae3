package dev.weft.it.rig;

import static dev.weft.it.rig.End.name;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** A fabric of two spines and three leaves, with an adapter on two leaves. {@code b} listens. */
public record TwoHosts(Rest rest, String fabric, String a, String b) implements AutoCloseable {
  public static TwoHosts on(Rest rest, String model) {
    String linkLayer =
        switch (model) {
          case "ib" -> "INFINIBAND";
          case "hfi1" -> "OMNI_PATH";
          default -> "ETHERNET";
        };
    return on(rest, model, "\"linkLayer\": \"" + linkLayer + "\"");
  }

  /** On a fabric that waits for a subnet manager. */
  public static TwoHosts unconfigured(Rest rest) {
    return on(rest, "ib", "\"subnetManager\": \"EXTERNAL\"");
  }

  /** With more fields for the fabric. */
  public static TwoHosts on(Rest rest, String model, String field) {
    String fabric = name(rest.post("fabrics", "{%s, 'fatTree': {'radix': 4, 'hosts': 6}}", field));
    List<String> hosts =
        rest.list(fabric + "/nodes").stream()
            .filter(node -> node.get("type").asString().equals("CA"))
            .map(End::name)
            .toList();
    String adapter = "{'model': '%s', 'fabric': '%s', 'node': '%s'}";
    String a = name(rest.post("adapters", adapter, model, fabric, hosts.getFirst()));
    String b = name(rest.post("adapters", adapter, model, fabric, hosts.getLast()));
    End.listen(rest, b, true);
    return new TwoHosts(rest, fabric, a, b);
  }

  public End connect() {
    return End.connect(rest, a, b);
  }

  /** Connects with more fields, each followed by a comma. */
  public Rest.Answer tryConnect(String fields) {
    return rest.tryPost(
        "connections", "{" + fields + "'adapter': '%s', 'peer': '%s', 'port': %d}", a, b, End.PORT);
  }

  public String port(String adapter) {
    return rest.get(adapter).get("fabricPorts").get(0).asString();
  }

  public String node(String adapter) {
    return nodeOf(port(adapter));
  }

  public static String nodeOf(String port) {
    return port.replaceFirst("/ports/.*", "");
  }

  public String peerOf(String port) {
    return rest.get(port).get("peer").asString();
  }

  /** The ports that a packet from a to b leaves by: a's, a leaf's, a spine's and a leaf's. */
  public List<String> route() {
    return rest.get(fabric + ":trace?from=" + node(a) + "&to=" + node(b))
        .get("egressPorts")
        .valueStream()
        .map(JsonNode::asString)
        .toList();
  }

  public String inject(String fields, Object... arguments) {
    return name(rest.post(fabric + "/faults", "{" + fields + "}", arguments));
  }

  public long counter(String port, String counter) {
    return rest.get(port).get("counters").get(counter).asLong();
  }

  /** A counter's value at each port of the fabric where it is not 0. */
  public Map<String, Long> counters(String counter) {
    return rest.list(fabric + "/nodes/-/ports").stream()
        .filter(port -> port.get("counters").get(counter).asLong() != 0)
        .collect(Collectors.toMap(End::name, port -> port.get("counters").get(counter).asLong()));
  }

  @Override
  public void close() {
    rest.delete(fabric + "?force=true");
  }
}
