package dev.weft.it.kubernetes;

import static dev.weft.it.rig.End.name;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.testkit.TestDatabase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** deploy/kubernetes, applied as the manual says to a real control plane. */
@Tag("interop")
class KubernetesTest {
  private static final List<Pod> PODS = new ArrayList<>();
  private static ControlPlane kubernetes;
  private static JsonNode secret;

  @BeforeAll
  static void deploy(@TempDir Path folder) throws Exception {
    kubernetes = new ControlPlane(folder);
    kubernetes.start();
    String lines =
        Pattern.compile("```sh\n(kubectl apply.*?)```", Pattern.DOTALL)
            .matcher(Files.readString(Program.ROOT.resolve("docs/kubernetes.md")))
            .results()
            .findFirst()
            .orElseThrow()
            .group(1);
    String strictly = lines.replace("apply", "apply --validate=strict --warnings-as-errors");
    kubernetes.shell(strictly).succeeded();
    secret = kubernetes.list("secrets").getFirst();
    // Only the pods that pass the namespace's Pod Security level come to exist.
    String subnet = "127.84." + ThreadLocalRandom.current().nextInt(256) + ".";
    patiently()
        .until(() -> kubernetes.list("pods"), pods -> pods.size() == 10)
        .forEach(pod -> PODS.add(new Pod(pod, subnet + (PODS.size() + 1))));
  }

  @AfterAll
  static void stop() {
    kubernetes.close();
  }

  private static ConditionFactory patiently() {
    return await()
        .atMost(Duration.ofMinutes(2))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(250))
        .ignoreException(UncheckedIOException.class);
  }

  private static List<Pod> pods(String app) {
    return PODS.stream().filter(pod -> pod.app().equals(app)).toList();
  }

  private static String secret(String key) {
    byte[] value = Base64.getDecoder().decode(secret.get("data").get(key).asString());
    return new String(value, UTF_8).strip();
  }

  @ParameterizedTest
  @CsvSource({
    "s/readinessProbe/readynessProbe/, unknown field",
    "s/readOnlyRootFilesystem: true/runAsUser: 0/, violate PodSecurity",
    "s/containerPort: 8470/containerPort: 84700/, must be between"
  })
  void aBrokenManifestIsRefused(String edit, String complaint) {
    Program apply =
        kubernetes.shell(
            "kubectl kustomize deploy/kubernetes | sed '%s' | kubectl apply -f - --dry-run=server"
                    .formatted(edit)
                + " --validate=strict --warnings-as-errors");
    assertThat(apply.exitCode()).isNotZero();
    assertThat(apply.output()).contains(complaint);
  }

  @Test
  void theNamespaceAdmitsNoPodBelowTheRestrictedLevel() {
    Program run = kubernetes.shell("kubectl -n weft run plain --image=weft:local");
    assertThat(run.exitCode()).isNotZero();
    assertThat(run.output()).contains("forbidden", "restricted");
  }

  @Test
  void eachBudgetCoversItsPodsAndEachWorkerHasAVolume() {
    patiently()
        .untilAsserted(
            () ->
                assertThat(kubernetes.list("poddisruptionbudgets"))
                    .hasSize(4)
                    .allSatisfy(
                        budget ->
                            assertThat(pods(budget.at("/metadata/name").asString()))
                                .hasSizeGreaterThan(1)
                                .hasSize(budget.at("/status/expectedPods").asInt())));
    assertThat(kubernetes.list("persistentvolumeclaims"))
        .map(claim -> claim.at("/metadata/name").asString())
        .contains("data-device-service-0", "data-device-service-2", "data-postgres-0");
  }

  @Test
  void onlyTheGatewayHasTheUsersTokensAndItLacksTheDatabasesPassword() {
    for (Pod pod : PODS) {
      List<String> keys = pod.json().at("/spec/volumes").findValuesAsString("key");
      boolean gateway = pod.app().equals("gateway");
      assertThat(keys.contains("admin-token")).as(pod.app()).isEqualTo(gateway);
      assertThat(keys.contains("database-password")).as(pod.app()).isEqualTo(!gateway);
    }
  }

  @Test
  @Timeout(value = 5, unit = TimeUnit.MINUTES)
  void thePodsOwnCommandLinesMakeAWeftThatPassesItsProbes(@TempDir Path folder) throws IOException {
    List<Pod> chosen = new ArrayList<>(pods("fabric-service"));
    List.of("device-service", "cm-service", "gateway")
        .forEach(app -> chosen.add(pods(app).getFirst()));
    String database = standInForPostgres();
    Path hosts = Files.write(folder.resolve("hosts"), serviceAddresses(chosen));
    Map<Pod, Program> running = new LinkedHashMap<>();
    try {
      for (Pod pod : chosen) {
        running.put(
            pod,
            pod.start(
                folder.resolve(pod.address()),
                secret,
                hosts,
                argument -> argument.replace("weft@postgres/weft", database)));
      }
      for (Pod pod : chosen) {
        running.get(pod).awaitOutput("service is up");
        for (String probe : List.of("startupProbe", "livenessProbe", "readinessProbe")) {
          patiently().untilAsserted(() -> pod.probe(probe).ok());
        }
      }
      writeThrough(chosen.getLast());
    } finally {
      running.values().parallelStream().forEach(Program::close);
    }
    running.values().forEach(Program::succeeded);
    try (var files = Files.walk(folder.resolve(pods("device-service").getFirst().address()))) {
      assertThat(files).anyMatch(file -> file.toString().matches(".*/var/lib/weft/.*/regions/.+"));
    }
  }

  private static void writeThrough(Pod gateway) {
    var rest =
        new Rest("http://" + gateway.address() + ":" + gateway.port("http"), Map.of())
            .with("Authorization", "Bearer " + secret("admin-token"));
    patiently().untilAsserted(() -> rest.get("/healthz"));
    String a = name(rest.post("adapters", "{'model': 'ib'}"));
    String b = name(rest.post("adapters", "{'model': 'ib'}"));
    End.listen(rest, b, true);
    End end = End.connect(rest, a, b);
    end.roundTrip(end.peer().register(10_000), 1);
    rest.with("Authorization", "Bearer " + secret("read-token"))
        .tryDelete(a)
        .refused(403, "read-only");
  }

  /** Gives the tests' server a user with the Secret's password. Returns USER@HOST:PORT/NAME. */
  private static String standInForPostgres() {
    assertThat(pods("postgres").getFirst().container().get("env").findValuesAsString("value"))
        .containsExactly("weft", "/run/weft/database-password");
    String url = TestDatabase.create();
    TestDatabase.query(
        url, "create role pod login password '%s'".formatted(secret("database-password")));
    TestDatabase.query(url, "create database pod owner pod");
    return "pod@postgres:" + URI.create(url.substring("jdbc:".length())).getPort() + "/pod";
  }

  /** What the cluster's DNS would say of each Service, as lines of a hosts file. */
  private static List<String> serviceAddresses(List<Pod> running) {
    List<String> lines = new ArrayList<>();
    for (JsonNode service : kubernetes.list("services")) {
      String name = service.at("/metadata/name").asString();
      List<Pod> selected =
          PODS.stream().filter(pod -> pod.isSelectedBy(service.at("/spec/selector"))).toList();
      assertThat(selected).as(name).isNotEmpty().isEqualTo(pods(name));
      for (JsonNode port : service.at("/spec/ports")) {
        assertThat(selected.getFirst().port(port.get("targetPort").asString()))
            .isEqualTo(port.get("port").asInt());
      }
      selected.stream()
          .filter(running::contains)
          .forEach(pod -> lines.add(pod.address() + " " + name));
    }
    lines.add(InetAddress.getLoopbackAddress().getHostAddress() + " postgres");
    return lines;
  }
}
