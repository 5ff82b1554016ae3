package dev.weft.fabric;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.google.protobuf.ByteString;
import com.google.rpc.Code;
import dev.weft.api.v1.CreateFabricRequest;
import dev.weft.api.v1.Fabric.Engine;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.GetFabricRequest;
import dev.weft.api.v1.LinkLoad;
import dev.weft.api.v1.ListLinkLoadsRequest;
import dev.weft.api.v1.ListLinkLoadsResponse;
import dev.weft.api.v1.LoadRoutesResponse;
import dev.weft.api.v1.Route;
import dev.weft.api.v1.RouteAnalysis;
import dev.weft.api.v1.UnreachableHost;
import dev.weft.api.v1.UnreachableHost.Cause;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class RoutingApiTest {
  private static Rig rig;

  @BeforeAll
  static void start() {
    rig = new Rig();
  }

  @AfterAll
  static void stop() {
    rig.close();
  }

  @Test
  void aLeafThatLosesEveryUplinkHasItsHostsNamedUntilTheLinksReturn() {
    Routes routes = tree("leaves", 4, 6); // Two spines and three leaves.
    RouteAnalysis whole = routes.analyze();
    assertThat(whole.getUnreachableHostsList()).isEmpty();

    routes.cut("leaf0001", 3);
    routes.cut("leaf0001", 4);

    RouteAnalysis split = routes.analyze();
    assertThat(split.getUnreachableHostsList())
        .extracting(
            UnreachableHost::getDescription,
            UnreachableHost::getCause,
            UnreachableHost::getSourceCount)
        .containsExactly(
            tuple("host00002 HCA-1", Cause.ISOLATED, 4),
            tuple("host00003 HCA-1", Cause.ISOLATED, 4));
    assertThat(split.getUnreachablePairs()).isEqualTo(2 * 2 * 4);
    assertThat(result("leaves", 0, 5)).isEqualTo(Route.Result.DELIVERED);
    assertThat(result("leaves", 2, 3)).isEqualTo(Route.Result.DELIVERED);
    assertThat(result("leaves", 0, 2)).isEqualTo(Route.Result.NO_ROUTE);

    routes.restoreAll();
    assertThat(routes.analyze().toBuilder().setEpoch(whole.getEpoch()).build()).isEqualTo(whole);

    routes.cut("host00004 HCA-1", 1);
    assertThat(routes.analyze().getUnreachableHostsList())
        .extracting(UnreachableHost::getDescription, UnreachableHost::getCause)
        .containsExactly(tuple("host00004 HCA-1", Cause.NO_LINK));
  }

  @Test
  void aRingForcedClockwiseHasItsCycleNamedAndUpDownHasNone() {
    var ring = new StringBuilder();
    var clockwise = new StringBuilder();
    for (int s = 0; s < 4; s++) {
      ring.append(
          """
          Switch 3 "S-%1$016x" # "ring%1$s" base port 0 lid %1$s lmc 0
          [1] "H-%2$016x"[1](%2$x) # "host%1$s" lid %2$s 4xEDR
          [2] "S-%3$016x"[3] # "ring%3$s" lid %3$s 4xEDR
          [3] "S-%4$016x"[2] # "ring%4$s" lid %4$s 4xEDR

          Ca 1 "H-%2$016x" # "host%1$s"
          [1](%2$x) "S-%1$016x"[1] # lid %2$s lmc 0 "ring%1$s" lid %1$s 4xEDR

          """
              .formatted(1 + s, 5 + s, 1 + (s + 1) % 4, 1 + (s + 3) % 4));
      clockwise.append("Unicast lids [0-8] of switch Lid %1$s guid 0x%1$x:\n".formatted(1 + s));
      for (int hops = 0; hops < 4; hops++) {
        clockwise.append(
            "0x%04x %03d\n".formatted(5 + (s + hops) % 4, List.of(1, 2, 2, 3).get(hops)));
      }
    }
    rig.importFile("ring", ring.toString());
    var routes = new Routes(rig, "ring");

    routes.load(clockwise.toString());

    RouteAnalysis forced = routes.analyze();
    assertThat(forced.getUnreachablePairs()).isZero();
    assertThat(forced.getCreditLoopsList()).hasSize(1);
    assertThat(forced.getCreditLoops(0).getLinksList())
        .allMatch(link -> link.getPort().endsWith("/ports/2") && link.getRoutes() == 3)
        .extracting(link -> link.getDescription() + ">" + link.getPeerDescription())
        .containsExactly("ring1>ring2", "ring2>ring3", "ring3>ring4", "ring4>ring1");

    routes.reroute(Engine.UPDOWN);
    assertThat(routes.analyze().getCreditLoopsList()).isEmpty();
    assertThat(routes.analyze().getUnreachablePairs()).isZero();
  }

  @Test
  void everyLinksCountIsListedAndAddsUpToTheAnalysis() {
    Routes routes = tree("loads", 8, 32);
    routes.cut("leaf0000", 5);
    List<LinkLoad> links = new ArrayList<>();
    var request = ListLinkLoadsRequest.newBuilder().setParent("loads").setPageSize(25);
    do {
      ListLinkLoadsResponse page = routes.stub().listLinkLoads(request.build());
      links.addAll(page.getLinkLoadsList());
      request.setPageToken(page.getNextPageToken());
    } while (!request.getPageToken().isEmpty());

    RouteAnalysis analysis = routes.analyze();
    assertThat(links).hasSize(62).hasSize(analysis.getLinkCount()).doesNotHaveDuplicates();
    assertThat(links.stream().mapToInt(LinkLoad::getRoutes).sum()).isEqualTo(32 * 28 * 2);
    assertThat(analysis.getMeanRoutesPerLink()).isEqualTo(32 * 28 * 2 / 62.0);
    assertThat(analysis.getLowerBound()).isEqualTo(38);
    assertThat(analysis.getMaxRoutesPerLink()).isEqualTo(40);
    assertThat(analysis.getBusiestLinksList()).hasSize(10).isSubsetOf(links);
    assertThat(analysis.getBusiestLinks(0).getRoutes()).isEqualTo(40);
  }

  @Test
  void loadedTablesStayWhenACableIsCutAndEveryEngineSurvivesARestart() {
    Routes loaded = tree("loaded", 8, 32);
    String dump = loaded.dump();
    assertThat(loaded.load(dump).getFabric().getRoutingEngine()).isEqualTo(Engine.FILE);
    loaded.cut("leaf0000", 5);
    var request = CreateFabricRequest.newBuilder().setFatTree(Samples.fatTree(8, 32));
    rig.fabrics.createFabric(request.setId("hops").setRoutingEngine(Engine.MINHOP).build());
    Routes restarted = tree("restarted", 8, 128);
    restarted.cut("leaf0000", 5);
    Routes steady = tree("steady", 8, 128);
    steady.cut("leaf0000", 5);
    steady.cut("leaf0009", 6);

    rig.restart();

    assertThat(List.of(engineOf("loaded"), engineOf("hops"), engineOf("steady")))
        .containsExactly(Engine.FILE, Engine.MINHOP, Engine.BALANCED);
    restarted.cut("leaf0009", 6);
    assertThat(restarted.dump()).isEqualTo(steady.dump());
    loaded.cut("host00031 HCA-1", 1);
    assertThat(loaded.dump()).isEqualTo(dump);
    assertThat(loaded.analyze().getUnreachableHostsList())
        .extracting(UnreachableHost::getCause)
        .startsWith(Cause.NO_LINK)
        .contains(Cause.NO_ROUTE);
    assertThat(loaded.reroute(Engine.ENGINE_UNSPECIFIED).getRoutingEngine())
        .isEqualTo(Engine.BALANCED);
    assertThat(loaded.analyze().getUnreachablePairs()).isZero();
    assertThat(new Routes(rig, "hops").reroute(Engine.ENGINE_UNSPECIFIED).getRoutingEngine())
        .isEqualTo(Engine.MINHOP);
  }

  @Test
  void aDumpLoadsTheSameHoweverItWasSavedAndWhateverItsLids() throws IOException {
    rig.importFile("saved", Samples.GROUPED);
    var routes = new Routes(rig, "saved");
    String dump = routes.dump();
    String asDumpFtsPrints =
        dump.replaceAll("(?m) # (.*)$", " : ($1)")
            .replace("):\n", "):\n  Lid  Out   Destination\n       Port     Info \n")
            .replace("lids dumped", "valid lids dumped");

    for (ByteString file :
        List.of(
            gzip(dump),
            ByteString.copyFromUtf8("\uFEFF" + dump.replace("\n", "\r\n")),
            ByteString.copyFromUtf8("$ cat opensm-lfts.dump\n" + dump + "$ \n"),
            ByteString.copyFromUtf8(dump.replace("\n0x00", "\n0x07")),
            ByteString.copyFromUtf8(asDumpFtsPrints))) {
      LoadRoutesResponse answer = routes.load(file);
      assertThat(answer.getWarningsList()).isEmpty();
      assertThat(answer.getTableCount()).isEqualTo(5);
      assertThat(routes.dump()).isEqualTo(dump);
    }
  }

  @Test
  void whatDoesNotMatchIsNamedWithItsLine() {
    Routes routes = tree("odd", 4, 4);
    String first = routes.dump().lines().findFirst().orElseThrow();

    List<String> warnings =
        routes
            .load(
                """
                Unicast lids [0-9] of switch Lid 1 guid 0x0000000000000bad ('gone'):
                0x0001 001
                9 lids dumped
                %s
                0x0001 001
                0x0001 002
                0x0002 099
                0x0003 001 # Channel Adapter portguid 0x0000000000000abc: 'gone'
                --More--
                """
                    .formatted(first))
            .getWarningsList();

    assertThat(warnings)
        .satisfiesExactly(
            w -> assertThat(w).startsWith("Line 1: The fabric has no switch 0x0000000000000bad"),
            w -> assertThat(w).startsWith("Line 6: An earlier entry already routes LID 1"),
            w -> assertThat(w).startsWith("Line 7: This switch has no port 99"),
            w ->
                assertThat(w)
                    .startsWith("Line 8: No port of the fabric has GUID 0x0000000000000abc"),
            w -> assertThat(w).startsWith("Line 9: \"--More--\""),
            w -> assertThat(w).startsWith("Line 4:").contains("cut off"),
            w -> assertThat(w).contains("no table for 2 of the fabric's switches", "leaf0001"),
            w -> assertThat(w).contains("no route to 6 of the fabric's LIDs"));
  }

  @Test
  void aBadDumpOrEngineIsRefusedAndChangesNothing() throws IOException {
    Routes routes = tree("refusing", 4, 4);
    String dump = routes.dump();

    assertThat(refusal(routes, Samples.GROUPED)).contains("Unicast lids");
    assertThat(refusal(routes, dump + dump)).contains("Line 28:", "also has a table on line 1");
    for (String start : List.of("0x0002 x", "0x0002 1x", "0x10002 0", "0x0002 10")) {
      assertThat(refusal(routes, dump.replace("0x0002 0", start))).contains("Line 3:", "damaged");
    }
    assertThat(refusal(routes, dump.substring(dump.indexOf('\n'))))
        .contains("Line 2:", "follows no");
    assertThat(refusal(routes, dump.replace(" guid 0x0", " guid 0xf")))
        .contains("Line 1:", "Neither");
    assertThat(refusal(routes, "\n".repeat(1_000_001) + dump)).contains("Line 1000001:", "million");
    ByteString cutOff = gzip(dump).substring(0, 60);
    assertThat(Rig.refusal(Code.INVALID_ARGUMENT, "INVALID_LFT_DUMP", () -> routes.load(cutOff)))
        .contains("cut off");
    ByteString oneLine = gzip("x".repeat(2 << 20));
    Rig.refusal(Code.INVALID_ARGUMENT, "UPLOAD_TOO_LARGE", () -> routes.load(oneLine));
    assertThat(
            Rig.refusal(
                Code.INVALID_ARGUMENT, "INVALID_ROUTING_ENGINE", () -> routes.reroute(Engine.FILE)))
        .contains(":loadRoutes");
    rig.generate("eth", LinkLayer.ETHERNET, 4, 4);
    Rig.refusal(Code.FAILED_PRECONDITION, "NO_LIDS", () -> new Routes(rig, "eth").load(dump));

    assertThat(routes.analyze().getEpoch()).isOne();
  }

  private static String refusal(Routes routes, String dump) {
    return Rig.refusal(Code.INVALID_ARGUMENT, "INVALID_LFT_DUMP", () -> routes.load(dump));
  }

  private static Routes tree(String id, int radix, int hosts) {
    rig.generate(id, LinkLayer.INFINIBAND, radix, hosts);
    return new Routes(rig, id);
  }

  private static Engine engineOf(String id) {
    return rig.fabrics
        .getFabric(GetFabricRequest.newBuilder().setName(id).build())
        .getRoutingEngine();
  }

  private static Route.Result result(String fabric, int from, int to) {
    return rig.trace(fabric, "host%05d HCA-1".formatted(from), "host%05d HCA-1".formatted(to))
        .getResult();
  }

  private static ByteString gzip(String text) throws IOException {
    var bytes = ByteString.newOutput();
    try (var out = new GZIPOutputStream(bytes)) {
      out.write(text.getBytes(UTF_8));
    }
    return bytes.toByteString();
  }
}
