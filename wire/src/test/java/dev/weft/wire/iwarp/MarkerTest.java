package dev.weft.wire.iwarp;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class MarkerTest {
  private static final HexFormat HEX = HexFormat.of();

  private final Fpdu framing = new Fpdu(true, true);

  @Test
  void theFirstFpduIsRfc5044sFigure5() {
    assertThat(seal(send(1, 24))).isEqualTo("00000000" + "002a" + send(1, 24) + "52239983");
  }

  @Test
  void anFpduAtOffset492IsRfc5044sFigure6() {
    assertThat(seal(send(1, 464))).hasSize(2 * 492);
    assertThat(seal(send(2, 24)))
        .isEqualTo("002a" + send(2, 0) + "00000014" + "00".repeat(24) + "84925898");
  }

  @Test
  void theCrcCoversAMarkerJustBeforeIt() {
    assertThat(seal(send(1, 488))).isEqualTo("0000000001fa" + send(1, 488) + "000001fc38cf64e8");
  }

  @Test
  void aPointerMustAgreeWithTheLengthButForItsLowBits() {
    String good = seal(send(1, 488));
    assertThat(feed(good.replace("000001fc", "ffff01ff"))).isNull();
    assertThat(feed(good.replace("000001fc", "000001f8"))).isEqualTo(TerminateCause.BAD_MARKER);
  }

  @Test
  void anySegmentsComeBackFromADirectBufferUnderAnyCutting() {
    for (int seed = 0; seed < 100; seed++) {
      var random = new Random(seed);
      var writer = new Fpdu(true, true);
      ByteBuffer bytes = ByteBuffer.allocateDirect(10 * Fpdu.MAX_LENGTH);
      StreamBuffer stream = StreamBuffer.EMPTY.over(bytes);
      List<ByteBuffer> sent = new ArrayList<>();
      int end = 0;
      for (int i = 0; i < 10; i++) {
        int tcpPayload = 140 + random.nextInt(1 << random.nextInt(17));
        byte[] segment =
            new byte[writer.maxSegment(tcpPayload) - random.nextInt(2) * random.nextInt(128)];
        random.nextBytes(segment);
        sent.add(ByteBuffer.wrap(segment));
        bytes.put(end + Fpdu.SEGMENT_OFFSET, segment);
        int length = writer.seal(stream, end, segment.length);
        assertThat(length).as("seed %d", seed).isLessThanOrEqualTo(tcpPayload);
        end += length;
      }
      List<ByteBuffer> read = new ArrayList<>();
      var reader =
          new FpduReader(
              new Fpdu(true, true),
              (in, start, length) ->
                  read.add(ByteBuffer.allocate(length).put(0, in.fields, start, length)));
      for (int at = 0, piece; at < end; at += piece) {
        piece = Math.min(end - at, 1 + random.nextInt(1 << (seed % 18)));
        assertThat(reader.feed(stream, at, piece)).as("seed %d", seed).isNull();
      }
      assertThat(read).as("seed %d", seed).isEqualTo(sent);
    }
  }

  private static TerminateCause feed(String hex) {
    return new FpduReader(new Fpdu(false, true), (_, _, _) -> {})
        .feed(new StreamBuffer(HEX.parseHex(hex)), 0, hex.length() / 2);
  }

  private static String send(int msn, int zeros) {
    return "41430000000000000000%08x00000000".formatted(msn) + "00".repeat(zeros);
  }

  private String seal(String segment) {
    byte[] fpdu = HEX.parseHex("0000" + segment + "ee".repeat(16));
    return HEX.formatHex(fpdu, 0, framing.seal(new StreamBuffer(fpdu), 0, segment.length() / 2));
  }
}
