package dev.weft.cm;

import static dev.weft.cm.SimulatedPair.AUTO_PORT;
import static dev.weft.cm.SimulatedPair.MANUAL_PORT;
import static dev.weft.cm.SimulatedPair.SECOND;
import static dev.weft.cm.SimulatedPair.outcome;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Longs;
import dev.weft.api.v1.CreateListenerRequest;
import dev.weft.api.v1.IbOutcome;
import dev.weft.api.v1.IbParameters;
import dev.weft.api.v1.Model.Transport;
import dev.weft.api.v1.Qp;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Reason;
import dev.weft.wire.mad.CmMad;
import dev.weft.wire.mad.CmMessage;
import dev.weft.wire.mad.CmMessage.Dreq;
import dev.weft.wire.mad.CmMessage.Lap;
import dev.weft.wire.mad.CmMessage.Mra;
import dev.weft.wire.mad.CmMessage.Rej;
import dev.weft.wire.mad.CmMessage.Subject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rows of the CM's state table. */
class IbStatesTest {
  private static final byte[] NONE = {};

  private final SimulatedPair pair = new SimulatedPair(Transport.INFINIBAND, 0);
  private final List<CmMad> mads = new ArrayList<>();
  private Set<String> lost = Set.of();

  IbStatesTest() {
    pair.fakes.copies = mad -> mads.add(mad) && lost.contains(mad.summary()) ? 0 : 1;
  }

  @Test
  void aWholeLifeEndsInTimeWaitWhichHoldsNoTid() {
    ConnectionRecord active = pair.connect(MANUAL_PORT);
    active.peer().endpoint().accept("", NONE, _ -> {});
    pair.run();
    active.endpoint().disconnect();
    pair.advance(SECOND.minusNanos(1));

    assertThat(states(active))
        .isEqualTo("REQ_SENT MRA_REQ_RCVD REP_RCVD ESTABLISHED DREQ_SENT TIMEWAIT");
    assertThat(states(active.peer()))
        .isEqualTo("REQ_RCVD MRA_REQ_SENT REP_SENT ESTABLISHED DREQ_RCVD TIMEWAIT");
    assertThat(pair.b.streams).isEmpty();
    pair.advance(Duration.ofNanos(1));
    assertThat(states(active)).endsWith("TIMEWAIT IDLE");
    assertThat(events(active.peer()))
        .isEqualTo("CONNECT_REQUEST ESTABLISHED DISCONNECTED TIMEWAIT_EXIT");
  }

  @Test
  void aRepeatedReqIsIgnoredWhileConnectedAndStaleInTimeWait() {
    ConnectionRecord active = pair.connect(AUTO_PORT);
    toB(mads.getFirst().encode());
    active.endpoint().disconnect();
    pair.run();
    toB(mads.getFirst().encode());

    assertThat(sent()).isEqualTo("REQ REP RTU DREQ DREP REJ 10");
    assertThat(pair.records()).hasSize(2);
    pair.assertNothingHeld();
  }

  @Test
  void timeWaitIsBoundedAndNeverStallsAConnect() {
    List<ConnectionRecord> ends = new ArrayList<>();
    for (int i = 0; i < 4_100; i++) {
      ends.add(pair.connect(AUTO_PORT));
      ends.getLast().endpoint().disconnect();
      pair.run();
      pair.a.qps.clear(); // The fakes search them all.
      pair.b.qps.clear();
    }

    assertThat(ends).allMatch(ConnectionRecord::cameUp);
    assertThat(ends)
        .filteredOn(end -> ib(end).getState() == IbOutcome.State.TIMEWAIT)
        .hasSize(4_096);
    assertThat(events(ends.getFirst())).endsWith("TIMEWAIT_EXIT");
  }

  @Test
  void timeWaitExitComesLastHoweverShortTheWait() {
    ConnectionRecord active = pair.connect(AUTO_PORT, IbParameters.newBuilder().setAckTimeout(1));
    active.endpoint().disconnect();
    pair.runUntil(() -> ib(active).getState() == IbOutcome.State.TIMEWAIT);
    pair.jump(SECOND);
    pair.run();

    assertThat(events(active)).endsWith("ESTABLISHED DISCONNECTED TIMEWAIT_EXIT");
  }

  @Test
  void aNewReqFromAConnectedQpIsStaleAndEndsTheOldConnection() {
    ConnectionRecord old = pair.connect(AUTO_PORT);
    byte[] req = mads.getFirst().encode();
    req[24] ^= 1; // Another communication id.
    toB(req);

    assertThat(sent()).isEqualTo("REQ REP RTU DREQ REJ 10 DREP");
    assertThat(outcome(old.peer())).isEqualTo("CLOSED STALE_CONNECTION");
    pair.assertNothingHeld();
  }

  @Test
  void aRepFromAConnectedQpIsStaleToo() {
    ConnectionRecord old = pair.connect(AUTO_PORT);
    byte[] rep = mads.get(1).encode();
    lost = Set.of("REQ");
    ConnectionRecord next = pair.connect(AUTO_PORT);
    System.arraycopy(mads.getLast().encode(), 24, rep, 28, 4);
    rep[24] ^= 1;
    pair.a.receiveMad(2, rep);
    pair.run();

    assertThat(pair.fakes.madsSent).contains("DREQ", "REJ 10");
    assertThat(outcome(old)).isEqualTo("CLOSED STALE_CONNECTION");
    assertThat(outcome(next)).isEqualTo("FAILED STALE_CONNECTION");
    pair.assertNothingHeld();
  }

  @Test
  void aRepThatWaitsForASlowAdapterGetsAnMraWhichDelaysTheNextRepeat() {
    pair.ignored = message -> message.hasModifyQp() && message.getAdapterUid() == 1;
    ConnectionRecord active = pair.connect(AUTO_PORT);
    pair.advance(SECOND.multipliedBy(17));

    assertThat(sent()).isEqualTo("REQ REP REP MRA");
    assertThat(states(active)).endsWith("REP_RCVD MRA_REP_SENT");
    assertThat(states(active.peer())).endsWith("REP_SENT MRA_REP_RCVD");
    pair.advance(SECOND);
    assertThat(sent()).isEqualTo("REQ REP REP MRA REP MRA");

    abort(active.peer());
    assertThat(sent()).endsWith("REJ 28");
    assertThat(List.of(states(active), states(active.peer())))
        .allMatch(s -> s.endsWith("TIMEWAIT"));
    pair.assertNothingHeld();
  }

  @ParameterizedTest
  @CsvSource({"8, IDLE", "28, IDLE", "10, TIMEWAIT", "999, IDLE"})
  void aRejOfAReqLeadsToTimeWaitOnlyIfItIsStale(int reason, String state) {
    lost = Set.of("REQ");
    ConnectionRecord active = pair.connect(AUTO_PORT);
    toA(new Rej(0, ib(active).getLocalCommId(), Subject.REQ, reason, NONE, NONE));

    assertThat(states(active)).isEqualTo("REQ_SENT " + state);
    assertThat(events(active)).endsWith("REJECTED(" + reason + ")");
    pair.assertNothingHeld();
  }

  @Test
  void anAbandonedReqIsTakenBackWithItsAdaptersGuid() {
    ConnectionRecord active = pair.connect(MANUAL_PORT);
    abort(active);

    Rej rej = (Rej) mads.getLast().message();
    assertThat(rej.info()).isEqualTo(Longs.toByteArray(pair.a.entry.getNodeGuid()));
    assertThat(events(active.peer())).isEqualTo("CONNECT_REQUEST REJECTED(4)");
    assertThat(ib(active.peer()).getRejectReason()).isEqualTo("TIMEOUT");
  }

  @Test
  void anUnansweredRepUsesTheReqsRetriesAndEndsUnreachable() {
    lost = Set.of("REP");
    var chosen = IbParameters.newBuilder().setCmRetries(2).setCmTimeout(10);
    ConnectionRecord active = pair.connect(AUTO_PORT, chosen);
    pair.advance(Duration.ofMillis(13));

    assertThat(sent()).isEqualTo("REQ REP REP REP");
    assertThat(states(active.peer())).isEqualTo("REQ_RCVD REP_SENT IDLE");
    assertThat(events(active.peer())).endsWith("UNREACHABLE(-110)");
  }

  @Test
  void theDreqOfAnAbortIsRepeatedUntilItIsAnswered() {
    ConnectionRecord active = pair.connect(AUTO_PORT);
    lost = Set.of("DREQ");
    abort(active);
    assertThat(active.isOver()).isTrue();

    lost = Set.of();
    pair.advance(Duration.ofMinutes(1));
    assertThat(sent()).isEqualTo("REQ REP RTU DREQ DREQ DREP");
    assertThat(active.peer().isOver()).isTrue();
    pair.assertNothingHeld();
  }

  @Test
  void anUnansweredDreqEndsInTimeWait() {
    ConnectionRecord active = pair.connect(AUTO_PORT, IbParameters.newBuilder().setCmRetries(1));
    lost = Set.of("DREQ");
    active.endpoint().disconnect();
    pair.advance(SECOND.multipliedBy(3));

    assertThat(sent()).endsWith("RTU DREQ DREQ");
    assertThat(events(active)).endsWith("DISCONNECTED(-110) TIMEWAIT_EXIT");
  }

  @Test
  void strayMessagesLeaveAConnectionAlone() {
    ConnectionRecord active = pair.connect(AUTO_PORT);
    int ours = ib(active).getLocalCommId();
    int theirs = ib(active).getRemoteCommId();
    toA(new Dreq(theirs, ours, ib(active).getLocalQpn() + 1));
    toA(new Mra(theirs, ours, Subject.REQ, 31));
    toA(new Rej(theirs + 1, ours, Subject.OTHER, 28, NONE, NONE));
    toA(new CmMessage.Drep(theirs, ours));
    assertThat(sent()).isEqualTo("REQ REP RTU");
    toA(new Lap(theirs, ours));

    assertThat(mads.getLast().message()).isEqualTo(new CmMessage.Apr(ours, theirs, 2));
    assertThat(outcome(active)).isEqualTo("ESTABLISHED");
  }

  @Test
  void aSidrReqIsRepeatedButAsksItsUserOnceAndExpiresWhenItsAskerStops() {
    var ud = IbParameters.newBuilder().setQpType(Qp.Type.UD);
    var listener = CreateListenerRequest.newBuilder().setPort(AUTO_PORT).setIb(ud);
    var _ = pair.manager.listen(pair.b.entry, listener.build());
    pair.run();
    ConnectionRecord asker = pair.connect(AUTO_PORT, ud);
    pair.advance(SECOND.multipliedBy(16));

    assertThat(sent()).isEqualTo("SIDR_REQ ".repeat(16).strip());
    assertThat(events(asker)).endsWith("UNREACHABLE(-110)");
    assertThat(pair.records()).hasSize(2);
    assertThat(states(asker.peer())).isEqualTo("SIDR_REQ_RCVD");
    pair.advance(Duration.ofMinutes(3));
    pair.assertNothingHeld();

    byte[] old = mads.getFirst().encode();
    old[2] = 1;
    toB(old);
    assertThat(sent()).endsWith("SIDR_REP 5");
  }

  private void abort(ConnectionRecord record) {
    pair.manager.registry().abort(record, Reason.ABORTED.because("Stop."));
    pair.run();
  }

  private void toA(CmMessage message) {
    pair.a.receiveMad(2, new CmMad(1, message).encode());
    pair.run();
  }

  private void toB(byte[] mad) {
    pair.b.receiveMad(1, mad);
    pair.run();
  }

  private String sent() {
    return String.join(" ", pair.fakes.madsSent);
  }

  private static IbOutcome ib(ConnectionRecord record) {
    return record.fields().getIb();
  }

  private static String states(ConnectionRecord record) {
    return ib(record).getHistoryList().stream().map(Enum::name).collect(joining(" "));
  }

  private static String events(ConnectionRecord record) {
    return record.fields().getCmEventsList().stream()
        .map(
            event ->
                event.getType() + (event.getStatus() == 0 ? "" : "(" + event.getStatus() + ")"))
        .collect(joining(" "));
  }
}
