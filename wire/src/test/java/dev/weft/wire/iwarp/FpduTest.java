package dev.weft.wire.iwarp;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.wire.bytes.Bytes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FpduTest {
  private static final int SIW_MPA_FRAME = 24;
  private static final String SEND_HEADER =
      "4143" + "00000000" + "00000000" + "00000001" + "00000000";

  private final DdpSegment segment = new DdpSegment();

  @ParameterizedTest
  @CsvSource({"siw-rping-crc, 21", "siw-write-read-large, 35"})
  void linuxsStreamsAreReadUnderAnyCuttingAndRebuiltByteForByte(String capture, int fpdus)
      throws IOException {
    for (int seed = 0; seed < 50; seed++) {
      var random = new Random(seed);
      var count = new AtomicInteger();
      for (byte[] stream : streamsIn(capture)) {
        var rebuilt = new ByteArrayOutputStream();
        var reader =
            new FpduReader(
                new Fpdu(true, false),
                (bytes, start, length) -> {
                  assertThat(segment.parse(bytes, start, length)).isNull();
                  rebuilt.writeBytes(rebuild(segment));
                  count.incrementAndGet();
                });
        for (int at = 0, piece; at < stream.length; at += piece) {
          piece = Math.min(stream.length - at, 1 + random.nextInt(1 << (seed % 14)));
          assertThat(reader.feed(new StreamBuffer(stream), at, piece)).as("seed %d", seed).isNull();
        }
        assertThat(rebuilt.toByteArray()).as("seed %d", seed).isEqualTo(stream);
      }
      assertThat(count).hasValue(fpdus);
    }
  }

  @Test
  void aDamagedFpduIsRefusedUnlessTheCrcIsOff() {
    byte[] fpdu = new byte[20];
    segment.begin(new StreamBuffer(fpdu), 2, RdmapOpcode.WRITE, true, 0).tagged(1, 0);
    new Fpdu(false, false).seal(new StreamBuffer(fpdu), 0, segment.length());
    assertThat(HexFormat.of().formatHex(fpdu)).isEqualTo("000ec14000000001" + "0".repeat(24));
    List<Integer> lengths = new ArrayList<>();
    FpduReader.Handler handler = (_, _, length) -> lengths.add(length);

    assertThat(new FpduReader(new Fpdu(true, false), handler).feed(new StreamBuffer(fpdu), 0, 20))
        .isEqualTo(TerminateCause.BAD_CRC);
    assertThat(new FpduReader(new Fpdu(false, false), handler).feed(new StreamBuffer(fpdu), 0, 20))
        .isNull();
    assertThat(lengths).containsExactly(14);
  }

  @Test
  void aSegmentLeavesRoomForItsFraming() {
    assertThat(IntStream.of(1460, 1463, 60, 70_000).map(new Fpdu(true, false)::maxSegment))
        .containsExactly(1454, 1454, 128, 64_768);
  }

  @ParameterizedTest
  @CsvSource({
    "4143000000000000000000000001, MALFORMED",
    "424300000000000000000000000100000000, UNTAGGED_VERSION",
    "c040000000010000000000000000, TAGGED_VERSION",
    "418300000000000000000000000100000000, RDMAP_VERSION",
    "414300000000000000050000000100000000, BAD_QUEUE",
    "414300000000000000010000000100000000, UNEXPECTED_OPCODE",
    "414f00000000000000000000000100000000, UNEXPECTED_OPCODE",
    "c143000000010000000000000000, UNEXPECTED_OPCODE"
  })
  void aBadHeaderNamesItsTerminate(String header, TerminateCause cause) {
    byte[] bytes = HexFormat.of().parseHex(header);
    assertThat(segment.parse(new StreamBuffer(bytes), 0, bytes.length)).isEqualTo(cause);
  }

  @Test
  void aTerminateQuotesWhatItsCauseCallsFor() {
    byte[] send = HexFormat.of().parseHex(SEND_HEADER + "00".repeat(24));
    assertThat(segment.parse(new StreamBuffer(send), 0, send.length)).isNull();
    assertThat(terminate(TerminateCause.TOO_LONG)).isEqualTo("1205c000002a" + SEND_HEADER);
    assertThat(terminate(TerminateCause.LOCAL_CATASTROPHIC)).isEqualTo("00000000");

    byte[] read = new byte[46];
    new ReadRequest(1, 2, 3, 4, 5).encode(segment, new StreamBuffer(read), 0, 1);
    assertThat(terminate(TerminateCause.OUT_OF_BOUNDS))
        .isEqualTo("0101e000002e" + HexFormat.of().formatHex(read));
    assertThat(Terminate.describe(new byte[] {0x20, 2, 0, 0}))
        .isEqualTo("MPA error: bad CRC (0x20, 0x02)");
  }

  private String terminate(TerminateCause cause) {
    return HexFormat.of().formatHex(Terminate.encode(cause.code(), segment));
  }

  /** Builds an FPDU from a segment's fields. */
  private static byte[] rebuild(DdpSegment in) {
    byte[] fpdu = new byte[new Fpdu(true, false).lengthFor(in.length())];
    var out = new DdpSegment();
    if (in.opcode() == RdmapOpcode.READ_REQUEST) {
      ReadRequest.decode(in).encode(out, new StreamBuffer(fpdu), 2, in.msn());
    } else {
      out.begin(new StreamBuffer(fpdu), 2, in.opcode(), in.isLast(), in.payloadLength());
      if (in.opcode().isTagged()) {
        out.tagged(in.stag(), in.taggedOffset());
      } else {
        out.untagged(in.msn(), (int) in.messageOffset());
      }
      in.fields().get(in.payloadOffset(), fpdu, out.payloadOffset(), in.payloadLength());
    }
    new Fpdu(true, false).seal(new StreamBuffer(fpdu), 0, out.length());
    return fpdu;
  }

  /** Returns each direction's TCP bytes after its MPA frame. */
  private static List<byte[]> streamsIn(String capture) throws IOException {
    byte[] file;
    try (InputStream in = FpduTest.class.getResourceAsStream("/captures/" + capture + ".pcap")) {
      file = in.readAllBytes();
    }
    Map<Integer, ByteArrayOutputStream> bySourcePort = new HashMap<>();
    for (int at = 24; at < file.length; at += 16 + Bytes.get32Le(file, at + 8)) {
      int ip = at + 16 + 14;
      int tcp = ip + 20;
      int payload = tcp + 4 * ((file[tcp + 12] & 0xF0) >> 4);
      bySourcePort
          .computeIfAbsent(Bytes.get16(file, tcp), _ -> new ByteArrayOutputStream())
          .write(file, payload, ip + Bytes.get16(file, ip + 2) - payload);
    }
    return bySourcePort.values().stream()
        .map(stream -> Arrays.copyOfRange(stream.toByteArray(), SIW_MPA_FRAME, stream.size()))
        .toList();
  }
}
