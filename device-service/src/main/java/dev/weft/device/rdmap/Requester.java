package dev.weft.device.rdmap;

import dev.weft.api.v1.Completion;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkQueue;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.iwarp.DdpSegment;
import dev.weft.wire.iwarp.Fpdu;
import dev.weft.wire.iwarp.RdmapOpcode;
import dev.weft.wire.iwarp.StreamBuffer;
import org.jspecify.annotations.Nullable;

/** Cuts a QP's work requests into DDP segments. */
final class Requester {
  private final QueuePair qp;
  private final WorkQueue sends;
  private final Completer completer;
  private @Nullable WorkRequest current;
  private int sent;
  private int sendMsn = 1;
  private int readMsn = 1;

  Requester(QueuePair qp, Completer completer) {
    this.qp = qp;
    this.sends = qp.sends();
    this.completer = completer;
  }

  boolean isMidMessage() {
    return current != null;
  }

  /** Builds the next segment, if there is one. */
  boolean build(DdpSegment segment, StreamBuffer bytes, int start, int limit, Fpdu framing)
      throws Violation {
    WorkRequest request = current != null ? current : beginNext();
    if (request == null) {
      return false;
    }
    if (request.isRead()) {
      completer.expect(request).encode(segment, bytes, start, readMsn++);
      return true;
    }
    RdmapOpcode opcode = request.isSend() ? RdmapOpcode.SEND : RdmapOpcode.WRITE;
    int length = Math.min(request.length() - sent, limit - opcode.headerLength());
    boolean last = sent + length == request.length();
    segment.begin(bytes, start, opcode, last, length);
    if (request.isSend()) {
      segment.untagged(last ? sendMsn++ : sendMsn, sent);
    } else {
      segment.tagged(request.rkey(), request.remoteAddress() + sent);
    }
    MemoryFault fault =
        qp.memory().gather(request.sges(), sent, bytes.memory(), segment.payloadOffset(), length);
    if (fault != null) {
      throw Violation.inLocalMemory(sends, request, fault);
    }
    if (last) {
      request.span(framing.position(), framing.position() + framing.lengthFor(segment.length()));
    }
    current = last ? null : request;
    sent = last ? 0 : sent + length;
    return true;
  }

  private @Nullable WorkRequest beginNext() throws Violation {
    WorkRequest fresh = sends.fresh();
    if (fresh == null) {
      return null;
    }
    MemoryFault fault = fresh.check(qp.memory());
    boolean overOrd =
        fresh.isRead() && completer.readsInFlight() >= qp.attributes().getMaxRdAtomic();
    if (fault == null && !overOrd) {
      sends.begin();
      return fresh;
    }
    if (!fresh.equals(sends.oldest())) {
      return null; // Earlier requests finish first.
    }
    if (fault != null) {
      throw Violation.inLocalMemory(sends, fresh, fault);
    }
    sends.fail(fresh, Completion.Status.LOC_QP_OP_ERR);
    throw Violation.local("its " + fresh.describe() + " needs an ORD above 0");
  }
}
