package dev.weft.device.sim;

import static dev.weft.device.Work.read;
import static dev.weft.device.Work.recv;
import static dev.weft.device.Work.sge;
import static dev.weft.device.sim.FuzzedMemory.require;

import dev.weft.api.internal.v1.RdmaInit;
import dev.weft.api.v1.Mpa;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.SendWr;
import dev.weft.device.memory.Rights;
import dev.weft.device.worker.AdapterModel;
import dev.weft.testkit.Fuzzer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Fuzzes a whole receiving transport. An input is a byte of terms, then pieces, each after its
 * length. A piece is framed as a segment, unless the terms say that the stream is raw.
 */
public class RdmapFuzzTest {
  private static final int SIZE = 512;
  private static final int WINDOW_START = 128;
  private static final int WINDOW_END = 384;

  private static End end;

  private static List<Mr> regions;

  @Test
  @Timeout(value = 1, unit = TimeUnit.DAYS) // Fuzzer keeps its own time.
  void noStreamCrashesItOrReachesMemoryThatItWasNotGiven() throws Exception {
    String first = "0000000100000000";
    String region = "000000000000000000000000";
    List<byte[]> seeds =
        Stream.of(
                "c140" + region + "ff",
                "c142000000010000000000000080" + "ff".repeat(8),
                "41430000000000000000" + first + "ff",
                "41440000000000000000" + first,
                "41480000000000000000" + first + "ff".repeat(8),
                "41410000000000000001" + first + region + "00000200" + region,
                "414a0000000000000001" + first + "0000000200000001" + region + "00".repeat(32),
                "414b0000000000000003" + first + "00000002" + "ff".repeat(8),
                "41470000000000000002" + first + "1205c000")
            .map(hex -> HexFormat.of().parseHex("01%02x%s".formatted(hex.length() / 2, hex)))
            .toList();
    Fuzzer.run(
        RdmapFuzzTest.class,
        seeds,
        "dev.weft.wire.iwarp",
        "dev.weft.device.rdmap",
        "dev.weft.device.memory");
  }

  public static void fuzzerInitialize() throws IOException {
    end = new End(Files.createTempDirectory("regions"));
    regions = FuzzedMemory.regionsOf(end, SIZE);
  }

  public static void fuzzerTestOneInput(byte[] input) {
    ByteBuffer in = ByteBuffer.wrap(input);
    int mode = in.hasRemaining() ? in.get() : 0;
    RawPeer peer = start(mode);
    int terminates = 0;
    while (in.hasRemaining()) {
      int length = Byte.toUnsignedInt(in.get());
      byte[] piece = new byte[Math.min(length, in.remaining())];
      in.get(piece);
      if ((mode & 0x40) != 0) {
        peer.transport.receive(ByteBuffer.wrap(piece), 0, piece.length);
      } else {
        peer.send(aim(piece));
      }
      if ((mode & 0x80) == 0 || !in.hasRemaining()) {
        for (String segment : peer.hear()) {
          require(terminates == 0, "a segment followed a Terminate");
          terminates += segment.startsWith("4147") ? 1 : 0;
        }
      }
    }
    require(
        peer.transport.isStopped() == (end.qp.state() == Qp.State.ERR), "the QP's state is wrong");
    end.qp.fail("The input is over.");
    require(end.poll().size() == 4, "a request did not complete exactly once");
    FuzzedMemory.requireConfined(end, regions, WINDOW_START, WINDOW_END);
  }

  private static RawPeer start(int mode) {
    end.qp.reset();
    var _ = end.qp.memory().register(regions.getFirst().getRkey(), Rights.of(Rights.flags(-1)));
    var terms =
        RdmaInit.newBuilder()
            .setInitiator((mode & 1) != 0)
            .setCrc((mode & 2) != 0)
            .setSendMarkers((mode & 4) != 0)
            .setReceiveMarkers((mode & 8) != 0)
            .setRtr(Mpa.Rtr.forNumber(mode >> 4 & 3));
    var peer = new RawPeer(end, AdapterModel.IWARP.describe(), terms.build());
    Mr local = regions.get(1);
    end.post(recv(1, sge(local, WINDOW_START, 3), sge(local, 200, 20)));
    end.post(recv(2, sge(local, WINDOW_END - 64, 64)));
    end.post(
        read(3, local, 0, sge(local, WINDOW_START, 8)),
        read(4, local, 0, sge(local, WINDOW_END - 8, 8))
            .setOpcode(SendWr.Opcode.ATOMIC_FETCH_AND_ADD));
    peer.hear();
    return peer;
  }

  /** Turns STags 0 to 2 into the regions' own, and the offsets beside them into addresses. */
  private static byte[] aim(byte[] segment) {
    if (segment.length >= 14) {
      int at =
          segment[0] < 0 ? 2 : (segment[1] & 0x0F) == 1 ? 34 : (segment[1] & 0x0F) == 10 ? 26 : 2;
      ByteBuffer fields = ByteBuffer.wrap(segment);
      if (segment.length >= at + 12 && Integer.compareUnsigned(fields.getInt(at), 3) < 0) {
        Mr region = regions.get(fields.getInt(at));
        fields.putInt(at, region.getRkey());
        if (segment[0] < 0 || at > 2) {
          fields.putLong(at + 4, fields.getLong(at + 4) + region.getAddress());
        }
      }
    }
    return segment;
  }
}
