package dev.weft.cm.cxgb3;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.Tcb;
import dev.weft.api.v1.Cxgb3;
import dev.weft.api.v1.Cxgb3Options;
import dev.weft.api.v1.Cxgb3Options.Revision;
import dev.weft.api.v1.Neighbour;
import dev.weft.api.v1.TidEntry;
import dev.weft.api.v1.UpdateNeighbourRequest;
import dev.weft.cm.connection.Timers;
import dev.weft.cm.tid.Demultiplexer.Verdict;
import dev.weft.cm.tid.Device;
import dev.weft.cm.tid.Driver;
import dev.weft.cm.tid.IdTable;
import dev.weft.kit.directory.T3Options;
import dev.weft.wire.ethernet.Mac;
import dev.weft.wire.ethernet.T3Mtus;
import java.util.concurrent.CompletableFuture;

/** What the driver keeps for one T3 while its worker can be reached. */
public final class T3Device implements Driver {
  /** Only an adapter's first port has an address. */
  private static final int SMT_INDEX = 0;

  final Device device;
  final int unit;
  final Cxgb3Options options;
  final Recorder recorder;
  final L2Table l2t;
  final Neighbours neighbours;

  private final LinkSettings settings;
  private boolean offloading;
  private boolean smtWritten;

  T3Device(Device device, int unit, LinkSettings settings, Timers timers) {
    this.device = device;
    this.unit = unit;
    this.settings = settings;
    options = T3Options.withDefaults(device.adapter().getOptions().getCxgb3());
    recorder = new Recorder(timers);
    l2t = new L2Table(device);
    neighbours = new Neighbours(device, timers, settings, l2t);
  }

  public long adapterUid() {
    return device.adapter().getUid();
  }

  public LinkSettings settings() {
    return settings;
  }

  public IdTable table(TidEntry.Table table) {
    return switch (table) {
      case STID -> device.stids();
      case ATID -> device.atids();
      default -> device.tids();
    };
  }

  /** Changes a neighbour. The future is done once any look-up that this began is. */
  public CompletableFuture<Void> update(UpdateNeighbourRequest request) {
    return neighbours.update(request);
  }

  public Neighbour neighbour(String address) {
    return neighbours.get(address).view();
  }

  public Cxgb3 view() {
    var view =
        Cxgb3.newBuilder()
            .setName(device.adapter().getName() + "/cxgb3")
            .setDevice(name())
            .setOptions(options)
            .setLinkMtu(settings.mtu())
            .addAllMtuTable(T3Mtus.TABLE)
            .addAllL2T(l2t.view())
            .addAllNeighbours(neighbours.view());
    switch (options.getRevision()) {
      case T3A -> view.setPciId("1425:0022").setBoard("T310E");
      case T3B -> view.setPciId("1425:0030").setBoard("T3B10");
      default -> view.setPciId("1425:0035").setBoard("T3C10");
    }
    for (AdapterEntry.Port port : device.adapter().getPortsList()) {
      var withCarrier = view.getPortsCount() == 0 ? Cxgb3.Port.State.ACTIVE : Cxgb3.Port.State.INIT;
      view.addPortsBuilder()
          .setNumber(port.getNumber())
          .setState(port.getActive() ? withCarrier : Cxgb3.Port.State.DOWN);
    }
    view.addSmtBuilder().setIndex(SMT_INDEX).setMac(Mac.format(mac())).setWritten(smtWritten);
    recorder.describe(view);
    return view.build();
  }

  @Override
  public void sending(HostMessage.Builder message) {
    // Offload starts with its first use: as the device appears, its worker may not know it yet.
    if (!offloading) {
      offloading = true;
      device.send(SMT_INDEX, HostMessage.newBuilder().setSmtWriteReq(mac()));
    }
    if (!isT3a() && message.getPassAcceptRpl().getReject()) {
      message.setTidRelease(Device.SIGNAL);
    }
    message.setPriority(Opcodes.priority(message.getCplCase()));
    recorder.sent(message.getCplCase(), message.getTid());
  }

  @Override
  public void arrived(DeviceMessage message) {
    recorder.arrived(message);
  }

  @Override
  public void consume(DeviceMessage reply) {
    switch (reply.getCplCase()) {
      case ARP_RPL -> neighbours.onReply(reply.getArpRpl());
      case L2T_WRITE_RPL -> recorder.checkStatus(reply, reply.getL2TWriteRplValue());
      case SET_TCB_RPL -> recorder.checkStatus(reply, reply.getSetTcbRplValue());
      default -> {
        smtWritten |= offloading && reply.getSmtWriteRplValue() == 0;
        recorder.checkStatus(reply, reply.getSmtWriteRplValue());
      }
    }
  }

  @Override
  public void dispatched(DeviceMessage message, Verdict verdict) {
    recorder.dispatched(message, verdict);
  }

  String name() {
    return "cxgb3c" + unit;
  }

  boolean isT3a() {
    return options.getRevision() == Revision.T3A;
  }

  /** What a new connection through a next hop asks for. */
  Tcb tcb(L2Table.Entry hop) {
    return Tcb.newBuilder()
        .setL2TIndex(hop.index)
        .setMtuIndex(T3Mtus.indexFor(settings.mtu()))
        .setTimestamps(options.getTcpTimestamps())
        .build();
  }

  private long mac() {
    return Mac.ofIp(device.adapter().getIpAddress());
  }
}
