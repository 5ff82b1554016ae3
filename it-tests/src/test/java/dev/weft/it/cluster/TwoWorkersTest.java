package dev.weft.it.cluster;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.cli.Run;
import dev.weft.it.rig.Cluster;
import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.Series;
import dev.weft.it.rig.TwoHosts;
import dev.weft.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Adapters in two processes. The last test ends one of them for good. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Timeout(240)
class TwoWorkersTest {
  @TempDir static Path data;

  private static Cluster cluster;
  private static Rest rest;
  private static String staying;
  private static String leaving;

  @BeforeAll
  @Timeout(240)
  static void start() throws IOException {
    cluster = Cluster.in(data).with(3, "device").later("device-3").withoutApiToken().start();
    cluster.awaitWorkers(2);
    rest = cluster.rest();
    staying = cluster.workerOf("device");
    leaving = cluster.workerOf("device-2");
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @ParameterizedTest
  @Order(1)
  @ValueSource(strings = {"ib", "roce", "hfi1", "iwarp", "cxgb3", "amso1100", "nes"})
  void dataCrossesALossyCableAndEveryCountAgrees(String model) {
    long carriedBefore = total("weft_device_peer_packets_total{");
    try (var hosts = TwoHosts.on(rest, model)) {
      List<String> ends = List.of(hosts.a(), hosts.b());
      assertThat(ends).map(end -> text(end, "worker")).containsExactlyInAnyOrder(staying, leaving);
      List<String> captures =
          ends.stream().map(a -> name(rest.post(a + "/captures", "{}"))).toList();
      End end = hosts.connect();
      String lossy = hosts.route().get(1);
      hosts.inject(
          "'fabricPort': '%s', 'direction': 'TRANSMIT', 'drop': {'probability': 0.1, 'seed': 1}",
          lossy);

      end.roundTrip(end.peer().register(400_000), 1);
      rest.post(name(end.connection()) + ":disconnect", "{}");

      assertThat(text(name(end.peer().connection()), "closeReason")).isEqualTo("DISCONNECTED");
      String a = hosts.port(hosts.a());
      String b = hosts.port(hosts.b());
      eventually(
          () -> {
            long dropped = hosts.counter(lossy, "portXmitDiscards");
            long atA = hosts.counter(a, "portRcvPkts");
            long atB = hosts.counter(b, "portRcvPkts");
            assertThat(dropped).isPositive();
            assertThat(hosts.counter(a, "portXmitPkts")).isEqualTo(atB + dropped);
            assertThat(hosts.counter(b, "portXmitPkts")).isEqualTo(atA);
            assertThat(total("weft_device_peer_packets_total{") - carriedBefore)
                .isEqualTo(atA + atB);
            // A stream's capture shows a segment once, however often it had to be sent.
            long onlyAtA = List.of("ib", "roce", "hfi1").contains(model) ? dropped : 0;
            assertThat(captures)
                .map(capture -> rest.get(capture).get("packets").asLong())
                .containsExactly(atA + atB + onlyAtA, atA + atB);
          });
      assertThat(total("weft_device_peer_lost_packets_total{")).isZero();
    }
  }

  @Test
  @Order(2)
  void sendersOnBothWorkersShareOneRateLimit() {
    String fabric = name(rest.post("fabrics", "{'fatTree': {'radix': 4, 'hosts': 4}}"));
    String adapter = "{'model': 'ib', 'fabric': '%s', 'worker': '%s'}";
    JsonNode sink = rest.post("adapters", adapter, fabric, staying);
    End.listen(rest, name(sink), true);
    List<End> senders =
        Stream.of(staying, leaving)
            .map(worker -> name(rest.post("adapters", adapter, fabric, worker)))
            .map(sender -> End.connect(rest, sender, name(sink)))
            .toList();
    JsonNode remote = senders.getFirst().peer().register(1_000_000);
    List<JsonNode> locals = senders.stream().map(end -> end.register(1_000_000)).toList();
    rest.post(
        fabric + "/faults",
        "{'fabricPort': %s, 'rateLimit': {'bitsPerSecond': 8000000}}",
        sink.at("/fabricPorts/0"));

    long start = System.nanoTime();
    for (int i = 0; i < 2; i++) {
      senders.get(i).postRdma("RDMA_WRITE", locals.get(i), remote);
    }

    senders.forEach(end -> assertThat(status(end)).isEqualTo("SUCCESS"));
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(1_700));
    rest.delete(fabric + "?force=true");
  }

  @Test
  @Order(3)
  void aPausedWorkerHoldsUpNoOtherTrafficAndLearnsThatItsConnectionsEnded() {
    List<End> across = Stream.of("ib", "iwarp").map(model -> connect(model, leaving)).toList();
    List<End> farEnds = across.stream().map(End::peer).toList();
    String near = adapter("ib", staying);
    End.listen(rest, near, true);
    End local = End.connect(rest, adapterOf(across.getFirst()), near);
    JsonNode localSink = local.peer().register(100_000);
    local.roundTrip(localSink, 1);
    List<JsonNode> sinks = farEnds.stream().map(end -> end.register(8 << 20)).toList();

    cluster.pause("device-2");
    try {
      for (int i = 0; i < 2; i++) {
        across.get(i).postRdma("RDMA_WRITE", across.get(i).register(8 << 20), sinks.get(i));
      }
      local.roundTrip(localSink, 2);

      across.forEach(end -> assertThat(status(end)).isNotEqualTo("SUCCESS"));
      for (End end : farEnds) {
        eventually(
            () -> assertThat(end.now().get("closeReason").asString()).isEqualTo("WORKER_LOST"));
      }
      for (End end : across) {
        eventually(() -> assertThat(end.now().get("state").asString()).isEqualTo("CLOSED"));
      }
    } finally {
      cluster.resume("device-2");
    }

    cluster.awaitWorkers(2);
    for (int i = 0; i < 2; i++) {
      End far = farEnds.get(i);
      eventually(() -> assertThat(far.qpState()).isEqualTo("ERR"));
      assertThat(rest.get(adapterOf(far) + "/tidTables").at("/tids/inUse").asInt()).isZero();
      End again = End.connect(rest, adapterOf(across.get(i)), adapterOf(far));
      again.roundTrip(again.peer().register(100), 3);
    }
  }

  @Test
  @Order(4)
  void aWorkerLeavesReturnsElsewhereAndIsDeleted() throws IOException {
    End end = connect("ib", leaving);
    String kept = adapterOf(end.peer());
    String doomed = adapter("ib", leaving);
    End.register(rest, doomed, new byte[1]);
    rest.post(doomed + "/captures", "{}");
    long files = files();
    int rows = rows("adapters");
    rest.tryDelete(leaving).refused(400, "running");

    cluster.stop("device-2");

    eventually(() -> assertThat(end.now().get("closeReason").asString()).isEqualTo("PEER_LOST"));
    assertThat(end.qpState()).isEqualTo("ERR");
    eventually(() -> assertThat(text(doomed, "state")).isEqualTo("UNAVAILABLE"));
    assertThat(text(name(rest.post("adapters", "{'model': 'ib'}")), "worker")).isEqualTo(staying);
    rest.delete(doomed);

    cluster.start("device-3");
    cluster.awaitWorkers(2);

    assertThat(cluster.workerOf("device-3")).isEqualTo(leaving);
    End again = End.connect(rest, adapterOf(end), kept);
    eventually(() -> assertThat(files()).isEqualTo(files - 2));
    eventually(() -> assertThat(rows("adapters")).isEqualTo(rows - 1));
    again.roundTrip(again.peer().register(100), 1);
    rest.post(kept + "/captures", "{}");

    cluster.kill("device-3");
    eventually(() -> assertThat(text(leaving, "live")).isEqualTo("false"));

    Run.against(rest, "worker list").awaitOutput("ABSENT");
    rest.tryDelete(leaving).refused(400, "force=true");
    Run.against(rest, "worker delete --force " + leaving).awaitOutput("Deleted");
    assertThat(rest.list("workers")).map(End::name).containsExactly(staying);
    rest.tryGet(kept).refused(404, kept);
    rest.tryPost("adapters", "{'model': 'ib', 'worker': '%s'}", leaving).refused(404, leaving);
    eventually(() -> assertThat(again.qpState()).isEqualTo("ERR"));
    eventually(() -> assertThat(rows("adapters") + rows("captures")).isZero());
    assertThat(Series.scrape(rest, "/metrics").with("weft_service_up").values()).containsOnly(1.0);
  }

  private static End connect(String model, String peersWorker) {
    String peer = adapter(model, peersWorker);
    End.listen(rest, peer, true);
    return End.connect(rest, adapter(model, staying), peer);
  }

  private static String adapter(String model, String worker) {
    return name(rest.post("adapters", "{'model': '%s', 'worker': '%s'}", model, worker));
  }

  private static String adapterOf(End end) {
    return end.connection().get("adapter").asString();
  }

  private static String status(End end) {
    return end.poll(1).getFirst().get("status").asString();
  }

  private static String text(String resource, String field) {
    return rest.get(resource).get(field).asString();
  }

  private static long total(String series) {
    return Series.scrape(rest, "/metrics").with(series).values().stream()
        .mapToLong(Double::longValue)
        .sum();
  }

  private static int rows(String table) {
    String sql = "select worker from device.%s where worker = '%s'".formatted(table, leaving);
    return TestDatabase.query(cluster.jdbcUrl(), sql).size();
  }

  private static long files() throws IOException {
    try (Stream<Path> all = Files.walk(data.resolve("workers"))) {
      return all.filter(Files::isRegularFile).count();
    }
  }

  private static void eventually(ThrowingRunnable assertion) {
    await().atMost(Duration.ofSeconds(40)).ignoreExceptions().untilAsserted(assertion);
  }
}
