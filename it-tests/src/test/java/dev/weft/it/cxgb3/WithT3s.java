package dev.weft.it.cxgb3;

import static dev.weft.it.rig.End.name;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.stream.Collectors;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import tools.jackson.databind.JsonNode;

/** Makes adapters and clients in the shared Weft, and deletes them after each test. */
abstract class WithT3s {
  static final String T3A = "'options': {'cxgb3': {'revision': 'T3A'}},";

  final Rest rest = WeftUp.shared().rest();
  private final Deque<String> made = new ArrayDeque<>();

  @AfterEach
  void deleteWhatWasMade() {
    made.forEach(rest::tryDelete);
  }

  static ConditionFactory soon() {
    return await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofSeconds(30));
  }

  /** Each element of a list as the given fields, with spaces between them. */
  static List<String> column(JsonNode list, String... fields) {
    return list.valueStream().map(item -> words(item, fields)).toList();
  }

  static String words(JsonNode item, String... fields) {
    return Arrays.stream(fields)
        .map(field -> item.at("/" + field).asString())
        .collect(Collectors.joining(" "))
        .strip();
  }

  String t3() {
    return t3("");
  }

  /** Takes more fields, each followed by a comma. */
  String t3(String fields) {
    return adapter("cxgb3", fields);
  }

  String adapter(String model, String fields) {
    String adapter = name(rest.post("adapters", "{" + fields + "'model': '%s'}", model));
    made.push(adapter + "?force=true");
    return adapter;
  }

  String listening(String adapter) {
    End.listen(rest, adapter, true);
    return adapter;
  }

  String client(String body) {
    String client = name(rest.post("cxgb3Clients", body));
    made.push(client);
    return client;
  }

  JsonNode driver(String adapter) {
    return rest.get(adapter + "/cxgb3");
  }

  JsonNode entries(String adapter, String table) {
    return rest.get(adapter + "/cxgb3/entries?table=" + table).get("entries");
  }

  int inUse(String adapter, String table) {
    return rest.get(adapter + "/tidTables").get(table).get("inUse").asInt();
  }

  long sent(String adapter, String opcode) {
    return driver(adapter)
        .get("sent")
        .valueStream()
        .filter(count -> count.get("opcode").asString().equals(opcode))
        .mapToLong(count -> count.get("count").asLong())
        .sum();
  }

  String address(String adapter) {
    return rest.get(adapter).get("ipAddress").asString();
  }

  JsonNode inject(String adapter, String opcode, int tid, String fields) {
    return tryInject(adapter, opcode, tid, fields).ok();
  }

  Rest.Answer tryInject(String adapter, String opcode, int tid, String fields) {
    return rest.tryPost(
        adapter + "/cxgb3:inject", "{" + fields + "'opcode': '%s', 'tid': %d}", opcode, tid);
  }

  JsonNode neighbour(String adapter, String peer, String action, String fields) {
    return rest.post(
        adapter + "/cxgb3:updateNeighbour",
        "{" + fields + "'address': '%s', 'action': '%s'}",
        address(peer),
        action);
  }

  Rest.Answer tryConnect(String adapter, String peer, String fields) {
    return rest.tryPost(
        "connections",
        "{" + fields + "'adapter': '%s', 'peer': '%s', 'port': %d}",
        adapter,
        peer,
        End.PORT);
  }

  End startConnect(String adapter, String peer) {
    return new End(rest, tryConnect(adapter, peer, "'async': true,").ok());
  }

  JsonNode awaitState(End end, String state) {
    return soon().until(end::now, now -> now.get("state").asString().equals(state));
  }

  static List<String> cmEvents(JsonNode connection) {
    return column(connection.get("cmEvents"), "type", "status", "errno");
  }

  /** The trace without Weft's own messages, which are about QPs. */
  static List<String> cplTrace(JsonNode connection) {
    return column(connection.get("trace"), "opcode").stream()
        .filter(opcode -> !opcode.contains("QP") && !opcode.equals("RDMA_INIT"))
        .toList();
  }
}
