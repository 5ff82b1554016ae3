package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.MadSocket;
import dev.weft.it.rig.OpenSm;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.TwoHosts;
import dev.weft.it.rig.WeftUp;
import dev.weft.testkit.SharedFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Stock OpenSM as a fabric's subnet manager. */
@Tag("interop")
class OpenSmTest {
  private static final Pattern HOP = Pattern.compile("(?m)^\\[(\\d+)] -> ");
  private static final int BYTES = 1 << 20;

  private final Rest rest = WeftUp.shared().rest();
  @TempDir Path folder;

  @Test
  void trafficFollowsItsLidsAndTablesBeforeAndAfterACut() {
    try (TwoHosts lab = TwoHosts.unconfigured(rest)) {
      MadSocket socket = MadSocket.local(rest, lab.fabric(), folder);
      assertThat(socket.run("ibstat")).contains("State: Initializing", "Base lid: 0");
      JsonNode error = lab.tryConnect("").refused(400, "has no LID", "SUBNET UP");
      assertThat(error.at("/details/0/reason").asString()).isEqualTo("PORT_NOT_CONFIGURED");
      rest.tryUpload(lab.fabric() + ":loadRoutes", "Unicast".getBytes(UTF_8))
          .refused(400, "external subnet manager");

      try (Program opensm = OpenSm.start(socket, "-l 1")) {
        awaitActive(rest, lab.fabric());
        assertThat(rest.tryGet(lab.fabric() + "/metrics").body())
            .contains("lid=\"" + lid(lab, lab.b()) + "\"")
            .doesNotContain("lid=\"0\"");
        assertThat(rest.get(lab.port(lab.a())).get("lmc").asInt()).isEqualTo(1);
        End end = lab.connect();
        JsonNode remote = end.peer().register(BYTES);
        assertDataTakesTheTracedRoute(lab, socket, end, remote);

        String uplink = lab.route().get(1);
        String cut = lab.inject("'fabricPort': '%s', 'linkDown': {}", uplink);
        eventually(() -> !lab.route().contains(uplink) && allPairsRouted(rest, lab.fabric()));
        assertThat(opensm.output()).contains("num:128");
        assertDataTakesTheTracedRoute(lab, socket, end, remote);

        rest.delete(cut);
        awaitActive(rest, lab.fabric());
        end.roundTrip(remote, 3);

        String free = name(rest.post("adapters", "{'model': 'ib', 'fabric': '%s'}", lab.fabric()));
        End late = End.connect(rest, free, lab.b());
        late.roundTrip(late.peer().register(100), 4);
        assertThat(opensm.output()).doesNotContain("ERR ");
      }

      String uplink = lab.route().get(1);
      rest.delete(lab.inject("'fabricPort': '%s', 'linkDown': {}", uplink));
      assertThat(rest.get(uplink).get("state").asString()).isEqualTo("INIT");
      assertThat(lab.route()).last().isEqualTo(uplink);
      lab.tryConnect("").refused(400, "No route");
    }
  }

  @Test
  void aPortTakesOnlyLegalStepsAndAFallUndoesThem() {
    try (TwoHosts lab = TwoHosts.unconfigured(rest)) {
      MadSocket socket = MadSocket.local(rest, lab.fabric(), folder);
      String port = lab.port(lab.a());
      long epoch = rest.get(lab.fabric()).get("epoch").asLong();

      assertThat(socket.finish("ibportstate -D 0 1 active").exitCode()).isNotZero();
      assertThat(socket.finish("ibportstate -D 0 1 lid 49152").exitCode()).isNotZero();
      assertThat(rest.get(lab.fabric()).get("epoch").asLong()).isEqualTo(epoch);

      assertThat(socket.fields("ibportstate -D 0 1 lid 77")).containsEntry("Lid", "77");
      assertThat(socket.fields("ibportstate -D 0 1 arm")).containsEntry("LinkState", "Armed");
      eventually(() -> rest.get(port).get("state").asString().equals("ARMED"));
      assertThat(lid(lab, lab.a())).isEqualTo(77);
      assertThat(socket.fields("ibportstate -D 0 1 down")).containsEntry("LinkState", "Initialize");

      socket.run("ibportstate -D 0 1 arm");
      rest.delete(lab.inject("'fabricPort': '%s', 'linkDown': {}", port));
      assertThat(socket.fields("smpquery -D portinfo 0 1"))
          .containsEntry("LinkState", "Initialize")
          .containsEntry("Lid", "77");
    }
  }

  @Test
  void itConfiguresWhatIsCabledLaterAndWhatFlaps() {
    try (TwoHosts lab = TwoHosts.unconfigured(rest)) {
      MadSocket socket = MadSocket.local(rest, lab.fabric(), folder);
      JsonNode job = rest.post(lab.fabric() + "/traffic", "{'pattern': 'ALL_TO_ALL'}");
      assertThat(job.get("stalledFlowCount").asInt()).isEqualTo(6 * 5);
      try (Program _ = OpenSm.start(socket, "-R ftree,minhop")) {
        awaitActive(rest, lab.fabric());
        eventually(() -> rest.get(name(job)).get("stalledFlowCount").asInt() == 0);
        String free =
            rest.list(lab.fabric() + "/nodes/-/ports").stream()
                .filter(port -> port.get("peer").asString().isEmpty())
                .map(End::name)
                .findFirst()
                .orElseThrow();
        String host = name(rest.post(lab.fabric() + "/nodes", "{'type': 'CA'}"));
        rest.post(
            lab.fabric() + "/cables", "{'fabricPort': '%s', 'peerPort': '%s/ports/1'}", free, host);
        awaitActive(rest, lab.fabric());
        assertThat(rest.get(host).get("lid").asInt()).isPositive();

        String uplink = lab.route().get(1);
        String flap =
            lab.inject("'fabricPort': '%s', 'flap': {'down': '0.05s', 'up': '0.05s'}", uplink);
        eventually(() -> lab.counter(uplink, "linkDownedCounter") >= 2);
        rest.delete(flap);
        awaitActive(rest, lab.fabric());
        End end = lab.connect();
        end.roundTrip(end.peer().register(100), 1);
      }
    }
  }

  @Test
  void otherToolsReachItsAdministratorOverUdp() {
    try (TwoHosts lab = TwoHosts.unconfigured(rest)) {
      MadSocket socket = MadSocket.udp(rest, lab.fabric(), folder);
      MadSocket far = socket.on(rest.get(lab.node(lab.b())).get("guid").asString());
      try (Program _ = OpenSm.start(socket, "-p 7")) {
        awaitActive(rest, lab.fabric());
        int a = lid(lab, lab.a());
        String guid = guid(lab, lab.a());

        assertThat(far.run("sminfo")).contains("sm lid " + a, "priority 7", "SMINFO_MASTER");
        assertThat(socket.run("sminfo -D 0")).contains("priority 7");
        assertThat(far.run("perfquery -G %s 1", guid)).contains("Lid " + a + " port 1");
        assertThat(far.run("saquery %d", a)).contains(guid);
        assertThat(far.run("saquery --src-to-dst %d:%d", a, lid(lab, lab.b())))
            .containsPattern("dlid\\.+" + lid(lab, lab.b()));
      }
      assertThat(far.finish("sminfo").exitCode()).isNotZero();
    }
  }

  @Test
  void itsPartitionsCutOffANonMemberAndAllItSetOutlivesAKill() throws IOException {
    try (var weft = new WeftUp("--data", folder.resolve("data").toString())) {
      Rest own = weft.rest();
      TwoHosts lab = TwoHosts.unconfigured(own);
      MadSocket socket = MadSocket.local(own, lab.fabric(), folder);
      String a = guid(lab, lab.a());
      String b = guid(lab, lab.b());
      Path conf =
          Files.writeString(
              folder.resolve("partitions.conf"),
              """
              Default=0x7fff : ALL=limited, SELF=full;
              both=0x12 : %s=full, %s=limited;
              alone=0x13 : %s=full;
              """
                  .formatted(a, b, a));
      try (Program _ = OpenSm.start(socket, "-Q -P " + conf)) {
        awaitActive(own, lab.fabric());
      }
      String tables = own.tryGet(lab.fabric() + ":export?format=lfts").body();
      Map<String, String> portInfo = socket.fields("smpquery portinfo %d", lid(lab, lab.b()));
      assertThat(portInfo).containsEntry("SMLid", "" + lid(lab, lab.a()));
      String arbitration = arbitration(socket, lid(lab, lab.b()));
      assertThat(arbitration).contains("0x4");

      weft.killAndRestart();

      assertThat(own.tryGet(lab.fabric() + ":export?format=lfts").body())
          .contains("Channel Adapter")
          .isEqualTo(tables);
      assertThat(socket.fields("smpquery portinfo %d", lid(lab, lab.b()))).isEqualTo(portInfo);
      assertThat(arbitration(socket, lid(lab, lab.b()))).isEqualTo(arbitration);
      assertThat(own.get(lab.fabric() + "/partitions/0x12").get("members").toString())
          .contains(a, b, "LIMITED");
      lab.tryConnect("'pkey': '0x13',").refused(400, lab.port(lab.b()) + " is not a member");
      End end = new End(own, lab.tryConnect("'pkey': '0x12',").ok());
      JsonNode remote = end.peer().register(100);
      end.roundTrip(remote, 1);

      Files.writeString(conf, "both=0x12 : %s=full;".formatted(a));
      try (Program _ = OpenSm.start(socket, "-P " + conf)) {
        eventually(() -> !own.get(lab.fabric() + "/partitions/0x12").toString().contains(b));
        eventually(() -> !end.rdma("RDMA_WRITE", end.register(8), remote).equals("SUCCESS"));
        assertThat(own.get(end.qp()).get("stateReason").asString()).contains("not a member");
      }
    }
  }

  @Test
  void bringsUpARealCluster() throws IOException {
    byte[] file = Files.readAllBytes(SharedFiles.get("topologies/dgx-ndr.topo"));
    String fabric = name(rest.tryUpload("fabrics:import?subnetManager=EXTERNAL", file).ok());
    assertThat(rest.list(fabric + "/nodes")).allMatch(node -> node.get("lid").asInt() == 0);

    try (Program _ = OpenSm.start(MadSocket.local(rest, fabric, folder), "-R updn,minhop")) {
      awaitActive(rest, fabric);
      assertThat(rest.list(fabric + "/nodes").stream().map(node -> node.get("lid").asInt()))
          .doesNotContain(0)
          .doesNotHaveDuplicates();
    } finally {
      rest.delete(fabric + "?force=true");
    }
  }

  private void assertDataTakesTheTracedRoute(
      TwoHosts lab, MadSocket socket, End end, JsonNode remote) {
    List<String> route = lab.route();
    String traced = socket.run("ibtracert %d %d", lid(lab, lab.a()), lid(lab, lab.b()));
    assertThat(HOP.matcher(traced).results().map(hop -> hop.group(1)))
        .containsExactlyElementsOf(route.stream().map(port -> port.replaceAll(".*/", "")).toList());

    Map<String, Long> before = lab.counters("portXmitData");
    assertThat(end.rdma("RDMA_WRITE", end.register(BYTES), remote)).isEqualTo("SUCCESS");
    Map<String, Long> after = lab.counters("portXmitData");
    assertThat(after.keySet())
        .filteredOn(port -> after.get(port) - before.getOrDefault(port, 0L) >= BYTES / 4)
        .containsExactlyInAnyOrderElementsOf(route);
  }

  private static String arbitration(MadSocket socket, int lid) {
    String output = socket.run("smpquery vlarb %d", lid);
    return output.substring(output.indexOf("# VLArbitration"));
  }

  private static void awaitActive(Rest rest, String fabric) {
    eventually(
        () ->
            rest.list(fabric + "/nodes/-/ports").stream()
                    .filter(port -> !port.get("peer").asString().isEmpty())
                    .allMatch(port -> port.get("state").asString().equals("ACTIVE"))
                && allPairsRouted(rest, fabric));
  }

  private static boolean allPairsRouted(Rest rest, String fabric) {
    JsonNode analysis = rest.get(fabric + ":analyze");
    return analysis.get("hostCount").asInt() > 0 && analysis.get("unreachablePairs").asLong() == 0;
  }

  private static void eventually(Callable<Boolean> condition) {
    await().atMost(Duration.ofMinutes(1)).until(condition);
  }

  private static int lid(TwoHosts lab, String adapter) {
    return lab.rest().get(lab.port(adapter)).get("lid").asInt();
  }

  private static String guid(TwoHosts lab, String adapter) {
    return lab.rest().get(lab.port(adapter)).get("guid").asString();
  }
}
