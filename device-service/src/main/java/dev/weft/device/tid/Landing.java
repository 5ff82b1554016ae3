package dev.weft.device.tid;

import dev.weft.api.v1.TidRdma;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.memory.Rights;
import dev.weft.device.memory.SgList;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.Transport;
import dev.weft.wire.ib.TransportPacket;
import dev.weft.wire.tid.FlowPsn;
import dev.weft.wire.tid.OpfnWord;
import dev.weft.wire.tid.TidHeader;
import dev.weft.wire.tid.TidList;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Where one stream of a QP's incoming data lands: a flow, and the segments that are mapped for it,
 * oldest first. After mapping or finishing any, its owner calls {@link ReceiveContext#callWaiters}.
 */
final class Landing {
  private static final OpfnWord OWN = OpfnWord.offer(ReceiveContext.NUMBER, 0);

  final QueuePair qp;
  final TidRdma.Role role;
  final Deque<Segment> mapped = new ArrayDeque<>(0);
  private final ReceiveContext context;
  private final Runnable mapMore;
  private boolean holdsFlow;

  /** The flow that it holds, or held last. */
  private int flow;

  private int nextSequence;
  private int wantedLength;

  /** {@code mapMore} runs when its turn comes in a queue. */
  Landing(QueuePair qp, TidRdma.Role role, ReceiveContext context, Runnable mapMore) {
    this.qp = qp;
    this.role = role;
    this.context = context;
    this.mapMore = mapMore;
  }

  /** Tells a QP's driver that there may be more to send. */
  static void ring(QueuePair qp) {
    Transport driver = qp.transport();
    if (driver != null) {
      driver.doorbell();
    }
  }

  /**
   * Maps the segment at an offset into a request's buffer. It returns null if it must wait: in a
   * queue, or at a sync point for those that are mapped.
   */
  @Nullable Segment map(long verbsPsn, SgList buffer, int offset, int length) {
    int packets = Math.ceilDiv(length, qp.attributes().getPathMtu());
    if (holdsFlow && nextSequence + packets > FlowPsn.RESYNC_SEQUENCE) {
      if (!mapped.isEmpty()) {
        return null;
      }
      context.counters.setSyncPoints(context.counters.getSyncPoints() + 1);
      releaseFlow();
    }
    if (!holdsFlow) {
      if (!context.flowQueue.admits(this, context.flows.hasFree())) {
        return null;
      }
      flow = context.flows.take(this, flow);
      holdsFlow = true;
      nextSequence = 0;
    }
    wantedLength = length;
    if (!context.tidQueue.admits(this, context.table.hasRoomFor(length))) {
      return null;
    }
    var segment = new Segment(verbsPsn, length);
    segment.tids = context.table.map(buffer, offset, length);
    segment.packets = packets;
    segment.flowQp = OWN.flowQp(flow);
    segment.generation = context.flows.generation(flow);
    segment.firstSequence = nextSequence;
    nextSequence += packets;
    mapped.add(segment);
    return segment;
  }

  /** Says whether a data packet is of its flow and generation. If not, it counts as stale. */
  boolean isCurrent(TransportPacket data) {
    Segment oldest = mapped.peek();
    boolean current =
        oldest != null
            && data.bthQp() == oldest.flowQp
            && FlowPsn.generation(data.psn()) == oldest.generation;
    if (!current) {
      context.counters.setStalePackets(context.counters.getStalePackets() + 1);
    }
    return current;
  }

  /** Says whether a data packet has the flow PSN, the TID and the length of the one that is due. */
  boolean fits(TransportPacket data) {
    Segment oldest = mapped.element();
    int mtu = qp.attributes().getPathMtu();
    int offset = oldest.arrived * mtu;
    int tid = oldest.tids[offset / TidTable.PAIR_BYTES];
    return data.psn() == oldest.flowPsn(oldest.arrived)
        && data.payloadLength() == Math.min(mtu, oldest.length - offset)
        && TidHeader.tidIndex(data) == TidList.index(tid)
        && TidHeader.tidControl(data) == TidList.control(tid)
        && TidHeader.tidOffset(data) == offset % TidTable.PAIR_BYTES;
  }

  /** Places a packet that {@link #fits}. A segment that is then whole is unmapped. */
  @Nullable MemoryFault land(TransportPacket data) {
    int right = role == TidRdma.Role.WRITE_RESPONDER ? Rights.REMOTE_WRITE : Rights.LOCAL_WRITE;
    MemoryFault fault = context.table.land(data, qp.memory(), right);
    Segment oldest = mapped.element();
    if (fault == null && ++oldest.arrived == oldest.packets) {
      context.table.unmap(mapped.remove().tids);
      context.counters.setSegmentsReceived(context.counters.getSegmentsReceived() + 1);
    }
    return fault;
  }

  /** Says whether it holds a flow whose next generation a RESYNC with this PSN asks for. */
  boolean isLeftBy(int resyncPsn) {
    return holdsFlow && resyncPsn == FlowPsn.resyncFrom(context.flows.generation(flow));
  }

  /** Moves its flow to the next generation. */
  void resync() {
    context.flows.advance(flow);
    nextSequence = Segment.renumber(mapped, context.flows.generation(flow));
  }

  /** For how many segments' time it expects to wait in a queue: 0 if it is in none. */
  long segmentsToWait() {
    int segmentsInGeneration =
        (FlowPsn.RESYNC_SEQUENCE + 1) * qp.attributes().getPathMtu() / TidList.SEGMENT_BYTES;
    return context.tidQueue.placeOf(this) + context.flowQueue.placeOf(this) * segmentsInGeneration;
  }

  int wantedLength() {
    return wantedLength;
  }

  void resume() {
    mapMore.run();
    ring(qp);
  }

  /** Gives back all that it holds, and leaves the queues. */
  void clear() {
    while (!mapped.isEmpty()) {
      context.table.unmap(mapped.remove().tids);
    }
    releaseFlow();
    context.flowQueue.leave(this);
    context.tidQueue.leave(this);
  }

  private void releaseFlow() {
    if (holdsFlow) {
      holdsFlow = false;
      context.flows.release(flow);
    }
  }
}
