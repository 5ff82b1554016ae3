package dev.weft.device.sim;

import static dev.weft.device.Work.read;
import static dev.weft.device.Work.recv;
import static dev.weft.device.Work.sge;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.internal.v1.RdmaInit;
import dev.weft.api.v1.AsyncEvent;
import dev.weft.api.v1.Model;
import dev.weft.api.v1.Mpa;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.SendWr;
import dev.weft.device.Work;
import dev.weft.device.memory.Rights;
import dev.weft.device.offload.GenericModels;
import dev.weft.device.worker.AdapterModel;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A transport against a peer whose segments are written by hand. */
class RdmapFaultTest extends WithTwoEnds {
  private static final String TERMINATE = "4147" + "00000000" + "00000002" + "0000000100000000";
  private static final RdmaInit RESPONDER = RdmaInit.newBuilder().setCrc(true).build();

  private Mr open;
  private Mr closed;
  private Mr foreign;

  @BeforeEach
  void makeRegions() {
    b.verbs.createPd("other");
    open = b.mr(16, "", Rights.flags(-1));
    closed = b.mr(16, "", List.of());
    foreign = b.mr(16, "other", Rights.flags(-1));
  }

  /** Q0 to Q3 are a queue's first message, and each region is an STag, with @ for its address. */
  @ParameterizedTest
  @CsvSource({
    "c140 00000000 OPEN@ ff,                                   1100, 14, QP_ACCESS_ERR",
    "c140 OPEN OPEN@ 00112233445566778899aabbccddeeff00,       1101, 14, QP_ACCESS_ERR",
    "c140 FOREIGN FOREIGN@ ff,                                 1102, 14, QP_ACCESS_ERR",
    "c140 OPEN ffffffffffffffff ffff,                          1103, 14, QP_ACCESS_ERR",
    "c040 OPEN OPEN@ ff,                                       1104, 14, QP_FATAL",
    "c140 CLOSED CLOSED@ ff,                                   0102, 14, QP_ACCESS_ERR",
    "4141 NONE Q1 SINK 00000001 NONE OPEN@,                    0100, 46, QP_ACCESS_ERR",
    "4141 NONE Q1 SINK ffffffff OPEN OPEN@,                    0101, 46, QP_ACCESS_ERR",
    "4141 NONE Q1 SINK 00000001 CLOSED CLOSED@,                0102, 46, QP_ACCESS_ERR",
    "4141 NONE Q1 SINK 00000001 FOREIGN FOREIGN@,              0103, 46, QP_ACCESS_ERR",
    "4141 NONE Q1 SINK 00000002 OPEN ffffffffffffffff,         0104, 46, QP_ACCESS_ERR",
    "4141 NONE Q1 SINK,                                        0207, 18, QP_FATAL",
    "4143 NONE 00000004 00000001 00000000,                     1201, 18, QP_FATAL",
    "4143 NONE 00000000 00000002 00000000,                     1203, 18, QP_FATAL",
    "4143 NONE 00000000 00000001 ffffff00 ff,                  1204, 18, QP_FATAL",
    "4143 NONE Q0 ff,                                          1205, 18, QP_FATAL",
    "4243 NONE Q0,                                             1206, 18, QP_FATAL",
    "4183 NONE Q0,                                             0205, 18, QP_FATAL",
    "414c NONE Q0,                                             0206, 18, QP_FATAL",
    "c142 OPEN OPEN@ ff,                                       0206, 14, QP_FATAL",
    "414b NONE Q3 00000001 NONE NONE,                          0206, 18, QP_FATAL",
    "4144 NONE Q0,                                             0209, 18, QP_ACCESS_ERR",
    "4144 FOREIGN Q0,                                          0109, 18, QP_ACCESS_ERR",
    "4146 CLOSED Q0,                                           0109, 18, QP_ACCESS_ERR",
    "4148 NONE Q0 00112233,                                    0207, 18, QP_FATAL",
    "414a NONE Q1 00000001 00000001 OPEN OPEN@ OPERANDS,       0206, 18, QP_FATAL",
    "414a NONE Q1 NONE 00000001 OPEN 0000000000000004 OPERANDS, 0207, 18, QP_FATAL",
    "414a NONE Q1 NONE 00000001 CLOSED CLOSED@ OPERANDS,       0102, 18, QP_ACCESS_ERR",
    "414a NONE Q1 NONE 00000001 OPEN fffffffffffffff8 OPERANDS, 0101, 18, QP_ACCESS_ERR",
    "4143,                                                     02ff, 0,  QP_FATAL"
  })
  void aBadSegmentDrawsOneTerminateThatQuotesIt(
      String template, String code, int quoted, AsyncEvent.Type event) {
    RawPeer peer = peer(AdapterModel.IWARP.describe(), RESPONDER);
    b.post(recv(9));
    String segment = fill(template);

    peer.send(segment);
    peer.send(fill("c140 OPEN OPEN@ ff"));

    String quote =
        "%s%04x%s"
            .formatted(
                quoted == 46 ? "e000" : "c000",
                segment.length() / 2,
                segment.substring(0, 2 * quoted));
    assertThat(peer.hear()).containsExactly(TERMINATE + code + (quoted == 0 ? "0000" : quote));
    assertThat(b.qp.state()).isEqualTo(Qp.State.ERR);
    assertThat(events()).containsExactly(event);
    b.expect(code.equals("1205") ? "9:LOC_LEN_ERR" : "9:WR_FLUSH_ERR");
    List.of(open, closed, foreign).forEach(mr -> assertThat(b.read(mr)).containsOnly(0));
  }

  @ParameterizedTest
  @CsvSource({
    "4148 NONE Q0 0011223344556677",
    "414a NONE Q1 NONE 00000001 OPEN OPEN@ OPERANDS",
  })
  void aModelWithoutRfc7306RefusesItsMessages(String template) {
    RawPeer peer = peer(GenericModels.iwarp().build(), RESPONDER);
    b.post(recv(9));
    peer.send(fill(template));
    assertThat(peer.hear()).singleElement().asString().startsWith(TERMINATE + "0206c000");
  }

  @ParameterizedTest
  @CsvSource({
    "c142 NONE OPEN@ 0011223344556677, 1100",
    "c142 OPEN OPEN@ 001122334455667788, 1101",
    "c142 OPEN OPEN@ 00, 1101",
    "414b NONE Q3 00000001 NONE NONE, 0206"
  })
  void aResponseThatDoesNotMatchItsReadPlacesNothing(String template, String code) {
    RawPeer peer =
        peer(AdapterModel.IWARP.describe(), RdmaInit.newBuilder().setInitiator(true).build());
    b.post(read(1, foreign, 0, sge(open, 0, 8)));
    assertThat(peer.hear()).hasSize(1);

    peer.send(fill(template));

    assertThat(peer.hear()).singleElement().asString().startsWith(TERMINATE + code);
    b.expect("1:BAD_RESP_ERR");
    assertThat(b.read(open)).containsOnly(0);
  }

  @Test
  void theStagOfAnEmptyMessageIsNotChecked() {
    RawPeer peer = peer(AdapterModel.IWARP.describe(), RESPONDER);
    peer.send(fill("c140 NONE NONE NONE"));
    peer.send(fill("4141 NONE Q1 SINK NONE NONE NONE NONE"));
    assertThat(peer.hear()).containsExactly(fill("c142 SINK"));
    assertThat(b.qp.state()).isEqualTo(Qp.State.RTS);
  }

  @ParameterizedTest
  @CsvSource({
    "WRITE, c140 00000001 NONE NONE, 00000001",
    "READ, 4141 NONE Q1 00000001 NONE NONE NONE 00000001 NONE NONE, 00000001",
    "SEND, 4143 NONE Q0, 00000002"
  })
  void theFirstMessageIsTheRtrThatWasAgreed(Mpa.Rtr rtr, String first, String nextSendMsn) {
    var terms = RdmaInit.newBuilder().setInitiator(true).setRtr(rtr).build();
    RawPeer peer = peer(AdapterModel.IWARP.describe(), terms);
    b.post(Work.send(1));
    assertThat(peer.hear())
        .containsExactly(fill(first), fill("4143 NONE NONE " + nextSendMsn + " NONE"));
    b.expect("1:SUCCESS");
  }

  @Test
  void anAtomicGoesOutInRfc7306sLayout() {
    RawPeer peer =
        peer(AdapterModel.IWARP.describe(), RdmaInit.newBuilder().setInitiator(true).build());
    b.post(
        read(1, foreign, 0, sge(open, 0, 8))
            .setOpcode(SendWr.Opcode.ATOMIC_FETCH_AND_ADD)
            .setCompareAdd(5));
    assertThat(peer.hear())
        .containsExactly(
            fill(
                "414a NONE Q1 NONE 00000001 FOREIGN FOREIGN@ NONE 00000005 NONE NONE NONE NONE ffffffffffffffff"));

    peer.send(fill("414b NONE Q3 00000001 0000000000000102"));

    b.expect("1:SUCCESS");
    assertThat(b.read(open)).startsWith(2, 1, 0);
  }

  @Test
  void thePeersTerminateRaisesAnEventAndFlushes() {
    RawPeer peer = peer(AdapterModel.IWARP.describe(), RESPONDER);
    b.post(recv(9));
    peer.send(TERMINATE + "21020300");
    assertThat(peer.hear()).isEmpty();
    assertThat(events()).containsExactly(AsyncEvent.Type.QP_REQ_ERR);
    assertThat(b.qp.view().getStateReason()).contains("no buffer available (0x12, 0x02)");
    b.expect("9:WR_FLUSH_ERR");
  }

  private RawPeer peer(Model model, RdmaInit terms) {
    return new RawPeer(b, model, terms);
  }

  private List<AsyncEvent.Type> events() {
    return b.verbs.events().recent().stream().map(AsyncEvent::getType).toList();
  }

  private String fill(String template) {
    String hex = name(name(name(template, "OPEN", open), "CLOSED", closed), "FOREIGN", foreign);
    return hex.replaceAll("Q(\\d)", "0000000$1 00000001 NONE")
        .replace("SINK", "00000007 0000000000000009")
        .replace("OPERANDS", "01".repeat(32))
        .replace("NONE", "00000000")
        .replace(" ", "");
  }

  private static String name(String template, String name, Mr mr) {
    return template
        .replace(name + "@", "%016x".formatted(mr.getAddress()))
        .replace(name, "%08x".formatted(mr.getRkey()));
  }
}
