package dev.weft.it.install;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.Program;
import dev.weft.it.rig.WeftUp;
import dev.weft.testing.Fabric;
import dev.weft.testing.Weft;
import java.io.File;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TestLibraryTest {
  @Test
  void usesTheServerThatItIsToldOf() {
    String url = WeftUp.shared().rest().baseUrl();

    assertThat(UsersSuite.passesWith(Map.of("WEFT_SERVER", url + "/"))).isEqualTo(url);
  }

  @Test
  void startsTheProgramOnThePathWhichEndsEvenIfTheJvmIsKilled() {
    String path = Program.ROOT + ":" + System.getenv("PATH");
    var settings = Map.of("PATH", path, "WEFT_JAVA_OPTS", Program.QUICK_START);

    Weft weft = Weft.at(UsersSuite.passesWith(settings, "halt"), "");

    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () ->
                assertThatThrownBy(() -> weft.get("fabrics"))
                    .hasMessageContaining("No Weft answers at " + weft.url()));
  }

  @Test
  void showsWhyAProgramDidNotStart() {
    assertThat(failureWith(Map.of("WEFT_PROGRAM", "/no/such/weft")))
        .contains("/no/such/weft did not start", "not found");
  }

  @Test
  void namesTheWaysToGetAWeftWhenItHasNone() {
    String withoutTestcontainers =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(jar -> !jar.contains("testcontainers"))
            .collect(Collectors.joining(File.pathSeparator));

    assertThat(failureWith(Map.of("PATH", "/nowhere", "CLASSPATH", withoutTestcontainers)))
        .contains("no Testcontainers", "WEFT_SERVER", "docker build");
  }

  @Test
  void refusesWhatIsNoUrlAndWhatIsNoJson() {
    Weft weft = Weft.at("127.0.0.1:" + WeftUp.shared().port(), "");

    assertThatIllegalArgumentException().isThrownBy(() -> Weft.at("ftp://127.0.0.1", ""));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> weft.generate("{'torus': "))
        .withMessageContaining("not a JSON object");
    assertThatThrownBy(() -> weft.generate("{'taurus': {}}"))
        .hasMessageContainingAll("400", "taurus");
  }

  @Test
  void takesATokenAsAFileHoldsItAndQuotesNoBadOne() {
    String url = WeftUp.shared().rest().baseUrl();

    assertThat(Weft.at(url, "a-secret-with-a-line-end\n").get("models").has("models")).isTrue();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Weft.at(url, "a-secret\nand-more").get("models"))
        .withMessageNotContaining("a-secret");
  }

  @Test
  void sparesALaterFabricOfTheSameName() {
    Weft weft = Weft.at(WeftUp.shared().rest().baseUrl(), "");
    String request = "{'id': 'taken-twice', 'torus': {}}";
    Fabric first = weft.generate(request);
    first.close();

    try (Fabric second = weft.generate(request)) {
      first.close();
      assertThatThrownBy(() -> weft.generate(request)).hasMessageContaining("409");

      assertThat(second.get("").get("name").getAsString()).isEqualTo(first.name());
    }
  }

  private static String failureWith(Map<String, String> settings) {
    Program suite = UsersSuite.start(settings);
    assertThat(suite.exitCode()).isNotZero();
    return suite.output();
  }
}
