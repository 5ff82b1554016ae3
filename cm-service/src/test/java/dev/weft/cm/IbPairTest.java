package dev.weft.cm;

import static dev.weft.cm.SimulatedPair.AUTO_PORT;
import static dev.weft.cm.SimulatedPair.MANUAL_PORT;
import static dev.weft.cm.SimulatedPair.outcome;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.QpEvent;
import dev.weft.api.v1.Access;
import dev.weft.api.v1.Model.Transport;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Trace;
import dev.weft.wire.mad.CmMad;
import dev.weft.wire.mad.CmMessage.Req;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IbPairTest {
  private static final Duration RETRY = SimulatedPair.SECOND;

  private final SimulatedPair pair = new SimulatedPair(Transport.INFINIBAND, 0);

  @Test
  void eachQpGetsWhatTheOtherOffered() {
    pair.b.newQp(); // So that the two QPNs differ.
    List<CmMad> mads = capture();
    ConnectionRecord active = pair.connect(AUTO_PORT);

    assertThat(sent()).isEqualTo("REQ REP RTU");
    Req req = (Req) mads.getFirst().message();
    assertThat(req.serviceId()).isEqualTo(0x0106_0000 + AUTO_PORT);
    assertThat(req.pkey()).isEqualTo(0xFFFF);
    assertThat(req.path().remoteGid().guid()).isEqualTo(0x2002);
    QpAttributes ours = pair.qp(active).attributes.build();
    QpAttributes theirs = pair.qp(active.peer()).attributes.build();
    var shared =
        QpAttributes.newBuilder()
            .setPkeyIndex(0)
            .setSl(0)
            .setPathMtu(4096)
            .setMaxDestRdAtomic(16)
            .setMaxRdAtomic(16)
            .setMinRnrTimer(12)
            .setTimeout(18)
            .setRetryCnt(7)
            .setRnrRetry(7);
    shared
        .getAccessBuilder()
        .addFlags(Access.Flag.REMOTE_WRITE)
        .addFlags(Access.Flag.REMOTE_READ)
        .addFlags(Access.Flag.REMOTE_ATOMIC);
    int psn = req.qp().startingPsn();
    assertThat(ours)
        .isEqualTo(
            shared.setDlid(2).setDestQpn(18).setRqPsn(psn).setSqPsn(theirs.getRqPsn()).build());
    assertThat(theirs)
        .isEqualTo(
            shared.setDlid(1).setDestQpn(17).setRqPsn(ours.getSqPsn()).setSqPsn(psn).build());
  }

  @ParameterizedTest
  @CsvSource({
    "REQ, 2, REQ, REQ REQ REP RTU",
    "RTU, 1, REQ REP RTU, REQ REP RTU REP RTU",
  })
  void aLostMessageIsMadeGoodAtTheDeadlineAndNotBefore(
      String lost, int waits, String before, String after) {
    dropFirst(lost);
    ConnectionRecord active = pair.connect(AUTO_PORT);

    pair.advance(RETRY.multipliedBy(waits).minusNanos(1));
    assertThat(sent()).isEqualTo(before);
    pair.advance(Duration.ofNanos(1));

    assertThat(sent()).isEqualTo(after);
    assertBoth(active, "ESTABLISHED");
  }

  @Test
  void aLostRepAndRepeatsOfEverythingMakeOneConnection() {
    pair.fakes.copies = mad -> sent().endsWith("REP") && !sent().contains("REP ") ? 0 : 3;
    ConnectionRecord active = pair.connect(AUTO_PORT);
    pair.advance(RETRY);

    assertBoth(active, "ESTABLISHED");
    assertThat(pair.records()).hasSize(2);
    active.endpoint().disconnect();
    pair.run();
    assertBoth(active, "CLOSED DISCONNECTED");
    pair.assertNothingHeld();
  }

  @Test
  void theFirstPacketStandsInForALostRtu() {
    dropFirst("RTU");
    ConnectionRecord passive = pair.connect(AUTO_PORT).peer();
    assertThat(outcome(passive)).isEqualTo("CONNECTING");

    var event = QpEvent.newBuilder().setConnection(passive.name()).setKind(QpEvent.Kind.COMM_EST);
    pair.inject(passive, DeviceMessage.newBuilder().setQpEvent(event));

    assertThat(outcome(passive)).isEqualTo("ESTABLISHED");
    pair.advance(Duration.ofMinutes(1));
    assertThat(sent()).isEqualTo("REQ REP RTU");
  }

  @Test
  void anUnansweredReqIsRepeatedFifteenTimes() {
    pair.fakes.copies = _ -> 0;
    ConnectionRecord active = pair.connect(AUTO_PORT);

    pair.advance(RETRY.multipliedBy(32));

    assertThat(sent()).isEqualTo("REQ ".repeat(16).strip());
    assertThat(outcome(active)).isEqualTo("FAILED TIMED_OUT");
    pair.assertNothingHeld();
  }

  @Test
  void mrasKeepARequestAliveUntilTheConnectsOwnTimeout() {
    ConnectionRecord active = pair.startConnect(MANUAL_PORT, 3_600);

    pair.advance(Duration.ofSeconds(3_599));
    assertThat(sent()).startsWith("REQ MRA REQ MRA");
    assertThat(outcome(active.peer())).isEqualTo("REQUESTED");
    pair.advance(Duration.ofSeconds(1));

    assertThat(outcome(active)).isEqualTo("FAILED TIMED_OUT");
    assertThat(outcome(active.peer())).isEqualTo("FAILED RESET");
    assertThat(active.trace().entries()).hasSize(Trace.MAX_ENTRIES);
    assertThat(active.trace().entries().getFirst().opcode()).isEqualTo("BIND_QP");
    assertThat(active.trace().entries()).extracting(Trace.Entry::detail).contains("REJ 4");
    pair.assertNothingHeld();
  }

  @Test
  void anAdapterWithNoQpLeftSaysSo() {
    pair.b.outOfQps = true;
    ConnectionRecord active = pair.connect(AUTO_PORT);

    assertThat(sent()).isEqualTo("REQ REJ 3");
    assertThat(outcome(active)).isEqualTo("REJECTED REJECTED");
    assertThat(outcome(active.peer())).isEqualTo("FAILED NO_RESOURCES");
    pair.assertNothingHeld();
  }

  @ParameterizedTest
  @CsvSource({"67, 0x95, REJ 9", "2, 1, REJ 31", "74, 0x77, REJ 26", "165, 0x60, REJ 28"})
  void aReqForRdAnotherVersionABadMtuOrIpv6IsRefused(int offset, String value, String answer) {
    List<CmMad> mads = capture();
    ConnectionRecord other = pair.connect(9);
    byte[] req = mads.getFirst().encode();
    req[24 + 15] = AUTO_PORT;
    req[offset] = Integer.decode(value).byteValue();

    pair.b.receiveMad(1, req);
    pair.run();

    assertThat(sent()).isEqualTo("REQ REJ 8 " + answer);
    assertThat(pair.records()).containsExactly(other);
    pair.assertNothingHeld();
  }

  @ParameterizedTest
  @CsvSource({"1, REQ REJ 26 REQ REP RTU", "2, REQ REJ 26 REJ 26 REQ REP RTU"})
  void aReqIsSentAgainWithTheMtuThatItsRejAsksFor(int copiesOfReq, String messages) {
    pair.b.mtu = 1_024;
    pair.fakes.copies = mad -> mad.message() instanceof Req ? copiesOfReq : 1;

    ConnectionRecord active = pair.connect(AUTO_PORT);

    assertThat(pair.fakes.madsSent).containsExactlyInAnyOrder(messages.split(" (?=R)"));
    assertBoth(active, "ESTABLISHED");
    assertThat(List.of(active, active.peer()))
        .map(end -> pair.qp(end).attributes.getPathMtu())
        .containsOnly(1_024);
  }

  @ParameterizedTest
  @CsvSource({"0, did not answer", "1, did not accept"})
  void aConnectThatTimesOutSaysWhetherItsPeerWasThere(int copies, String words) {
    pair.fakes.copies = _ -> copies;
    ConnectionRecord active = pair.startConnect(MANUAL_PORT, 3);

    pair.advance(Duration.ofSeconds(4));

    assertThat(active.fields().getCloseMessage()).contains(words + " within 3000 ms");
  }

  @Test
  void crossingDreqsAreBothAnswered() {
    ConnectionRecord active = pair.connect(AUTO_PORT);

    active.endpoint().disconnect();
    active.peer().endpoint().disconnect();
    pair.run();

    assertThat(pair.fakes.madsSent).filteredOn(mad -> mad.equals("DREP")).hasSize(2);
    assertBoth(active, "CLOSED DISCONNECTED");
    assertThat(pair.qp(active).state).isEqualTo(Qp.State.ERR);
    pair.assertNothingHeld();
  }

  @Test
  void aDreqForAnEndThatIsGoneIsStillAnswered() {
    dropFirst("DREP");
    ConnectionRecord active = pair.connect(AUTO_PORT);

    active.endpoint().disconnect();
    pair.advance(RETRY);

    assertThat(sent()).endsWith("RTU DREQ DREP DREQ DREP");
    assertBoth(active, "CLOSED DISCONNECTED");
  }

  @Test
  void anOldDreqDoesNotCloseTheTidsNextConnection() {
    List<CmMad> mads = capture();
    ConnectionRecord first = pair.connect(AUTO_PORT);
    first.endpoint().disconnect();
    pair.run();
    ConnectionRecord second = pair.connect(AUTO_PORT);
    int oldId = first.peer().fields().getIb().getLocalCommId();
    int newId = second.peer().fields().getIb().getLocalCommId();
    assertThat(newId & 0xFFFF).isEqualTo(oldId & 0xFFFF).isEqualTo(second.peer().fields().getTid());

    assertThat(mads.get(3).summary()).isEqualTo("DREQ");
    pair.b.receiveMad(1, mads.get(3).encode());
    pair.run();

    assertBoth(second, "ESTABLISHED");
  }

  private List<CmMad> capture() {
    List<CmMad> mads = new ArrayList<>();
    pair.fakes.copies = mad -> mads.add(mad) ? 1 : 0;
    return mads;
  }

  private void dropFirst(String summary) {
    List<String> toDrop = new ArrayList<>(List.of(summary));
    pair.fakes.copies = mad -> toDrop.remove(mad.summary()) ? 0 : 1;
  }

  private String sent() {
    return String.join(" ", pair.fakes.madsSent);
  }

  private static void assertBoth(ConnectionRecord active, String outcome) {
    assertThat(List.of(outcome(active), outcome(active.peer()))).containsOnly(outcome);
  }
}
