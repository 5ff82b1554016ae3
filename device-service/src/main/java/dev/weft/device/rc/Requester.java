package dev.weft.device.rc;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Qp;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.packet.PacketWriter;
import dev.weft.device.packet.Segmenter;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Psn;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Sends a QP's work requests, as far as the window, the credits and the read depth allow. */
final class Requester {
  private static final int PACKETS_PER_ACK = 16;

  private final QueuePair qp;
  private final SendWindow window;

  Requester(QueuePair qp, SendWindow window) {
    this.qp = qp;
    this.window = window;
  }

  /** Says whether it stopped only because the burst is full. */
  boolean transmit(PacketWriter out, long now) {
    while (window.isOpen() && (window.cursor != null || beginNext())) {
      if (!out.hasRoom()) {
        return true;
      }
      WorkRequest request = Objects.requireNonNull(window.cursor);
      if (request.isExtended()) {
        if (!Objects.requireNonNull(window.extension).send(request, out)) {
          return false;
        }
        window.solicited = window.next;
      } else if (request.fetches()) {
        sendFetch(request, out);
      } else {
        MemoryFault fault = sendData(request, out);
        if (fault != null) {
          // Earlier requests finish first. Their answers bring the requester back here.
          if (request.equals(qp.sends().oldest())) {
            qp.fail(Segmenter.fail(qp, request, Completion.Status.LOC_PROT_ERR, fault.words()));
          }
          return false;
        }
      }
      window.high = Math.max(window.high, window.next);
      if (window.next == request.end()) {
        window.cursor = request.nextBegun();
      }
      if (!window.timer.isRunning()) {
        window.restartTimer(now);
      }
    }
    return false;
  }

  private boolean beginNext() {
    WorkRequest fresh = qp.state() == Qp.State.RTS ? qp.nextSend() : null;
    SendExtension extension = window.extension;
    if (fresh == null || (extension != null && !extension.admits(fresh))) {
      return false;
    }
    boolean takesReceive = Segmenter.takesReceive(fresh);
    if (takesReceive && !window.credits.allowAnother() && window.unacked < window.high) {
      return false;
    }
    if (fresh.fetches() && !window.admitsFetch()) {
      return false;
    }
    if (extension != null && extension.wants(fresh)) {
      fresh.noteExtended();
    }
    if (!fresh.fetches()) {
      window.credits.begin(takesReceive);
    } else if (!fresh.isExtended()) {
      window.beginFetch();
    }
    qp.sends().begin();
    fresh.span(
        window.next, window.next + Psn.packets(fresh.length(), qp.attributes().getPathMtu()));
    window.cursor = fresh;
    if (extension != null) {
      extension.begun(fresh);
    }
    return true;
  }

  private @Nullable MemoryFault sendData(WorkRequest request, PacketWriter out) {
    long index = window.next - request.start();
    boolean ack =
        window.next + 1 == request.end()
            || window.size == 1
            || (index > 0 && index % PACKETS_PER_ACK == 0);
    MemoryFault fault = Segmenter.send(qp, Opcode.Service.RC, request, window.next, ack, out);
    if (fault == null) {
      window.next++;
      if (ack) {
        window.solicited = window.next;
      }
    }
    return fault;
  }

  /** A read takes one PSN for each packet of its response, and asks only for what is missing. */
  private void sendFetch(WorkRequest request, PacketWriter out) {
    int destQp = qp.attributes().getDestQpn();
    long end = window.endOfPiece(request, window.next);
    if (request.isRead()) {
      int mtu = qp.attributes().getPathMtu();
      int offset = (int) (window.next - request.start()) * mtu;
      int length = (int) Math.min((end - window.next) * mtu, request.length() - offset);
      if (offset > 0 && window.next == window.high) {
        window.credits.begin(false); // To the responder, each piece is a message.
      }
      out.begin(Opcode.READ_REQUEST, 0, destQp, window.next, true)
          .reth(request.remoteAddress() + offset, request.rkey(), length);
    } else if (request.isCompareSwap()) {
      out.begin(Opcode.COMPARE_SWAP, 0, destQp, window.next, true)
          .atomicEth(request.remoteAddress(), request.rkey(), request.swap(), request.compareAdd());
    } else {
      out.begin(Opcode.FETCH_ADD, 0, destQp, window.next, true)
          .atomicEth(request.remoteAddress(), request.rkey(), request.compareAdd(), 0);
    }
    out.finish();
    window.next = end;
    window.solicited = window.next;
  }
}
