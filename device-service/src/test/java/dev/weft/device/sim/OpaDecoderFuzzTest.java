package dev.weft.device.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.testkit.Fuzzer;
import dev.weft.wire.bytes.Bytes;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Framing;
import dev.weft.wire.ib.OpaFraming;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Psn;
import dev.weft.wire.ib.TransportPacket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The 9B and 16B decoders. */
public class OpaDecoderFuzzTest {
  @Test
  @Timeout(value = 1, unit = TimeUnit.DAYS) // Fuzzer keeps its own time.
  void noBytesCrashADecoder() throws Exception {
    Fuzzer.run(OpaDecoderFuzzTest.class, samples(), "dev.weft.wire");
  }

  @Test
  void everyFlippedBitIsNoticedEvenIfASwitchThenSetsFecn() {
    var envelope = new Envelope();
    for (byte[] sample : samples()) {
      for (int bit = 0; bit < sample.length * Byte.SIZE; bit++) {
        byte[] damaged = sample.clone();
        damaged[bit / Byte.SIZE] ^= (byte) (1 << (bit % Byte.SIZE));
        assertThat(parses(damaged, envelope)).as("bit %d", bit).isFalse();
        OpaFraming.markFecn(damaged);
        assertThat(parses(damaged, envelope)).as("bit %d, marked", bit).isFalse();
      }
      OpaFraming.markFecn(sample);
      assertThat(parses(sample, envelope) && envelope.fecn).isTrue();
    }
  }

  @Test
  void a9BPacketWhoseLidsLookLikeA16BHeaderIsStill9B() {
    var envelope = new Envelope();
    // Read as 16B, these are the L2 type 2 and a length of 4 flits.
    byte[] packet = seal(0x40, 0x4000, false, Opcode.SEND_ONLY, 5, 0);
    assertThat(parses(packet, envelope)).isTrue();
    assertThat(List.of(envelope.slid, envelope.dlid)).containsExactly(0x40, 0x4000);
  }

  @Test
  void psnZeroIsOneAfterTheLargest() {
    assertThat(Psn.BITS_31.unwrap(0, 0x7FFF_FFFFL)).isEqualTo(0x8000_0000L);
  }

  /** Also tries each input under a good ICRC of each form, which chance would never find. */
  public static void fuzzerTestOneInput(byte[] input) {
    for (int trailer : new int[] {0, 4, 5}) {
      byte[] bytes = input.clone();
      if (trailer > 0 && bytes.length >= trailer) {
        var crc = new CRC32();
        crc.update(bytes, 0, bytes.length - trailer);
        Bytes.put32Le(bytes, bytes.length - trailer, (int) crc.getValue());
      }
      var envelope = new Envelope();
      if (parses(bytes, envelope)) {
        OpaFraming.markFecn(bytes);
        if (!parses(bytes, envelope) || !envelope.fecn) {
          throw new AssertionError("FECN spoiled a packet");
        }
      }
    }
  }

  private static boolean parses(byte[] bytes, Envelope envelope) {
    var framing = new OpaFraming();
    var packet = new TransportPacket();
    if (framing.parse(bytes, 0, bytes.length, envelope, packet) != null) {
      return false;
    }
    if (envelope.global) {
      framing.copyGrh(packet, new byte[Framing.GRH_LENGTH]);
    }
    assertThat(packet.payloadLength()).isBetween(0, packet.bytes().length - packet.payloadOffset());
    return true;
  }

  private static List<byte[]> samples() {
    List<byte[]> all = new ArrayList<>();
    for (int dlid : new int[] {2, 0xAB_CDEF}) {
      for (boolean global : new boolean[] {false, true}) {
        all.add(seal(1, dlid, global, Opcode.WRITE_ONLY_IMM, 5, 0));
        all.add(seal(1, dlid, global, Opcode.CNP, 0, 0));
        all.add(seal(1, dlid, global, Opcode.UD_SEND_ONLY, 12, 1));
      }
    }
    return all;
  }

  private static byte[] seal(
      int slid, int dlid, boolean global, Opcode opcode, int length, int sourceQp) {
    var framing = new OpaFraming();
    var envelope = new Envelope();
    envelope.slid = slid;
    envelope.dlid = dlid;
    envelope.global = global;
    byte[] bytes = new byte[256];
    TransportPacket packet =
        new TransportPacket()
            .begin(bytes, framing.headerLength(envelope), opcode, length, 0xFFFF, true)
            .bth(1, 7, true)
            .deth(0, sourceQp);
    return Arrays.copyOf(bytes, framing.seal(0, envelope, packet));
  }
}
