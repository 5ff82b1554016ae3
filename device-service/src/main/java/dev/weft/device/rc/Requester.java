package dev.weft.device.rc;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Qp;
import dev.weft.device.carrier.Burst;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.ib.IbPacket;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Psn;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Cuts a QP's work requests into packets, as far as the window allows. */
final class Requester {
  private static final int PACKETS_PER_ACK = 16;

  private final QueuePair qp;
  private final SendWindow window;
  private final PacketWriter writer;

  Requester(QueuePair qp, SendWindow window, PacketWriter writer) {
    this.qp = qp;
    this.window = window;
    this.writer = writer;
  }

  /** Says whether it stopped only because the burst is full. */
  boolean transmit(Burst out, long now) {
    while (window.isOpen() && (window.cursor != null || beginNext())) {
      if (!out.hasRoom()) {
        return true;
      }
      WorkRequest request = Objects.requireNonNull(window.cursor);
      MemoryFault fault = sendPacket(request, out);
      if (fault != null) {
        // Earlier requests finish first. Their answers bring the requester back here.
        if (request.equals(qp.sends().oldest())) {
          qp.sends().fail(request, Completion.Status.LOC_PROT_ERR);
          qp.fail("Its " + request.describe() + " could not be read: " + fault.words() + ".");
        }
        return false;
      }
      window.high = Math.max(window.high, window.next);
      if (window.next == request.end()) {
        window.cursor = request.nextBegun();
      }
      if (window.deadline == SendWindow.NEVER) {
        window.restartTimer(qp, now);
      }
    }
    return false;
  }

  private boolean beginNext() {
    WorkRequest fresh = qp.sends().fresh();
    if (fresh == null || qp.state() != Qp.State.RTS) {
      return false;
    }
    if (fresh.isRead()) {
      if (window.readsInFlight >= qp.attributes().getMaxRdAtomic()) {
        return false;
      }
      window.readsInFlight++;
    }
    qp.sends().begin();
    fresh.span(
        window.next, window.next + Psn.packets(fresh.length(), qp.attributes().getPathMtu()));
    window.cursor = fresh;
    return true;
  }

  private @Nullable MemoryFault sendPacket(WorkRequest request, Burst out) {
    int mtu = qp.attributes().getPathMtu();
    int index = (int) (window.next - request.start());
    int offset = index * mtu;
    int left = request.length() - offset;
    Opcode opcode =
        request.isRead()
            ? Opcode.READ_REQUEST
            : Opcode.of(
                request.isSend() ? Opcode.Operation.SEND : Opcode.Operation.WRITE,
                index == 0,
                left <= mtu);
    int length = request.isRead() ? 0 : Math.min(left, mtu);
    boolean ack =
        opcode.isLast() || window.size == 1 || (index > 0 && index % PACKETS_PER_ACK == 0);
    IbPacket packet = writer.begin(out, opcode, length, window.next, ack);
    if (opcode.hasReth()) {
      packet.reth(request.remoteAddress() + offset, request.rkey(), left);
    }
    MemoryFault fault =
        qp.memory().gather(request.sges(), offset, out.bytes(), packet.payloadOffset(), length);
    if (fault == null) {
      writer.finish(out);
      // A read takes one PSN for each packet of its response.
      window.next = request.isRead() ? request.end() : window.next + 1;
      if (ack) {
        window.solicited = window.next;
      }
    }
    return fault;
  }
}
