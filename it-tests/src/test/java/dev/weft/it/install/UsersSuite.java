package dev.weft.it.install;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.testing.Fabric;
import dev.weft.testing.Fault;
import dev.weft.testing.Ufm;
import dev.weft.testing.Weft;
import dev.weft.testing.WeftException;
import dev.weft.testing.WithFabric;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import java.io.PrintWriter;
import java.net.URI;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/** Tests as a user would write them. They run in parallel, in a JVM of their own. */
@WithFabric
class UsersSuite {
  private static final CyclicBarrier BOTH_OPEN = new CyclicBarrier(2);
  private static Fabric ofTheClass;
  private Fabric prepared;

  /** Runs the suite, checks its outcome, and returns the URL of the Weft that it used. */
  static String passesWith(Map<String, String> settings, String... arguments) {
    String output = start(settings, arguments).succeeded();
    assertThat(output)
        .contains("8 passed, 3 failed, 0 fabrics left")
        .contains("fabrics/test-", "answered 404", "leaf9999")
        .contains("\"absent.topo\" is no resource of UsersSuite")
        .contains("a shape or a topology, not both");
    return output.replaceFirst("(?s).*Used (\\S+).*", "$1");
  }

  static Program start(Map<String, String> settings, String... arguments) {
    var environment = new HashMap<String, String>();
    List.of("SERVER", "TOKEN", "TOKEN_FILE", "PROGRAM", "IMAGE")
        .forEach(name -> environment.put("WEFT_" + name, ""));
    environment.put("CLASSPATH", System.getProperty("java.class.path"));
    environment.putAll(settings);
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String main = UsersSuite.class.getName();
    return new Program(
        Program.ROOT,
        environment,
        List.of(java, "-XX:TieredStopAtLevel=1", main, String.join("", arguments)));
  }

  /** With the argument {@code halt} it ends as after kill -9, with no shutdown hooks. */
  public static void main(String[] arguments) {
    var listener = new SummaryGeneratingListener();
    String parallel = "junit.jupiter.execution.parallel.";
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(selectClass(UsersSuite.class))
                .configurationParameter(parallel + "enabled", "true")
                .configurationParameter(parallel + "mode.default", "concurrent")
                .configurationParameter(parallel + "config.strategy", "fixed")
                .configurationParameter(parallel + "config.fixed.parallelism", "12")
                .build(),
            listener);
    var summary = listener.getSummary();
    summary.printFailuresTo(new PrintWriter(System.out, true, UTF_8), 5);
    System.out.printf(
        "%d passed, %d failed, %d fabrics left. Used %s%n",
        summary.getTestsSucceededCount(),
        summary.getTestsFailedCount(),
        Weft.shared().get("fabrics").getAsJsonArray("fabrics").asList().stream()
            .filter(fabric -> fabric.toString().contains("fabrics/test-"))
            .count(),
        Weft.shared().url());
    if (arguments[0].equals("halt")) {
      Runtime.getRuntime().halt(0);
    }
    System.exit(0);
  }

  @BeforeAll
  static void takeOneForTheClass(Fabric fabric) {
    ofTheClass = fabric;
  }

  @BeforeEach
  void prepare(Fabric fabric) {
    prepared = fabric;
  }

  @RepeatedTest(2)
  void testsThatRunTogetherSeeOnlyTheirOwnCutAndTheirOwnUfm(Fabric fabric) throws Exception {
    assertThat(fabric).isSameAs(prepared).isNotSameAs(ofTheClass);
    Ufm ufm = fabric.ufm();
    var client = new Rest(ufm.url().toString(), Map.of("Authorization", ufm.authorization()));
    int links = client.get("/ufmRest/resources/links").size();

    Fault cut = fabric.cutCable("leaf0000", 5);
    BOTH_OPEN.await(2, TimeUnit.MINUTES);

    assertThat(client.get("/ufmRest/resources/links")).hasSize(links - 1);
    assertThat(fabric.get("faults").getAsJsonArray("faults")).hasSize(1);
    assertThat(fabric.ufm()).isEqualTo(ufm);
    cut.lift();
    assertThat(fabric.port("leaf0000", 5).get("state").getAsString()).isEqualTo("ACTIVE");
  }

  @Test
  void aScraperSeesAFault(Fabric fabric) {
    fabric.inject("{'node': 'spine0000', 'deadSwitch': {}}");

    var headers = Map.of("Authorization", "Bearer " + fabric.weft().token());
    URI url = fabric.metricsUrl();
    String scraped = new Rest("http://" + url.getAuthority(), headers).tryGet(url.getPath()).body();
    assertThat(scraped).containsPattern("infiniband_switch_up\\{.*spine0000.*} 0");
  }

  @Test
  void adaptersConnectAndGoWithTheFabric(Fabric fabric) {
    String a = fabric.addAdapter("ib");
    String b = fabric.addAdapter("ib");
    Weft weft = fabric.weft();
    weft.post("listeners", "{'adapter': '%s', 'port': 7471, 'autoAccept': true}".formatted(b));

    var connection =
        weft.post("connections", "{'adapter': '%s', 'peer': '%s', 'port': 7471}".formatted(a, b));

    assertThat(connection.get("state").getAsString()).isEqualTo("ESTABLISHED");
    fabric.close();
    assertThatExceptionOfType(WeftException.class)
        .isThrownBy(() -> weft.get(a))
        .withMessageContaining(a + " does not exist")
        .matches(e -> e.status() == 404 && e.reason().equals("ADAPTER_NOT_FOUND"));
  }

  @Test
  void grpcAnswersAtItsTarget() {
    var channel =
        Grpc.newChannelBuilder(Weft.shared().grpcTarget(), InsecureChannelCredentials.create())
            .build();
    var health = HealthGrpc.newBlockingStub(channel).check(HealthCheckRequest.getDefaultInstance());
    channel.shutdownNow();

    assertThat(health.getStatus()).isEqualTo(ServingStatus.SERVING);
  }

  @Test
  @WithFabric(topology = "pair.topo")
  void aTopologyComesFromAResource(Fabric fabric) {
    fabric.cutCable("top of rack", 2);

    assertThat(fabric.get(":trace?from=left&to=right").get("result").getAsString())
        .isNotEqualTo("DELIVERED");
    assertThat(fabric.text(":export")).contains("top of rack");
  }

  @Test
  @WithFabric(topology = "it-tests/src/test/resources/dev/weft/it/install/pair.topo")
  void aTopologyComesFromAFile(Fabric fabric) {
    assertThat(fabric.get("").get("caCount").getAsInt()).isEqualTo(2);
  }

  @Test
  void failsWithTheApisMessageAndIsCleanedUpAllTheSame(Fabric fabric) {
    fabric.cutCable("leaf9999", 1);
  }

  @Test
  @WithFabric(topology = "absent.topo")
  void failsOnAMissingTopology(Fabric fabric) {
    fabric.get("");
  }

  @Test
  @WithFabric(value = "{'torus': {}}", topology = "pair.topo")
  void failsOnTwoSources(Fabric fabric) {
    fabric.get("");
  }

  @Nested
  @WithFabric("{'torus': {'dimensions': [3, 3]}}")
  class WithAnotherShape {
    @Test
    void theNearestAnnotationCounts(Fabric fabric) {
      assertThat(fabric.get("").get("switchCount").getAsInt()).isEqualTo(9);
    }
  }
}
