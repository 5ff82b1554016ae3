package dev.weft.wire.ib;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.wire.bytes.Bytes;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LrhFramingTest {
  private static final String HARDWARE_ACK =
      "0002000400070001 1140ffff0087040800d40a55 1f000001 a8035550 3081";
  private static final String SEND_HELLO =
      "0002000200080001 0430ffff0000001180000001 68656c6c6f000000 c90d8cb3 ee6b";
  private static final String HARDWARE_DATAGRAM =
      "0003c00000210004 6000000000541b00 fe800000000000000002c9020024f636"
          + " ff12401bffff000000000000ffffffff 6440ffff00ffffff000020af 00000b1b00000405"
          + " 080600000020080014040001 80000405 fe800000000000000002c9020024f636 0a000122"
          + "00".repeat(20)
          + "0a00003a bd6bd6a8 8883";

  private final Framing framing = new LrhFraming();
  private final Envelope envelope = new Envelope();
  private final TransportPacket packet = new TransportPacket();

  @Test
  void buildsTheAckThatHardwareSent() {
    byte[] bytes = new byte[40];
    Arrays.fill(bytes, (byte) 0xAA);
    envelope.slid = 1;
    envelope.dlid = 4;
    packet
        .begin(bytes, 3 + framing.headerLength(envelope), Opcode.ACKNOWLEDGE, 0, 0xFFFF, true)
        .bth(0x870408, Psn.BITS_24.wrap(0x7_00D4_0A55L), false)
        .aeth(Syndrome.ACK_UNLIMITED, 1);
    int length = framing.seal(3, envelope, packet);
    assertThat(Arrays.copyOfRange(bytes, 3, 3 + length)).isEqualTo(hex(HARDWARE_ACK));
  }

  @Test
  void readsAndRebuildsTheMulticastDatagramThatHardwareSent() {
    byte[] sent = hex(HARDWARE_DATAGRAM);
    assertThat(parse(sent, 0, sent.length)).isNull();
    assertThat(envelope.dgid).isEqualTo(Gid.parse("ff12:401b:ffff::ffff:ffff"));
    assertThat(envelope.sgid).hasToString("fe80:0000:0000:0000:0002:c902:0024:f636");
    assertThat(List.of(envelope.dlid, packet.destQp(), packet.qkey(), packet.sourceQp()))
        .containsExactly(0xC000, TransportPacket.MULTICAST_QPN, 0xB1B, 0x405);

    byte[] built = new byte[sent.length];
    int length = packet.payloadLength();
    System.arraycopy(sent, packet.payloadOffset(), built, packet.payloadOffset(), length);
    packet
        .begin(built, framing.headerLength(envelope), Opcode.UD_SEND_ONLY, length, 0xFFFF, true)
        .bth(TransportPacket.MULTICAST_QPN, 0x20AF, false)
        .deth(0xB1B, 0x405);
    assertThat(framing.seal(0, envelope, packet)).isEqualTo(sent.length);
    assertThat(built).isEqualTo(sent);
  }

  @Test
  void creditsAreRoundedDown() {
    assertThat(IntStream.of(0, 4, 5, 6, 1 << 20).map(Syndrome::ack))
        .containsExactly(0, 4, 4, 5, 30);
    assertThat(Syndrome.credits(30)).isEqualTo(32_768);
  }

  @Test
  void readsAPaddedSend() {
    byte[] bytes = hex(SEND_HELLO);
    assertThat(parse(bytes, 0, bytes.length)).isNull();
    assertThat(packet.opcode()).isEqualTo(Opcode.SEND_ONLY);
    assertThat(
            List.of(
                envelope.slid,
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
      assertThat(parse(bad, 0, bad.length)).as("bit %d", bit).isNotNull();
      assertThat(parse(good, 0, bit / 8)).isEqualTo(Flaw.BAD_LENGTH);
    }
  }

  @Test
  void theIcrcCoversAllButWhatASwitchMayChange() {
    assertThat(afterASwitchChanges(0, 0x50)).as("the VL").isNull();
    assertThat(afterASwitchChanges(12, 0xC0)).as("FECN and BECN").isNull();
    assertThat(afterASwitchChanges(3, 1)).as("the DLID").isEqualTo(Flaw.BAD_ICRC);
    assertThat(afterASwitchChanges(22, 1)).as("the payload").isEqualTo(Flaw.BAD_ICRC);
  }

  @Test
  void theFoldedVcrcEqualsTheBitwiseOneAtEveryLength() {
    var random = new Random(1);
    byte[] bytes = new byte[4_200];
    for (int round = 0; round < 1_000; round++) {
      random.nextBytes(bytes);
      int length = round % 2 == 0 ? round / 2 : random.nextInt(4_190);
      int crc = 0xFFFF;
      for (int bit = 0; bit < 8 * length; bit++) {
        boolean carry = ((crc ^ (bytes[5 + bit / 8] >> (bit % 8))) & 1) != 0;
        crc = (crc >>> 1) ^ (carry ? 0xD008 : 0);
      }
      assertThat(Vcrc.of(bytes, 5, length)).as("length %d", length).isEqualTo(crc ^ 0xFFFF);
    }
  }

  @Test
  void psnsAreComparedAcrossTheWrap() {
    assertThat(Psn.BITS_24.unwrap(2, 0xFF_FFFE)).isEqualTo(0x100_0002);
    assertThat(Psn.BITS_24.unwrap(0xFF_FFFE, 0x5_0100_0002L)).isEqualTo(0x5_00FF_FFFEL);
    assertThat(Psn.BITS_24.unwrap(0xFF_FFFF, 0)).isEqualTo(-1);
    assertThat(Psn.BITS_31.wrap(0xFF_FFFF + 1)).isEqualTo(0x100_0000);
    assertThat(Psn.BITS_31.unwrap(0, 0x7FFF_FFFF)).isEqualTo(0x8000_0000L);
    assertThat(IntStream.of(0, 1, 256, 257).map(length -> Psn.packets(length, 256)))
        .containsExactly(1, 1, 1, 2);
  }

  private Flaw afterASwitchChanges(int index, int bits) {
    byte[] bytes = hex(SEND_HELLO);
    bytes[index] ^= (byte) bits;
    Bytes.put16Le(bytes, bytes.length - 2, Vcrc.of(bytes, 0, bytes.length - 2));
    return parse(bytes, 0, bytes.length);
  }

  private Flaw parse(byte[] bytes, int start, int length) {
    return framing.parse(bytes, start, length, envelope, packet);
  }

  private static byte[] hex(String text) {
    return HexFormat.of().parseHex(text.replace(" ", ""));
  }
}
