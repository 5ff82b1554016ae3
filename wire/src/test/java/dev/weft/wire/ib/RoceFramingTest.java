package dev.weft.wire.ib;

import static dev.weft.wire.ib.RoceFraming.BTH;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.wire.Captures;
import dev.weft.wire.bytes.Bytes;
import dev.weft.wire.ethernet.Ipv4Frame;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class RoceFramingTest {
  private static final String CAPTURES =
      "rping write-read-multi send-multi atomic-fetch-add atomic-cmp-swap reject-no-listener nak-too-long";

  private final RoceFraming framing = new RoceFraming(false);
  private final Envelope envelope = new Envelope();
  private final TransportPacket packet = new TransportPacket();

  @Test
  void everyPacketOfLinuxsIsReadAndHasTheIcrcThatIsWorkedOutForIt() throws IOException {
    Set<Opcode> seen = EnumSet.noneOf(Opcode.class);
    List<byte[]> frames = linuxsFrames();
    assertThat(frames).hasSize(254);
    for (byte[] frame : frames) {
      byte[] before = frame.clone();
      assertThat(parse(frame)).isNull();
      assertThat(frame).isEqualTo(before);
      assertThat(envelope.sgid)
          .isIn(Gid.parse("::ffff:192.0.2.11"), Gid.parse("::ffff:192.0.2.12"));
      seen.add(packet.opcode());
      frame[Ipv4Frame.end(frame, 0) - 1] ^= 1;
      assertThat(parse(frame)).isEqualTo(Flaw.BAD_ICRC);
    }
    assertThat(seen)
        .contains(
            Opcode.UD_SEND_ONLY,
            Opcode.READ_REQUEST,
            Opcode.COMPARE_SWAP,
            Opcode.FETCH_ADD,
            Opcode.ATOMIC_ACKNOWLEDGE);
  }

  @Test
  void theIdentificationThatASocketHidesIsFoundInEachOfLinuxsPackets() throws IOException {
    for (byte[] frame : linuxsFrames()) {
      byte[] restored = throughSocket(frame);
      assertThat(parse(restored)).isNull();
      assertThat(Bytes.get16(restored, Ipv4Frame.IDENTIFICATION))
          .isEqualTo(Bytes.get16(frame, Ipv4Frame.IDENTIFICATION));
    }
  }

  @Test
  void sixteenBitsOfCheckAreLeftAfterASocket() {
    var random = new Random(1);
    int missed = 0;
    for (int i = 0; i < 20_000; i++) {
      byte[] frame = sealed(random, random.nextInt(4_097));
      frame[random.nextInt(BTH + 5, Ipv4Frame.end(frame, 0))] ^= (byte) random.nextInt(1, 256);
      missed += parse(throughSocket(frame)) == Flaw.BAD_ICRC ? 0 : 1;
    }
    assertThat(missed).isLessThan(5); // One in 65,536 is expected.
  }

  @Test
  void packetsOfEveryLengthComeBackWithTheirAddresses() {
    var random = new Random(2);
    for (int length = 0; length <= 4_096; length++) {
      byte[] frame = sealed(random, length);
      assertThat(parse(throughSocket(frame))).isNull();
      assertThat(parse(frame)).isNull();
      assertThat(packet.payloadLength()).isEqualTo(length);
      assertThat(List.of(envelope.dgid.ipv4(), envelope.trafficClass, envelope.hopLimit))
          .containsExactly(0xC612_0002, 0x6A, 9);
    }
  }

  @Test
  void noFlippedBitGetsPastBothTheFcsAndTheHeaders() {
    for (int length : new int[] {0, 4, 64}) {
      byte[] frame = Ipv4Frame.withFcs(sealed(new Random(3), length));
      assertThat(RoceFraming.isIntact(frame, 0, frame.length)).isTrue();
      for (int bit = 0; bit < 8 * frame.length; bit++) {
        byte[] damaged = frame.clone();
        damaged[bit / 8] ^= (byte) (1 << bit % 8);
        assertThat(RoceFraming.isIntact(damaged, 0, frame.length)).as("bit %d", bit).isFalse();
      }
    }
  }

  @Test
  void thePathMtuLeavesRoomForTheHeaders() {
    assertThat(List.of(576, 1_500, 4_191, 4_200, 65_536))
        .map(RoceFraming::pathMtu)
        .containsExactly(256, 1_024, 2_048, 4_096, 4_096);
  }

  private Flaw parse(byte[] frame) {
    return framing.parse(frame, 0, frame.length, envelope, packet);
  }

  private byte[] sealed(Random random, int length) {
    var to = new Envelope();
    to.sgid = Gid.ofIpv4(0xC612_0001);
    to.dgid = Gid.ofIpv4(0xC612_0002);
    to.trafficClass = 0x6A;
    to.hopLimit = 9;
    byte[] bytes = new byte[BTH + 32 + length];
    random.nextBytes(bytes);
    packet.begin(bytes, BTH, Opcode.SEND_ONLY, length, 0xFFFF, true).bth(17, 1, true);
    return Arrays.copyOf(bytes, framing.seal(0, to, packet));
  }

  /** Keeps only what a UDP socket shows, and has the rest put back. */
  private byte[] throughSocket(byte[] frame) {
    int datagram = Ipv4Frame.end(frame, 0) - BTH;
    byte[] bytes = new byte[frame.length + 2];
    System.arraycopy(frame, BTH, bytes, BTH, datagram);
    int source = Bytes.get32(frame, Ipv4Frame.SOURCE);
    int port = Bytes.get16(frame, Ipv4Frame.PAYLOAD);
    int destination = Bytes.get32(frame, Ipv4Frame.DESTINATION);
    return Arrays.copyOf(bytes, framing.restore(bytes, 0, source, port, destination, datagram));
  }

  private static List<byte[]> linuxsFrames() throws IOException {
    List<byte[]> frames = new ArrayList<>();
    for (String name : CAPTURES.split(" ", -1)) {
      frames.addAll(Captures.framesIn("rxe-" + name));
    }
    return frames;
  }
}
