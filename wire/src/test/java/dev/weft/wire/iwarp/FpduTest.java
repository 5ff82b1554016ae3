package dev.weft.wire.iwarp;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FpduTest {

  private static final String SEND_HEADER =
      "4143" + "00000000" + "00000000" + "00000001" + "00000000";

  private final DdpSegment segment = new DdpSegment();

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

  @ParameterizedTest
  @CsvSource({
    "1205c000, 1205",
    "21020300, 1202",
    "10010700, 0101",
    "02020000, 2002",
    "02060000, 0206",
    "23020000, 2302"
  })
  void siwsBitOrderIsToldFromTheStandardOne(String control, String code) {
    assertThat(Terminate.codeOf(HexFormat.of().parseHex(control)))
        .isEqualTo(HexFormat.fromHexDigits(code));
  }
}
