package dev.weft.it.install;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.Checkout;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The all-in-one image. */
@Tag("interop")
class ImageTest {
  private static final String IMAGE = "weft:test";

  @TempDir static Path folder;

  private static final int PORT = Program.freePorts();
  private static final String NAME = "weft-test-" + PORT;

  /** Through Compose, whose builder then shares its cache with the test of Compose. */
  @BeforeAll
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  static void build() throws IOException {
    Checkout.copyForDockerTo(folder.resolve("clone"));
    Files.writeString(
        folder.resolve("compose.yml"),
        "services: {weft: {image: '%s', build: {context: clone, dockerfile: deploy/Dockerfile}}}"
            .formatted(IMAGE));
    docker("compose --project-name weft-test build");
  }

  @Test
  void itMakesATokenKeepsItsDataThroughAKillAndStopsCleanly() {
    try {
      run();
      String token = docker("exec %s cat /var/lib/weft/token");
      assertThat(token).matches("[0-9a-f]{64}");
      assertThat(docker("logs %s")).contains("Weft is up.").doesNotContain(token, "WARN", "ERROR");
      assertThat(docker("exec %s stat -c %u /proc/1")).isEqualTo("8470");
      assertThat(docker("exec %s cat /proc/1/maps")).contains("/server.aot");
      // The volume may be a folder that others can enter.
      assertThat(docker("exec %s stat -c %a /var/lib/weft/token /var/lib/weft/default-token"))
          .isEqualTo("600\n400");
      rest("wrong").tryGet("fabrics").refused(401, "token");
      rest(token).post("fabrics", "{'id': 'kept', 'torus': {}}");
      Rest reader = rest(docker("exec %s cat /var/lib/weft/read-token"));
      reader.get("fabrics/kept");
      reader.tryDelete("fabrics/kept").refused(403, "read-only");

      docker("rm --force %s");
      run();
      rest(token).get("fabrics/kept");
      assertThat(docker("exec %s weft fabric list")).contains("kept");

      docker("stop --time=60 %s");
      assertThat(docker("inspect --format={{.State.ExitCode}} %s")).isEqualTo("0");
      assertThat(docker("logs %s")).doesNotContain(token, "WARN", "ERROR");
      assertThat(
              docker(
                  "run --rm -v %s:/kept --entrypoint=cat " + IMAGE + " /kept/postgres/server.log"))
          .endsWith("database system is shut down");
    } finally {
      docker("rm --force %s");
      docker("volume rm --force %s");
    }
  }

  @Test
  void theTestLibraryStartsItWithATokenOfItsOwnAndRemovesIt() {
    UsersSuite.passesWith(Map.of("WEFT_IMAGE", IMAGE));

    assertThat(
            docker("ps --all --quiet --filter=label=org.testcontainers --filter=ancestor=" + IMAGE))
        .isEmpty();
  }

  private void run() {
    String options = "-v %s:/var/lib/weft -e WEFT_JAVA_OPTS -p 127.0.0.1:" + PORT + ":8470 ";
    docker("run --detach --name=%s " + options + IMAGE);
    await()
        .atMost(Duration.ofMinutes(3))
        .pollInterval(Duration.ofMillis(500))
        .until(() -> !docker("inspect --format={{.State.Health.Status}} %s").equals("starting"));
    assertThat(docker("inspect --format={{.State.Health.Status}} %s"))
        .as(docker("logs %s"))
        .isEqualTo("healthy");
  }

  private Rest rest(String token) {
    return new Rest("http://127.0.0.1:" + PORT, Map.of("Authorization", "Bearer " + token));
  }

  /** Runs docker with these words, where {@code %s} is the container's name and its volume's. */
  private static String docker(String words) {
    List<String> command = List.of(("docker " + words.replace("%s", NAME)).split(" ", -1));
    var environment = Map.of("WEFT_JAVA_OPTS", Program.QUICK_START);
    return new Program(folder, environment, command).succeeded().strip();
  }
}
