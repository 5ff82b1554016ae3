package dev.weft.wire.mpa;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.wire.mpa.MpaFrame.Enhanced;
import dev.weft.wire.mpa.MpaFrame.Kind;
import java.net.ProtocolException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MpaFrameTest {
  /** The frames are those of Linux siw. */
  @ParameterizedTest
  @CsvSource({
    "Req, 1002000400010001, REQUEST, false, 1, false, false, false",
    "Rep, 5002000400010001, REPLY,   true,  1, false, false, false",
    "Req, 100200048001c001, REQUEST, false, 1, true,  true,  true",
    "Rep, 1002000480018001, REPLY,   false, 1, true,  true,  false",
    "Rep, 3002000400010001, REJECT,  false, 1, false, false, false",
    "Rep, 3002000400000000, REJECT,  false, 0, false, false, false"
  })
  void readsAndRewritesEnhancedFrames(
      String key,
      String hex,
      Kind kind,
      boolean crc,
      int depth,
      boolean peerToPeer,
      boolean writeRtr,
      boolean readRtr)
      throws ProtocolException {
    byte[] bytes = frame(key, hex);
    MpaFrame frame = MpaFrame.decode(bytes);

    assertThat(frame.kind()).isEqualTo(kind);
    assertThat(frame.crc()).isEqualTo(crc);
    assertThat(frame.enhanced())
        .isEqualTo(new Enhanced(depth, depth, peerToPeer, false, writeRtr, readRtr));
    assertThat(frame.privateData()).isEmpty();
    assertThat(frame.encode()).isEqualTo(bytes);
  }

  @Test
  void revisionOneHasNoEnhancedWordsAndARequestCannotReject() throws ProtocolException {
    assertThat(MpaFrame.decode(frame("Req", "00010000")).encode())
        .isEqualTo(frame("Req", "00010000"));

    MpaFrame frame = MpaFrame.decode(frame("Req", "bf01000401020304"));

    assertThat(frame.kind()).isEqualTo(Kind.REQUEST);
    assertThat(frame.markers()).isTrue();
    assertThat(frame.enhanced()).isNull();
    assertThat(frame.privateData()).containsExactly(1, 2, 3, 4);
  }

  @ParameterizedTest
  @CsvSource({
    "Foo, 00010000, key",
    "Req, 00030000, revision is 3",
    "Req, 00010201, 513 bytes",
    "Req, 10020003, 3 bytes"
  })
  void aBadHeaderIsRefusedBeforeItsData(String key, String hex, String cause) {
    assertThatThrownBy(() -> MpaFrame.decode(frame(key, hex)))
        .isInstanceOf(ProtocolException.class)
        .hasMessageContaining(cause);
  }

  @Test
  void anyFrameComesBackWholeAndNoPartOfItIsAFrame() throws ProtocolException {
    for (int seed = 0; seed < 300; seed++) {
      var random = new Random(seed);
      byte[] data = new byte[random.nextInt(MpaFrame.MAX_USER_DATA + 1)];
      random.nextBytes(data);
      var words =
          new Enhanced(
              random.nextInt(0x4000), random.nextInt(0x4000), true, seed % 2 == 0, false, true);
      var frame = new MpaFrame(List.of(Kind.values()).get(seed % 3), false, true, 2, words, data);
      byte[] bytes = frame.encode();

      assertThat(MpaFrame.decode(bytes))
          .as("seed %d", seed)
          .usingRecursiveComparison()
          .isEqualTo(frame);
      assertThat(MpaFrame.lengthOf(Arrays.copyOf(bytes, MpaFrame.HEADER_LENGTH)))
          .as("seed %d", seed)
          .isEqualTo(bytes.length);
      assertThat(MpaFrame.decode(Arrays.copyOf(bytes, random.nextInt(bytes.length))))
          .as("seed %d", seed)
          .isNull();
    }
  }

  private static byte[] frame(String key, String hex) {
    var format = HexFormat.of();
    return format.parseHex(format.formatHex(("MPA ID " + key + " Frame").getBytes(US_ASCII)) + hex);
  }
}
