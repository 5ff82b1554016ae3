package dev.weft.device.rdmap;

import dev.weft.device.memory.MemoryFault;
import dev.weft.device.memory.SgList;
import dev.weft.device.rdmap.Fault.Site;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkQueue;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.iwarp.AtomicResponse;
import dev.weft.wire.iwarp.DdpSegment;
import dev.weft.wire.iwarp.TerminateCause;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * Completes a QP's work requests in order: a read or an atomic once its response is placed, and the
 * others once the peer has taken their last byte.
 */
final class Completer {
  private final QueuePair qp;
  private final WorkQueue sends;
  private final Queue<WorkRequest> fetches = new ArrayDeque<>(0);
  private boolean awaitsRtrResponse;
  private int placed;
  private long acknowledged;

  /** The MSN of the oldest request that has no answer yet. An atomic has it as its id too. */
  private int requestMsn = 1;

  private int responseMsn = 1;

  Completer(QueuePair qp) {
    this.qp = qp;
    this.sends = qp.sends();
  }

  /** A Read Request names one sink, the first entry. Its response is spread over all of them. */
  static int sinkStag(SgList sges) {
    return sges.size() == 0 ? 0 : sges.key(0);
  }

  static long sinkOffset(SgList sges) {
    return sges.size() == 0 ? 0 : sges.address(0);
  }

  /** The requests that take up the peer's IRD. */
  int inFlight() {
    return fetches.size() + (awaitsRtrResponse ? 1 : 0);
  }

  /** Awaits the answer to a request, and returns the request's MSN. */
  int expect(WorkRequest fetch) {
    fetches.add(fetch);
    return requestMsn + inFlight() - 1;
  }

  int expectRtrResponse() {
    awaitsRtrResponse = true;
    return requestMsn;
  }

  void acknowledge(long streamBytes) {
    acknowledged = streamBytes;
    for (WorkRequest done; (done = sends.oldestBegun()) != null && done.end() <= acknowledged; ) {
      sends.succeed(done.length());
    }
  }

  void placeRead(DdpSegment response) throws Violation {
    int length = response.payloadLength();
    if (awaitsRtrResponse && length == 0 && response.isLast()) {
      awaitsRtrResponse = false;
      requestMsn++;
      return;
    }
    WorkRequest read = answered(response, true);
    int left = read.length() - placed - length;
    if (length > 0 && response.stag() != sinkStag(read.sges())) {
      throw mismatch(TerminateCause.TAGGED_INVALID_STAG, read, response);
    }
    if ((length > 0 && response.taggedOffset() != sinkOffset(read.sges()) + placed)
        || (response.isLast() ? left != 0 : left < 0)) {
      throw mismatch(TerminateCause.TAGGED_OUT_OF_BOUNDS, read, response);
    }
    MemoryFault fault =
        qp.memory()
            .scatter(read.sges(), placed, response.memory(), response.payloadOffset(), length);
    if (fault != null) {
      throw Violation.inLocalMemory(sends, read, fault);
    }
    placed = response.isLast() ? 0 : placed + length;
    if (response.isLast()) {
      finishOldest();
    }
  }

  void placeAtomic(DdpSegment segment) throws Violation {
    Violation.checkMsn(Site.RESPONSE, segment, responseMsn++);
    Violation.checkWhole(Site.RESPONSE, segment, AtomicResponse.LENGTH);
    WorkRequest atomic = answered(segment, false);
    AtomicResponse response = AtomicResponse.decode(segment);
    if (response.id() != requestMsn) {
      throw mismatch(TerminateCause.STREAM_CATASTROPHIC, atomic, segment);
    }
    MemoryFault fault = qp.memory().scatter(atomic.sges(), response.original());
    if (fault != null) {
      throw Violation.inLocalMemory(sends, atomic, fault);
    }
    finishOldest();
  }

  private WorkRequest answered(DdpSegment response, boolean isRead) throws Violation {
    WorkRequest oldest = fetches.peek();
    if (oldest == null || awaitsRtrResponse) {
      throw new Violation(
          Site.RESPONSE, TerminateCause.UNEXPECTED_OPCODE, response, "a response came unasked");
    }
    if (oldest.isRead() != isRead) {
      throw mismatch(TerminateCause.UNEXPECTED_OPCODE, oldest, response);
    }
    return oldest;
  }

  private void finishOldest() {
    requestMsn++;
    fetches.remove().span(0, 0); // It now waits for nothing but its turn.
    acknowledge(acknowledged);
  }

  private Violation mismatch(TerminateCause cause, WorkRequest request, DdpSegment response) {
    String words = "the response does not match its " + request.describe();
    return new Violation(Site.RESPONSE, cause, response, words).hitting(sends, request);
  }
}
