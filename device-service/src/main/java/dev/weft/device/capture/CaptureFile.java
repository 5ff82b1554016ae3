package dev.weft.device.capture;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.weft.wire.pcapng.Pcapng;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A file that is being written. Any thread may call it; only the disk's writer touches the file.
 */
final class CaptureFile {
  private static final Logger LOG = LoggerFactory.getLogger(CaptureFile.class);

  /** How much of a file is whole blocks. */
  record Size(long packets, long bytes) {}

  private final Disk disk;
  private final Path path;
  private @Nullable FileChannel channel;
  private volatile Size written = new Size(0, 0);
  private volatile boolean failed;

  CaptureFile(Disk disk, Path path) {
    this.disk = disk;
    this.path = path;
  }

  /** Cuts off the block that a crash left unfinished. */
  static Size recover(Path path, byte[] header) throws IOException {
    try (var file = FileChannel.open(path, CREATE, WRITE, StandardOpenOption.READ);
        var in =
            new BufferedInputStream(java.nio.channels.Channels.newInputStream(file), 1 << 16)) {
      file.write(ByteBuffer.wrap(header));
      long size = file.size();
      long packets = 0;
      long whole = header.length;
      for (; size - whole >= Pcapng.BLOCK_PREFIX; packets++) {
        int length = Pcapng.packetBlockLength(in.readNBytes(Pcapng.BLOCK_PREFIX));
        if (length == 0 || length > size - whole) {
          break;
        }
        in.skipNBytes(length - Pcapng.BLOCK_PREFIX);
        whole += length;
      }
      file.truncate(whole);
      return new Size(packets, whole);
    }
  }

  /** Queues whole blocks. Says whether the backlog had room for them. */
  boolean append(byte[] blocks, int packets) {
    if (disk.backlog.addAndGet(blocks.length) > Disk.MAX_BACKLOG_BYTES) {
      disk.backlog.addAndGet(-blocks.length);
      return false;
    }
    disk.writer.execute(() -> write(blocks, packets));
    return true;
  }

  boolean hasFailed() {
    return failed;
  }

  /** Answers once all that is queued has been written. */
  CompletableFuture<Size> size() {
    return CompletableFuture.supplyAsync(() -> written, disk.writer);
  }

  /** Like {@link #size}, and makes the file durable and closes it. */
  CompletableFuture<Size> finish() {
    disk.writer.execute(
        () -> {
          try (FileChannel open = channel) {
            if (open != null) {
              open.truncate(written.bytes).force(true);
            }
          } catch (IOException e) {
            fail(e);
          }
        });
    return size();
  }

  private void write(byte[] blocks, int packets) {
    try {
      if (!failed) {
        if (channel == null) {
          channel = FileChannel.open(path, CREATE, WRITE);
        } else {
          disk.checkRoom();
        }
        for (var rest = ByteBuffer.wrap(blocks); rest.hasRemaining(); ) {
          channel.write(rest);
        }
        written = new Size(written.packets + packets, written.bytes + blocks.length);
      }
    } catch (IOException e) {
      fail(e);
    } finally {
      disk.backlog.addAndGet(-blocks.length);
    }
  }

  private void fail(IOException why) {
    failed = true;
    LOG.warn("Cannot write {}: {}", path, why.toString());
  }
}
