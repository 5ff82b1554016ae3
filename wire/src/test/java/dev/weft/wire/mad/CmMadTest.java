package dev.weft.wire.mad;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.wire.Captures;
import dev.weft.wire.ib.Gid;
import dev.weft.wire.mad.CmMessage.Drep;
import dev.weft.wire.mad.CmMessage.Dreq;
import dev.weft.wire.mad.CmMessage.Mra;
import dev.weft.wire.mad.CmMessage.Patience;
import dev.weft.wire.mad.CmMessage.QpOffer;
import dev.weft.wire.mad.CmMessage.Rej;
import dev.weft.wire.mad.CmMessage.Rep;
import dev.weft.wire.mad.CmMessage.Req;
import dev.weft.wire.mad.CmMessage.Rtu;
import dev.weft.wire.mad.CmMessage.Subject;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The datagrams are those of rping on Linux rxe, less their trailing zeros. */
class CmMadTest {
  private static final String HEADER = "010702030000000000000002a3e3867e";
  private static final long TRANSACTION = 0x2_A3E3_867EL;
  private static final int CLIENT = 0x7E86_E3A3;
  private static final int SERVER = 0x67BF_6C56;
  private static final String REQ =
      HEADER
          + "00100000000000007e86e3a3000000000000000001061c06000000fffe000012000000000000000000001101"
          + "00000001000000a06d3b40a7ffff37f0ffffffff00000000000000000000ffffc000020c0000000000000000"
          + "0000ffffc000020b9412000000400088"
          + "00".repeat(44)
          + "0040cfa6000000000000000000000000c000020c000000000000000000000000c000020b";

  @Test
  void req() throws ProtocolException {
    var ip = new IpCmHeader(0xCFA6, 0xC000_020C, 0xC000_020B);
    var path =
        new CmPath(
            0xFFFF,
            0xFFFF,
            new Gid(0, 0xFFFF_C000_020CL),
            new Gid(0, 0xFFFF_C000_020BL),
            0x94120,
            0,
            0,
            64,
            0,
            false,
            17);
    var req =
        new Req(
            CLIENT,
            PortSpace.TCP.serviceId(7174),
            0xFF_FE00_0012L,
            new QpOffer(0x11, 0x6D_3B40, 1, 1, 7, false, false),
            Req.TRANSPORT_RC,
            new Patience(20, 20, 15),
            7,
            0xFFFF,
            3,
            path,
            null,
            ip.encode(new byte[IpCmHeader.MAX_USER_DATA]));

    assertBothWays(REQ, req);
    assertThat(IpCmHeader.decode(req.privateData())).isEqualTo(ip);
    assertThat(IpCmHeader.userData(req.privateData())).hasSize(56);
  }

  @Test
  void theRestOfAConnectionsLife() throws ProtocolException {
    assertBothWays(
        HEADER
            + "001300000000000067bf6c567e86e3a300000000000011000000000056cff900010178e0000000fffe000011",
        new Rep(
            SERVER,
            CLIENT,
            0xFF_FE00_0011L,
            new QpOffer(0x11, 0x56_CFF9, 1, 1, 7, false, false),
            15,
            0,
            new byte[Rep.PRIVATE_LENGTH]));
    assertBothWays(HEADER + "00140000000000007e86e3a367bf6c56", new Rtu(CLIENT, SERVER));
    assertBothWays(
        HEADER + "00150000000000007e86e3a367bf6c56000011", new Dreq(CLIENT, SERVER, 0x11));
    assertBothWays(HEADER + "001600000000000067bf6c567e86e3a3", new Drep(SERVER, CLIENT));
  }

  @Test
  void rejForWantOfAListener() throws ProtocolException {
    byte[] bytes = mad("010702030000000000000002a3e386790012000000000000000000007986e3a300000008");
    var rej =
        new Rej(
            0,
            0x7986_E3A3,
            Subject.REQ,
            RejectReason.INVALID_SERVICE_ID.code(),
            new byte[0],
            new byte[0]);

    assertThat(new CmMad(0x2_A3E3_8679L, rej).encode()).isEqualTo(bytes);
    assertThat(CmMad.decode(bytes).summary()).isEqualTo("REJ 8");
  }

  /** No capture has these, so the bytes follow the standard's tables. */
  @Test
  void mraAndPrivateData() throws ProtocolException {
    assertBothWays(
        HEADER + "001100000000000067bf6c567e86e3a340c0", new Mra(SERVER, CLIENT, Subject.REP, 24));
    byte[] data = Arrays.copyOf(new byte[] {'n', 'o'}, Rej.PRIVATE_LENGTH);
    assertBothWays(
        HEADER + "001200000000000067bf6c567e86e3a38000001c" + "00".repeat(72) + "6e6f",
        new Rej(
            SERVER,
            CLIENT,
            Subject.OTHER,
            RejectReason.CONSUMER_DEFINED.code(),
            new byte[0],
            data));
  }

  @Test
  void sidrAndARejWithInfo() throws ProtocolException {
    long service = PortSpace.UDP.serviceId(7471);
    assertBothWays(
        HEADER + "00170000000000007e86e3a3ffff00000000000001111d2f",
        new CmMessage.SidrReq(CLIENT, 0xFFFF, service, new byte[216]));
    assertBothWays(
        HEADER + "00180000000000007e86e3a302000000000011000000000001111d2f01234567",
        new CmMessage.SidrRep(CLIENT, 2, 0x11, service, PortSpace.UDP_QKEY, new byte[136]));
    assertBothWays(
        HEADER + "00120000000000007e86e3a300000000801000040102030405060708",
        new Rej(CLIENT, 0, Subject.OTHER, 4, new byte[] {1, 2, 3, 4, 5, 6, 7, 8}, new byte[148]));
  }

  @Test
  void reasonsHaveTheStandardsCodes() {
    assertThat(IntStream.of(0, 8, 10, 17, 26, 28, 31, 33, 34).mapToObj(RejectReason::nameOf))
        .containsExactly(
            "UNKNOWN",
            "INVALID_SERVICE_ID",
            "STALE_CONN",
            "INVALID_PACKET_RATE",
            "INVALID_MTU",
            "CONSUMER_DEFINED",
            "INVALID_CLASS_VERSION",
            "INVALID_ALT_FLOW_LABEL",
            "UNKNOWN");
  }

  @ParameterizedTest
  @CsvSource({
    "rxe-atomic-cmp-swap, REQ REP RTU REQ REP RTU DREQ DREP DREQ DREP",
    "rxe-atomic-fetch-add, REQ REP RTU REQ REP RTU DREQ DREP DREQ DREP",
    "rxe-nak-too-long, REQ REP RTU DREQ DREP",
    "rxe-reject-no-listener, REQ REJ",
    "rxe-rping, REQ REP RTU DREQ DREP",
    "rxe-send-multi, REQ REP RTU DREQ DREP",
    "rxe-write-read-multi, REQ REP RTU DREQ DREP",
  })
  void everyMessageThatLinuxSentIsRebuiltByteForByte(String capture, String expected)
      throws IOException {
    List<String> seen = new ArrayList<>();
    for (byte[] frame : Captures.framesIn(capture)) {
      // After Ethernet, IPv4 and UDP: a UD Send Only's BTH and DETH.
      if (frame.length > 62 && frame[23] == 17 && frame[42] == 0x64) {
        byte[] mad = Arrays.copyOfRange(frame, 62, 62 + MadHeader.MAD_LENGTH);
        assertThat(CmMad.decode(mad).encode()).isEqualTo(mad);
        seen.add(CmMad.decode(mad).attribute().name());
      }
    }
    assertThat(String.join(" ", seen)).isEqualTo(expected);
  }

  @Test
  void serviceIdsAndRates() {
    assertThat(PortSpace.TCP.serviceId(7471)).isEqualTo(0x0106_1D2FL);
    assertThat(CmPath.rateCode(2_500)).isEqualTo(2);
    assertThat(CmPath.rateCode(56_250)).isEqualTo(12);
    assertThat(CmPath.rateCode(400_000)).isEqualTo(21);
  }

  @Test
  void refusesWhatIsNotACmMessageAndWhatDoesNotFit() {
    for (int offset : new int[] {0, 1, 3, 16, 17}) {
      byte[] bytes = mad(REQ);
      bytes[offset] = 0x55;
      assertThatThrownBy(() -> CmMad.decode(bytes)).isInstanceOf(ProtocolException.class);
    }
    assertThatThrownBy(() -> CmMad.decode(Arrays.copyOf(mad(REQ), 255)))
        .isInstanceOf(ProtocolException.class);
    assertThatThrownBy(() -> IpCmHeader.decode(new byte[92])).isInstanceOf(ProtocolException.class);
    assertThatThrownBy(() -> new CmMad(0, new Dreq(1, 2, 1 << 24)).encode())
        .hasMessageContaining("24 bits");
    assertThatThrownBy(
            () -> new CmMad(0, new Rej(1, 2, Subject.REQ, 28, new byte[0], new byte[149])).encode())
        .hasMessageContaining("148");
  }

  private static void assertBothWays(String hex, CmMessage message) throws ProtocolException {
    var mad = new CmMad(TRANSACTION, message);
    assertThat(mad.encode()).isEqualTo(mad(hex));
    assertThat(CmMad.decode(mad(hex))).usingRecursiveComparison().isEqualTo(mad);
  }

  private static byte[] mad(String hex) {
    return Arrays.copyOf(HexFormat.of().parseHex(hex), MadHeader.MAD_LENGTH);
  }
}
