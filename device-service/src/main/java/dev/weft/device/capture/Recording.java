package dev.weft.device.capture;

import dev.weft.api.v1.Capture;
import dev.weft.api.v1.Capture.EndReason;
import dev.weft.kit.resource.Times;
import dev.weft.wire.pcapng.Pcapng;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** A running capture, on its adapter's loop. Where it cannot keep a packet, it ends. */
final class Recording implements PacketSink {
  private static final int CHUNK_BYTES = Pcapng.MAX_SNAP_LENGTH + 4_096;
  private static final long TICK_NANOS = 100_000_000;

  /** How a capture ended, and what its file holds. */
  record Outcome(EndReason reason, CaptureFile.Size size) {}

  final CompletableFuture<Outcome> outcome = new CompletableFuture<>();
  final Tap tap;
  private final Capture limits;
  private final CaptureFile file;
  private final Executor loop;
  private final long startNanos = System.nanoTime();
  private final long startMicros;
  private final long durationNanos;
  private final ByteBuffer chunk = Pcapng.buffer(CHUNK_BYTES);
  private int packetsInChunk;
  private long packets;
  private long bytes;
  private boolean ended;

  Recording(Capture limits, CaptureFile file, Executor loop, Function<PacketSink, Tap> newTap) {
    this.limits = limits;
    this.file = file;
    this.loop = loop;
    startMicros = ChronoUnit.MICROS.between(Instant.EPOCH, Times.instant(limits.getCreateTime()));
    durationNanos = Times.duration(limits.getMaxDuration()).toNanos();
    tap = newTap.apply(this);
  }

  void start(byte[] header) {
    bytes = header.length;
    chunk.put(header);
    tap.attach();
    tick();
  }

  /** Ends it, unless it has ended. Any thread may call it. */
  void stop(EndReason reason) {
    loop.execute(() -> finish(reason));
  }

  /** Answers once the packets so far are in the file. Any thread may call it. */
  CompletableFuture<CaptureFile.Size> sync() {
    return CompletableFuture.runAsync(this::handOver, loop).thenCompose(_ -> file.size());
  }

  @Override
  public long epochMicros() {
    return startMicros + (System.nanoTime() - startNanos) / 1_000;
  }

  @Override
  public void add(boolean outbound, byte[] packet, int known, int length, String comment) {
    int captured = Math.min(known, limits.getSnapLength());
    int block = Pcapng.blockLength(captured, comment);
    if (bytes + block > limits.getMaxBytes()) {
      end(EndReason.MAX_BYTES);
    } else if (block > chunk.remaining()) {
      handOver();
    }
    if (ended) {
      return;
    }
    Pcapng.putPacket(chunk, epochMicros(), outbound, packet, captured, length, comment);
    bytes += block;
    packetsInChunk++;
    if (++packets == limits.getMaxPackets()) {
      end(EndReason.MAX_PACKETS);
    }
  }

  private void tick() {
    long left = durationNanos - (System.nanoTime() - startNanos);
    if (file.hasFailed()) {
      end(EndReason.DISK_FAILED);
    } else if (left <= 0) {
      finish(EndReason.MAX_DURATION);
    }
    handOver();
    if (!ended) {
      CompletableFuture.delayedExecutor(Math.min(left, TICK_NANOS), TimeUnit.NANOSECONDS, loop)
          .execute(this::tick);
    }
  }

  private void handOver() {
    if (!ended && !queueChunk()) {
      end(EndReason.DISK_TOO_SLOW);
    }
  }

  private boolean queueChunk() {
    if (chunk.position() == 0) {
      return true;
    }
    byte[] blocks = new byte[chunk.position()];
    chunk.get(0, blocks);
    if (!file.append(blocks, packetsInChunk)) {
      return false;
    }
    chunk.clear();
    packetsInChunk = 0;
    return true;
  }

  private void finish(EndReason reason) {
    if (!ended) {
      tap.flush();
      end(reason);
    }
  }

  private void end(EndReason wanted) {
    if (ended) {
      return;
    }
    ended = true;
    tap.detach();
    EndReason reason = queueChunk() ? wanted : EndReason.DISK_TOO_SLOW;
    var _ =
        file.finish()
            .thenAccept(
                size ->
                    outcome.complete(
                        new Outcome(file.hasFailed() ? EndReason.DISK_FAILED : reason, size)));
  }
}
