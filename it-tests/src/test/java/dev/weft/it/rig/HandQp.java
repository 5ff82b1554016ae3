package dev.weft.it.rig;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** An InfiniBand QP that is wired with {@code :modify}, and no connection manager. */
public record HandQp(Rest rest, String adapter, JsonNode qp) {
  public static final int QKEY = 0x1234;
  public static final String INIT =
      "'pkeyIndex': 0, 'port': 1, 'access': {'flags': ['REMOTE_WRITE', 'REMOTE_READ']}";
  public static final String RC_RTR = ", 'maxDestRdAtomic': 4, 'minRnrTimer': 14";
  public static final String RC_RTS =
      "'sqPsn': 0, 'timeout': 12, 'retryCnt': 7, 'rnrRetry': 2, 'maxRdAtomic': 4";

  public static HandQp on(Rest rest, String adapter, String type) {
    return new HandQp(rest, adapter, rest.post(adapter + "/qps", "{'type': '%s'}", type));
  }

  /** A UD QP in RTS. */
  public static HandQp datagrams(Rest rest, String adapter) {
    HandQp qp = on(rest, adapter, "UD");
    qp.modify("INIT", "'pkeyIndex': 0, 'port': 1, 'qkey': " + QKEY).ok();
    qp.modify("RTR", "").ok();
    qp.modify("RTS", "'sqPsn': 0").ok();
    return qp;
  }

  /** Takes two RC or UC QPs to RTS. */
  public static void wire(HandQp one, HandQp other) {
    one.wireTo(other.lid(), other.qpn());
    other.wireTo(one.lid(), one.qpn());
  }

  public void wireTo(int lid, int qpn) {
    boolean reliable = qp.get("type").asString().equals("RC");
    modify("INIT", INIT).ok();
    modify("RTR", rtr(lid, qpn) + (reliable ? RC_RTR : "")).ok();
    modify("RTS", reliable ? RC_RTS : "'sqPsn': 0").ok();
  }

  /** What RC and UC both need for RTR. */
  public static String rtr(int lid, int qpn) {
    return "'dlid': %d, 'destQpn': %d, 'pathMtu': 1024, 'rqPsn': 0".formatted(lid, qpn);
  }

  public Rest.Answer modify(String state, String attributes) {
    return rest.tryPost(
        name(qp) + ":modify", "{'state': '%s', 'attributes': {" + attributes + "}}", state);
  }

  public int qpn() {
    return qp.get("qpn").asInt();
  }

  public JsonNode port() {
    return rest.get(rest.get(adapter).at("/fabricPorts/0").asString());
  }

  public int lid() {
    return port().get("lid").asInt();
  }

  public JsonNode now() {
    return rest.get(name(qp));
  }

  public String state() {
    return now().get("state").asString();
  }

  /** Registers memory that peers may read and write. */
  public JsonNode register(int length) {
    return rest.post(
        adapter + "/mrs",
        "{'length': %d, 'access': ['LOCAL_WRITE', 'REMOTE_WRITE', 'REMOTE_READ']}",
        length);
  }

  /** A request's {@code sges}, for all of a region. */
  public static String sges(JsonNode mr) {
    return "'sges': [{'address': %s, 'length': %s, 'lkey': %s}]"
        .formatted(mr.get("address"), mr.get("length"), mr.get("lkey"));
  }

  public Rest.Answer send(int wrId, String opcode, String fields) {
    return rest.tryPost(
        name(qp) + ":postSend",
        "{'requests': [{'wrId': %d, 'opcode': '%s'"
            + (fields.isEmpty() ? "" : ", " + fields)
            + "}]}",
        wrId,
        opcode);
  }

  public Rest.Answer receive(int wrId, JsonNode mr) {
    return rest.tryPost(
        name(qp) + ":postRecv", "{'requests': [{'wrId': %d, " + sges(mr) + "}]}", wrId);
  }

  /** Takes the next completions, which must be these, each as {@code wrId:STATUS}. */
  public List<JsonNode> expect(String... outcomes) {
    List<JsonNode> all = new ArrayList<>();
    while (all.size() < outcomes.length) {
      JsonNode some =
          rest.post(qp.get("sendCq").asString() + ":poll", "{'timeout': '30s'}").get("completions");
      assertThat(some).as("completions after %s", all).isNotEmpty();
      some.forEach(all::add);
    }
    assertThat(all)
        .map(each -> each.get("wrId").asString() + ":" + each.get("status").asString())
        .containsExactly(outcomes);
    return all;
  }

  /** The types of the async events that it has raised. */
  public List<String> events() {
    return rest.list(adapter + "/asyncEvents").stream()
        .filter(event -> event.get("resource").asString().equals(name(qp)))
        .map(event -> event.get("type").asString())
        .toList();
  }

  /** One of its adapter's transport counters. */
  public long count(String counter) {
    return rest.get(adapter + "/transportCounters").get(counter).asLong();
  }
}
