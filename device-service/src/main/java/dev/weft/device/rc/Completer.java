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
public final class Completer {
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
    long psn = psnWidth.unwrap(packet.psn(), window.unacked);
    if (opcode == Opcode.ACKNOWLEDGE) {
      takeAnswer(packet, psn, now);
      return;
    }
    WorkRequest request = answeredBy(packet, psn, now);
    if (request != null && request.isExtended()) {
      fail(Status.BAD_RESP_ERR, "the peer answered it as an ordinary request");
    } else if (request != null && opcode == Opcode.ATOMIC_ACKNOWLEDGE) {
      placeOriginal(packet, now);
    } else if (request != null) {
      placeRead(packet, now);
    }
  }

  /**
   * Takes what a response with this PSN says of the requests before it. Returns the one that it
   * answers, unless it is out of turn.
   */
  public @Nullable WorkRequest answeredBy(TransportPacket response, long psn, long now) {
    if (!isAwaited(response, psn)) {
      return null;
    }
    if (acknowledgeBelow(psn, now)) {
      return oldest();
    }
    impliedNak();
    return null;
  }

  /** Passes the PSN of a response that was in turn. */
  public void advance(long now) {
    advanceTo(window.unacked + 1);
    progressed(now);
  }

  /** Acts on the window's timer, which has run out. */
  void expire() {
    if (window.size != 0) {
      if (window.extension != null && window.extension.watchesPeer()) {
        return;
      }
      qp.count(TransportCounter.LOCAL_ACK_TIMEOUT_ERR);
      retry();
    }
    window.size = 1; // One packet finds out whether the peer is ready.
  }

  /** With its retries used up, a QP tries its alternate path or fails. */
  public void giveUp(String why) {
    WorkRequest first = Objects.requireNonNull(qp.sends().oldest());
    if (migrate.getAsBoolean() || (first.isHidden() && fallsDormant())) {
      window.retries = 0;
      rewind();
    } else {
      fail(first, Status.RETRY_EXC_ERR, why);
    }
  }

  /** Fails the oldest unanswered request, and the QP. */
  public void fail(Status status, String why) {
    fail(oldest(), status, why);
  }

  private boolean fallsDormant() {
    window.dormant = true;
    return Objects.requireNonNull(window.extension).hiddenUnanswered();
  }

  private void takeAnswer(TransportPacket answer, long psn, long now) {
    WorkRequest first = qp.sends().oldestBegun();
    int syndrome = answer.syndrome();
    if (Syndrome.isFatal(syndrome)
        && first != null
        && first.isExtended()
        && !first.isRead()
        && psn >= first.start()
        && psn < window.unacked) {
      failOn(syndrome, first); // It was answered, and its data has been refused since.
    } else if (isAwaited(answer, psn)) {
      if (!Syndrome.isAck(syndrome)) {
        takeNak(syndrome, psn, now);
      } else if (!acknowledgeBelow(psn + 1, now)) {
        impliedNak();
      }
    }
  }

  /** Takes a response's credits, and says whether its PSN is unanswered. */
  private boolean isAwaited(TransportPacket packet, long psn) {
    if (packet.opcode().hasAeth() && Syndrome.isAck(packet.syndrome())) {
      window.credits.take(packet.syndrome(), packet.msn());
    }
    boolean awaited = psn >= window.unacked && psn < window.high;
    if (!awaited) {
      qp.meters().dropped(Drop.OUT_OF_SEQUENCE);
    }
    return awaited;
  }

  /**
   * Any answer acknowledges all that comes before it, but only its own response answers a read or
   * an atomic, or an extension's request. Says whether none of those was in the way.
   */
  private boolean acknowledgeBelow(long psn, long now) {
    long before = window.unacked;
    while (window.unacked < psn) {
      WorkRequest request = oldest();
      if (request.fetches() || request.isExtended()) {
        break;
      }
      advanceTo(Math.min(psn, request.end()));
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
    if (oldest().isHidden()) {
      window.dormant = false;
      Objects.requireNonNull(window.extension).hiddenAnswered(packet.original());
      advance(now);
    } else if (oldest().isAtomic()) {
      placed(qp.memory().scatter(oldest().sges(), packet.original()), now);
    } else {
      fail(Status.BAD_RESP_ERR, "the peer answered it as an atomic");
    }
  }

  private void placed(@Nullable MemoryFault fault, long now) {
    if (fault == null) {
      advance(now);
    } else {
      fail(Status.LOC_PROT_ERR, fault.words());
    }
  }

  private void advanceTo(long psn) {
    WorkRequest request = oldest();
    window.unacked = psn;
    // An extension counts its own reads, and completes its own writes.
    if (psn == request.end() && (request.isRead() || !request.isExtended())) {
      window.fetches -= request.fetches() && !request.isExtended() ? 1 : 0;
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
      failOn(syndrome, oldest());
    } else {
      impliedNak();
    }
  }

  private void failOn(int syndrome, WorkRequest request) {
    switch (syndrome) {
      case Syndrome.NAK_INVALID_REQUEST -> {
        qp.count(TransportCounter.REQ_REMOTE_INVALID_REQUEST);
        fail(
            request,
            Status.REM_INV_REQ_ERR,
            "the peer found it invalid; see the peer QP's stateReason");
      }
      case Syndrome.NAK_ACCESS ->
          fail(request, Status.REM_ACCESS_ERR, "the peer refused its rkey, rights or range");
      case Syndrome.NAK_OPERATION ->
          fail(
              request,
              Status.REM_OP_ERR,
              "the peer could not carry it out; see the peer QP's stateReason");
      default -> fail(request, Status.BAD_RESP_ERR, "the peer sent an unknown NAK");
    }
  }

  private void waitForReceiver(long until) {
    if (window.size == 0) {
      return;
    }
    int allowed = qp.attributes().getRnrRetry();
    // What an extension waits for is not the user's to give.
    if (!oldest().isExtended() && allowed != ENDLESS_RNR_RETRIES && rnrRetries++ >= allowed) {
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

  private void fail(WorkRequest request, Status status, String why) {
    WorkRequest blamed = window.firstVisibleFrom(request);
    qp.fail(
        blamed == null
            ? "Its hidden request failed: " + why + "."
            : Segmenter.fail(qp, blamed, status, why));
  }

  /** There is one as long as a PSN is unanswered. */
  private WorkRequest oldest() {
    return Objects.requireNonNull(window.unanswered());
  }
}
