package dev.weft.device.unreliable;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Qp;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.meters.Drop;
import dev.weft.device.meters.TransportCounter;
import dev.weft.device.packet.Assembler;
import dev.weft.device.packet.ConnectedTransport;
import dev.weft.device.packet.PacketWriter;
import dev.weft.device.packet.Profile;
import dev.weft.device.packet.Refusal;
import dev.weft.device.packet.Segmenter;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Psn;
import dev.weft.wire.ib.TransportPacket;
import org.jspecify.annotations.Nullable;

/** One end of an unreliable connection. A request is complete once its last packet has gone. */
public final class UcTransport implements ConnectedTransport {
  private final QueuePair qp;
  private final Psn psnWidth;
  private final Assembler assembler;
  private long expected;
  private long next;

  /** Starts receiving for a QP that has the attributes of RTR. */
  public UcTransport(QueuePair qp, Profile profile) {
    this.qp = qp;
    psnWidth = profile.psn();
    assembler = new Assembler(qp, profile);
    expected = qp.attributes().getRqPsn();
  }

  @Override
  public void startSending() {
    next = qp.attributes().getSqPsn();
  }

  /** A gap loses the message in progress, and the next first packet starts afresh. */
  @Override
  public void receiveRequest(TransportPacket packet) {
    long psn = psnWidth.unwrap(packet.psn(), expected);
    if (psn != expected) {
      qp.count(TransportCounter.OUT_OF_SEQUENCE);
    }
    if (psn != expected || packet.opcode().isFirst()) {
      assembler.abandon();
    }
    expected = psn + 1;
    if (assembler.checkOrder(packet) != null) {
      assembler.abandon();
      qp.meters().dropped(Drop.OUT_OF_SEQUENCE);
      return;
    }
    Refusal refusal = assembler.place(packet);
    if (refusal == null) {
      return;
    }
    assembler.abandon();
    qp.meters().dropped(Drop.REFUSED);
    if (refusal.endedReceive()) {
      qp.fail(refusal.sentence());
    } else if (refusal.kind() == Refusal.Kind.ACCESS) {
      qp.count(TransportCounter.RESP_REMOTE_ACCESS_ERRORS);
    }
  }

  @Override
  public boolean hasRequests() {
    return qp.sends().oldest() != null;
  }

  @Override
  public boolean transmitRequests(PacketWriter out, long now) {
    for (WorkRequest request = current(); request != null; request = current()) {
      if (!out.hasRoom()) {
        return true;
      }
      MemoryFault fault = Segmenter.send(qp, Opcode.Service.UC, request, next, false, out);
      if (fault != null) {
        qp.failSends(Segmenter.fail(qp, request, Completion.Status.LOC_PROT_ERR, fault.words()));
      } else if (++next == request.end()) {
        qp.sends().succeed(request.length());
      }
    }
    return false;
  }

  private @Nullable WorkRequest current() {
    WorkRequest begun = qp.sends().oldestBegun();
    if (begun != null || qp.state() != Qp.State.RTS) {
      return begun;
    }
    WorkRequest fresh = qp.nextSend();
    if (fresh != null) {
      qp.sends().begin();
      fresh.span(next, next + Psn.packets(fresh.length(), qp.attributes().getPathMtu()));
    }
    return fresh;
  }
}
