package dev.weft.it.mainjob;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.Deployment;
import dev.weft.it.rig.End;
import dev.weft.it.rig.Prometheus;
import dev.weft.it.rig.Rest;
import dev.weft.testkit.SharedFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** Weft's main job, step by step: load a fabric, connect, move bytes, see them counted, crash. */
final class MainJob {
  private static final int MIB = 1 << 20;
  // 256 packets of 4,096 bytes, each with LRH 8, BTH 12 and ICRC 4. The first has a RETH of 16.
  private static final long WRITE_WORDS = (MIB + 256 * 24 + 16) / 4;
  // The same, but with an AETH of 4 on the first and the last.
  private static final long READ_RESPONSE_WORDS = (MIB + 256 * 24 + 8) / 4;
  private static final long ACK_WORDS = 7;

  private final Deployment weft;
  private final Rest rest;
  private final byte[] bytes = End.randomBytes(1, MIB);
  private String fabric;
  private String trace;
  private End ib;
  private JsonNode target;

  MainJob(Deployment weft) {
    this.weft = weft;
    this.rest = weft.rest();
  }

  /** Runs every step on a production fabric, with a real Prometheus watching. */
  void runOnDgx(Prometheus prometheus) throws IOException {
    byte[] file = Files.readAllBytes(SharedFiles.get("topologies/dgx-ndr.topo"));
    JsonNode dgx = rest.tryUpload("fabrics:import?id=dgx", file).ok();
    assertThat(dgx.get("switchCount").asInt()).isEqualTo(40);
    assertThat(dgx.get("caCount").asInt()).isEqualTo(582);
    assertThat(dgx.get("linkCount").asInt()).isEqualTo(1_114);

    moveAndCount(dgx, "a08-p1-dgx-04-c01 mlx5_5", "b05-p1-dgx-05-c08 HCA-6");
    prometheusAgrees(prometheus);
    iwarpOverRestAndGrpc();
    survivesKill();
    prometheusAgrees(prometheus);
  }

  /** Runs the steps that need no outside file or program. */
  void runOnAFatTree() {
    JsonNode lab = rest.post("fabrics", "{'id': 'lab', 'fatTree': {'radix': 8, 'hosts': 128}}");
    moveAndCount(lab, "host00000 HCA-1", "host00127 HCA-1");
    iwarpOverRestAndGrpc();
    survivesKill();
  }

  private void moveAndCount(JsonNode made, String from, String to) {
    fabric = name(made);
    String adapter = "{'id': '%s', 'model': 'ib', 'fabric': '%s', 'node': '%s'}";
    String a = rest.post("adapters", adapter, "a", fabric, from).get("node").asString();
    String b = rest.post("adapters", adapter, "b", fabric, to).get("node").asString();
    trace = fabric + ":trace?from=" + a + "&to=" + b;
    List<String> out = route(trace);
    List<String> back = route(fabric + ":trace?from=" + b + "&to=" + a);
    assertThat(out).as("a route between leaves").hasSizeGreaterThanOrEqualTo(4);

    End.listen(rest, "b", true);
    ib = End.connect(rest, "a", "b");
    JsonNode source = ib.register(bytes);
    JsonNode sink = ib.register(MIB);
    target = ib.peer().register(MIB);

    Map<String, JsonNode> connected = ports();
    assertThat(ib.rdma("RDMA_WRITE", source, target)).isEqualTo("SUCCESS");
    Map<String, JsonNode> written = ports();
    assertThat(ib.rdma("RDMA_READ", sink, target)).isEqualTo("SUCCESS");
    Map<String, JsonNode> read = ports();
    assertThat(ib.read(target)).isEqualTo(bytes);
    assertThat(ib.read(sink)).isEqualTo(bytes);

    for (String port : out) {
      assertThat(rise(connected, written, port, "portXmitData")).as(port).isEqualTo(WRITE_WORDS);
      assertThat(rise(connected, written, port, "portXmitPkts")).as(port).isEqualTo(256);
    }
    for (String port : back) {
      long acks = rise(connected, written, port, "portXmitPkts");
      assertThat(acks).as(port).isPositive();
      assertThat(rise(connected, written, port, "portXmitData")).isEqualTo(acks * ACK_WORDS);
      assertThat(rise(written, read, port, "portXmitData")).isEqualTo(READ_RESPONSE_WORDS);
    }
    Set<String> senders = new HashSet<>(out);
    senders.addAll(back);
    Set<String> receivers = new HashSet<>();
    for (String port : senders) {
      String peer = read.get(port).get("peer").asString();
      receivers.add(peer);
      assertThat(count(read, peer, "portRcvData")).isEqualTo(count(read, port, "portXmitData"));
      assertThat(count(read, peer, "portRcvPkts")).isEqualTo(count(read, port, "portXmitPkts"));
    }
    assertThat(busy(read, "portXmitData").keySet()).isEqualTo(senders);
    assertThat(busy(read, "portXmitPkts").keySet()).isEqualTo(senders);
    assertThat(busy(read, "portRcvData").keySet()).isEqualTo(receivers);
    assertThat(busy(read, "portRcvPkts").keySet()).isEqualTo(receivers);
  }

  private void prometheusAgrees(Prometheus prometheus) {
    String series = "{__name__=~'infiniband_(switch|hca)_port_%s_data_bytes_total', fabric='dgx'}";
    Map<String, JsonNode> ports = ports();
    await()
        .atMost(Duration.ofSeconds(90))
        .pollInterval(Duration.ofMillis(500))
        .ignoreExceptions()
        .untilAsserted(
            () -> {
              assertThat(prometheus.query(series.formatted("transmit") + " > 0", "guid", "port"))
                  .isEqualTo(bytesByGuidAndPort(ports, "portXmitData"));
              assertThat(prometheus.query(series.formatted("receive") + " > 0", "guid", "port"))
                  .isEqualTo(bytesByGuidAndPort(ports, "portRcvData"));
              assertThat(prometheus.query("count(" + series.formatted("transmit") + ")"))
                  .containsValue(2L * 1_114);
              assertThat(prometheus.query("weft_service_up", "service"))
                  .containsAllEntriesOf(Map.of("fabric", 1L, "device", 1L, "cm", 1L));
            });
  }

  private void iwarpOverRestAndGrpc() {
    rest.post("adapters", "{'id': 'x', 'model': 'iwarp'}");
    JsonNode y = rest.post("adapters", "{'id': 'y', 'model': 'iwarp'}");
    End.listen(rest, "y", true);
    End x = End.connect(rest, "x", "y");
    x.roundTrip(x.peer().register(MIB), 2);
    JsonNode counters = rest.get(y.at("/fabricPorts/0").asString()).get("counters");
    // A 9,000-byte MTU carries about 90 bytes of headers in each frame.
    assertThat(4 * counters.get("portRcvData").asLong()).isBetween(MIB + 9_000L, MIB + 30_000L);
    assertThat(4 * counters.get("portXmitData").asLong()).isBetween(MIB + 9_000L, MIB + 30_000L);

    try (var grpc = new GrpcExchange(weft)) {
      grpc.checkHealthAndReflection();
      assertThat(grpc.writeAndReadBack(bytes)).isEqualTo(bytes);
    }
  }

  private void survivesKill() {
    JsonNode idleQp = rest.post("adapters/a/qps", "{}");
    JsonNode connectedQp = rest.get(ib.qp());
    List<JsonNode> before = lasting();

    weft.killAndRestart();

    assertThat(lasting()).isEqualTo(before);
    assertThat(ib.read(target)).isEqualTo(bytes);
    assertThat(rest.get(name(idleQp))).isEqualTo(idleQp);
    JsonNode qp = rest.get(ib.qp());
    assertThat(qp.get("state").asString()).isEqualTo("ERR");
    for (String field : List.of("qpn", "pd", "sendCq", "recvCq")) {
      assertThat(qp.get(field)).isEqualTo(connectedQp.get(field));
    }
    assertThat(ib.now().get("state").asString()).isEqualTo("CLOSED");
    assertThat(ib.now().get("closeReason").asString()).isNotEmpty();
    assertThat(rest.get("adapters/a/tidTables").at("/tids/inUse").asInt()).isZero();

    // The listener listens again, and the region answers to its old key.
    End.connect(rest, "a", "b").roundTrip(target, 3);
  }

  private List<JsonNode> lasting() {
    List<JsonNode> all = new ArrayList<>(List.of(rest.get(trace)));
    for (String list :
        List.of(
            "fabrics",
            fabric + "/nodes",
            fabric + "/nodes/-/ports",
            "adapters",
            "adapters/b/mrs",
            "listeners")) {
      all.addAll(rest.list(list));
    }
    return all;
  }

  private List<String> route(String query) {
    JsonNode route = rest.get(query);
    assertThat(route.get("result").asString()).isEqualTo("DELIVERED");
    return route.get("egressPorts").valueStream().map(JsonNode::asString).toList();
  }

  private Map<String, JsonNode> ports() {
    return rest.list(fabric + "/nodes/-/ports").stream()
        .collect(Collectors.toMap(End::name, Function.identity()));
  }

  private static long count(Map<String, JsonNode> ports, String port, String counter) {
    return ports.get(port).get("counters").get(counter).asLong();
  }

  private static long rise(
      Map<String, JsonNode> before, Map<String, JsonNode> after, String port, String counter) {
    return count(after, port, counter) - count(before, port, counter);
  }

  private static Map<String, Long> busy(Map<String, JsonNode> ports, String counter) {
    return ports.keySet().stream()
        .filter(port -> count(ports, port, counter) > 0)
        .collect(Collectors.toMap(Function.identity(), port -> count(ports, port, counter)));
  }

  private static Map<String, Long> bytesByGuidAndPort(Map<String, JsonNode> ports, String counter) {
    Map<String, Long> bytes = new TreeMap<>();
    busy(ports, counter)
        .forEach(
            (port, words) ->
                bytes.put(
                    ports.get(port).get("guid").asString() + port.substring(port.lastIndexOf('/')),
                    4 * words));
    return bytes;
  }
}
