package dev.weft.device.rc;

import dev.weft.api.v1.Completion.Status;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.meters.Drop;
import dev.weft.device.meters.TransportCounter;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkQueue;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.ib.IbPacket;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Psn;
import dev.weft.wire.ib.Syndrome;
import java.util.Objects;

/** Takes the answers to a QP's requests: it completes them, or has them sent again. */
final class Completer {
  private static final int ENDLESS_RNR_RETRIES = 7;

  private final QueuePair qp;
  private final WorkQueue sends;
  private final SendWindow window;
  private int retries;
  private int rnrRetries;

  /** One loss shows in many packets, but costs one retry. */
  private boolean rewoundSinceProgress;

  Completer(QueuePair qp, SendWindow window) {
    this.qp = qp;
    this.sends = qp.sends();
    this.window = window;
  }

  void receive(IbPacket packet, long now) {
    long psn = Psn.unwrap(packet.psn(), window.unacked);
    if (psn < window.unacked || psn >= window.high) {
      qp.meters().dropped(Drop.OUT_OF_SEQUENCE);
      return;
    }
    boolean isReadResponse = packet.opcode() != Opcode.ACKNOWLEDGE;
    boolean isAck = !isReadResponse && Syndrome.isAck(packet.syndrome());
    if (!isReadResponse && packet.syndrome() == Syndrome.NAK_SEQUENCE) {
      qp.count(TransportCounter.PACKET_SEQ_ERR);
    } else if (!isReadResponse && Syndrome.isRnrNak(packet.syndrome())) {
      qp.count(TransportCounter.RNR_NAK_RETRY_ERR);
    }
    // Any answer also acknowledges all that comes before it.
    long answered = isAck ? psn + 1 : psn;
    acknowledgeBelow(answered, now);
    if (!isReadResponse && !isAck && psn < oldest().end() && failsOn(packet.syndrome())) {
      return;
    }
    if (window.unacked < answered) {
      resendOnce(); // Part of a read's response is missing.
    } else if (isReadResponse) {
      place(packet, now);
    } else if (Syndrome.isRnrNak(packet.syndrome())) {
      waitForReceiver(now + Syndrome.rnrWaitNanos(packet.syndrome()));
    } else if (!isAck) {
      resendOnce();
    }
  }

  /** Acts on the window's deadline, which has come. */
  void expire() {
    if (window.size == 0) {
      window.deadline = SendWindow.NEVER;
    } else {
      qp.count(TransportCounter.LOCAL_ACK_TIMEOUT_ERR);
      retry();
    }
    window.size = 1; // One packet finds out whether the peer is ready.
  }

  /** Only its own response answers a read, so this stops at one. */
  private void acknowledgeBelow(long psn, long now) {
    while (window.unacked < psn && !oldest().isRead()) {
      advanceTo(Math.min(psn, oldest().end()), now);
    }
  }

  private void place(IbPacket packet, long now) {
    WorkRequest read = oldest();
    int mtu = qp.attributes().getPathMtu();
    int offset = (int) (window.unacked - read.start()) * mtu;
    int length = Math.min(mtu, read.length() - offset);
    boolean last = window.unacked + 1 == read.end();
    if (!read.isRead() || packet.payloadLength() != length || packet.opcode().isLast() != last) {
      fail(Status.BAD_RESP_ERR, "the peer's read response does not match it; compare the pathMtus");
      return;
    }
    MemoryFault fault =
        qp.memory().scatter(read.sges(), offset, packet.bytes(), packet.payloadOffset(), length);
    if (fault == null) {
      advanceTo(window.unacked + 1, now);
    } else {
      fail(Status.LOC_PROT_ERR, fault.words());
    }
  }

  private void advanceTo(long psn, long now) {
    WorkRequest request = oldest();
    window.unacked = psn;
    if (psn == request.end()) {
      window.readsInFlight -= request.isRead() ? 1 : 0;
      sends.succeed(request.length());
    }
    if (window.next < psn) {
      window.rewind(sends); // An earlier try got further than this one has.
    }
    retries = 0;
    rnrRetries = 0;
    rewoundSinceProgress = false;
    window.size = SendWindow.PACKETS;
    window.restartTimer(qp, now);
  }

  /** Ends the QP if the NAK is one that no retry can mend. */
  private boolean failsOn(int syndrome) {
    if (syndrome == Syndrome.NAK_SEQUENCE || Syndrome.isRnrNak(syndrome)) {
      return false;
    }
    switch (syndrome) {
      case Syndrome.NAK_INVALID_REQUEST ->
          fail(Status.REM_INV_REQ_ERR, "the peer found it invalid; see the peer QP's stateReason");
      case Syndrome.NAK_ACCESS ->
          fail(Status.REM_ACCESS_ERR, "the peer refused its rkey, rights or range");
      case Syndrome.NAK_OPERATION ->
          fail(Status.REM_OP_ERR, "the peer could not carry it out; see the peer QP's stateReason");
      default -> fail(Status.BAD_RESP_ERR, "the peer sent an unknown NAK");
    }
    return true;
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
    retries = 0; // The peer is alive.
    rewoundSinceProgress = true;
    window.rewind(sends);
    window.size = 0;
    window.deadline = until;
  }

  private void resendOnce() {
    if (!rewoundSinceProgress) {
      retry();
    }
  }

  private void retry() {
    if (retries++ >= qp.attributes().getRetryCnt()) {
      fail(Status.RETRY_EXC_ERR, "the peer did not answer");
      return;
    }
    rewoundSinceProgress = true;
    window.rewind(sends);
  }

  void fail(Status status, String why) {
    WorkRequest request = oldest();
    sends.fail(request, status);
    qp.fail("Its " + request.describe() + " failed with " + status + ": " + why + ".");
  }

  /** There is one as long as a PSN is unanswered. */
  private WorkRequest oldest() {
    return Objects.requireNonNull(sends.oldest());
  }
}
