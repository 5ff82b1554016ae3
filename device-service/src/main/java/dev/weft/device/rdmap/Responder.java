package dev.weft.device.rdmap;

import dev.weft.device.memory.DomainMemory;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.memory.Rights;
import dev.weft.device.meters.TransportCounter;
import dev.weft.device.rdmap.Fault.Site;
import dev.weft.device.verbs.QueuePair;
import dev.weft.wire.iwarp.AtomicRequest;
import dev.weft.wire.iwarp.AtomicResponse;
import dev.weft.wire.iwarp.DdpSegment;
import dev.weft.wire.iwarp.RdmapOpcode;
import dev.weft.wire.iwarp.ReadRequest;
import dev.weft.wire.iwarp.StreamBuffer;
import dev.weft.wire.iwarp.TerminateCause;
import java.util.ArrayDeque;
import java.util.Queue;

/** Answers a peer's reads and atomics, in order. An atomic takes effect as it arrives. */
final class Responder {
  /** One of the IRD's slots: what is left of a read, or an atomic's result. */
  private static final class Slot {
    boolean atomic;
    int id;
    long original;
    int sinkStag;
    long sinkOffset;
    long left;
    int sourceStag;
    long sourceOffset;
  }

  private final QueuePair qp;
  private final Queue<Slot> due = new ArrayDeque<>(0);
  private final Queue<Slot> free = new ArrayDeque<>(0);
  private boolean midMessage;
  private int requestMsn = 1;
  private int responseMsn = 1;

  Responder(QueuePair qp) {
    this.qp = qp;
  }

  boolean isMidMessage() {
    return midMessage;
  }

  boolean hasWork() {
    return !due.isEmpty();
  }

  void acceptRead(DdpSegment segment) throws Violation {
    admit(segment, ReadRequest.LENGTH);
    ReadRequest read = ReadRequest.decode(segment);
    long size = Integer.toUnsignedLong(read.size());
    if (size != 0) {
      PeerAccess.checkAllowed(qp, Rights.REMOTE_READ, Site.READ, segment);
      MemoryFault fault =
          qp.memory().check(read.sourceStag(), read.sourceOffset(), size, Rights.REMOTE_READ);
      PeerAccess.check(qp, fault, Site.READ, segment);
    }
    Slot slot = enqueue(false);
    slot.sinkStag = read.sinkStag();
    slot.sinkOffset = read.sinkOffset();
    slot.left = size;
    slot.sourceStag = read.sourceStag();
    slot.sourceOffset = read.sourceOffset();
    qp.count(TransportCounter.RX_READ_REQUESTS);
  }

  void acceptAtomic(DdpSegment segment) throws Violation {
    admit(segment, AtomicRequest.LENGTH);
    AtomicRequest atomic = AtomicRequest.decode(segment);
    boolean adds = atomic.operation() == AtomicRequest.FETCH_ADD;
    if (!adds && atomic.operation() != AtomicRequest.COMPARE_SWAP) {
      throw new Violation(
          Site.READ, TerminateCause.UNEXPECTED_OPCODE, segment, "an atomic operation is unknown");
    }
    PeerAccess.checkAllowed(qp, Rights.REMOTE_ATOMIC, Site.READ, segment);
    if (atomic.offset() % Long.BYTES != 0) {
      throw new Violation(
          Site.READ,
          TerminateCause.STREAM_CATASTROPHIC,
          segment,
          "an atomic's target is not aligned to 8 bytes");
    }
    DomainMemory memory = qp.memory();
    MemoryFault fault =
        adds
            ? memory.fetchAdd(atomic.stag(), atomic.offset(), atomic.data(), atomic.mask())
            : memory.compareSwap(
                atomic.stag(),
                atomic.offset(),
                atomic.compareData(),
                atomic.compareMask(),
                atomic.data(),
                atomic.mask());
    PeerAccess.check(qp, fault, Site.READ, segment);
    Slot slot = enqueue(true);
    slot.id = atomic.id();
    slot.original = memory.original();
    qp.count(TransportCounter.RX_ATOMIC_REQUESTS);
  }

  /** Builds the next segment of a response, if there is one. */
  boolean build(DdpSegment segment, StreamBuffer out, int start, int limit) throws Violation {
    Slot slot = due.peek();
    if (slot == null) {
      return false;
    }
    if (slot.atomic) {
      new AtomicResponse(slot.id, slot.original).encode(segment, out, start, responseMsn++);
    } else {
      buildRead(slot, segment, out, start, limit);
    }
    midMessage = !segment.isLast();
    if (!midMessage) {
      free.add(due.remove());
    }
    return true;
  }

  private void buildRead(Slot read, DdpSegment segment, StreamBuffer out, int start, int limit)
      throws Violation {
    int length = (int) Math.min(read.left, limit - RdmapOpcode.READ_RESPONSE.headerLength());
    segment
        .begin(out, start, RdmapOpcode.READ_RESPONSE, length == read.left, length)
        .tagged(read.sinkStag, read.sinkOffset);
    MemoryFault fault =
        qp.memory()
            .remoteRead(
                read.sourceStag, read.sourceOffset, out.memory(), segment.payloadOffset(), length);
    if (fault != null) {
      // The Terminate quotes a request for what is left.
      new ReadRequest(
              read.sinkStag, read.sinkOffset, (int) read.left, read.sourceStag, read.sourceOffset)
          .encode(segment, out, start, requestMsn - due.size());
      PeerAccess.check(qp, fault, Site.READ, segment);
    }
    read.sinkOffset += length;
    read.sourceOffset += length;
    read.left -= length;
  }

  private void admit(DdpSegment request, int length) throws Violation {
    Violation.checkMsn(Site.READ, request, requestMsn);
    Violation.checkWhole(Site.READ, request, length);
    if (due.size() >= qp.attributes().getMaxDestRdAtomic()) {
      throw new Violation(
          Site.READ, TerminateCause.NO_BUFFER, request, "more reads came than its IRD allows");
    }
  }

  private Slot enqueue(boolean atomic) {
    Slot slot = free.isEmpty() ? new Slot() : free.remove();
    slot.atomic = atomic;
    due.add(slot);
    requestMsn++;
    return slot;
  }
}
