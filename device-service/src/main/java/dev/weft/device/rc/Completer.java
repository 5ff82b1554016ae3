package dev.weft.device.rc;

import dev.weft.api.v1.Completion.Status;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.meters.Drop;
import dev.weft.device.meters.TransportCounter;
import dev.weft.device.packet.Segmenter;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Psn;
import dev.weft.wire.ib.Syndrome;
import dev.weft.wire.ib.TransportPacket;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Takes the answers to a QP's requests: it completes them, or has them sent again. */
final class Completer {
  private static final int ENDLESS_RNR_RETRIES = 7;

  private final QueuePair qp;
  private final SendWindow window;
  private final Psn psnWidth;
  private final BooleanSupplier migrate;
  private int rnrRetries;

  /** One loss shows in many packets, but costs one retry. */
  private boolean rewoundSinceProgress;

  Completer(QueuePair qp, SendWindow window, Psn psnWidth, BooleanSupplier migrate) {
    this.qp = qp;
    this.window = window;
    this.psnWidth = psnWidth;
    this.migrate = migrate;
  }

  void receive(TransportPacket packet, long now) {
    Opcode opcode = packet.opcode();
    if (opcode.hasAeth() && Syndrome.isAck(packet.syndrome())) {
      window.credits.take(packet.syndrome(), packet.msn());
    }
    long psn = psnWidth.unwrap(packet.psn(), window.unacked);
    if (psn < window.unacked || psn >= window.high) {
      qp.meters().dropped(Drop.OUT_OF_SEQUENCE);
    } else if (opcode != Opcode.ACKNOWLEDGE) {
      if (!acknowledgeBelow(psn, now)) {
        impliedNak();
      } else if (opcode == Opcode.ATOMIC_ACKNOWLEDGE) {
        placeOriginal(packet, now);
      } else {
        placeRead(packet, now);
      }
    } else if (!Syndrome.isAck(packet.syndrome())) {
      takeNak(packet.syndrome(), psn, now);
    } else if (!acknowledgeBelow(psn + 1, now)) {
      impliedNak();
    }
  }

  /** Acts on the window's timer, which has run out. */
  void expire() {
    if (window.size != 0) {
      qp.count(TransportCounter.LOCAL_ACK_TIMEOUT_ERR);
      retry();
    }
    window.size = 1; // One packet finds out whether the peer is ready.
  }

  /** With its retries used up, a QP tries its alternate path or fails. */
  void giveUp(String why) {
    if (migrate.getAsBoolean()) {
      window.retries = 0;
      rewind();
    } else {
      fail(Status.RETRY_EXC_ERR, why);
    }
  }

  /**
   * Any answer acknowledges all that comes before it, but only its own response answers a read or
   * an atomic. Says whether none of those was in the way.
   */
  private boolean acknowledgeBelow(long psn, long now) {
    long before = window.unacked;
    while (window.unacked < psn && !oldest().fetches()) {
      advanceTo(Math.min(psn, oldest().end()));
    }
    if (window.unacked > before) {
      progressed(now);
    }
    return window.unacked == psn;
  }

  private void placeRead(TransportPacket packet, long now) {
    WorkRequest read = oldest();
    int mtu = qp.attributes().getPathMtu();
    int offset = (int) (window.unacked - read.start()) * mtu;
    int length = Math.min(mtu, read.length() - offset);
    boolean last = window.unacked + 1 == window.endOfPiece(read, window.unacked);
    if (!read.isRead() || packet.payloadLength() != length || packet.opcode().isLast() != last) {
      fail(Status.BAD_RESP_ERR, "the peer's read response does not match it; compare the pathMtus");
      return;
    }
    placed(
        qp.memory().scatter(read.sges(), offset, packet.bytes(), packet.payloadOffset(), length),
        now);
  }

  private void placeOriginal(TransportPacket packet, long now) {
    if (oldest().isAtomic()) {
      placed(qp.memory().scatter(oldest().sges(), packet.original()), now);
    } else {
      fail(Status.BAD_RESP_ERR, "the peer answered it as an atomic");
    }
  }

  private void placed(@Nullable MemoryFault fault, long now) {
    if (fault == null) {
      advanceTo(window.unacked + 1);
      progressed(now);
    } else {
      fail(Status.LOC_PROT_ERR, fault.words());
    }
  }

  private void advanceTo(long psn) {
    WorkRequest request = oldest();
    window.unacked = psn;
    if (psn == request.end()) {
      window.fetches -= request.fetches() ? 1 : 0;
      qp.sends().succeed(request.length());
    }
  }

  private void progressed(long now) {
    if (window.next < window.unacked) {
      window.rewind(); // An earlier try got further than this one has.
    }
    window.retries = 0;
    rnrRetries = 0;
    rewoundSinceProgress = false;
    window.widen();
    window.restartTimer(now);
  }

  private void takeNak(int syndrome, long psn, long now) {
    boolean inStep = acknowledgeBelow(psn, now);
    if (syndrome == Syndrome.NAK_SEQUENCE) {
      qp.count(TransportCounter.PACKET_SEQ_ERR);
      resendOnce();
    } else if (Syndrome.isRnrNak(syndrome)) {
      qp.count(TransportCounter.RNR_NAK_RETRY_ERR);
      if (inStep) {
        waitForReceiver(now + Syndrome.rnrWaitNanos(syndrome));
      } else {
        impliedNak();
      }
    } else if (psn < oldest().end()) {
      failOn(syndrome);
    } else {
      impliedNak();
    }
  }

  private void failOn(int syndrome) {
    switch (syndrome) {
      case Syndrome.NAK_INVALID_REQUEST -> {
        qp.count(TransportCounter.REQ_REMOTE_INVALID_REQUEST);
        fail(Status.REM_INV_REQ_ERR, "the peer found it invalid; see the peer QP's stateReason");
      }
      case Syndrome.NAK_ACCESS ->
          fail(Status.REM_ACCESS_ERR, "the peer refused its rkey, rights or range");
      case Syndrome.NAK_OPERATION ->
          fail(Status.REM_OP_ERR, "the peer could not carry it out; see the peer QP's stateReason");
      default -> fail(Status.BAD_RESP_ERR, "the peer sent an unknown NAK");
    }
  }

  private void waitForReceiver(long until) {
    if (window.size == 0) {
      return;
    }
    int allowed = qp.attributes().getRnrRetry();
    if (allowed != ENDLESS_RNR_RETRIES && rnrRetries++ >= allowed) {
      fail(Status.RNR_RETRY_EXC_ERR, "the peer has no receive posted");
      return;
    }
    window.retries = 0; // The peer is alive.
    rewind();
    window.size = 0;
    window.timer.runUntil(until);
  }

  /** An answer has passed a read or an atomic, so part of the response to that is lost. */
  private void impliedNak() {
    if (!rewoundSinceProgress) {
      qp.count(TransportCounter.IMPLIED_NAK_SEQ_ERR);
      retry();
    }
  }

  private void resendOnce() {
    if (!rewoundSinceProgress) {
      retry();
    }
  }

  private void retry() {
    if (window.retries++ < qp.attributes().getRetryCnt()) {
      rewind();
    } else {
      giveUp("the peer did not answer");
    }
  }

  private void rewind() {
    rewoundSinceProgress = true;
    window.rewind();
  }

  private void fail(Status status, String why) {
    qp.fail(Segmenter.fail(qp, oldest(), status, why));
  }

  /** There is one as long as a PSN is unanswered. */
  private WorkRequest oldest() {
    return Objects.requireNonNull(qp.sends().oldest());
  }
}
