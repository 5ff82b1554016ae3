package dev.weft.device.rdmap;

import dev.weft.api.v1.Completion;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.memory.Rights;
import dev.weft.device.meters.TransportCounter;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.iwarp.DdpSegment;
import dev.weft.wire.iwarp.RdmapOpcode;
import dev.weft.wire.iwarp.ReadRequest;
import dev.weft.wire.iwarp.StreamBuffer;
import dev.weft.wire.iwarp.TerminateCause;
import java.util.ArrayDeque;
import java.util.Queue;

/** Places a peer's sends and writes, and serves its reads. */
final class Responder {
  private final QueuePair qp;
  private final Queue<ReadRequest> reads = new ArrayDeque<>(0);
  private int served;
  private int sendMsn = 1;
  private int readMsn = 1;
  private int received;

  Responder(QueuePair qp) {
    this.qp = qp;
  }

  boolean isMidMessage() {
    return served != 0;
  }

  boolean hasReads() {
    return !reads.isEmpty();
  }

  void placeSend(DdpSegment send) throws Violation {
    checkMsn(send, sendMsn);
    WorkRequest receive = qp.receives().oldest();
    if (receive == null) {
      qp.count(TransportCounter.OUT_OF_BUFFER);
      throw new Violation(TerminateCause.NO_BUFFER, send, "a send came with no receive posted");
    }
    if (send.messageOffset() != received) {
      throw new Violation(TerminateCause.BAD_MESSAGE_OFFSET, send, "a send has a gap");
    }
    int length = send.payloadLength();
    if (length > receive.length() - received) {
      qp.receives().fail(receive, Completion.Status.LOC_LEN_ERR);
      throw new Violation(
          TerminateCause.TOO_LONG, send, "a send is longer than its " + receive.describe());
    }
    MemoryFault fault = received == 0 ? receive.check(qp.memory()) : null;
    if (fault == null) {
      fault =
          qp.memory()
              .scatter(receive.sges(), received, send.memory(), send.payloadOffset(), length);
    }
    if (fault != null) {
      throw Violation.inLocalMemory(qp.receives(), receive, fault);
    }
    received += length;
    if (send.isLast()) {
      qp.receives().succeed(received);
      received = 0;
      sendMsn++;
    }
  }

  void placeWrite(DdpSegment write) throws Violation {
    int length = write.payloadLength();
    if (length > 0) {
      checkAllowed(Rights.REMOTE_WRITE, write);
    }
    MemoryFault fault =
        qp.memory()
            .remoteWrite(
                write.stag(), write.taggedOffset(), write.memory(), write.payloadOffset(), length);
    if (fault != null) {
      countRefusal(fault);
      throw new Violation(writeCause(fault), write, "for the peer's write, " + fault.words());
    }
    if (write.isLast()) {
      qp.count(TransportCounter.RX_WRITE_REQUESTS);
    }
  }

  void acceptRead(DdpSegment segment) throws Violation {
    checkMsn(segment, readMsn);
    if (segment.payloadLength() != ReadRequest.LENGTH
        || segment.messageOffset() != 0
        || !segment.isLast()) {
      throw new Violation(TerminateCause.MALFORMED, segment, "a read request is not whole");
    }
    if (reads.size() >= qp.attributes().getMaxDestRdAtomic()) {
      throw new Violation(TerminateCause.NO_BUFFER, segment, "more reads came than its IRD allows");
    }
    ReadRequest read = ReadRequest.decode(segment);
    if (read.size() != 0) {
      checkAllowed(Rights.REMOTE_READ, segment);
    }
    long size = Integer.toUnsignedLong(read.size());
    MemoryFault fault =
        qp.memory().check(read.sourceStag(), read.sourceOffset(), size, Rights.REMOTE_READ);
    if (fault != null) {
      throw refusedRead(fault, segment);
    }
    reads.add(read);
    qp.count(TransportCounter.RX_READ_REQUESTS);
    readMsn++;
  }

  /** Builds the next segment of a read response, if there is one. */
  boolean build(DdpSegment segment, StreamBuffer bytes, int start, int limit) throws Violation {
    ReadRequest read = reads.peek();
    if (read == null) {
      return false;
    }
    long done = Integer.toUnsignedLong(served);
    long left = Integer.toUnsignedLong(read.size()) - done;
    int length = (int) Math.min(left, limit - RdmapOpcode.READ_RESPONSE.headerLength());
    boolean last = length == left;
    segment
        .begin(bytes, start, RdmapOpcode.READ_RESPONSE, last, length)
        .tagged(read.sinkStag(), read.sinkOffset() + done);
    MemoryFault fault =
        qp.memory()
            .remoteRead(
                read.sourceStag(),
                read.sourceOffset() + done,
                bytes.memory(),
                segment.payloadOffset(),
                length);
    if (fault != null) {
      throw refusedRead(
          fault, read.after(done).encode(segment, bytes, start, readMsn - reads.size()));
    }
    served = last ? 0 : served + length;
    if (last) {
      reads.remove();
    }
    return true;
  }

  private void checkAllowed(int right, DdpSegment segment) throws Violation {
    if (!qp.allows(right)) {
      throw new Violation(
          TerminateCause.NO_RIGHT, segment, "its access flags do not allow the peer's request");
    }
  }

  private static void checkMsn(DdpSegment segment, int expected) throws Violation {
    if (segment.msn() != expected) {
      throw new Violation(TerminateCause.BAD_MSN, segment, "a message came out of turn");
    }
  }

  private static TerminateCause writeCause(MemoryFault fault) {
    return switch (fault) {
      case UNKNOWN_KEY -> TerminateCause.TAGGED_INVALID_STAG;
      case OTHER_PD -> TerminateCause.TAGGED_FOREIGN_STAG;
      case NO_RIGHT -> TerminateCause.NO_RIGHT; // DDP has no code of its own for this.
      case WRAPS -> TerminateCause.TAGGED_OFFSET_WRAPS;
      case OUT_OF_BOUNDS -> TerminateCause.TAGGED_OUT_OF_BOUNDS;
      case NO_BACKING -> TerminateCause.LOCAL_CATASTROPHIC;
    };
  }

  private void countRefusal(MemoryFault fault) {
    if (fault != MemoryFault.NO_BACKING) {
      qp.count(TransportCounter.RESP_REMOTE_ACCESS_ERRORS);
    }
  }

  private Violation refusedRead(MemoryFault fault, DdpSegment request) {
    countRefusal(fault);
    TerminateCause cause =
        switch (fault) {
          case UNKNOWN_KEY -> TerminateCause.INVALID_STAG;
          case OTHER_PD -> TerminateCause.FOREIGN_STAG;
          case NO_RIGHT -> TerminateCause.NO_RIGHT;
          case WRAPS -> TerminateCause.OFFSET_WRAPS;
          case OUT_OF_BOUNDS -> TerminateCause.OUT_OF_BOUNDS;
          case NO_BACKING -> TerminateCause.LOCAL_CATASTROPHIC;
        };
    return new Violation(cause, request, "for the peer's read, " + fault.words());
  }
}
