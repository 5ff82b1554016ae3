package dev.weft.it.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.Labs;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Each example gives the answer in its comments. MonitoringTest has the flap's alert. */
class ExamplesTest extends WithLab {
  @AfterEach
  void deleteTheLab() {
    assertThat(delete().succeeded().values()).containsOnly("DELETED");
  }

  @Test
  void aFlappingSpineLinkStallsNoFlow() throws IOException {
    apply(example("spine-flap")).succeeded();

    await()
        .atMost(Duration.ofSeconds(60))
        .until(
            () ->
                number("fabrics/spine-flap/nodes/spine0000/ports/1", "counters/linkDownedCounter")
                    > 0);
    assertThat(number("fabrics/spine-flap/traffic/job", "stalledFlowCount")).isZero();
  }

  @Test
  void anIncastSlowsOnlyThoseWhoShareItsCable() throws IOException {
    apply(example("incast")).succeeded();

    String rate = "meanFlowBytesPerSecond";
    assertThat(number("fabrics/incast/traffic/neighbour", rate)).isEqualTo(3_125_000_000L);
    assertThat(number("fabrics/incast/traffic/bystander", rate)).isEqualTo(12_500_000_000L);
    assertThat(number("fabrics/incast/nodes/leaf0001/ports/6", "counters/portXmitWait"))
        .isPositive();
  }

  @Test
  void tenantsAreIsolatedOnlyWhileTheDefaultPartitionIsLimited() throws IOException {
    apply(example("tenants")).succeeded();
    awaitConnection("red-to-red", "state", "ESTABLISHED");
    awaitConnection("blue-by-own-key", "closeReason", "PKEY_VIOLATION");
    awaitConnection("blue-by-default", "closeReason", "PKEY_VIOLATION");
    assertThat(number("fabrics/tenants/traffic/everyone", "stalledFlowCount")).isEqualTo(8);
    assertThat(apply(example("tenants")).succeeded().values()).containsOnly("UNCHANGED");
    delete().succeeded();

    apply(example("tenants").replaceAll("  - \\{pkey: 0x7fff.*", "")).succeeded();
    awaitConnection("blue-by-default", "state", "ESTABLISHED");
    assertThat(number("fabrics/tenants/traffic/everyone", "stalledFlowCount")).isZero();
  }

  private static String example(String name) throws IOException {
    return Files.readString(Labs.EXAMPLES.resolve(name + ".yaml"));
  }

  private long number(String name, String field) {
    return Long.parseLong(rest.get(name).at("/" + field).asString());
  }

  private void awaitConnection(String id, String field, String value) {
    await()
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(
            () -> assertThat(rest.get("connections/" + id).get(field).asString()).isEqualTo(value));
  }
}
