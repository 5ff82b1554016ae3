package dev.weft.cm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.weft.api.internal.v1.ActEstablish;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.ArpRpl;
import dev.weft.api.internal.v1.Cpl;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.PassAcceptReq;
import dev.weft.api.internal.v1.QpRpl;
import dev.weft.api.internal.v1.WorkerState;
import dev.weft.api.v1.CreateConnectionRequest;
import dev.weft.api.v1.CreateListenerRequest;
import dev.weft.api.v1.Cxgb3;
import dev.weft.api.v1.Cxgb3Options.Revision;
import dev.weft.api.v1.Model;
import dev.weft.api.v1.UpdateNeighbourRequest;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Errno;
import dev.weft.cm.connection.Reason;
import dev.weft.cm.connection.Timers;
import dev.weft.cm.cxgb3.IwchClient;
import dev.weft.cm.cxgb3.T3Device;
import dev.weft.cm.manager.ConnectionManager;
import dev.weft.cm.tid.Outbox;
import dev.weft.kit.directory.T3Options;
import dev.weft.kit.limit.Budget;
import dev.weft.kit.limit.Hold;
import dev.weft.kit.limit.Share;
import dev.weft.kit.resource.Ipv4;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * What takes too long, or too many peers, for a real chip: the test plays the chip and the clock.
 */
class Cxgb3DriverTest {
  private static final int PEER = 0x0B00_0000;

  private final Timers timers = new Timers(Instant.EPOCH);
  private final ConnectionManager manager =
      new ConnectionManager(
          timers, new Random(1), new Hold(new Budget(Share.STORED, Long.MAX_VALUE)));
  private final Outbox outbox = new Outbox();
  private AdapterEntry adapter;
  private long nowNanos;

  @Test
  void aPeerThatSendsNoMpaReplyIsAbortedAfterSixtySecondsAndNotBefore() {
    attach(Revision.T3C);
    ConnectionRecord record = awaitReply();

    advance(Duration.ofSeconds(60).minusNanos(1));
    assertThat(sent()).isEmpty();
    advance(Duration.ofNanos(1));

    assertThat(sent()).containsExactly("ABORT_REQ", "ARP_REQ"); // The neighbour has aged meanwhile.
    assertThat(record.ending().errno()).isEqualTo(Errno.ETIMEDOUT);
  }

  @Test
  void controlMessagesOvertakeDataAndClosesDoNot() {
    attach(Revision.T3C);
    ConnectionRecord record = open(PEER);
    resolve(PEER);
    sent();

    up(0, DeviceMessage.newBuilder().setActEstablish(ActEstablish.newBuilder().setAtid(65536)));
    manager.registry().abort(record, Reason.ABORTED.because(""));
    up(0, DeviceMessage.newBuilder().setRxData(ByteString.copyFromUtf8("M")));

    assertThat(sent()).containsExactly("RX_DATA_ACK", "TX_DATA", "ABORT_REQ");
  }

  @Test
  void aFullL2tRefusesNewPeersAndThenRecyclesFromJustPastItsLastPick() {
    attach(Revision.T3C);
    List<ConnectionRecord> records =
        IntStream.range(0, 2_047).mapToObj(i -> connect(PEER + i)).toList();

    assertThatThrownBy(() -> connect(PEER - 1)).hasMessageContaining("2047 next hops");
    assertThat(manager.requireDevice(adapter).atids().inUse()).isEqualTo(2_047);
    connect(PEER);
    IntStream.of(9, 4, 6)
        .forEach(i -> manager.registry().end(records.get(i), Reason.ABORTED.because("")));
    connect(PEER + 6);
    connect(PEER - 1);
    connect(PEER - 2);

    List<Cxgb3.L2tEntry> l2t = t3().view().getL2TList();
    assertThat(
            IntStream.of(4, 6, 9)
                .mapToObj(i -> l2t.get(i).getIndex() + " " + l2t.get(i).getAddress()))
        .containsExactly("5 10.255.255.255", "7 11.0.0.6", "10 10.255.255.254");
  }

  @Test
  void whenItsNeighbourFailsAnAbortGoesWithNoReset() {
    attach(Revision.T3C);
    var _ = manager.listen(adapter, CreateListenerRequest.getDefaultInstance());
    up(32128, DeviceMessage.newBuilder().setPassOpenRpl(Cpl.Status.NONE));
    var syn = PassAcceptReq.newBuilder().setStid(32128).setPeerAddress(PEER);
    up(5, DeviceMessage.newBuilder().setPassAcceptReq(syn));

    var fail = UpdateNeighbourRequest.newBuilder().setAddress(Ipv4.format(PEER));
    var _ = t3().update(fail.setAction(UpdateNeighbourRequest.Action.FAIL).build());
    assertThat(sent()).doesNotContain("PASS_ACCEPT_RPL", "ABORT_REQ");
    up(0, DeviceMessage.newBuilder().setArpRpl(ArpRpl.newBuilder().setAddress(PEER)));

    assertThat(outbox.take().getMessagesList())
        .singleElement()
        .matches(message -> message.hasAbortReq() && message.getNoRst() && message.getTid() == 5);
  }

  @ParameterizedTest
  @CsvSource({"T3A, PASS_ACCEPT_RPL", "T3B, TID_RELEASE"})
  void aSynThatNobodyWantsIsRefusedInTheChipsOwnWay(Revision revision, String refusal) {
    attach(revision);
    up(5, DeviceMessage.newBuilder().setPassAcceptReq(PassAcceptReq.newBuilder().setStid(32128)));
    assertThat(sent()).containsExactly("SMT_WRITE_REQ", refusal);
  }

  private void attach(Revision revision) {
    var entry = FakeAdapters.entry(1, "a", Model.Transport.IWARP, "w").toBuilder();
    entry.getOptionsBuilder().getCxgb3Builder().setRevision(revision);
    Model.Builder model = entry.getModelBuilder().setName(IwchClient.MODEL);
    model.mergeLimits(T3Options.tables(entry.getOptions().getCxgb3()));
    model
        .getMpaBuilder()
        .setMaxRevision(1)
        .getDefaultsBuilder()
        .setRevision(1)
        .setPeerToPeer(false);
    adapter = entry.build();
    manager.apply(DirectoryUpdate.newBuilder().addAdapters(adapter).build());
    manager.attach("w", WorkerState.getDefaultInstance(), outbox::add);
  }

  private ConnectionRecord connect(int peer) {
    var request = CreateConnectionRequest.newBuilder().setPort(1);
    request.getTimeoutBuilder().setSeconds(3_600);
    return manager.connect(adapter, peer, request.build());
  }

  /** Connects, and gives the end its QP. */
  private ConnectionRecord open(int peer) {
    ConnectionRecord record = connect(peer);
    HostMessage bind = outbox.take().getMessagesList().getLast();
    up(
        0,
        DeviceMessage.newBuilder()
            .setQpRpl(QpRpl.newBuilder().setCookie(bind.getBindQp().getCookie())));
    return record;
  }

  private ConnectionRecord awaitReply() {
    ConnectionRecord record = open(PEER);
    resolve(PEER);
    up(0, DeviceMessage.newBuilder().setActEstablish(ActEstablish.newBuilder().setAtid(65536)));
    assertThat(sent()).contains("ARP_REQ", "L2T_WRITE_REQ", "ACT_OPEN_REQ", "TX_DATA");
    return record;
  }

  private void resolve(int peer) {
    up(0, DeviceMessage.newBuilder().setArpRpl(ArpRpl.newBuilder().setAddress(peer).setMac(1)));
  }

  private void up(int tid, DeviceMessage.Builder message) {
    manager.dispatch(message.setAdapterUid(1).setTid(tid).build());
  }

  private List<String> sent() {
    return outbox.take().getMessagesList().stream().map(m -> m.getCplCase().name()).toList();
  }

  private void advance(Duration time) {
    nowNanos += time.toNanos();
    timers.advance(nowNanos, Instant.EPOCH.plusNanos(nowNanos));
  }

  private T3Device t3() {
    return (T3Device) manager.requireDevice(adapter).driver();
  }
}
