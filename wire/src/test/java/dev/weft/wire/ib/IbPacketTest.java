package dev.weft.wire.ib;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.wire.bytes.Bytes;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class IbPacketTest {
  private static final String HARDWARE_ACK =
      "0002000400070001 1140ffff0087040800d40a55 1f000001 a8035550 3081";
  private static final String SEND_HELLO =
      "0002000200080001 0430ffff0000001180000001 68656c6c6f000000 c90d8cb3 ee6b";

  private final IbPacket packet = new IbPacket();

  @Test
  void buildsTheAckThatHardwareSent() {
    byte[] bytes = new byte[40];
    Arrays.fill(bytes, (byte) 0xAA);
    int length =
        packet
            .begin(bytes, 3, Opcode.ACKNOWLEDGE, 0)
            .lids(1, 4)
            .bth(0x870408, 0x7_00D4_0A55L, false)
            .aeth(Syndrome.ACK, 1)
            .seal();
    assertThat(Arrays.copyOfRange(bytes, 3, 3 + length)).isEqualTo(hex(HARDWARE_ACK));
  }

  @Test
  void readsAPaddedSend() {
    byte[] bytes = hex(SEND_HELLO);
    assertThat(packet.parse(bytes, 0, bytes.length)).isNull();
    assertThat(packet.opcode()).isEqualTo(Opcode.SEND_ONLY);
    assertThat(
            List.of(
                packet.slid(),
                packet.destQp(),
                packet.psn(),
                packet.payloadOffset(),
                packet.payloadLength()))
        .containsExactly(1, 0x11, 1, 20, 5);
    assertThat(packet.ackRequest()).isTrue();
  }

  @Test
  void everyFlippedBitAndEveryCutIsCaught() {
    byte[] good = hex(SEND_HELLO);
    for (int bit = 0; bit < 8 * good.length; bit++) {
      byte[] bad = good.clone();
      bad[bit / 8] ^= (byte) (1 << (bit % 8));
      assertThat(packet.parse(bad, 0, bad.length)).as("bit %d", bit).isNotNull();
      assertThat(packet.parse(good, 0, bit / 8)).isEqualTo(IbPacket.Flaw.BAD_LENGTH);
    }
  }

  @Test
  void theIcrcCoversAllButWhatASwitchMayChange() {
    assertThat(afterASwitchChanges(0, 0x50)).as("the VL").isNull();
    assertThat(afterASwitchChanges(12, 0xC0)).as("FECN and BECN").isNull();
    assertThat(afterASwitchChanges(3, 1)).as("the DLID").isEqualTo(IbPacket.Flaw.BAD_ICRC);
    assertThat(afterASwitchChanges(22, 1)).as("the payload").isEqualTo(IbPacket.Flaw.BAD_ICRC);
  }

  @Test
  void theFoldedVcrcEqualsTheBitwiseOneAtEveryLength() {
    var random = new Random(1);
    var vcrc = new Vcrc();
    byte[] bytes = new byte[4_200];
    for (int round = 0; round < 1_000; round++) {
      random.nextBytes(bytes);
      int length = round % 2 == 0 ? round / 2 : random.nextInt(4_190);
      int crc = 0xFFFF;
      for (int bit = 0; bit < 8 * length; bit++) {
        boolean carry = ((crc ^ (bytes[5 + bit / 8] >> (bit % 8))) & 1) != 0;
        crc = (crc >>> 1) ^ (carry ? 0xD008 : 0);
      }
      assertThat(vcrc.of(bytes, 5, length)).as("length %d", length).isEqualTo(crc ^ 0xFFFF);
    }
  }

  @Test
  void psnsAreComparedAcrossTheWrap() {
    assertThat(Psn.unwrap(2, 0xFF_FFFE)).isEqualTo(0x100_0002);
    assertThat(Psn.unwrap(0xFF_FFFE, 0x5_0100_0002L)).isEqualTo(0x5_00FF_FFFEL);
    assertThat(Psn.unwrap(0xFF_FFFF, 0)).isEqualTo(-1);
    assertThat(IntStream.of(0, 1, 256, 257).map(length -> Psn.packets(length, 256)))
        .containsExactly(1, 1, 1, 2);
  }

  private IbPacket.Flaw afterASwitchChanges(int index, int bits) {
    byte[] bytes = hex(SEND_HELLO);
    bytes[index] ^= (byte) bits;
    Bytes.put16Le(bytes, bytes.length - 2, new Vcrc().of(bytes, 0, bytes.length - 2));
    return packet.parse(bytes, 0, bytes.length);
  }

  private static byte[] hex(String text) {
    return HexFormat.of().parseHex(text.replace(" ", ""));
  }
}
