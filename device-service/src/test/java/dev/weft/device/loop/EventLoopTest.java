package dev.weft.device.loop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.SelectionKey;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A loop that has a channel, and so waits in its poller. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class EventLoopTest {
  private final EventLoop loop = new EventLoop("test");
  private final AtomicBoolean served = new AtomicBoolean();
  private Pipe pipe;

  @BeforeEach
  void register() throws IOException {
    pipe = Pipe.open();
    loop.await(
        () -> {
          try {
            loop.poller().register(pipe.source(), SelectionKey.OP_READ, _ -> served.set(true));
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  @AfterEach
  void closesItsChannels() throws IOException {
    loop.close();
    pipe.sink().close();
    assertThat(pipe.source().isOpen()).isFalse();
  }

  @Test
  void missesNoTask() {
    for (int i = 0; i < 5_000; i++) {
      int number = i;
      assertThat(loop.call(() -> number)).isEqualTo(number);
    }
  }

  @Test
  void ringsNoAlarmEarly() {
    for (long nanos : new long[] {0, 300_000, 1_500_000}) {
      var late = new CompletableFuture<Long>();
      loop.execute(
          () -> {
            long due = loop.now() + nanos;
            loop.alarm(() -> late.complete(loop.now() - due)).ringBy(due);
          });
      assertThat(late.join()).isNotNegative();
    }
  }

  @Test
  void servesAChannelAmongEndlessTasks() throws IOException {
    loop.execute(this::keepBusy);
    pipe.sink().write(ByteBuffer.allocate(1));
    await().untilTrue(served);
  }

  private void keepBusy() {
    loop.execute(this::keepBusy);
  }
}
