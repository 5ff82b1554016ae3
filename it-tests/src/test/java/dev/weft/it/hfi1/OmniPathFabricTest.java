package dev.weft.it.hfi1;

import static dev.weft.it.rig.End.name;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.TwoHosts;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Omni-Path fabrics, as each tool shows them. */
class OmniPathFabricTest extends WithTwoHfis {
  @Test
  void portStatusCountsTheCapturesFlitsAndItsMaskClearsEveryView() {
    make(0, "");
    wire(1024, 0);
    String port = name(a.port());
    long flits =
        capture(a, () -> send(2_049)).stream()
            .filter(Packet::sent)
            .mapToLong(packet -> Math.ceilDiv(packet.length(), 8))
            .sum();

    assertThat(rest.get(port + "/portStatus").get("portXmitData").asLong()).isEqualTo(flits);
    assertThat(hosts.counter(port, "portXmitData")).isEqualTo(2 * flits);
    assertThat(text("/metrics").lines())
        .anyMatch(
            line ->
                line.startsWith("infiniband_hca_port_transmit_data_bytes")
                    && line.endsWith(" " + 8 * flits));

    rest.post(port + "/portStatus:clear", "{'mask': '0x90000000'}");
    assertThat(List.of("portXmitData", "portRcvData", "portXmitPkts", "portRcvPkts"))
        .map(counter -> hosts.counter(port, counter))
        .containsExactly(0L, 8L, 3L, 0L);
    rest.tryPost(port + "/portStatus:clear", "{'mask': 'all'}").refused(400, "mask");

    rest.post(hosts.fabric() + "/traffic", "{'pattern': 'ALL_TO_ALL'}");
    until(() -> rest.get(port + "/portStatus").get("portXmitData").asLong() > 0);
  }

  @Test
  void eachToolShowsExtendedLidsOrRefuses() {
    make(EXTENDED, "");
    assertThat(rest.get(hosts.fabric()).get("firstLid").asInt()).isEqualTo(EXTENDED);
    assertThat(text(":export?format=ibnetdiscover")).contains("lid " + a.lid() + " ", "4xEDR");
    assertThat(text("/metrics")).contains("lid=\"" + a.lid() + "\"");
    assertThat(text(":export?format=slurm")).contains("SwitchName=");
    assertThat(hosts.route()).startsWith(name(a.port()));
    rest.tryGet(hosts.fabric() + ":export?format=lfts").refused(400, "firstLid");
    rest.tryUpload(hosts.fabric() + ":loadRoutes", new byte[1]).refused(400, "firstLid");
    for (String door :
        List.of("'mad': {}", "'ufm': {'port': 1, 'username': 'u', 'password': 'p'}")) {
      rest.tryPost(hosts.fabric() + "/endpoints", "{" + door + "}").refused(400, "Omni-Path");
    }
    rest.tryPost("adapters", "{'model': 'ib', 'fabric': '%s'}", hosts.fabric())
        .refused(400, "OMNI_PATH");
  }

  @Test
  void aDegradedCableLosesLanesButHasNoOtherSpeed() {
    make(0, "");
    String degrade = "{'fabricPort': '" + name(a.port()) + "', 'degrade': {%s}}";
    rest.tryPost(hosts.fabric() + "/faults", degrade, "\"speed\": \"QDR\"").refused(400, "EDR");
    rest.post(hosts.fabric() + "/faults", degrade, "\"width\": \"1X\"");
    assertThat(a.port().get("width").asString()).isEqualTo("1X");
  }

  @Test
  void whatOnlyOneLinkLayerHasIsRefusedOnTheOther() {
    hosts = TwoHosts.on(rest, "ib");
    String port = hosts.port(hosts.a());
    rest.tryGet(port + "/portStatus").refused(400, "not Omni-Path");
    rest.tryGet(hosts.a() + "/hfi1").refused(400, "hfi1");
    rest.tryPost(
            hosts.fabric() + "/faults",
            "{'fabricPort': '%s', 'congestion': {'probability': 1}}",
            port)
        .refused(400, "rateLimit");
    rest.tryPost("fabrics", "{'firstLid': 9, 'torus': {}}").refused(400, "OMNI_PATH");
    Map.of(
            "'firstLid': 15728640, 'torus': {}", "firstLid",
            "'torus': {'speed': 'NDR'}", "EDR",
            "'subnetManager': 'EXTERNAL', 'torus': {}", "subnetManager")
        .forEach(
            (fields, word) ->
                rest.tryPost("fabrics", "{'linkLayer': 'OMNI_PATH', " + fields + "}")
                    .refused(400, word));

    String adapter = name(rest.post("adapters", "{'model': 'hfi1'}"));
    assertThat(rest.get(adapter).get("fabric").asString()).isEqualTo("fabrics/default-omni-path");
    rest.delete("fabrics/default-omni-path?force=true");
  }

  @Test
  void theRouteCheckNamesTheFourLinksOfAClockwiseRingAndUpDownHasNoLoop() {
    var ring = new StringBuilder();
    var dump = new StringBuilder();
    for (int s = 1; s <= 4; s++) {
      ring.append(
          """
          Switch 3 "S-%1$016x" # "ring%1$d" base port 0 lid %1$d lmc 0
          [1] "H-%2$016x"[1] # "host%1$d" lid %5$d 4xQDR
          [2] "S-%3$016x"[3] # "ring%3$d" lid %3$d 4xQDR
          [3] "S-%4$016x"[2] # "ring%4$d" lid %4$d 4xQDR

          Ca 1 "H-%2$016x" # "host%1$d"
          [1] "S-%1$016x"[1] # lid %5$d lmc 0 "ring%1$d" lid %1$d 4xQDR

          """
              .formatted(s, 16 * s, s % 4 + 1, (s + 2) % 4 + 1, 4 + s));
      dump.append(
          "Unicast lids [0-8] of switch Lid %1$d guid 0x%1$016x ('ring%1$d'):\n".formatted(s));
      for (int hops = 0; hops < 4; hops++) {
        dump.append(
            "0x%04x %03d\n".formatted(5 + (s - 1 + hops) % 4, List.of(1, 2, 2, 3).get(hops)));
      }
    }
    String fabric =
        name(
            rest.tryUpload("fabrics:import?linkLayer=OMNI_PATH", ring.toString().getBytes(UTF_8))
                .ok());
    hosts = new TwoHosts(rest, fabric, "", "");
    assertThat(rest.list(fabric + "/cables"))
        .map(cable -> cable.get("speed").asString())
        .containsOnly("EDR");

    rest.tryUpload(fabric + ":loadRoutes", dump.toString().getBytes(UTF_8)).ok();
    assertThat(rest.get(fabric + ":analyze").at("/creditLoops/0/links"))
        .map(
            link ->
                link.get("description").asString() + ">" + link.get("peerDescription").asString())
        .containsExactlyInAnyOrder("ring1>ring2", "ring2>ring3", "ring3>ring4", "ring4>ring1");

    rest.post(fabric + ":reroute", "{'routingEngine': 'UPDOWN'}");
    assertThat(rest.get(fabric + ":analyze").get("creditLoops")).isEmpty();
  }

  @Test
  void aMulticastGoesIn9BAndItsFecnIsOnlyCounted() {
    make(0, "");
    use("UD");
    JsonNode group =
        rest.post(hosts.fabric() + "/multicastGroups", "{'members': ['%s']}", name(b.port()));
    rest.post(name(b.qp()) + ":attachMulticast", "{'mgid': %s}", group.get("mgid"));
    hosts.inject("'fabricPort': '%s', 'congestion': {'probability': 1}", name(a.port()));
    b.receive(9, b.register(45)).ok();

    List<Packet> seen =
        capture(
            b,
            () -> {
              sendDatagram(
                  "'dlid': %s, 'dgid': %s".formatted(group.get("mlid"), group.get("mgid")),
                  0xFF_FFFF);
              b.expect("9:SUCCESS");
            });

    assertThat(seen)
        .singleElement()
        .matches(packet -> !packet.is16B() && packet.dlid() == group.get("mlid").asInt());
    until(() -> hosts.counter(name(b.port()), "portRcvFecn") == 1);
  }

  private String text(String suffix) {
    return new String(rest.download(hosts.fabric() + suffix).body(), UTF_8);
  }
}
