package dev.weft.device.rdmap;

import dev.weft.api.v1.Completion;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkQueue;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.iwarp.DdpSegment;
import dev.weft.wire.iwarp.ReadRequest;
import dev.weft.wire.iwarp.TerminateCause;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * Completes a QP's work requests in order: a read once its response is placed, and the others once
 * the peer has taken their last byte.
 */
final class Completer {
  private final QueuePair qp;
  private final WorkQueue sends;
  private final Queue<WorkRequest> reads = new ArrayDeque<>(0);
  private int placed;
  private long acknowledged;

  Completer(QueuePair qp) {
    this.qp = qp;
    this.sends = qp.sends();
  }

  int readsInFlight() {
    return reads.size();
  }

  /**
   * Returns the request to send for a read. It has room for one sink, so it names the first entry,
   * and the response is spread over all of them here.
   */
  ReadRequest expect(WorkRequest read) {
    reads.add(read);
    return new ReadRequest(
        sinkStag(read), sinkOffset(read), read.length(), read.rkey(), read.remoteAddress());
  }

  void acknowledge(long streamBytes) {
    acknowledged = streamBytes;
    for (WorkRequest done; (done = sends.oldest()) != null && done.end() <= acknowledged; ) {
      sends.succeed(done.length());
    }
  }

  void place(DdpSegment response) throws Violation {
    WorkRequest read = reads.peek();
    if (read == null) {
      throw new Violation(TerminateCause.UNEXPECTED_OPCODE, response, "no read is outstanding");
    }
    int length = response.payloadLength();
    int left = read.length() - placed - length;
    if (length > 0 && response.stag() != sinkStag(read)) {
      throw mismatch(TerminateCause.TAGGED_INVALID_STAG, read, response);
    }
    if ((length > 0 && response.taggedOffset() != sinkOffset(read) + placed)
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
      reads.remove().span(0, 0); // It now waits for nothing but its turn.
      acknowledge(acknowledged);
    }
  }

  private Violation mismatch(TerminateCause cause, WorkRequest read, DdpSegment response) {
    sends.fail(read, Completion.Status.BAD_RESP_ERR);
    return new Violation(cause, response, "the response does not match its " + read.describe());
  }

  private static int sinkStag(WorkRequest read) {
    return read.sges().size() == 0 ? 0 : read.sges().key(0);
  }

  private static long sinkOffset(WorkRequest read) {
    return read.sges().size() == 0 ? 0 : read.sges().address(0);
  }
}
