package dev.weft.device.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.Capture;
import dev.weft.api.v1.Capture.EndReason;
import dev.weft.device.loop.EventLoop;
import dev.weft.kit.resource.Times;
import dev.weft.wire.pcapng.Pcapng;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A capture on a disk that stalls, fills up or loses power. */
class RecordingTest {
  private static final byte[] HEADER = Pcapng.header(Pcapng.ETHERNET, Pcapng.MAX_SNAP_LENGTH, "a");
  private static final byte[] PACKET = new byte[60_000];
  private static final int BLOCK = Pcapng.blockLength(PACKET.length, "");

  private final AtomicLong freeBytes = new AtomicLong(Long.MAX_VALUE);
  private final EventLoop loop = new EventLoop("test");
  @TempDir Path folder;
  private Disk disk;
  private Path path;
  private Recording recording;
  private boolean attached;

  @BeforeEach
  void start() {
    disk = new Disk(folder, freeBytes::get);
    path = folder.resolve("a.pcapng");
    Capture limits =
        Capture.newBuilder()
            .setMaxPackets(Long.MAX_VALUE)
            .setMaxBytes(1 << 30)
            .setMaxDuration(Times.ofMillis(600_000))
            .setSnapLength(Pcapng.MAX_SNAP_LENGTH)
            .build();
    var tap =
        new Tap() {
          @Override
          public int linkType() {
            return Pcapng.ETHERNET;
          }

          @Override
          public void attach() {
            attached = true;
          }

          @Override
          public void detach() {
            attached = false;
          }
        };
    recording = new Recording(limits, new CaptureFile(disk, path), loop, _ -> tap);
    loop.await(() -> recording.start(HEADER));
  }

  @AfterEach
  void stop() {
    loop.close();
    disk.close();
  }

  @Test
  void aStalledDiskEndsTheCaptureAndNeverHoldsTheLoop() throws IOException {
    var stall = new CompletableFuture<Void>();
    disk.writer.execute(stall::join);
    add(3_000);
    assertThat(loop.call(() -> attached)).isFalse();
    stall.complete(null);

    Recording.Outcome outcome = recording.outcome.join();
    assertThat(outcome.reason()).isEqualTo(EndReason.DISK_TOO_SLOW);
    long fit = Disk.MAX_BACKLOG_BYTES / BLOCK;
    assertThat(outcome.size().packets()).isBetween(fit * 95 / 100, fit);
    assertThat(Files.size(path)).isEqualTo(HEADER.length + outcome.size().packets() * BLOCK);
    assertThat(disk.backlog).hasValue(0);
  }

  @Test
  void aFullDiskEndsTheCaptureWithWhatItHad() {
    add(3);
    recording.sync().join();
    freeBytes.set(1 << 20);
    add(1);
    assertThat(recording.outcome.join())
        .isEqualTo(
            new Recording.Outcome(
                EndReason.DISK_FAILED, new CaptureFile.Size(3, HEADER.length + 3L * BLOCK)));
  }

  @Test
  void aFileCutAnywhereKeepsItsWholePackets() throws IOException {
    add(3);
    recording.stop(EndReason.STOPPED);
    recording.outcome.join();
    byte[] all = Files.readAllBytes(path);
    for (int length :
        List.of(0, 10, HEADER.length, HEADER.length + BLOCK + 3, all.length - 1, all.length)) {
      Files.write(path, Arrays.copyOf(all, length));
      int whole = Math.max(0, length - HEADER.length) / BLOCK;
      assertThat(CaptureFile.recover(path, HEADER).packets()).isEqualTo(whole);
      assertThat(path).hasBinaryContent(Arrays.copyOf(all, HEADER.length + whole * BLOCK));
    }
  }

  private void add(int packets) {
    loop.await(
        () ->
            IntStream.range(0, packets)
                .forEach(_ -> recording.add(true, PACKET, PACKET.length, PACKET.length, "")));
  }
}
