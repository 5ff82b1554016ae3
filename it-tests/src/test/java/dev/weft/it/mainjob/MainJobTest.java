package dev.weft.it.mainjob;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.Checkout;
import dev.weft.it.rig.Compose;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Prometheus;
import dev.weft.it.rig.Readme;
import dev.weft.it.rig.WeftUp;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class MainJobTest {
  @TempDir Path folder;

  @Test
  void underWeftUpOnAGeneratedFabric() {
    try (var weft = new WeftUp("--data", folder.toString())) {
      new MainJob(weft).runOnAFatTree();
    }
  }

  @Test
  @Tag("interop")
  void underWeftUpOnARealFabricWithPrometheus() throws Exception {
    var prometheus = new Prometheus(Program.freePorts());
    try (var weft = new WeftUp("--data", folder.resolve("data").toString());
        var _ = prometheus.start(weft, folder)) {
      new MainJob(weft).runOnDgx(prometheus);
    }
  }

  @Test
  @Tag("interop")
  @Timeout(value = 15, unit = TimeUnit.MINUTES)
  void underComposeFromAFreshClone() throws Exception {
    try (var weft = new Compose(Checkout.copyForDockerTo(folder.resolve("clone")))) {
      weft.up();
      assertThat(weft.run("ps", "--format", "{{.Service}} {{.Health}}").lines())
          .containsExactlyInAnyOrder(
              "postgres healthy",
              "fabric-service healthy",
              "device-service healthy",
              "cm-service healthy",
              "gateway healthy",
              "prometheus healthy",
              "grafana healthy");
      assertThat(weft.run("ps", "--format", "{{.Ports}}")).doesNotContain("0.0.0.0", "[::]");
      assertThat(weft.token()).matches("[0-9a-f]{64}");
      weft.rest().with("Authorization", "Bearer wrong").tryGet("fabrics").refused(401, "token");

      Readme.runCurlLines(weft, folder);
      weft.rest().delete("adapters/a?force=true");
      weft.rest().delete("adapters/b?force=true");
      new MainJob(weft).runOnDgx(weft.prometheus());
      await()
          .atMost(1, TimeUnit.MINUTES)
          .untilAsserted(
              () ->
                  assertThat(weft.prometheus().query("fabric:weft_links_down:count", "fabric"))
                      .containsEntry("dgx", 0L));
      Scaling.check(weft);
    }
  }
}
