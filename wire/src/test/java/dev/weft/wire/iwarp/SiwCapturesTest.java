package dev.weft.wire.iwarp;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.wire.Captures;
import dev.weft.wire.bytes.Bytes;
import dev.weft.wire.mpa.MpaFrame;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reads what Linux's siw sent. The counts of FPDUs are tshark's. */
class SiwCapturesTest {
  private final DdpSegment segment = new DdpSegment();
  private final List<String> terminates = new ArrayList<>();
  private int fpdus;

  @ParameterizedTest
  @CsvSource({
    "siw-refused,            false, 0, 0,",
    "siw-reject,             false, 4, 0,",
    "siw-reject-crc,         true,  2, 0,",
    "siw-rping,              false, 2, 21,",
    "siw-rping-crc,          true,  2, 21,",
    "siw-rping-mpa1,         false, 2, 1,",
    "siw-rping-p2p,          false, 2, 8,",
    "siw-terminate-bounds,   false, 4, 49, DDP tagged buffer error: base or bounds violation",
    "siw-terminate-too-long, false, 2, 2,  DDP untagged buffer error: no buffer available",
    "siw-write-read-large,   true,  2, 35,"
  })
  void everyFrameIsReadUnderAnyCuttingAndRebuiltByteForByte(
      String capture, boolean crc, int startupFrames, int expectedFpdus, String terminate)
      throws IOException {
    List<byte[]> streams = streamsIn(capture);
    assertThat(streams).hasSize(startupFrames);
    for (int seed = 0; seed < 30; seed++) {
      fpdus = 0;
      terminates.clear();
      for (byte[] stream : streams) {
        assertThat(readAndRebuild(stream, crc, seed)).as("seed %d", seed).isEqualTo(stream);
      }
      assertThat(fpdus).isEqualTo(expectedFpdus);
      assertThat(terminates)
          .hasSize(terminate == null ? 0 : 1)
          .allMatch(words -> words.startsWith(terminate));
    }
  }

  private byte[] readAndRebuild(byte[] stream, boolean crc, int seed) throws IOException {
    var random = new Random(seed);
    var rebuilt = new ByteArrayOutputStream();
    rebuilt.writeBytes(MpaFrame.decode(stream).encode());
    var reader =
        new FpduReader(
            new Fpdu(crc, false),
            (bytes, start, length) -> {
              assertThat(segment.parse(bytes, start, length)).isNull();
              rebuilt.writeBytes(rebuild(new Fpdu(crc, false)));
              fpdus++;
              if (segment.opcode() == RdmapOpcode.TERMINATE) {
                terminates.add(Terminate.describe(Terminate.payloadOf(segment)));
              }
            });
    for (int at = rebuilt.size(), piece; at < stream.length; at += piece) {
      piece = Math.min(stream.length - at, 1 + random.nextInt(1 << (seed % 14)));
      assertThat(reader.feed(new StreamBuffer(stream), at, piece)).isNull();
    }
    return rebuilt.toByteArray();
  }

  /** Builds an FPDU from the segment's fields. */
  private byte[] rebuild(Fpdu framing) {
    byte[] fpdu = new byte[framing.lengthFor(segment.length())];
    var buffer = new StreamBuffer(fpdu);
    var out = new DdpSegment();
    if (segment.opcode() == RdmapOpcode.READ_REQUEST) {
      ReadRequest.decode(segment).encode(out, buffer, 2, segment.msn());
    } else {
      out.begin(buffer, 2, segment.opcode(), segment.isLast(), segment.payloadLength());
      if (segment.opcode().isTagged()) {
        out.tagged(segment.stag(), segment.taggedOffset());
      } else {
        out.untagged(segment.msn(), (int) segment.messageOffset());
      }
      segment.fields().get(segment.payloadOffset(), fpdu, out.payloadOffset(), out.payloadLength());
    }
    framing.seal(buffer, 0, out.length());
    // siw does not always clear its padding.
    int padding = 2 + out.length();
    segment
        .fields()
        .get(segment.payloadOffset() + out.payloadLength(), fpdu, padding, -padding & 3);
    return fpdu;
  }

  /** Returns the TCP bytes of each direction that has any. */
  private static List<byte[]> streamsIn(String capture) throws IOException {
    Map<Integer, ByteArrayOutputStream> byPorts = new HashMap<>();
    for (byte[] frame : Captures.framesIn(capture)) {
      int ip = 14;
      int tcp = ip + 20;
      int payload = tcp + 4 * ((frame[tcp + 12] & 0xF0) >> 4);
      byPorts
          .computeIfAbsent(Bytes.get32(frame, tcp), _ -> new ByteArrayOutputStream())
          .write(frame, payload, ip + Bytes.get16(frame, ip + 2) - payload);
    }
    return byPorts.values().stream()
        .filter(stream -> stream.size() > 0)
        .map(ByteArrayOutputStream::toByteArray)
        .toList();
  }
}
