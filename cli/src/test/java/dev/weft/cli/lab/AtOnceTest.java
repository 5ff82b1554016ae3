package dev.weft.cli.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class AtOnceTest {
  private final List<String> names = IntStream.range(0, 20).mapToObj(String::valueOf).toList();

  @Test
  void stepsComeInTheOrderOfTheirNames() {
    assertThat(AtOnce.each(names, AtOnceTest::deleted))
        .isEqualTo(names.stream().map(AtOnceTest::deleted).toList());
  }

  @Test
  void aFailureLetsThoseUnderWayFinishAndStartsNoMore() {
    var started = new CountDownLatch(AtOnce.CALLS);
    var failing = new CompletableFuture<Thread>();
    var finished = new ConcurrentLinkedQueue<String>();

    assertThatThrownBy(
            () ->
                AtOnce.each(
                    names,
                    name -> {
                      started.countDown();
                      Uninterruptibles.awaitUninterruptibly(started);
                      if (name.equals("0")) {
                        failing.complete(Thread.currentThread());
                        throw new IllegalStateException("refused");
                      }
                      Uninterruptibles.joinUninterruptibly(failing.join());
                      finished.add(Thread.interrupted() ? "interrupted" : name);
                      return deleted(name);
                    }))
        .hasMessage("refused");

    assertThat(finished).containsExactlyInAnyOrder("1", "2", "3", "4");
  }

  private static Step deleted(String name) {
    return new Step(name, Step.Action.DELETED, "");
  }
}
