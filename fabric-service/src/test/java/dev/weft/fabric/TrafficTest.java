package dev.weft.fabric;

import static dev.weft.fabric.Rig.refusal;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.rpc.Code;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.GetPathRequest;
import dev.weft.api.internal.v1.Path;
import dev.weft.api.internal.v1.PathTraffic;
import dev.weft.api.v1.Port;
import dev.weft.api.v1.PortCounters;
import dev.weft.api.v1.Route;
import dev.weft.kit.error.Waits;
import dev.weft.testkit.TestDatabase;
import java.io.Writer;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class TrafficTest {
  private static final String LOGIN_PORT = "fabrics/lab/nodes/0x0200000400000100/ports/1";

  private final Rig rig = new Rig();
  private ScriptedWorker worker;
  private AdapterEntry login;
  private AdapterEntry gpu;
  private Path path;

  @BeforeEach
  void attachTwoAdapters() {
    worker = rig.join("w", 1);
    rig.importFile("lab", Samples.GROUPED.replace("split-leaf", "le\"af\\ é"));
    rig.attach("login", "ib", "lab", "login01 HCA-1");
    rig.attach("gpu", "ib", "lab", "gpu00 mlx5_0");
    login = rig.entry("login");
    gpu = rig.entry("gpu");
    path = path(from(login, 1).setIpAddress(gpu.getIpAddress()));
  }

  @AfterEach
  void stop() {
    rig.close();
  }

  @Test
  void aPathNamesItsPeerAndItsSlowestLink() {
    assertThat(path.toBuilder().clearPortIds().build())
        .isEqualTo(
            Path.newBuilder()
                .setEpoch(1)
                .setResult(Route.Result.DELIVERED)
                .setPeerAdapterUid(gpu.getUid())
                .setPeerPort(1)
                .setDlid(4)
                .setMtu(4096)
                .setRateMbps(16_000)
                .setPkey(0xFFFF)
                .build());
    Path back = path(from(gpu, 1).setLid(7));
    assertThat(List.of(back.getPeerPort(), back.getRateMbps())).containsExactly(2, 2_000);
    Path loopback = path(from(gpu, 1).setLid(4));
    assertThat(loopback.getPortIdsList()).isEmpty();
    assertThat(loopback.getPeerAdapterUid()).isEqualTo(gpu.getUid());
    assertThat(path(from(gpu, 1).setIpAddress(1)).getResult()).isEqualTo(Route.Result.NO_ROUTE);
    assertThat(path(from(gpu, 1).setLid(-5)).getResult()).isEqualTo(Route.Result.NO_ROUTE);
    refusal(Code.INVALID_ARGUMENT, "PORT_NOT_FOUND", () -> path(from(gpu, 2).setLid(2)));

    rig.attach("x", "iwarp", "", "");
    rig.attach("y", "iwarp", "", "");
    Path ethernet = path(from(rig.entry("x"), 1).setIpAddress(rig.entry("y").getIpAddress()));
    assertThat(List.of(ethernet.getPortIdsCount(), ethernet.getDlid(), ethernet.getMtu()))
        .containsExactly(4, 0, 9000);
  }

  @Test
  void justThePortsOfTheTraceCountWordsAtAnyWidth() {
    worker.hold(1, traffic(path, 1, 4_094));
    worker.hold(2, traffic(path, 1, 2));

    Route route = rig.trace("lab", "login01 HCA-1", "gpu00 mlx5_0");
    for (Port port : rig.ports("lab")) {
      var expected = PortCounters.newBuilder();
      if (route.getEgressPortsList().contains(port.getName())) {
        expected.setPortXmitData(1_024).setPortXmitPkts(2).setPortUnicastXmitPkts(2);
      } else if (route.getIngressPortsList().contains(port.getName())) {
        expected.setPortRcvData(1_024).setPortRcvPkts(2).setPortUnicastRcvPkts(2);
      }
      assertThat(port.getCounters()).as(port.getName()).isEqualTo(expected.build());
    }
    assertThat(
            TestDatabase.query(
                rig.jdbcUrl, "select count(*), max(port_xmit_data) from fabric.port_counters"))
        .containsExactly("10|1024");
    assertThat(
            rig.kit
                .meters()
                .get("weft.fabric.sent.bytes")
                .tags("fabric", "lab", "model", "ib")
                .counter()
                .count())
        .isEqualTo(4_096);
    assertThat(rig.metrics("lab").lines())
        .doesNotHaveDuplicates()
        .contains(
            "infiniband_hca_port_transmit_data_bytes_total{guid=\"0x0200000400000101\",port=\"1\"} 4096",
            "infiniband_hca_port_receive_data_bytes_total{guid=\"0x0200000400000201\",port=\"1\"} 4096",
            "infiniband_hca_port_transmit_data_bytes_total{guid=\"0x0200000400000102\",port=\"2\"} 0",
            "infiniband_hca_rate_bytes_per_second{guid=\"0x0200000400000201\"} 12500000000",
            "infiniband_switch_port_raw_rate_bytes_per_second{guid=\"0x0200000400000030\",port=\"77\"} 5000000000",
            "infiniband_switch_info{guid=\"0x0200000400000030\",lid=\"14\",switch=\"le\\\"af\\\\ é\"} 1")
        .filteredOn(line -> line.contains("_uplink_info{"))
        .hasSize(20);
  }

  @Test
  void countersPassThirtyTwoBitsAndOutliveTheGrowthOfADefaultFabric() {
    String port = rig.attach("x", "ib", "", "").getFabricPorts(0);
    AdapterEntry x = rig.entry("x");
    Path toSpine = path(from(x, 1).setLid(1));
    worker.hold(
        1,
        traffic(toSpine, 1, 4 * 4_294_967_290L).toBuilder().setFabricUid(x.getFabricUid()).build());
    assertThat(rig.port(port).getCounters().getPortXmitData()).isEqualTo(4_294_967_290L);

    IntStream.range(0, 8).forEach(_ -> rig.attach("", "ib", "", ""));
    worker.hold(2, traffic(toSpine, 1, 40).toBuilder().setFabricUid(x.getFabricUid()).build());

    assertThat(path(from(x, 1).setLid(1))).isEqualTo(toSpine.toBuilder().setEpoch(2).build());
    assertThat(rig.port(port).getCounters().getPortXmitData()).isEqualTo(4_294_967_300L);
  }

  @Test
  void packetsThatAreDroppedCountWhereTheyStop() {
    Path lost = path(from(login, 1).setLid(999));
    PathTraffic unsent =
        traffic(path, 2, 64).toBuilder()
            .clearPortIds()
            .addPortIds(path.getPortIds(0))
            .setResult(Route.Result.LINK_DOWN)
            .build();
    PathTraffic impossible = traffic(path, 9, 900).toBuilder().addPortIds(1 << 20).build();
    worker.hold(1, traffic(lost, 3, 96), unsent, impossible);

    Port sender = rig.port(LOGIN_PORT);
    assertThat(sender.getCounters().getPortXmitPkts()).isEqualTo(3);
    assertThat(sender.getCounters().getPortXmitDiscards()).isEqualTo(2);
    assertThat(rig.port(sender.getPeer()).getCounters().getPortRcvSwitchRelayErrors()).isEqualTo(3);
  }

  @Test
  void aReportCountsOnceAcrossRestartsOfEitherSide() {
    worker.hold(1, traffic(path, 1, 40));
    worker.hold(1, traffic(path, 1, 40));
    assertThat(packetsSent()).isEqualTo(1);

    rig.restart();
    ScriptedWorker same = rig.join("w", 1);
    same.hold(1, traffic(path, 1, 40));
    assertThat(packetsSent()).isEqualTo(1);
    await().until(() -> same.committed == 1);
    same.hold(2, traffic(path, 10, 400));
    assertThat(packetsSent()).isEqualTo(11);

    ScriptedWorker reborn = rig.join("w", 2);
    Waits.get(same.ended);
    reborn.hold(1, traffic(path, 100, 4_000));
    assertThat(packetsSent()).isEqualTo(111);
  }

  @Test
  void whilePostgresIsAwayReadsGiveCommittedValues() {
    worker.hold(1, traffic(path, 1, 40));
    assertThat(packetsSent()).isEqualTo(1);
    String database = TestDatabase.query(rig.jdbcUrl, "select current_database()").getFirst();
    String admin = rig.jdbcUrl.replace("/" + database + "?", "/postgres?");

    TestDatabase.query(admin, "alter database " + database + " allow_connections false");
    TestDatabase.query(
        admin,
        "select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = '"
            + database
            + "'");
    worker.hold(2, traffic(path, 1, 40));

    assertThat(packetsSent()).isEqualTo(1);
    assertThat(worker.committed).isEqualTo(1);
    assertThat(path(from(login, 1).setIpAddress(gpu.getIpAddress()))).isEqualTo(path);
    refusal(Code.UNAVAILABLE, "DATABASE_UNAVAILABLE", () -> rig.attach("c", "ib", "lab", ""));

    TestDatabase.query(admin, "alter database " + database + " allow_connections true");
    await().until(() -> worker.committed == 2);
    assertThat(packetsSent()).isEqualTo(2);
  }

  @Test
  @Tag("interop")
  void promtoolAcceptsTheMetrics() throws Exception {
    worker.hold(1, traffic(path, 1, 4_096));
    Process promtool =
        new ProcessBuilder("promtool", "check", "metrics").redirectErrorStream(true).start();
    try (Writer in = promtool.outputWriter(UTF_8)) {
      in.write(rig.metrics("lab"));
    }

    assertThat(promtool.getInputStream()).isEmpty();
    assertThat(promtool.waitFor()).isZero();
  }

  private long packetsSent() {
    return rig.port(LOGIN_PORT).getCounters().getPortXmitPkts();
  }

  private Path path(GetPathRequest.Builder request) {
    return rig.paths.getPath(request.build());
  }

  private static GetPathRequest.Builder from(AdapterEntry adapter, int port) {
    return GetPathRequest.newBuilder().setAdapterUid(adapter.getUid()).setPort(port);
  }

  private PathTraffic traffic(Path taken, long packets, long octets) {
    return PathTraffic.newBuilder()
        .setFabricUid(login.getFabricUid())
        .addAllPortIds(taken.getPortIdsList())
        .setResult(taken.getResult())
        .setPackets(packets)
        .setOctets(octets)
        .build();
  }
}
