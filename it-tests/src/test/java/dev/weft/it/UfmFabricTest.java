package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.TwoHosts;
import dev.weft.it.rig.Ufm;
import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** A UFM endpoint is a view of the one fabric: what is done on either side shows on the other. */
class UfmFabricTest {
  private static final String VERSION = "/app/ufm_version";

  private final Rest rest = WeftUp.shared().rest();
  private final TwoHosts lab = TwoHosts.on(rest, "ib");
  private final Ufm ufm = Ufm.open(rest, lab.fabric(), "");

  @AfterEach
  void delete() {
    lab.close();
  }

  @Test
  void aPkeyAdmitsItsMembersAndCutsOffOneThatLeaves() {
    String members = "{'pkey': '0x12', 'guids': ['%s']}";
    ufm.call("POST", "/resources/pkeys", members, guid(lab.a()));
    lab.tryConnect("'pkey': '0x12',").refused(400, "is not a member");
    ufm.call("POST", "/resources/pkeys", members, guid(lab.b()));
    End end = new End(rest, lab.tryConnect("'pkey': '0x12',").ok());
    JsonNode remote = end.peer().register(10_000);
    ufm.call(
        "PUT",
        "/resources/pkeys",
        "{'pkey': '0x12', 'guids': ['%s', '%s', '%s']}",
        guid(lab.a()),
        guid(lab.b()),
        "0200000000000001");
    end.roundTrip(remote, 1);

    ufm.call("POST", "/actions/remove_guids_from_pkey", members, guid(lab.b()));
    assertThat(end.rdma("RDMA_WRITE", end.register(8), remote)).isEqualTo("RETRY_EXC_ERR");
  }

  @Test
  void trafficGoesAroundAnIsolatedPort() {
    End end = lab.connect();
    JsonNode remote = end.peer().register(10_000);
    String uplink = lab.route().get(1);
    String mark = "{'ports': ['%s'], 'ports_policy': '%s', 'action': 'isolate'}";

    ufm.call("PUT", "/app/unhealthy_ports", mark, Ufm.portName(uplink), "UNHEALTHY");
    long before = lab.counter(uplink, "portXmitPkts");
    end.roundTrip(remote, 1);

    assertThat(lab.route()).doesNotContain(uplink);
    assertThat(lab.counter(uplink, "portXmitPkts")).isEqualTo(before);
    assertThat(lab.counter(lab.route().get(1), "portXmitData")).isGreaterThan(10_000 / 4);
    ufm.call("PUT", "/app/unhealthy_ports", mark, "ALL", "HEALTHY");
    assertThat(rest.get(uplink).get("state").asString()).isEqualTo("ACTIVE");
  }

  @Test
  void everyPortHasTheStateAndCountersThatWeftShows() {
    End end = lab.connect();
    end.roundTrip(end.peer().register(50_000), 1);
    List<String> route = lab.route();
    lab.inject("'fabricPort': '%s', 'degrade': {'width': '1X'}", route.get(0));
    lab.inject("'fabricPort': '%s', 'linkDown': {}", route.get(1));
    Map<String, String> counters =
        Map.of(
            "Infiniband_MBOut", "portXmitData",
            "Infiniband_MBIn", "portRcvData",
            "Infiniband_PckOut", "portXmitPkts",
            "Infiniband_LinkDowned", "linkDownedCounter",
            "Infiniband_LinkRecovers", "linkErrorRecoveryCounter");

    for (JsonNode port : rest.list(lab.fabric() + "/nodes/-/ports")) {
      JsonNode view = ufm.view(name(port));
      assertThat(view.get("logical_state").asString())
          .isEqualToIgnoringCase(port.get("state").asString());
      assertThat(view.get("physical_state").asString().replace(' ', '_'))
          .isEqualToIgnoringCase(port.get("physicalState").asString());
      assertThat(view.get("active_width").stringValue(""))
          .isEqualToIgnoringCase(port.get("width").asString());
      assertThat(view.get("lid").asInt()).isEqualTo(port.get("lid").asInt());
      counters.forEach(
          (theirs, ours) ->
              assertThat(view.get("counters").get(theirs).asLong())
                  .as("%s of %s", theirs, name(port))
                  .isEqualTo(port.get("counters").get(ours).asLong()));
    }
    String host = ufm.view(route.get(0)).get("systemID").asString();
    JsonNode link = ufm.get("/resources/links?monitoring_counters_info=true&system=" + host).get(0);
    assertThat(link.get("width").asString() + link.get("severity").asString())
        .isEqualTo("1xWarning");
    assertThat(link.at("/source_port_counters/Infiniband_MBOut").asLong())
        .isEqualTo(lab.counter(route.get(0), "portXmitData"))
        .isGreaterThan(50_000 / 4);
  }

  @Test
  void aSeededFaultFailsTheSameRequestsAndTheyChangeNothing() {
    String flaky = "'endpoint': '%s', 'seed': 7, 'apiError': {'probability': 0.5, 'status': 502}";
    String fault = lab.inject(flaky, ufm.endpoint());
    List<Integer> first = statuses();
    rest.delete(fault);
    assertThat(statuses()).containsOnly(200);
    lab.inject(flaky, ufm.endpoint());
    assertThat(statuses()).isEqualTo(first).containsOnly(200, 502);

    rest.post(lab.fabric() + "/faults:reset", "{}");
    lab.inject("'endpoint': '%s', 'apiError': {}", ufm.endpoint());
    assertThat(ufm.tryCall("POST", "/resources/pkeys/add", "{'pkey': '0x5'}").status())
        .isEqualTo(503);
    assertThat(rest.list(lab.fabric() + "/partitions")).hasSize(1);
    rest.delete(TwoHosts.nodeOf(lab.route().get(2))); // Recabling passes such a fault over.
    assertThat(rest.list(lab.fabric() + "/faults")).hasSize(1);
    rest.delete(ufm.endpoint());
    assertThat(rest.list(lab.fabric() + "/faults")).isEmpty();
  }

  @Test
  void aFaultHoldsRequestsUpOrEndsByItself() throws IOException {
    String slow = lab.inject("'endpoint': '%s', 'apiDelay': {'latency': '0.4s'}", ufm.endpoint());
    long start = System.nanoTime();
    ufm.get(VERSION);
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(399));
    try (var impatient = new Socket(InetAddress.getLoopbackAddress(), ufm.port())) {
      String request =
          "POST /ufmRest/resources/pkeys/add HTTP/1.1\r\nHost: ufm\r\nAuthorization: "
              + Ufm.LOGIN
              + "\r\nContent-Length: 14\r\n\r\n{\"pkey\":\"0x5\"}";
      impatient.getOutputStream().write(request.getBytes(UTF_8));
    }
    await().until(() -> rest.tryGet(lab.fabric() + "/partitions/0x5").status() == 200);
    rest.delete(slow);

    String brief =
        lab.inject("'endpoint': '%s', 'duration': '0.1s', 'apiError': {}", ufm.endpoint());
    await().until(() -> rest.get(brief).get("state").asString().equals("ENDED"));
    assertThat(statuses()).containsOnly(200);

    String faults = lab.fabric() + "/faults";
    rest.tryPost(faults, "{'apiError': {}}").refused(400, "Give endpoint");
    rest.tryPost(faults, "{'endpoint': 'none', 'apiError': {}}").refused(404, "endpoints/none");
    rest.tryPost(faults, "{'endpoint': '%s', 'apiError': {'status': 200}}", ufm.endpoint())
        .refused(400, "400 to 599");
    rest.tryPost(faults, "{'endpoint': '%s', 'linkDown': {}}", ufm.endpoint())
        .refused(400, "apiDelay");
  }

  @Test
  void aFabricThatWaitsForItsSubnetManagerIsShownAndItsPkeysAreLeftAlone() {
    String bare =
        name(
            rest.post(
                "fabrics", "{'subnetManager': 'EXTERNAL', 'fatTree': {'radix': 4, 'hosts': 4}}"));
    Ufm door = Ufm.open(rest, bare, "");
    assertThat(door.list("/resources/ports"))
        .extracting(port -> port.get("logical_state").asString() + " " + port.get("lid"))
        .containsOnly("Initialize 0");
    assertThat(door.tryCall("POST", "/resources/pkeys/add", "{'pkey': '0x5'}").status())
        .isEqualTo(400);
    rest.delete(bare);
  }

  @Test
  void eighteenThousandHostPortsAreListedAndFoundByName() {
    String big = name(rest.post("fabrics", "{'fatTree': {'radix': 64, 'hosts': 18000}}"));
    try {
      Ufm door = Ufm.open(rest, big, "");
      List<JsonNode> ports = door.list("/resources/ports?sys_type=Computer");
      assertThat(ports.stream().map(End::name).distinct().count()).isEqualTo(18_000);
      assertThat(door.list("/resources/ports/" + name(ports.getLast())))
          .containsExactly(ports.getLast());
    } finally {
      rest.delete(big);
    }
  }

  private List<Integer> statuses() {
    return Stream.generate(() -> ufm.http().tryGet(VERSION).status()).limit(20).toList();
  }

  private String guid(String adapter) {
    return ufm.view(lab.port(adapter)).get("guid").asString();
  }
}
