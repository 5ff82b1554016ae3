package dev.weft.device.rdmap;

import dev.weft.api.v1.Mpa;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.rdmap.Fault.Site;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkQueue;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.iwarp.AtomicRequest;
import dev.weft.wire.iwarp.DdpSegment;
import dev.weft.wire.iwarp.Fpdu;
import dev.weft.wire.iwarp.ImmediateData;
import dev.weft.wire.iwarp.RdmapOpcode;
import dev.weft.wire.iwarp.ReadRequest;
import dev.weft.wire.iwarp.StreamBuffer;
import dev.weft.wire.iwarp.TerminateCause;
import org.jspecify.annotations.Nullable;

/** Cuts a QP's work requests into DDP segments. */
final class Requester {
  /** Nobody may check an empty message's STag, but some adapters refuse 0. */
  private static final int RTR_STAG = 1;

  private final QueuePair qp;
  private final WorkQueue sends;
  private final Completer completer;
  private final Fpdu framing;
  private @Nullable WorkRequest current;
  private int sent;

  /** The write of the current request has gone, and its immediate data has not. */
  private boolean immediateDue;

  private int sendMsn = 1;

  Requester(QueuePair qp, Completer completer, Fpdu framing) {
    this.qp = qp;
    this.sends = qp.sends();
    this.completer = completer;
    this.framing = framing;
  }

  boolean isMidMessage() {
    return current != null;
  }

  void buildRtr(Mpa.Rtr kind, DdpSegment segment, StreamBuffer out, int start) {
    switch (kind) {
      case SEND -> segment.begin(out, start, RdmapOpcode.SEND, true, 0).untagged(sendMsn++, 0);
      case READ ->
          new ReadRequest(RTR_STAG, 0, 0, RTR_STAG, 0)
              .encode(segment, out, start, completer.expectRtrResponse());
      default -> segment.begin(out, start, RdmapOpcode.WRITE, true, 0).tagged(RTR_STAG, 0);
    }
  }

  /** Builds the next segment, if there is one. */
  boolean build(DdpSegment segment, StreamBuffer out, int start, int limit) throws Violation {
    WorkRequest request = current != null ? current : beginNext();
    if (request == null) {
      return false;
    }
    if (request.fetches()) {
      buildFetch(request, segment, out, start);
      return true;
    }
    boolean done = immediateDue;
    if (immediateDue) {
      immediateDue = false;
      ImmediateData.encode(
          segment, out, start, sendMsn++, request.immediate(), request.isSolicited());
    } else if (buildData(request, segment, out, start, limit)) {
      immediateDue = request.hasImmediate();
      done = !immediateDue;
    }
    if (done) {
      request.span(framing.position(), framing.position() + framing.lengthFor(segment.length()));
    }
    current = done ? null : request;
    return true;
  }

  /** Builds part of a send or a write. Says whether it was the last. */
  private boolean buildData(
      WorkRequest request, DdpSegment segment, StreamBuffer out, int start, int limit)
      throws Violation {
    RdmapOpcode opcode =
        request.isSend()
            ? RdmapOpcode.send(request.isSolicited(), request.invalidates())
            : RdmapOpcode.WRITE;
    int length = Math.min(request.length() - sent, limit - opcode.headerLength());
    boolean last = sent + length == request.length();
    segment.begin(out, start, opcode, last, length);
    if (request.isSend()) {
      segment.untagged(last ? sendMsn++ : sendMsn, sent);
      segment.invalidating(request.invalidates() ? request.invalidateKey() : 0);
    } else {
      segment.tagged(request.rkey(), request.remoteAddress() + sent);
    }
    MemoryFault fault =
        qp.memory().gather(request.sges(), sent, out.memory(), segment.payloadOffset(), length);
    if (fault != null) {
      throw Violation.inLocalMemory(sends, request, fault);
    }
    sent = last ? 0 : sent + length;
    return last;
  }

  private void buildFetch(WorkRequest fetch, DdpSegment segment, StreamBuffer out, int start) {
    int msn = completer.expect(fetch);
    if (fetch.isRead()) {
      new ReadRequest(
              Completer.sinkStag(fetch.sges()),
              Completer.sinkOffset(fetch.sges()),
              fetch.length(),
              fetch.rkey(),
              fetch.remoteAddress())
          .encode(segment, out, start, msn);
      return;
    }
    boolean swaps = fetch.isCompareSwap();
    new AtomicRequest(
            swaps ? AtomicRequest.COMPARE_SWAP : AtomicRequest.FETCH_ADD,
            msn,
            fetch.rkey(),
            fetch.remoteAddress(),
            swaps ? fetch.swap() : fetch.compareAdd(),
            swaps ? fetch.swapMask() : fetch.compareAddMask(),
            swaps ? fetch.compareAdd() : 0,
            swaps ? fetch.compareAddMask() : -1)
        .encode(segment, out, start, msn);
  }

  private @Nullable WorkRequest beginNext() throws Violation {
    WorkRequest fresh = qp.nextSend();
    if (fresh == null) {
      return null;
    }
    MemoryFault fault = fresh.check(qp.memory());
    boolean overOrd = fresh.fetches() && completer.inFlight() >= qp.attributes().getMaxRdAtomic();
    if (fault == null && !overOrd) {
      sends.begin();
      return fresh;
    }
    if (!fresh.equals(sends.oldest()) || completer.inFlight() > 0) {
      return null; // Earlier requests finish first.
    }
    if (fault != null) {
      throw Violation.inLocalMemory(sends, fresh, fault);
    }
    String words = "its " + fresh.describe() + " needs an ORD above 0";
    throw new Violation(Site.LOCAL_WORK, TerminateCause.LOCAL_CATASTROPHIC, null, words)
        .hitting(sends, fresh);
  }
}
