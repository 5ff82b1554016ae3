package dev.weft.it.host;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Bytes;
import dev.weft.it.rig.End;
import dev.weft.it.rig.Linked;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The Terminates that a T3 puts on the wire for segments that no Weft peer sends. */
class Cxgb3BrokenPeerTest {
  private static final int UNTAGGED_HEADER = 18;
  private static final int READ_REQUEST = UNTAGGED_HEADER + 28;

  private final Rest rest = WeftUp.shared().rest();
  private final Linked pair = Linked.at(rest, "cxgb3", Linked.LOOPBACK);
  private final JsonNode region = End.register(rest, pair.b(), new byte[8]);

  @AfterEach
  void close() {
    pair.close();
  }

  @Test
  void aSegmentTooShortForItsHeaderHasABadLength() throws IOException {
    assertThat(terminateAfter(read(1, UNTAGGED_HEADER - 4))).isEqualTo("1205");
  }

  @Test
  void aReadRequestThatIsCutShortHasABadLength() throws IOException {
    assertThat(terminateAfter(read(1, READ_REQUEST - 4))).isEqualTo("1205");
  }

  @Test
  void aNinthReadAtOnceHasABadMessageNumber() throws IOException {
    byte[][] reads =
        IntStream.rangeClosed(1, 9).mapToObj(msn -> read(msn, READ_REQUEST)).toArray(byte[][]::new);

    assertThat(terminateAfter(Bytes.concat(reads))).isEqualTo("1203");
  }

  /** The FPDU of the first bytes of a Read Request for the region. */
  private byte[] read(int msn, int length) {
    var whole = ByteBuffer.allocate(2 + READ_REQUEST).putShort((short) length);
    whole.putShort((short) 0x4141).putInt(0).putInt(1).putInt(msn).putInt(0);
    whole.putInt(1).putLong(0).putInt(8);
    whole.putInt((int) region.get("rkey").asLong()).putLong(region.get("address").asLong());
    var crc = new CRC32C();
    crc.update(whole.array(), 0, 2 + length);
    return ByteBuffer.wrap(Arrays.copyOf(whole.array(), 2 + length + 4))
        .order(ByteOrder.LITTLE_ENDIAN)
        .putInt(2 + length, (int) crc.getValue())
        .array();
  }

  /** Returns the layer, type and code of the first FPDU that comes back. */
  private String terminateAfter(byte[] fpdus) throws IOException {
    try (RawPeer peer = RawPeer.to(pair.port())) {
      peer.establish(rest, pair.b());
      // Until it has one good FPDU, a responder may send none.
      byte[] answer = peer.send(Bytes.concat(RawPeer.write(0, 0, new byte[0]), fpdus)).readToEnd();
      assertThat(answer[3] & 0x0F).as("the opcode").isEqualTo(7);
      return HexFormat.of().formatHex(answer, 2 + UNTAGGED_HEADER, 4 + UNTAGGED_HEADER);
    }
  }
}
