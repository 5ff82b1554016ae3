package dev.weft.device.tid;

import dev.weft.api.v1.Completion.Status;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.meters.Drop;
import dev.weft.device.meters.TransportCounter;
import dev.weft.device.packet.PacketWriter;
import dev.weft.device.packet.Segmenter;
import dev.weft.device.rc.Completer;
import dev.weft.device.rc.RetryTimer;
import dev.weft.device.rc.SendWindow;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Psn;
import dev.weft.wire.ib.Syndrome;
import dev.weft.wire.ib.TransportPacket;
import dev.weft.wire.tid.FlowPsn;
import dev.weft.wire.tid.OpfnWord;
import dev.weft.wire.tid.TidHeader;
import dev.weft.wire.tid.TidList;
import java.util.ArrayList;
import java.util.List;

/**
 * Carries out a QP's TID writes. The RC window sees to each segment's WRITE_RESP. From there until
 * its TID ACK the segment is here, under a timer and a retry count of its own.
 */
final class WriteRequester {
  static final int MAX_WRITES = 8;

  private static final int NONE = -1;

  /** More RESYNCs than a WRITE_RESP could be overtaken by. */
  private static final int STALE_GENERATIONS = 1024;

  private static final class Granted extends OutboundSegment {
    final WorkRequest request;
    final int offset;

    Granted(WorkRequest request, int offset, long psn, TransportPacket response, int mtu) {
      super(psn, lengthAt(offset, request.length()), response, mtu);
      this.request = request;
      this.offset = offset;
    }

    boolean endsRequest() {
      return verbsPsn + 1 == request.end();
    }
  }

  final RetryTimer timer = new RetryTimer();
  private final QueuePair qp;
  private final ReceiveContext context;
  private final Opfn opfn;
  private final SendWindow window;
  private final Completer completer;
  private final List<Granted> granted = new ArrayList<>(0);
  private int writes;
  private int retries;

  // What goes next: an index into granted, and a packet of that segment.
  private int nextSegment;
  private int nextPacket;

  /** The PSN of the RESYNC that is not yet acknowledged. */
  private int resyncPsn = NONE;

  private boolean owesResync;

  /** A WRITE_RESP came during the RESYNC, when its numbers could not be trusted. */
  private boolean ignoredResponse;

  // What the last RESYNC outdated: this flow's earlier generations, in responses below this PSN.
  private int resyncedFlowQp;
  private int resyncedGeneration;
  private long resyncedBelow;

  WriteRequester(
      QueuePair qp, ReceiveContext context, Opfn opfn, SendWindow window, Completer completer) {
    this.qp = qp;
    this.context = context;
    this.opfn = opfn;
    this.window = window;
    this.completer = completer;
  }

  /** The writes that have begun and not completed. */
  int outstanding() {
    return writes;
  }

  boolean awaitsAck() {
    return !granted.isEmpty();
  }

  boolean isResyncing() {
    return resyncPsn != NONE;
  }

  void begin(WorkRequest write) {
    write.span(write.start(), write.start() + Segment.countIn(write.length()));
    writes++;
    context.counters.setWrites(context.counters.getWrites() + 1);
  }

  /** Asks for all of a write's segments that are unanswered. */
  void sendRequest(WorkRequest write, PacketWriter out) {
    int offset = offsetOf(write, window.next);
    opfn.beginControl(out, Opcode.TID_WRITE_REQ, 0, window.next)
        .reth(write.remoteAddress() + offset, write.rkey(), write.length() - offset);
    out.finish();
    window.next = write.end();
  }

  void receiveResponse(TransportPacket response, long now) {
    long psn = Psn.BITS_31.unwrap(response.psn(), window.unacked);
    if (isResyncing() || isOutdated(response, psn)) {
      ignoredResponse = true;
      qp.meters().dropped(Drop.OUT_OF_SEQUENCE);
      return;
    }
    WorkRequest write = completer.answeredBy(response, psn, now);
    if (write == null) {
      return;
    }
    if (!write.isExtended() || write.isRead()) {
      completer.fail(Status.BAD_RESP_ERR, "the peer answered it as a TID write");
      return;
    }
    var segment =
        new Granted(write, offsetOf(write, psn), psn, response, qp.attributes().getPathMtu());
    if (segment.isSound()) {
      granted.add(segment);
      completer.advance(now);
    } else {
      completer.fail(Status.LOC_LEN_ERR, "the peer's TID list does not fit the segment");
    }
  }

  void receiveAck(TransportPacket ack, long now) {
    int index = indexOf(TidHeader.verbsPsn(ack));
    int packet = index < 0 ? -1 : granted.get(index).packetWith(ack.psn());
    boolean positive = Syndrome.isAck(ack.syndrome());
    if (isResyncing() && positive && ack.psn() == resyncPsn) {
      finishResync(index, TidHeader.flowPsn(ack), now);
    } else if (isResyncing() || packet < 0 || packet < granted.get(index).arrived) {
      qp.meters().dropped(Drop.OUT_OF_SEQUENCE);
    } else if (positive) {
      confirm(index, packet + 1, now);
    } else {
      qp.count(TransportCounter.PACKET_SEQ_ERR);
      confirm(index, packet, now);
      rewind();
    }
  }

  boolean hasData() {
    return isResyncing() ? owesResync : nextSegment < granted.size();
  }

  /** Says whether it stopped only because the burst is full. */
  boolean transmit(PacketWriter out, long now) {
    while (hasData()) {
      if (!out.hasRoom()) {
        return true;
      }
      if (isResyncing()) {
        sendResync(out, now);
      } else if (!sendData(granted.get(nextSegment), out, now)) {
        break;
      }
    }
    return false;
  }

  /** Acts on its timer, which has run out. */
  void expire() {
    qp.count(TransportCounter.LOCAL_ACK_TIMEOUT_ERR);
    if (retries++ >= qp.attributes().getRetryCnt()) {
      retries = 0;
      completer.giveUp("the peer did not acknowledge its data");
    }
    resyncPsn = FlowPsn.resyncFrom(granted.getLast().generation);
    owesResync = true;
  }

  private boolean sendData(Granted segment, PacketWriter out, long now) {
    boolean last = nextPacket + 1 == segment.packets;
    Opcode opcode =
        last && segment.endsRequest() ? Opcode.TID_WRITE_DATA_LAST : Opcode.TID_WRITE_DATA;
    TransportPacket packet = segment.begin(opfn, out, opcode, nextPacket);
    int offset = segment.offset + segment.offsetOf(nextPacket);
    MemoryFault fault = Segmenter.finish(qp, segment.request, offset, packet, out);
    if (fault != null) {
      // Earlier writes finish first. Their ACKs bring it back here.
      if (segment.request.equals(qp.sends().oldest())) {
        qp.fail(Segmenter.fail(qp, segment.request, Status.LOC_PROT_ERR, fault.words()));
      }
      return false;
    }
    nextPacket = last ? 0 : nextPacket + 1;
    nextSegment += last ? 1 : 0;
    if (last && !timer.isRunning()) {
      timer.start(qp.attributes(), retries, now);
    }
    return true;
  }

  private void sendResync(PacketWriter out, long now) {
    var _ = opfn.beginControl(out, Opcode.TID_RESYNC, 0, resyncPsn);
    out.finish();
    owesResync = false;
    timer.start(qp.attributes(), retries, now);
    context.counters.setResyncs(context.counters.getResyncs() + 1);
  }

  /** Takes the last packet that the peer has in order, which may be older than all that is here. */
  private void finishResync(int index, int lastFlowPsn, long now) {
    resyncedFlowQp = granted.getLast().flowQp;
    resyncedGeneration = FlowPsn.nextGeneration(granted.getLast().generation);
    resyncedBelow = window.unacked + OpfnWord.WRITE_SEGMENTS;
    resyncPsn = NONE;
    retries = 0;
    if (index >= 0) {
      Granted segment = granted.get(index);
      confirm(index, Math.max(segment.arrived, segment.packetWith(lastFlowPsn) + 1), now);
    }
    var _ = Segment.renumber(granted, resyncedGeneration);
    rewind();
    if (ignoredResponse && !window.awaitsReceiver()) {
      window.rewind();
    }
    ignoredResponse = false;
  }

  /** Notes that the peer has so many packets of one segment, and all of those before it. */
  private void confirm(int index, int packets, long now) {
    Granted segment = granted.get(index);
    segment.arrived = packets;
    int whole = packets == segment.packets ? index + 1 : index;
    for (int i = 0; i < whole; i++) {
      Granted done = granted.removeFirst();
      if (done.endsRequest()) {
        writes--;
        qp.sends().succeed(done.request.length());
      }
    }
    retries = 0;
    nextSegment -= whole;
    if (nextSegment < 0) {
      rewind(); // An earlier try got further than this one has.
    } else if (nextSegment == 0) {
      timer.stop();
    } else {
      timer.start(qp.attributes(), retries, now);
    }
    if (!window.awaitsReceiver()) {
      window.restartTimer(now);
    }
  }

  /** Sends again from the first packet that the peer is not known to have. */
  private void rewind() {
    nextSegment = 0;
    nextPacket = granted.isEmpty() ? 0 : granted.getFirst().arrived;
    timer.stop();
  }

  private boolean isOutdated(TransportPacket response, long psn) {
    int generation = FlowPsn.generation(TidHeader.flowPsn(response));
    int age = Math.floorMod(resyncedGeneration - generation, FlowPsn.RESERVED_GENERATION);
    return psn < resyncedBelow
        && TidHeader.flowQp(response) == resyncedFlowQp
        && age > 0
        && age < STALE_GENERATIONS;
  }

  /** Finds the segment with a verbs PSN, or returns -1. Theirs are consecutive. */
  private int indexOf(int verbsPsn) {
    long index = Psn.BITS_31.unwrap(verbsPsn, window.unacked) - window.unacked + granted.size();
    return index >= 0 && index < granted.size() ? (int) index : -1;
  }

  private static int offsetOf(WorkRequest write, long psn) {
    return (int) (psn - write.start()) * TidList.SEGMENT_BYTES;
  }
}
