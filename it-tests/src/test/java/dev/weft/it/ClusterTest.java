package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.weft.api.v1.FabricServiceGrpc;
import dev.weft.api.v1.ListFabricsRequest;
import dev.weft.it.rig.Cluster;
import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.Ufm;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.Token;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** The services as separate processes, each killed in turn. */
class ClusterTest {
  private static Cluster cluster;

  private final Rest rest = cluster.rest();

  @BeforeAll
  static void start(@TempDir Path folder) throws IOException {
    cluster = new Cluster(folder);
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @BeforeEach
  void awaitReady() {
    cluster.awaitReady();
  }

  private End connect(String model) {
    String a = name(rest.post("adapters", "{'model': '%s'}", model));
    String b = name(rest.post("adapters", "{'model': '%s'}", model));
    End.listen(rest, b, true);
    return End.connect(rest, a, b);
  }

  private void restart(String role) {
    cluster.start(role);
    cluster.awaitReady();
  }

  @Test
  void dataFlowsWithoutTheConnectionManagerWhichThenTakesItsConnectionsUpAgain() {
    List<End> ends = List.of(connect("ib"), connect("iwarp"));
    List<JsonNode> regions = ends.stream().map(end -> end.peer().register(100_000)).toList();

    cluster.kill("cm");
    try {
      rest.tryGet("connections").refused(503, "onnection manager");
      ends.get(0).roundTrip(regions.get(0), 1);
      ends.get(1).roundTrip(regions.get(1), 2);
    } finally {
      restart("cm");
    }

    for (End end : ends) {
      assertThat(end.now().get("state").asString()).isEqualTo("ESTABLISHED");
      assertThat(end.now().get("tid")).isEqualTo(end.connection().get("tid"));
      rest.post(name(end.connection()) + ":disconnect", "{}");
      assertThat(end.peer().connection().get("closeReason").asString()).isEqualTo("DISCONNECTED");
      End.connect(
          rest,
          end.connection().get("adapter").asString(),
          end.peer().connection().get("adapter").asString());
    }
  }

  @Test
  void aT3KeepsItsConnectionsLimitsOptionsAndSettingsWhenItsDriverAndTheDirectoryRestart() {
    String t3 =
        "{'model': 'cxgb3', 'limits': {'maxStid': 1}, 'options': {'cxgb3': {'revision': 'T3A', 'tcamSize': 16384}}}";
    JsonNode before = rest.post("adapters", t3);
    String a = name(before);
    String b = name(rest.post("adapters", t3));
    End.listen(rest, b, true);
    rest.post(a + "/cxgb3:setMtu", "{'mtu': 1500}");
    rest.post(a + "/cxgb3:updateNeighbour", "{'address': '198.19.0.9', 'action': 'HOLD'}");
    rest.post("cxgb3Clients", "{'id': 'kept', 'opcodes': ['RX_DATA']}");
    End end = End.connect(rest, a, b);
    JsonNode entries = rest.get(a + "/cxgb3/entries");

    List.of("cm", "fabric").forEach(cluster::kill);
    cluster.start("fabric");
    restart("cm");

    await()
        .atMost(Duration.ofSeconds(30))
        .until(() -> rest.tryGet(a + "/cxgb3/entries").json(), entries::equals);
    await().atMost(Duration.ofSeconds(30)).until(() -> rest.get(a), before::equals);
    assertThat(end.now().get("cmEvents")).isEqualTo(end.connection().get("cmEvents"));
    assertThat(rest.get(a + "/cxgb3").get("linkMtu").asInt()).isEqualTo(1500);
    assertThat(rest.get(a + "/cxgb3").findValuesAsString("held")).containsExactly("false", "true");
    assertThat(rest.get("cxgb3Clients/kept").findValuesAsString("adapter")).contains(a, b);
    rest.tryPost("listeners", "{'adapter': '%s'}", b).refused(429, "STID");
    end.roundTrip(end.peer().register(100_000), 1);
    rest.post(name(end.connection()) + ":disconnect", "{}");
    assertThat(rest.get(a + "/cxgb3/entries").get("entries")).isEmpty();
    End.connect(rest, a, b);
  }

  @Test
  void aUfmEndpointAnswersWithoutTheFabricServiceAndReturnsWithTheGateway() {
    String fabric = name(rest.post("fabrics", "{'fatTree': {'radix': 4, 'hosts': 4}}"));
    Ufm ufm = Ufm.open(rest, fabric, "").withNewToken();
    String hosts = "/resources/ports?sys_type=Computer";

    cluster.kill("fabric");
    try {
      assertThat(ufm.http().tryGet(hosts).status()).isEqualTo(503);
    } finally {
      restart("fabric");
    }
    assertThat(ufm.list(hosts)).hasSize(4);

    cluster.kill("gateway");
    restart("gateway");
    assertThat(ufm.list(hosts)).hasSize(4);
    rest.delete(fabric);
  }

  @Test
  void trafficWhileTheFabricServiceIsDownCountsOnce() {
    End end = connect("ib");
    JsonNode local = end.register(4);
    JsonNode remote = end.peer().register(4);
    String port =
        rest.get(end.connection().get("adapter").asString()).at("/fabricPorts/0").asString();
    assertThat(end.rdma("RDMA_WRITE", local, remote)).isEqualTo("SUCCESS");
    long before = rest.get(port).at("/counters/portXmitPkts").asLong();
    assertThat(end.rdma("RDMA_WRITE", local, remote)).isEqualTo("SUCCESS");

    cluster.kill("fabric");
    try {
      assertThat(end.rdma("RDMA_WRITE", local, remote)).isEqualTo("SUCCESS");
    } finally {
      restart("fabric");
    }

    assertThat(rest.get(port).at("/counters/portXmitPkts").asLong()).isEqualTo(before + 2);
  }

  @Test
  void anAbsentWorkersAdaptersAreUnavailableAndCanBeDeleted() {
    End end = connect("iwarp");
    String kept = end.connection().get("adapter").asString();
    String deleted = end.peer().connection().get("adapter").asString();

    cluster.kill("device");
    try {
      await().until(() -> rest.get(kept).get("state").asString().equals("UNAVAILABLE"));
      rest.tryPost(kept + "/qps", "{}").refused(503, "has stopped");
      assertThat(rest.tryGet("/healthz").status()).isEqualTo(503);
      rest.delete(deleted);
    } finally {
      restart("device");
    }

    assertThat(end.qpState()).isEqualTo("ERR");
    assertThat(end.now().get("state").asString()).isEqualTo("CLOSED");
    rest.tryGet(deleted + "/qps").refused(404, deleted);
  }

  @Test
  void everyPortWantsTheToken() {
    rest.with("Authorization", "").tryGet("fabrics").refused(401, "token");
    try (var channels = new Channels(Token.NONE)) {
      for (String role : List.of("gateway", "fabric")) {
        var stub =
            FabricServiceGrpc.newBlockingStub(channels.to("127.0.0.1:" + (cluster.port(role) + 1)));
        assertThatThrownBy(() -> stub.listFabrics(ListFabricsRequest.getDefaultInstance()))
            .hasMessageStartingWith("UNAUTHENTICATED");
      }
    }
  }
}
