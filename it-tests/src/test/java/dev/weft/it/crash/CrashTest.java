package dev.weft.it.crash;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.Cluster;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** See docs/crashes.md. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "Links are told apart through /proc")
class CrashTest {
  // Its first five rounds have every kind of blow, kill a worker and outlast a lease.
  private static final long SEED = Long.getLong("crash.seed", 14_781);
  private static final int ROUNDS = Integer.getInteger("crash.rounds", 5);

  @Test
  @Timeout(value = 6, unit = TimeUnit.HOURS)
  void nothingAcknowledgedIsLostAndEachCheckCanFail(@TempDir Path folder) throws IOException {
    try (var cluster =
            Cluster.in(folder)
                .with(2, "device")
                .with(2, "fabric")
                .with(2, "cm")
                .javaOptions("-Xmx256m")
                .ownPostgres()
                .proxied()
                .start();
        var trial = new Trial(SEED, cluster, folder)) {
      Instant start = Instant.now();
      int passed = 0;
      try {
        trial.begin();
        for (; passed < ROUNDS; passed++) {
          trial.round(passed + 1);
        }
        trial.settle();
      } catch (RuntimeException | AssertionError e) {
        var report = new StringBuilder();
        report.append("Round %d failed with -Dcrash.seed=%d: %s%n".formatted(passed + 1, SEED, e));
        for (String name : trial.cluster.names()) {
          report.append("%s: %s%n".formatted(name, trial.cluster.program(name).log()));
        }
        report.append("%s ends:%n%s".formatted(trial.history.file, trial.history.tail(60)));
        throw new AssertionError(report.toString(), e);
      } finally {
        long seconds = Duration.between(start, Instant.now()).toSeconds();
        System.out.printf("Seed %d: %d rounds passed in %d s%n%n", SEED, passed, seconds);
        System.out.println(trial.summary);
      }
      assertThat(trial.summary.countOf(Connections.TRANSFERS)).isGreaterThan(ROUNDS);
      new Sabotage(trial).proveEachCheck();
    }
  }
}
