package dev.weft.device.capture;

import dev.weft.kit.limit.Heap;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/** A worker's folder of captures, and the one thread that writes there, so that no loop has to. */
final class Disk implements AutoCloseable {
  /**
   * More than a capture's default size, if the heap allows, so that one never ends for a slow disk.
   */
  static final long MAX_BACKLOG_BYTES = Math.min(128L << 20, Heap.percent(4));

  // Left for PostgreSQL and for regions.
  private static final long HEADROOM_BYTES = 256L << 20;

  final Path folder;
  final ExecutorService writer =
      Executors.newSingleThreadExecutor(Thread.ofPlatform().name("captures").daemon().factory());

  /** The bytes that wait for the writer. */
  final AtomicLong backlog = new AtomicLong();

  private final LongSupplier freeBytes;

  Disk(Path folder, LongSupplier freeBytes) {
    this.folder = folder;
    this.freeBytes = freeBytes;
  }

  void checkRoom() throws IOException {
    if (freeBytes.getAsLong() < HEADROOM_BYTES) {
      throw new IOException("the disk is nearly full");
    }
  }

  /** Finishes what is queued. */
  @Override
  public void close() {
    writer.close();
  }
}
