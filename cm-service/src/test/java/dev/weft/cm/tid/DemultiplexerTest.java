package dev.weft.cm.tid;

import static dev.weft.cm.tid.Demultiplexer.Result.BAD_COMMAND;
import static dev.weft.cm.tid.Demultiplexer.Result.CLIENTLESS;
import static dev.weft.cm.tid.Demultiplexer.Result.HANDLED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.weft.api.internal.v1.ActEstablish;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.Cpl;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import dev.weft.api.internal.v1.PassAcceptReq;
import dev.weft.api.v1.Limits;
import dev.weft.api.v1.Model;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The tables have the sizes of a T3 whose TCAM holds 32,768 entries. */
class DemultiplexerTest {
  private final List<String> log = new ArrayList<>();
  private final Demultiplexer demultiplexer = new Demultiplexer();
  private final Device device = device(1);
  private final Client client = new Recorder("old");
  private final Owner a = new Owner(client, "A");
  private final Owner b = new Owner(client, "B");

  @BeforeEach
  void addDevice() {
    demultiplexer.add(device);
  }

  @Test
  void clientsAndDevicesMeetInTheOrderOfTheirArrival() {
    demultiplexer.add(device(2));
    demultiplexer.register(client);
    demultiplexer.register(new Recorder("new"));
    log.subList(2, 4).clear();
    demultiplexer.add(device(3));
    demultiplexer.remove(device);
    demultiplexer.unregister(client);

    assertThat(String.join(", ", log))
        .isEqualTo(
            "old add 1, old add 2, old add 3, new add 3,"
                + " old remove 1, new remove 1, old remove 2, old remove 3");
  }

  @Test
  void theAtidFreedLastIsHandedOutFirst() {
    assertThat(allocate(device.atids(), 3)).containsExactly(65536, 65537, 65538);
    device.atids().free(65536);
    device.atids().free(65538);

    assertThatThrownBy(() -> device.atids().free(65538)).hasMessageContaining("already free");
    assertThat(allocate(device.atids(), 3)).containsExactly(65538, 65536, 65539);
  }

  @Test
  void aFullTableRefusesUntilAnEntryIsFreed() {
    assertThat(allocate(device.stids(), 512)).startsWith(32128).endsWith(32639);
    assertThat(device.stids().allocate(a)).isEqualTo(StackTable.NONE);
    assertThat(device.stids().inUse()).isEqualTo(512);

    device.stids().free(32200);

    assertThat(device.stids().allocate(a)).isEqualTo(32200);
  }

  @Test
  void aClaimedIdIsNotHandedOut() {
    device.stids().claim(32129, b);
    assertThatThrownBy(() -> device.stids().claim(32129, a)).hasMessageContaining("not free");
    assertThat(allocate(device.stids(), 2)).containsExactly(32128, 32130);
  }

  @Test
  void aLateRemovalLeavesTheTidsNextOwnerAlone() {
    device.tids().insert(7, a);
    device.tids().insert(7, b);
    device.tids().remove(7, a.context());

    assertThat(dispatch(message(7).setRxData(ByteString.EMPTY))).isEqualTo(HANDLED);
    assertThat(log).containsExactly("RX_DATA for B");
    assertThat(device.tids().inUse()).isOne();

    device.tids().remove(7, b.context());
    assertThat(dispatch(message(7).setRxData(ByteString.EMPTY))).isEqualTo(CLIENTLESS);
    assertThatThrownBy(() -> device.tids().remove(7, b.context())).hasMessageContaining("free");
  }

  @Test
  void aMessageThatBringsANewTidIsRoutedByItsSecondId() {
    var syn = PassAcceptReq.newBuilder().setStid(device.stids().allocate(a));
    var established = ActEstablish.newBuilder().setAtid(device.atids().allocate(b));

    assertThat(dispatch(message(5).setPassAcceptReq(syn))).isEqualTo(HANDLED);
    assertThat(dispatch(message(6).setActEstablish(established))).isEqualTo(HANDLED);
    assertThat(dispatch(message(32128).setActEstablish(established)))
        .isEqualTo(Demultiplexer.Result.FATAL);
    assertThat(log).containsExactly("PASS_ACCEPT_REQ for A", "ACT_ESTABLISH for B");
  }

  @Test
  void whatNobodyTakesChangesNothingAndStrandsNoTid() {
    device.tids().insert(7, a);

    assertThat(dispatch(message(7))).isEqualTo(BAD_COMMAND);
    assertThat(
            List.of(
                message(7).setPeerClose(Device.SIGNAL),
                message(7).setRxData(ByteString.EMPTY).setAdapterUid(9),
                message(-1).setRxData(ByteString.EMPTY),
                message(8).setAbortReqRss(Cpl.Status.CONN_RESET),
                message(9).setActEstablish(ActEstablish.getDefaultInstance()),
                message(10).setPassAcceptReq(PassAcceptReq.getDefaultInstance())))
        .allSatisfy(message -> assertThat(dispatch(message)).isEqualTo(CLIENTLESS));
    assertThat(log).containsExactly("ABORT_RPL 8", "TID_RELEASE 9", "PASS_ACCEPT_RPL 10");
    assertThat(device.tids().inUse()).isOne();
  }

  private List<Integer> allocate(StackTable table, int count) {
    return IntStream.range(0, count).mapToObj(_ -> table.allocate(a)).toList();
  }

  private Demultiplexer.Result dispatch(DeviceMessage.Builder message) {
    return demultiplexer.dispatch(message.build());
  }

  private static DeviceMessage.Builder message(int tid) {
    return DeviceMessage.newBuilder().setAdapterUid(1).setTid(tid);
  }

  private Device device(long uid) {
    var limits = Limits.newBuilder().setMaxTid(32128).setMaxStid(512).setMaxAtid(16064);
    var entry =
        AdapterEntry.newBuilder().setUid(uid).setModel(Model.newBuilder().setLimits(limits));
    return new Device(
        entry.build(), new Link(0, m -> log.add(m.getCplCase() + " " + m.getTid())), 0);
  }

  private final class Recorder extends Client {
    private final String name;

    Recorder(String name) {
      this.name = name;
      for (var opcode : List.of(CplCase.RX_DATA, CplCase.PASS_ACCEPT_REQ, CplCase.ACT_ESTABLISH)) {
        on(opcode, String.class, (context, _) -> log.add(opcode + " for " + context));
      }
    }

    @Override
    protected void add(Device added) {
      log.add(name + " add " + added.adapter().getUid());
    }

    @Override
    protected void remove(Device removed) {
      log.add(name + " remove " + removed.adapter().getUid());
    }
  }
}
