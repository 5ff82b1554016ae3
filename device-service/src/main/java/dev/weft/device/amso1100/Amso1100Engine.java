package dev.weft.device.amso1100;

import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.v1.Fault;
import dev.weft.api.v1.Model;
import dev.weft.api.v1.Qp.State;
import dev.weft.api.v1.QpAttributes;
import dev.weft.api.v1.SendWr.Opcode;
import dev.weft.device.iwarp.IwarpEngine;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.offload.GenericModels;
import dev.weft.device.rdmap.FaultReports;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import java.util.List;

/** An iWARP RNIC whose verbs and connection operations are requests to its firmware. */
public final class Amso1100Engine extends IwarpEngine {
  private final Driver driver;
  private final StreamEvents streams;
  private final Connections connections;

  public Amso1100Engine(AdapterParts parts) {
    super(parts);
    driver = new Driver(parts, new Llp(), this::hasListeners, this::tap);
    streams = new StreamEvents(driver.events, address(), super::tellHost);
    connections = new Connections(this, parts, driver, streams);
    parts.verbs().use(new Hooks(parts.verbs(), driver));
  }

  public static Model.Builder describe() {
    Model.Builder model =
        GenericModels.iwarp()
            .setDescription("The Ammasso 1100, a gigabit RNIC whose firmware runs the verbs.")
            .addOptions("amso1100")
            .addAllFaults(List.of("firmwarePause", "firmwareStatus"))
            .clearOpcodes()
            .addAllOpcodes(
                List.of(Opcode.SEND, Opcode.SEND_WITH_INV, Opcode.RDMA_WRITE, Opcode.RDMA_READ));
    model
        .getLimitsBuilder()
        .setMaxQp(16_000)
        .setMaxQpWr(512)
        .setMaxSge(4)
        .setMaxCq(32_768)
        .setMaxCqe(4_096)
        .setMaxMr(32_768)
        .setMaxMrSize(0xFFFF_FFFFL)
        .setMaxPd(16_384)
        .setMaxQpRdAtom(128)
        .setMaxQpInitRdAtom(128)
        .clearMaxInlineData()
        .clearMaxSrq()
        .clearMaxSrqWr();
    model
        .getMpaBuilder()
        .setMaxRevision(1)
        .setMaxPrivateData(StreamEvents.MAX_PRIVATE_DATA)
        .setDropsRejectData(true)
        .getDefaultsBuilder()
        .setRevision(1)
        .setPeerToPeer(false)
        .clearRtr();
    return model;
  }

  public Driver driver() {
    return driver;
  }

  @Override
  public void receive(int port, byte[] bytes, int start, int length) {
    if (!Frames.isFrame(bytes, start)) {
      super.receive(port, bytes, start, length);
    } else if (driver.isClaimed()) {
      driver.ethernet.arrive(bytes, start, length);
    }
  }

  @Override
  public void handle(HostMessage message) {
    connections.handle(message);
  }

  @Override
  public void tellHost(int tid, DeviceMessage.Builder message) {
    streams.tell(tid, message);
  }

  @Override
  public void onFaults(List<Fault> faults) {
    super.onFaults(faults);
    driver.onFaults(faults);
  }

  @Override
  public void modify(QueuePair qp, State target, QpAttributes attributes) {
    super.modify(qp, target == qp.state() ? target : QpStates.asked(target), attributes);
  }

  @Override
  public void checkSend(QueuePair qp, WorkRequest request) {
    super.checkSend(qp, request);
    if (request.isRead()) {
      Errors.checkAtMost("The number of a read's sges", request.sges().size(), 1);
    }
  }

  @Override
  public void checkReceive(QueuePair qp) {
    if (!qp.isIdle() && qp.state() != State.RTS) {
      throw Errors.wrongState(
          "%s is in %s, and takes no more receives. Connect another QP."
              .formatted(qp.name(), qp.state()));
    }
  }

  @Override
  protected FaultReports faultReports() {
    return driver.events;
  }

  /** Serves a message that has been through the firmware's queue. */
  void carryOut(HostMessage message) {
    super.handle(message);
  }

  private final class Llp implements Firmware.Llp {
    @Override
    public boolean hasListener(int port) {
      return isListening(port);
    }

    @Override
    public boolean mayMove(int qpHandle, int state) {
      QueuePair qp = driver.resources.qp(qpHandle);
      return qp != null && QpStates.mayMove(QpStates.of(qp.state()), state);
    }

    @Override
    public void connect(int qpHandle, int address, int port, int status) {
      connections.connect(qpHandle, address, port, status);
    }
  }
}
