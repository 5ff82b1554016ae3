package dev.weft.kit.error;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WaitsTest {
  private static final Duration LIMIT = Duration.ofMillis(120);

  @Test
  void everyWaiterLastsItsWholeLimitAndLeavesNothingBehind() {
    var never = new CompletableFuture<Boolean>();
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      var waits =
          IntStream.range(0, 200)
              .mapToObj(
                  i ->
                      threads.submit(
                          () -> {
                            Thread.sleep(i);
                            long start = System.nanoTime();
                            assertThat(Waits.within(never, LIMIT)).isFalse();
                            return Duration.ofNanos(System.nanoTime() - start);
                          }))
              .toList();

      assertThat(waits).map(Waits::get).allMatch(wait -> wait.compareTo(LIMIT) >= 0);
    }
    var _ = Waits.within(never, LIMIT);
    assertThat(never.getNumberOfDependents()).isZero();
  }

  @Test
  void passesOnAFailureThatComesDuringTheWait() {
    var future = new CompletableFuture<Boolean>();
    CompletableFuture.delayedExecutor(10, TimeUnit.MILLISECONDS)
        .execute(() -> future.completeExceptionally(ApiException.notFound("GONE", "It is gone.")));

    assertThatThrownBy(() -> Waits.within(future, Duration.ofMinutes(1)))
        .isInstanceOf(ApiException.class)
        .hasMessage("It is gone.");
  }
}
