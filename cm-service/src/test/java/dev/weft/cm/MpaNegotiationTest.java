package dev.weft.cm;

import static dev.weft.cm.SimulatedPair.outcome;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.TextFormat;
import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.api.v1.CreateConnectionRequest;
import dev.weft.api.v1.CreateListenerRequest;
import dev.weft.api.v1.Model.Transport;
import dev.weft.api.v1.MpaOutcome;
import dev.weft.cm.FakeAdapters.Adapter;
import dev.weft.cm.connection.ConnectionRecord;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** RFC 6581's rules, with choices and profiles written in protobuf's text format. */
class MpaNegotiationTest {
  private static final int PORT = 3;

  private final SimulatedPair pair = new SimulatedPair(Transport.IWARP, 0);

  /** What each end sent after the first 16 bytes: a start-up frame's key, or most of a header. */
  private final List<String> sent = new ArrayList<>();

  private String forgedReply = "";

  @ParameterizedTest
  @CsvSource({
    "ird:4 ord:2,           ird:1,           500200048004c002 5002000480018004, 4/1 WRITE, 1/4 WRITE",
    "crc:false,             crc:false,       100200048010c010 1002000480108010, 16/16 WRITE, 16/16 WRITE",
    "crc:false markers:true, '',             900200048010c010 5002000480108010, 16/16 WRITE, 16/16 WRITE",
    "peer_to_peer:false,    markers:true,    5002000400100010 d002000400100010, 16/16 none, 16/16 none",
    "ord:0,                 ird:0 rtr:READ,  500200048010c000 5002000480014010, 16/0 READ, 1/16 READ",
    "ird:16383 ord:16383,   ird:2 ord:3,     50020004bfffffff 50020004bfffbfff, 16/16 WRITE, 2/3 WRITE",
    "revision:1 ord:12,     '',              40010000 40010000,                 16/12 none, 16/8 none",
    "'',                    revision:1,      500200048010c010 40010000 40010000, 16/8 none, 16/8 none"
  })
  void choicesGiveTheseFramesAndTerms(
      String connect, String listen, String frames, String initiator, String responder)
      throws IOException {
    ConnectionRecord active = connect(connect, listen);

    assertThat(String.join(" ", sent)).isEqualTo(frames);
    assertThat(terms(active)).isEqualTo(initiator);
    assertThat(terms(active.peer())).isEqualTo(responder);
    active.endpoint().disconnect();
    pair.run();
    pair.assertNothingHeld();
  }

  @ParameterizedTest
  @CsvSource({"5002000480108011, 2006", "50020004c0100010, 2007", "5002000480004010, 2007"})
  void anInitiatorThatCannotGoOnSaysWhyInATerminate(String reply, String code) throws IOException {
    forgedReply = reply;
    assertThat(outcome(connect("", ""))).isEqualTo("FAILED PROTOCOL_ERROR");
    assertThat(sent.getLast()).startsWith("00000000" + code + "0000");
    pair.assertNothingHeld();
  }

  @Test
  void aReplyMayNotTurnPeerToPeerModeOn() throws IOException {
    forgedReply = "5002000480108010";
    connect("peer_to_peer:false", "");
    assertThat(sent.getLast()).startsWith("000000002005");
  }

  @Test
  void anInitiatorRaisesAnIrdThatItsUserDidNotChoose() throws IOException {
    profile(pair.a, "defaults {ird: 2}");
    forgedReply = "5002000480108005";
    assertThat(terms(connect("", ""))).isEqualTo("5/16 WRITE");
  }

  @Test
  void aRevisionThatTheUserChoseIsNotGivenUp() throws IOException {
    profile(pair.b, "max_revision: 1");
    assertThat(outcome(connect("revision:2", ""))).isEqualTo("FAILED RESET");
    assertThat(sent).hasSize(1);
    pair.assertNothingHeld();
  }

  @Test
  void aModelThatNeedsAnRtrRejectsAndThePeerSeesItsDepths() throws IOException {
    profile(pair.b, "needs_peer_to_peer: true");
    ConnectionRecord active = connect("peer_to_peer:false", "ord:5");
    assertThat(outcome(active)).isEqualTo("REJECTED REJECTED");
    assertThat(active.fields().getMpa().getPeer().getOrd()).isEqualTo(5);
    pair.assertNothingHeld();
  }

  private void profile(Adapter adapter, String changes) throws IOException {
    var entry = adapter.entry.toBuilder();
    TextFormat.merge(changes, entry.getModelBuilder().getMpaBuilder());
    pair.manager.apply(DirectoryUpdate.newBuilder().addAdapters(entry).build());
  }

  private ConnectionRecord connect(String connect, String listen) throws IOException {
    pair.fakes.frames =
        whole -> {
          ByteString key = whole.getFirst().substring(0, 16);
          sent.add(HexFormat.of().formatHex(whole.getFirst().substring(16).toByteArray()));
          boolean forge = !forgedReply.isEmpty() && key.toStringUtf8().contains("Rep");
          return forge ? List.of(key.concat(ByteString.fromHex(forgedReply))) : whole;
        };
    var listener = CreateListenerRequest.newBuilder().setPort(PORT).setAutoAccept(true);
    TextFormat.merge(listen, listener.getMpaBuilder());
    var _ = pair.manager.listen(pair.b.entry, listener.build());
    pair.run();
    var request = CreateConnectionRequest.newBuilder().setPort(PORT);
    TextFormat.merge(connect, request.getMpaBuilder());
    ConnectionRecord active =
        pair.manager.connect(pair.a.entry, pair.b.entry.getIpAddress(), request.build());
    pair.run();
    return active;
  }

  private static String terms(ConnectionRecord record) {
    MpaOutcome.Terms terms = record.fields().getMpa().getAgreed();
    return "%d/%d %s"
        .formatted(
            terms.getIrd(), terms.getOrd(), terms.getRtrValue() == 0 ? "none" : terms.getRtr());
  }
}
