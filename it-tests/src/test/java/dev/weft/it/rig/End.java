package dev.weft.it.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import tools.jackson.databind.JsonNode;

/** One end of an established connection, driven over REST. */
public record End(Rest rest, JsonNode connection) {
  public static final int PORT = 7471;

  /** Connects to an adapter that accepts by itself. */
  public static End connect(Rest rest, String adapter, String peer) {
    JsonNode connection =
        rest.post(
            "connections", "{'adapter': '%s', 'peer': '%s', 'port': %d}", adapter, peer, PORT);
    assertThat(connection.get("state").asString()).isEqualTo("ESTABLISHED");
    return new End(rest, connection);
  }

  public static JsonNode listen(Rest rest, String adapter, boolean autoAccept) {
    return rest.post(
        "listeners", "{'adapter': '%s', 'port': %d, 'autoAccept': %b}", adapter, PORT, autoAccept);
  }

  public static byte[] randomBytes(long seed, int length) {
    byte[] bytes = new byte[length];
    new Random(seed).nextBytes(bytes);
    return bytes;
  }

  public static String name(JsonNode resource) {
    return resource.get("name").asString();
  }

  public End peer() {
    return new End(rest, rest.get(connection.get("peerConnection").asString()));
  }

  public String qp() {
    return connection.get("qp").asString();
  }

  public String qpState() {
    return rest.get(qp()).get("state").asString();
  }

  /** Reads the connection again. */
  public JsonNode now() {
    return rest.get(name(connection));
  }

  /** Registers memory with every right. */
  public JsonNode register(int length) {
    return register(rest, connection.get("adapter").asString(), length);
  }

  private static JsonNode register(Rest rest, String adapter, int length) {
    return rest.post(
        adapter + "/mrs",
        "{'length': %d, 'access': ['LOCAL_WRITE', 'REMOTE_WRITE', 'REMOTE_READ']}",
        length);
  }

  public JsonNode register(byte[] content) {
    return register(rest, connection.get("adapter").asString(), content);
  }

  public static JsonNode register(Rest rest, String adapter, byte[] content) {
    JsonNode mr = register(rest, adapter, content.length);
    rest.post(name(mr) + ":write", "{'data': '%s'}", Base64.getEncoder().encodeToString(content));
    return mr;
  }

  public byte[] read(JsonNode mr) {
    JsonNode answer =
        rest.post(name(mr) + ":read", "{'offset': 0, 'length': %s}", mr.get("length"));
    return Base64.getDecoder().decode(answer.get("data").asString());
  }

  /** Posts a write or a read of all of a local region, and returns its status. */
  public String rdma(String opcode, JsonNode local, JsonNode remote) {
    postRdma(opcode, local, remote);
    return poll(1).getFirst().get("status").asString();
  }

  public void postRdma(String opcode, JsonNode local, JsonNode remote) {
    rest.post(qp() + ":postSend", "{'requests': [%s]}", rdmaRequest(opcode, local, remote));
  }

  /** The JSON of a write or a read of all of a local region. */
  public static String rdmaRequest(String opcode, JsonNode local, JsonNode remote) {
    return "{'wrId': 1, 'opcode': '%s', 'sges': [%s], 'remoteAddress': %s, 'rkey': %s}"
        .replace('\'', '"')
        .formatted(opcode, sge(local), remote.get("address"), remote.get("rkey"));
  }

  public void postSend(long wrId, JsonNode mr) {
    rest.post(
        qp() + ":postSend",
        "{'requests': [{'wrId': %d, 'opcode': 'SEND', 'sges': [%s]}]}",
        wrId,
        sge(mr));
  }

  public void postRecv(long wrId, JsonNode mr) {
    rest.post(qp() + ":postRecv", "{'requests': [{'wrId': %d, 'sges': [%s]}]}", wrId, sge(mr));
  }

  /** Takes exactly this many completions from the QP's own CQ. */
  public List<JsonNode> poll(int count) {
    String cq = rest.get(qp()).get("sendCq").asString();
    List<JsonNode> all = new ArrayList<>();
    while (all.size() < count) {
      JsonNode some =
          rest.post(cq + ":poll", "{'timeout': '30s', 'max': %d}", count - all.size())
              .get("completions");
      assertThat(some).as("completions after %s", all).isNotEmpty();
      some.forEach(all::add);
    }
    return all;
  }

  /** Checks that fresh bytes reach the peer's region and come back. */
  public void roundTrip(JsonNode remote, long seed) {
    byte[] bytes = randomBytes(seed, remote.get("length").asInt());
    JsonNode sink = register(bytes.length);
    assertThat(rdma("RDMA_WRITE", register(bytes), remote)).isEqualTo("SUCCESS");
    assertThat(rdma("RDMA_READ", sink, remote)).isEqualTo("SUCCESS");
    assertThat(read(remote)).isEqualTo(bytes);
    assertThat(read(sink)).isEqualTo(bytes);
  }

  public static String sge(JsonNode mr) {
    return "{\"address\": %s, \"length\": %s, \"lkey\": %s}"
        .formatted(mr.get("address"), mr.get("length"), mr.get("lkey"));
  }
}
