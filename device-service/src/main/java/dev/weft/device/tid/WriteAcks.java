package dev.weft.device.tid;

import dev.weft.device.meters.TransportCounter;
import dev.weft.device.packet.PacketWriter;
import dev.weft.device.rc.Responder;
import dev.weft.device.verbs.QueuePair;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Syndrome;
import dev.weft.wire.ib.TransportPacket;
import dev.weft.wire.tid.FlowPsn;
import dev.weft.wire.tid.TidHeader;
import org.jspecify.annotations.Nullable;

/** The TID ACKs that a responder owes. A later one of a kind replaces an earlier. */
final class WriteAcks {
  private static final int NONE = -1;

  private final QueuePair qp;
  private final ReceiveContext context;
  private final Opfn opfn;
  private final Responder responder;

  /** The latest segment that is whole and not acknowledged. */
  private @Nullable Segment whole;

  /** The segment with a gap that has yet to be reported. */
  private @Nullable Segment broken;

  /** One gap draws one NAK. */
  private boolean gapNoted;

  private int resyncPsn = NONE;

  // The last packet that came in order, as it was numbered then.
  private int lastFlowPsn = Integer.MAX_VALUE;
  private int lastFlowQp;
  private long lastVerbsPsn;

  WriteAcks(QueuePair qp, ReceiveContext context, Opfn opfn, Responder responder) {
    this.qp = qp;
    this.context = context;
    this.opfn = opfn;
    this.responder = responder;
    lastVerbsPsn = qp.attributes().getRqPsn() - 1L;
  }

  int lastGeneration() {
    return FlowPsn.generation(lastFlowPsn);
  }

  /** Notes that one more of a segment's packets has landed. */
  void landed(Segment segment) {
    lastFlowPsn = segment.flowPsn(segment.arrived - 1);
    lastFlowQp = segment.flowQp;
    lastVerbsPsn = segment.verbsPsn;
    gapNoted = false;
    broken = null;
    whole = segment.arrived == segment.packets ? segment : whole;
  }

  void missed(Segment segment) {
    qp.count(TransportCounter.OUT_OF_SEQUENCE);
    if (!gapNoted) {
      gapNoted = true;
      broken = segment;
    }
  }

  void resynced(int psn) {
    resyncPsn = psn;
    gapNoted = false;
  }

  boolean areOwed() {
    return whole != null || broken != null || resyncPsn != NONE;
  }

  void transmit(PacketWriter out) {
    if (whole != null && out.hasRoom()) {
      responder.putAeth(
          begin(out, whole.flowPsn(whole.packets - 1), 0, whole.verbsPsn, whole.flowQp));
      out.finish();
      whole = null;
    }
    if (resyncPsn != NONE && out.hasRoom()) {
      responder.putAeth(begin(out, resyncPsn, lastFlowPsn, lastVerbsPsn, lastFlowQp));
      out.finish();
      resyncPsn = NONE;
    }
    if (broken != null && out.hasRoom()) {
      responder.putAeth(
          begin(out, broken.flowPsn(broken.arrived), 0, broken.verbsPsn, broken.flowQp),
          Syndrome.NAK_SEQUENCE);
      out.finish();
      broken = null;
      context.counters.setSequenceNaks(context.counters.getSequenceNaks() + 1);
    }
  }

  private TransportPacket begin(PacketWriter out, int psn, int flowPsn, long verbsPsn, int flowQp) {
    TransportPacket ack = opfn.beginControl(out, Opcode.TID_ACK, 0, psn);
    TidHeader.putFlow(ack, flowPsn, flowQp);
    TidHeader.putVerbsPsn(ack, verbsPsn);
    return ack;
  }
}
