package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.MadSocket;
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
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Stock infiniband-diags, through the MAD socket. */
@Tag("interop")
class InfinibandDiagsTest {
  private final Rest rest = WeftUp.shared().rest();
  @TempDir Path folder;
  private TwoHosts hosts;
  private MadSocket tools;
  private String leaf;

  @BeforeEach
  void open() {
    hosts = TwoHosts.on(rest, "ib");
    tools = MadSocket.local(rest, hosts.fabric(), folder);
    leaf = hosts.fabric() + "/nodes/leaf0000";
  }

  @AfterEach
  void close() {
    hosts.close();
  }

  @ParameterizedTest
  @CsvSource({
    "dgx-ndr, 4xNDR",
    "cluster-qdr-fdr10, 4xFDR10",
    "manpage-lmc, lmc 1",
    "made-chassis-router, rtguid"
  })
  void ibnetdiscoverFindsTheFabricThatWasImported(String sample, String feature)
      throws IOException {
    byte[] file = Files.readAllBytes(SharedFiles.get("topologies/" + sample + ".topo"));
    String fabric = name(rest.tryUpload("fabrics:import", file).ok());

    String found = MadSocket.local(rest, fabric, folder).run("ibnetdiscover");

    assertThat(found).contains(feature);
    assertThat(records(found))
        .isEqualTo(records(rest.tryGet(fabric + ":export?format=ibnetdiscover").body()));
    if (sample.equals("dgx-ndr")) {
      assertThat(links(found)).isNotEmpty().isEqualTo(links(new String(file, UTF_8)));
    }
    rest.delete(fabric);
  }

  @Test
  void nodesPortsAndTheManagerAreAsRestShowsThem() {
    JsonNode port = rest.get(hosts.port(hosts.b()));
    String guid = port.get("guid").asString();
    int lid = port.get("lid").asInt();
    rest.post(
        hosts.fabric() + "/partitions",
        "{'pkey': '0x12', 'members': [{'guid': '%s', 'membership': 'LIMITED'}]}",
        guid);

    assertThat(tools.on("host00005").run("ibstat"))
        .contains("State: Active", "Base lid: " + lid + "\n", "Port GUID: " + guid);
    assertThat(tools.fields("smpquery nodeinfo %d", lid))
        .containsEntry("PortGuid", guid)
        .containsEntry("NodeType", "Channel Adapter");
    assertThat(tools.run("smpquery -G nodedesc %s", guid)).contains("host00005 HCA-1");
    assertThat(tools.fields("smpquery portinfo %d 3", lid(leaf)))
        .containsEntry("LinkWidthActive", "4X")
        .containsEntry("LinkSpeedExtActive", "25.78125 Gbps");
    assertThat(tools.fields("smpquery -D switchinfo 0,1")).containsEntry("LinearFdbTop", "11");
    assertThat(tools.run("smpquery pkeys %d", lid)).contains("0: 0xffff 0x0012 0x0000");
    assertThat(tools.on("leaf0002").run("sminfo"))
        .contains("sm lid " + lid(hosts.node(hosts.a())) + " ", "SMINFO_MASTER");
    assertThat(tools.run("saquery NR %d", lid)).contains(guid, "host00005 HCA-1");
    assertThat(tools.run("saquery --src-to-dst %d:%d", lid(leaf), lid))
        .containsPattern("dlid\\.+" + lid + "\n");
    assertThat(tools.on("nowhere").finish("ibstat").output()).contains("connect failed");
  }

  @Test
  void routesAreThoseOfTheInstalledTables() {
    hosts.inject("'fabricPort': '%s', 'linkDown': {}", hosts.route().get(1));
    List<String> numbers = hosts.route().stream().map(port -> port.replaceAll(".*/", "")).toList();
    int far = lid(hosts.node(hosts.b()));

    String trace = tools.run("ibtracert %d %d", lid(hosts.node(hosts.a())), far);

    assertThat(Pattern.compile("(?m)^\\[(\\d+)]").matcher(trace).results().map(hop -> hop.group(1)))
        .isEqualTo(numbers);
    assertThat(tools.run("ibroute %d", lid(leaf)))
        .contains("0x%04x 00%s".formatted(far, numbers.get(1)), "11 valid lids");
    assertThat(tools.run("iblinkinfo").lines().filter(line -> line.contains("Down/ Polling")))
        .hasSize(4);
  }

  @Test
  void perfqueryCountsCompletedTrafficAndNoMads() {
    End end = hosts.connect();
    end.rdma("RDMA_WRITE", end.register(1 << 20), end.peer().register(1 << 20));
    String port = hosts.port(hosts.a());

    Map<String, String> wide = tools.fields("perfquery -x");

    assertThat(4 * Long.parseLong(wide.get("PortXmitData"))).isGreaterThan(1 << 20);
    assertAgree(wide, rest.get(port).get("counters"), 8);
    assertAgree(
        tools.fields("perfquery -G %s", rest.get(port).get("guid").asString()),
        rest.get(port).get("narrowCounters"),
        18);
    long sent =
        IntStream.rangeClosed(1, 4)
            .mapToLong(n -> hosts.counter(leaf + "/ports/" + n, "portXmitData"))
            .sum();
    assertThat(tools.fields("perfquery -a %d", lid(leaf))).containsEntry("PortXmitData", "" + sent);
  }

  @Test
  void narrowCountersSaturateAndEachSelectBitClearsItsOwn() {
    String port = leaf + "/ports/3";
    List<String> bySelectBit =
        List.of(
            "symbolErrorCounter",
            "linkErrorRecoveryCounter",
            "linkDownedCounter",
            "portRcvErrors",
            "portRcvRemotePhysicalErrors",
            "portRcvSwitchRelayErrors",
            "portXmitDiscards",
            "portXmitConstraintErrors",
            "portRcvConstraintErrors",
            "localLinkIntegrityErrors",
            "excessiveBufferOverrunErrors",
            "vl15Dropped",
            "portXmitData",
            "portRcvData",
            "portXmitPkts",
            "portRcvPkts",
            "portXmitWait");
    for (int bit = 0; bit < bySelectBit.size(); bit++) {
      rest.post(
          port + ":presetCounters", "{'counters': {'%s': %d}}", bySelectBit.get(bit), bit + 1);
    }
    rest.post(
        port + ":presetCounters",
        "{'counters': {'linkDownedCounter': 300, 'portRcvData': '5000000000', 'portUnicastRcvPkts': 9}}");

    Map<String, String> narrow = tools.fields("perfquery %d 3", lid(leaf));
    assertThat(narrow)
        .containsEntry("LinkDownedCounter", "255")
        .containsEntry("PortRcvData", "4294967295");
    narrow.put("QP1Dropped", "0"); // libibmad 44 reads it from VL15Dropped's place.
    assertAgree(narrow, rest.get(port).get("narrowCounters"), 18);
    assertThat(tools.fields("perfquery -x %d 3", lid(leaf)))
        .containsEntry("PortRcvData", "5000000000");
    assertThat(tools.finish("ibqueryerrors").output())
        .contains(
            "port 3: [SymbolErrorCounter == 1]", "[PortXmitWait == 17]", "11 nodes checked, 1 bad");

    for (int bit = 0; bit < bySelectBit.size(); bit++) {
      assertThat(hosts.counter(port, bySelectBit.get(bit))).isPositive();
      tools.run("perfquery -R %d 3 0x%x", lid(leaf), 1 << bit);
      assertThat(hosts.counter(port, bySelectBit.get(bit))).as(bySelectBit.get(bit)).isZero();
    }
    assertThat(hosts.counter(port, "portUnicastRcvPkts")).isEqualTo(9);
    tools.run("perfquery -x -R -a %d", lid(leaf));
    assertThat(hosts.counter(port, "portUnicastRcvPkts")).isZero();
    assertThat(tools.run("ibqueryerrors")).contains("0 bad nodes");
  }

  @Test
  void ibportstateChangesTheLink() {
    String port = hosts.route().get(1);
    String command = "ibportstate " + lid(leaf) + " " + port.replaceAll(".*/", "") + " %s";
    End end = hosts.connect();

    assertThat(tools.fields(command, "disable")).containsEntry("PhysLinkState", "Disabled");
    assertThat(link(port)).isEqualTo("DISABLED  ");
    assertThat(link(hosts.peerOf(port))).isEqualTo("POLLING  ");
    assertThat(hosts.route()).doesNotContain(port);
    end.roundTrip(end.peer().register(4096), 1);
    tools.run(command, "enable");
    assertThat(link(port)).isEqualTo("LINK_UP 4X EDR");
    assertThat(tools.fields(command, "width 1")).containsEntry("LinkWidthEnabled", "1X");
    tools.run(command, "speed 2");
    assertThat(link(hosts.peerOf(port))).isEqualTo("LINK_UP 1X DDR");
    tools.run(command, "width 255 espeed 1");
    assertThat(link(port)).isEqualTo("LINK_UP 4X FDR");
    tools.run(command, "espeed 31");
    tools.run(command, "reset");

    assertThat(tools.run(command, "query")).contains("Peer PortInfo").doesNotContain("rather than");
    assertThat(link(port)).isEqualTo("LINK_UP 4X EDR");
    assertThat(hosts.counter(port, "linkDownedCounter")).isEqualTo(2);
    assertThat(rest.list(hosts.fabric() + "/faults")).isEmpty();
    assertThat(rest.get("/v1/events:list?resource=" + port).findValuesAsString("type"))
        .containsSubsequence(
            "PORT_DOWN", "PORT_ACTIVE", "PORT_RATE_CHANGED", "PORT_DOWN", "PORT_ACTIVE");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void manyToolsRunAtOnceAndKilledOnesFreeTheirSlots(boolean udp) {
    MadSocket socket = udp ? MadSocket.udp(rest, hosts.fabric(), folder) : tools;
    List<Program> waiting = Stream.generate(() -> socket.start("ibping -S")).limit(12).toList();
    try {
      await().atMost(Duration.ofMinutes(1)).until(() -> clients(socket) == 12);
      assertThat(IntStream.range(0, 8).parallel().mapToObj(_ -> socket.run("ibnetdiscover")))
          .allMatch(found -> found.lines().filter(line -> line.startsWith("Ca")).count() == 6);
    } finally {
      waiting.forEach(Program::kill);
    }
    await().atMost(Duration.ofMinutes(1)).until(() -> clients(socket) == 0);
  }

  /** Compares a tool's counters with those of the same names over REST. */
  private static void assertAgree(Map<String, String> shown, JsonNode counters, int count) {
    Map<String, String> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    byName.putAll(shown);
    assertThat(counters.propertyNames().stream().filter(byName::containsKey))
        .hasSize(count)
        .allSatisfy(
            name -> assertThat(byName.get(name)).as(name).isEqualTo(counters.get(name).asString()));
  }

  private static List<String> records(String topology) {
    return topology
        .lines()
        .filter(line -> !line.matches("(#|ibwarn.*attached).*|"))
        .map(line -> line.replaceAll("\\s+", " ").strip())
        .sorted()
        .toList();
  }

  private static List<String> links(String topology) {
    return records(topology).stream().filter(line -> line.startsWith("[")).toList();
  }

  private int lid(String node) {
    return rest.get(node).get("lid").asInt();
  }

  private String link(String port) {
    JsonNode view = rest.get(port);
    return Stream.of("physicalState", "width", "speed")
        .map(field -> view.get(field).asString())
        .collect(Collectors.joining(" "));
  }

  private double clients(MadSocket socket) {
    return rest.tryGet("/metrics")
        .body()
        .lines()
        .filter(line -> line.startsWith("weft_mad_clients") && line.contains(socket.endpoint()))
        .mapToDouble(line -> Double.parseDouble(line.replaceAll(".* ", "")))
        .findFirst()
        .orElseThrow();
  }
}
