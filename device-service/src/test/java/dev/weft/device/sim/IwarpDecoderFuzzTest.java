package dev.weft.device.sim;

import dev.weft.testkit.Fuzzer;
import dev.weft.wire.iwarp.DdpSegment;
import dev.weft.wire.iwarp.Fpdu;
import dev.weft.wire.iwarp.FpduReader;
import dev.weft.wire.iwarp.StreamBuffer;
import dev.weft.wire.iwarp.Terminate;
import dev.weft.wire.iwarp.TerminateCause;
import dev.weft.wire.mpa.MpaFrame;
import java.lang.foreign.ValueLayout;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Gives each input to the MPA, FPDU, DDP and Terminate decoders. */
public class IwarpDecoderFuzzTest {
  @Test
  @Timeout(value = 1, unit = TimeUnit.DAYS) // Fuzzer keeps its own time.
  void noBytesCrashADecoderAndNoCuttingChangesWhatItReads() throws Exception {
    var words = new MpaFrame.Enhanced(1, 2, true, false, true, false);
    List<byte[]> seeds =
        List.of(
            new MpaFrame(MpaFrame.Kind.REQUEST, true, true, 2, words, new byte[3]).encode(),
            new MpaFrame(MpaFrame.Kind.REJECT, false, false, 1, null, new byte[512]).encode(),
            Terminate.firstFpdu(TerminateCause.BAD_CRC, true, true),
            Terminate.firstFpdu(TerminateCause.BAD_CRC, true, false));
    Fuzzer.run(IwarpDecoderFuzzTest.class, seeds, "dev.weft.wire");
  }

  public static void fuzzerTestOneInput(byte[] input) throws ProtocolException {
    MpaFrame frame = frameIn(input);
    if (frame != null && !Arrays.equals(MpaFrame.decode(frame.encode()).encode(), frame.encode())) {
      throw new AssertionError("an MPA frame changed on its way round");
    }
    var _ = Terminate.describe(input);
    for (int mode = 0; mode < 4; mode++) {
      if (!read(input, mode, input.length).equals(read(input, mode, 1 + input.length % 13))) {
        throw new AssertionError("cutting the stream changed what was read");
      }
    }
  }

  private static MpaFrame frameIn(byte[] input) {
    try {
      return MpaFrame.decode(input);
    } catch (ProtocolException refused) {
      return null;
    }
  }

  private static List<Object> read(byte[] stream, int mode, int piece) {
    List<Object> seen = new ArrayList<>();
    var segment = new DdpSegment();
    var reader =
        new FpduReader(
            new Fpdu(mode % 2 == 1, mode >= 2),
            (bytes, start, length) -> {
              // A copy of just the segment, so that a read past its end throws.
              byte[] alone = bytes.memory().asSlice(start, length).toArray(ValueLayout.JAVA_BYTE);
              TerminateCause flaw = segment.parse(new StreamBuffer(alone), 0, length);
              int code = (flaw == null ? TerminateCause.INVALID_STAG : flaw).code();
              seen.add(Arrays.hashCode(alone) + Arrays.hashCode(Terminate.encode(code, segment)));
            });
    var buffer = new StreamBuffer(stream);
    TerminateCause flaw = null;
    for (int at = 0; at < stream.length && flaw == null; at += piece) {
      flaw = reader.feed(buffer, at, Math.min(piece, stream.length - at));
    }
    seen.add(flaw);
    return seen;
  }
}
