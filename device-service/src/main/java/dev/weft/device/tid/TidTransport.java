package dev.weft.device.tid;

import dev.weft.api.v1.Qp;
import dev.weft.device.meters.Drop;
import dev.weft.device.packet.PacketWriter;
import dev.weft.device.packet.Profile;
import dev.weft.device.rc.Completer;
import dev.weft.device.rc.RcTransport;
import dev.weft.device.rc.SendExtension;
import dev.weft.device.rc.SendWindow;
import dev.weft.device.verbs.QueuePair;
import dev.weft.wire.ib.TransportPacket;
import dev.weft.wire.tid.OpfnWord;
import dev.weft.wire.tid.TidHeader;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One end of a reliable connection that speaks OPFN, and TID RDMA if that is agreed. */
final class TidTransport extends RcTransport {
  private final QueuePair qp;
  private final ReceiveContext context;
  private final Opfn opfn;
  private final WriteResponder inbound;
  private @Nullable TidRequester requester;
  private boolean stopped;

  TidTransport(
      QueuePair qp, Profile profile, BooleanSupplier migrate, ReceiveContext context, Opfn opfn) {
    super(qp, profile, migrate);
    this.qp = qp;
    this.context = context;
    this.opfn = opfn;
    inbound = new WriteResponder(qp, context, opfn, responder);
    responder.extend(new TidResponder(qp, opfn, responder, inbound));
  }

  @Override
  protected SendExtension extendSending(SendWindow window, Completer completer) {
    requester = new TidRequester(qp, context, opfn, window, completer);
    return requester;
  }

  @Override
  public void receiveRequest(TransportPacket packet) {
    if (!packet.opcode().isTid()) {
      noteExtended(packet);
      responder.receive(packet);
    } else if (hasJobKey(packet)) {
      switch (packet.opcode()) {
        case TID_WRITE_DATA, TID_WRITE_DATA_LAST -> inbound.receiveData(packet);
        case TID_RESYNC -> inbound.receiveResync(packet.psn());
        default -> responder.receive(packet);
      }
    }
  }

  @Override
  public void receiveResponse(TransportPacket packet, long now) {
    if (!packet.opcode().isTid() || requester == null) {
      noteExtended(packet);
      super.receiveResponse(packet, now);
    } else if (hasJobKey(packet)) {
      switch (packet.opcode()) {
        case TID_WRITE_RESP -> requester.writes.receiveResponse(packet, now);
        case TID_READ_RESP -> requester.reads.receiveData(packet, now);
        default -> requester.writes.receiveAck(packet, now);
      }
    }
  }

  @Override
  public boolean hasRequests() {
    return super.hasRequests() || (requester != null && requester.writes.hasData());
  }

  @Override
  public boolean hasResponses() {
    return super.hasResponses() || inbound.acks.areOwed();
  }

  @Override
  public boolean transmitRequests(PacketWriter out, long now) {
    out.setExtended();
    return super.transmitRequests(out, now)
        || (!stopped && requester != null && requester.writes.transmit(out, now));
  }

  @Override
  public boolean transmitResponses(PacketWriter out) {
    out.setExtended();
    inbound.acks.transmit(out);
    if (responder.isServing()) {
      inbound.restartTimer(); // The peer sends no data until it has these.
    }
    return super.transmitResponses(out) || inbound.acks.areOwed();
  }

  @Override
  public long deadline() {
    long own = requester == null ? NEVER : requester.writes.timer.deadline();
    return Math.min(super.deadline(), Math.min(own, inbound.timer.deadline()));
  }

  @Override
  public void expire(long now) {
    super.expire(now);
    if (!stopped && requester != null && requester.writes.timer.runsOut(now)) {
      requester.writes.expire();
    }
    if (inbound.timer.runsOut(now)) {
      inbound.expire();
    }
  }

  @Override
  public void stop() {
    stopped = true;
    context.negotiations.remove(qp);
    inbound.clear();
    if (requester != null) {
      requester.reads.clear();
    }
    context.callWaiters();
  }

  private void noteExtended(TransportPacket packet) {
    if (packet.extended() && qp.state() == Qp.State.RTS) {
      opfn.ask();
    }
  }

  private boolean hasJobKey(TransportPacket packet) {
    boolean has = TidHeader.isFor(packet, OpfnWord.JOB_KEY);
    if (!has) {
      qp.meters().dropped(Drop.UNSUPPORTED);
    }
    return has;
  }
}
