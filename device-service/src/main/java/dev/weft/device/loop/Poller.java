package dev.weft.device.loop;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A loop's sockets, and the buffers that they share. Only the loop's thread may use it. */
public final class Poller {
  /** Serves a socket that is ready. */
  @FunctionalInterface
  public interface Handler {
    void onReady(int readyOps);
  }

  private static final Logger LOG = LoggerFactory.getLogger(Poller.class);
  private static final int BUFFER_BYTES = 256 * 1024;
  private static final int MAX_BUFFERS = 64;

  private final Selector selector;
  private final Deque<ByteBuffer> spare = new ArrayDeque<>();
  private @Nullable ByteBuffer inbound;
  private int buffers;
  private boolean expectsMore;

  Poller() {
    try {
      selector = Selector.open();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Makes a socket non-blocking, and serves it until it is closed. */
  public SelectionKey register(SelectableChannel channel, int interestOps, Handler handler)
      throws IOException {
    return channel.configureBlocking(false).register(selector, interestOps, handler);
  }

  /** Closes a socket. The kernel hears of that at the loop's next poll. */
  public static void close(SelectableChannel channel) {
    try {
      channel.close();
    } catch (IOException e) {
      LOG.warn("A socket did not close", e);
    }
  }

  /** Closes a socket, and frees its port at once. Not for a {@link Handler} to call. */
  public void closeNow(SelectableChannel channel) {
    close(channel);
    try {
      selector.selectNow(_ -> {}); // What is ready stays so.
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The empty buffer to read into. It is the caller's only until its handler returns. */
  public ByteBuffer readBuffer() {
    if (inbound == null) {
      inbound = ByteBuffer.allocateDirect(BUFFER_BYTES);
    }
    return inbound.clear();
  }

  /** Lends an empty buffer to write from, unless sockets that are full hold them all. */
  public @Nullable ByteBuffer borrow() {
    if (spare.isEmpty() && buffers < MAX_BUFFERS) {
      buffers++;
      return ByteBuffer.allocateDirect(BUFFER_BYTES);
    }
    return spare.pollFirst();
  }

  public void giveBack(ByteBuffer buffer) {
    spare.addFirst(buffer.clear()); // The one used last is still in the CPU's cache.
  }

  /**
   * Notes whether a socket is in the middle of a large transfer. Its loop then naps once before it
   * waits, as an adapter moderates its interrupts: a sender on this machine pays for each wake-up.
   */
  public void expectMore(boolean more) {
    expectsMore = more;
  }

  /** Says whether a handler has asked for that since the last call. */
  boolean takeExpectation() {
    boolean expected = expectsMore;
    expectsMore = false;
    return expected;
  }

  boolean isEmpty() {
    return selector.keys().isEmpty();
  }

  /** Serves the sockets that are ready, waiting at most this long for one. Returns how many. */
  int poll(long millis) {
    try {
      return millis > 0
          ? selector.select(Poller::dispatch, millis)
          : selector.selectNow(Poller::dispatch);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void dispatch(SelectionKey key) {
    if (key.isValid()) {
      ((Handler) key.attachment()).onReady(key.readyOps());
    }
  }

  /** Ends a wait. Any thread may call it. */
  void wake() {
    selector.wakeup();
  }

  void closeAll() {
    selector.keys().forEach(key -> close(key.channel()));
    try {
      selector.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
