package dev.weft.device.tid;

import dev.weft.api.v1.AsyncEvent;
import dev.weft.api.v1.TidRdma;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.memory.SgList;
import dev.weft.device.meters.Drop;
import dev.weft.device.meters.TransportCounter;
import dev.weft.device.packet.PacketWriter;
import dev.weft.device.packet.Refusal;
import dev.weft.device.rc.ReceiveExtension;
import dev.weft.device.rc.Responder;
import dev.weft.device.rc.RetryTimer;
import dev.weft.device.verbs.QueuePair;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Syndrome;
import dev.weft.wire.ib.TransportPacket;
import dev.weft.wire.tid.FlowPsn;
import dev.weft.wire.tid.OpfnWord;
import dev.weft.wire.tid.TidList;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Takes a peer's TID writes: it maps their segments, grants them, and lands the data. */
final class WriteResponder {
  /** How many of the requester's ACK timeouts it waits for data. */
  private static final int PATIENCE = 56;

  /** At 100 Gb/s. */
  private static final long NANOS_PER_SEGMENT = TidList.SEGMENT_BYTES * 8L / 100;

  private record Write(long psn, long endPsn, SgList buffer) {}

  final RetryTimer timer = new RetryTimer();
  final WriteAcks acks;
  private final QueuePair qp;
  private final ReceiveContext context;
  private final Opfn opfn;
  private final Responder responder;
  private final Landing landing;
  private final Deque<Write> writes = new ArrayDeque<>(0);

  /** The verbs PSN of the first segment that is not mapped. */
  private long unmapped;

  /** The mapped segments from this verbs PSN on are owed a WRITE_RESP. */
  private long ungranted;

  private boolean owesRnrNak;

  /** The PSN of the RESYNC that last moved its flow on, or -1. */
  private int adoptedResync = -1;

  WriteResponder(QueuePair qp, ReceiveContext context, Opfn opfn, Responder responder) {
    this.qp = qp;
    this.context = context;
    this.opfn = opfn;
    this.responder = responder;
    landing = new Landing(qp, TidRdma.Role.WRITE_RESPONDER, context, this::mapMore);
    acks = new WriteAcks(qp, context, opfn, responder);
  }

  long unfinishedFrom() {
    return writes.isEmpty() ? ReceiveExtension.NONE : writes.element().psn;
  }

  /** Takes a WRITE_REQ whose length and memory have been checked. */
  @Nullable Refusal accept(TransportPacket request, long psn) {
    if (writes.size() == WriteRequester.MAX_WRITES) {
      return Refusal.invalid("it is one TID write more than a QP may have outstanding");
    }
    int length = (int) request.dmaLength();
    int segments = Segment.countIn(length);
    writes.add(
        new Write(psn, psn + segments, SgList.of(request.rkey(), request.address(), length)));
    responder.accepted(segments);
    mapMore();
    return null;
  }

  /** Answers again from the segment that a repeated WRITE_REQ starts with. */
  void repeat(long psn) {
    ungranted = Math.min(ungranted, psn);
    owesRnrNak = landing.segmentsToWait() > 0;
  }

  void receiveData(TransportPacket data) {
    Segment due = landing.mapped.peek();
    boolean current = landing.isCurrent(data);
    if (due == null || !current || data.psn() != due.flowPsn(due.arrived)) {
      qp.meters().dropped(Drop.OUT_OF_SEQUENCE);
      if (due != null && (!current || data.psn() > due.flowPsn(due.arrived))) {
        acks.missed(due);
      }
      return;
    }
    boolean endsWrite =
        due.verbsPsn + 1 == writes.element().endPsn && due.arrived + 1 == due.packets;
    if (!landing.fits(data) || endsWrite != (data.opcode() == Opcode.TID_WRITE_DATA_LAST)) {
      abort(due, Refusal.invalid("its data does not match the TIDs or this QP's pathMtu"));
      return;
    }
    MemoryFault fault = landing.land(data);
    if (fault != null) {
      abort(due, Refusal.of(fault));
      return;
    }
    acks.landed(due);
    if (endsWrite) {
      writes.remove();
      qp.count(TransportCounter.RX_WRITE_REQUESTS);
    }
    if (due.arrived == due.packets) {
      mapMore();
    }
    restartTimer();
  }

  /**
   * A RESYNC may also be a repeat, or come from a generation that has landed whole and whose ACK
   * was lost. Those are answered, and change nothing.
   */
  void receiveResync(int psn) {
    if (landing.isLeftBy(psn)) {
      landing.resync();
      adoptedResync = psn;
    } else if (psn != adoptedResync && psn != FlowPsn.resyncFrom(acks.lastGeneration())) {
      qp.meters().dropped(Drop.OUT_OF_SEQUENCE);
      return;
    }
    acks.resynced(psn);
  }

  boolean hasResponses() {
    return owesRnrNak
        || (!landing.mapped.isEmpty() && landing.mapped.getLast().verbsPsn >= ungranted);
  }

  void respond(PacketWriter out) {
    for (Segment segment : landing.mapped) {
      if (segment.verbsPsn >= ungranted && out.hasRoom()) {
        responder.putAeth(opfn.beginGrant(out, Opcode.TID_WRITE_RESP, segment));
        out.finish();
        ungranted = segment.verbsPsn + 1;
        restartTimer();
      }
    }
    if (owesRnrNak && out.hasRoom()) {
      owesRnrNak = false;
      int code = Syndrome.rnrTimerCovering(landing.segmentsToWait() * NANOS_PER_SEGMENT);
      responder.putAeth(
          out.begin(Opcode.ACKNOWLEDGE, 0, qp.attributes().getDestQpn(), unmapped, false),
          Syndrome.rnrNak(code));
      out.finish();
      context.counters.setRnrNaks(context.counters.getRnrNaks() + 1);
    }
  }

  /** Waits afresh for data, if any is due. */
  void restartTimer() {
    if (landing.mapped.isEmpty()) {
      timer.stop();
    } else {
      timer.startSilence(opfn.peer().timeoutCode(), PATIENCE, context.clock.getAsLong());
    }
  }

  void expire() {
    String why = "The data of its peer's TID write never came.";
    context.counters.setDataTimeouts(context.counters.getDataTimeouts() + 1);
    qp.raise(AsyncEvent.Type.QP_FATAL, why);
    qp.fail(why);
  }

  /** Forgets its writes, and gives back what they hold. */
  void clear() {
    writes.clear();
    landing.clear();
    owesRnrNak = false;
    timer.stop();
  }

  private void abort(Segment segment, Refusal refusal) {
    clear();
    responder.refuseAt(segment.verbsPsn, refusal);
    context.callWaiters();
  }

  private void mapMore() {
    if (writes.isEmpty()) {
      landing.clear();
    }
    for (Write write : writes) {
      if (!mapRestOf(write)) {
        break;
      }
    }
    owesRnrNak = landing.segmentsToWait() > 0;
    context.callWaiters();
  }

  private boolean mapRestOf(Write write) {
    int limit = Math.min(OpfnWord.WRITE_SEGMENTS, opfn.peer().writeSegments());
    for (unmapped = Math.max(unmapped, write.psn); unmapped < write.endPsn; unmapped++) {
      int offset = (int) (unmapped - write.psn) * TidList.SEGMENT_BYTES;
      int length = Segment.lengthAt(offset, write.buffer.length(0));
      if (landing.mapped.size() >= limit
          || landing.map(unmapped, write.buffer, offset, length) == null) {
        return false;
      }
    }
    return true;
  }
}
