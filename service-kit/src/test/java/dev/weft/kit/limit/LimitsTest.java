package dev.weft.kit.limit;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.BYTEA;
import static dev.weft.kit.store.Table.Type.TEXT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.google.rpc.Code;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.store.Commit;
import dev.weft.kit.store.Table;
import dev.weft.testkit.TestDatabase;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LimitsTest {
  @Test
  void holdsOnManyThreadsNeverPassTheLimitAndGiveAllBack() {
    var budget = new Budget(Share.BODIES, 1_000);

    LongStream.range(0, 2_000)
        .parallel()
        .forEach(
            seed -> {
              var random = new Random(seed);
              var hold = new Hold(budget);
              while (refusalOf(() -> hold.take(1 + random.nextInt(200))) == null) {
                assertThat(budget.usedBytes()).as("seed %d", seed).isBetween(1L, 1_000L);
              }
              hold.close();
              hold.give(random.nextInt(200));
            });

    assertThat(budget.usedBytes()).isZero();
  }

  @Test
  void onlyWhatCouldFitLaterIsToldToTryAgain() {
    var budget = new Budget(Share.BODIES, 1_000);
    var first = new Hold(budget);
    first.take(600);

    assertThat(refusalOf(() -> new Hold(budget).take(600)).metadata(Budget.RETRY_AFTER))
        .isEqualTo("1");
    assertThat(refusalOf(() -> first.take(600)).metadata(Budget.RETRY_AFTER)).isEmpty();
  }

  @Test
  void aHeapThatSomethingUncountedFillsRefusesUntilThatGoes() {
    List<byte[]> uncounted = new ArrayList<>();
    var patiently = await().pollInterval(Duration.ofMillis(110)).atMost(Duration.ofSeconds(80));
    int steps = (int) (Runtime.getRuntime().maxMemory() / 100_000 / 25);

    ApiException refusal =
        patiently.until(
            () -> {
              if (uncounted.size() < 19 * steps) {
                Stream.generate(() -> new byte[100_000]).limit(steps).forEach(uncounted::add);
              }
              return refusalOf(Heap::checkNotFull);
            },
            Objects::nonNull);

    assertThat(refusal.reason()).isEqualTo("HEAP_FULL");
    assertThat(uncounted).hasSizeGreaterThan(10 * steps);
    uncounted.clear();
    patiently.until(() -> refusalOf(Heap::checkNotFull) == null);
  }

  @Test
  void changesAreRefusedWhilePostgresIsTooFarBehind() throws SQLException {
    Table things =
        Table.named("things").key("shelf", BIGINT).key("name", TEXT).column("bytes", BYTEA);
    byte[] megabyte = new byte[1 << 20];
    String url = TestDatabase.create();
    try (var kit = new ServiceKit("sample", url);
        var slow = DriverManager.getConnection(url);
        var lock = slow.createStatement()) {
      slow.setAutoCommit(false);
      lock.execute("lock table sample.things");
      Commit last = null;
      ApiException refusal = null; // Kept, because the writer may yet take the queue as one batch.
      for (int i = 0; i < 1_000 && refusal == null; i++) {
        last = kit.journal().append(List.of(things.put(1L, "same", megabyte)));
        refusal = refusalOf(kit.journal()::admit);
      }

      assertThat(refusal.code()).isEqualTo(Code.UNAVAILABLE);
      assertThat(refusal.reason()).isEqualTo("DATABASE_BEHIND");
      slow.rollback();
      last.await();
      kit.journal().admit();
    }
  }

  private static ApiException refusalOf(Runnable call) {
    return catchThrowableOfType(ApiException.class, call::run);
  }
}
