package dev.weft.device.tid;

import dev.weft.api.v1.Completion.Status;
import dev.weft.api.v1.TidRdma;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.meters.Drop;
import dev.weft.device.packet.PacketWriter;
import dev.weft.device.rc.Completer;
import dev.weft.device.rc.SendWindow;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Psn;
import dev.weft.wire.ib.TransportPacket;
import dev.weft.wire.tid.OpfnWord;
import dev.weft.wire.tid.TidHeader;
import dev.weft.wire.tid.TidList;
import org.jspecify.annotations.Nullable;

/** Carries out a QP's TID reads: it maps each segment, asks for it, and lands the response. */
final class ReadRequester {
  private final QueuePair qp;
  private final ReceiveContext context;
  private final Opfn opfn;
  private final SendWindow window;
  private final Completer completer;
  private final Landing landing;

  /** The read that has segments still to be mapped. No later request has begun. */
  private @Nullable WorkRequest mapping;

  /** The verbs PSN of the first of those. */
  private long unmapped;

  ReadRequester(
      QueuePair qp, ReceiveContext context, Opfn opfn, SendWindow window, Completer completer) {
    this.qp = qp;
    this.context = context;
    this.opfn = opfn;
    this.window = window;
    this.completer = completer;
    landing = new Landing(qp, TidRdma.Role.READ_REQUESTER, context, this::mapMore);
  }

  void begin(WorkRequest read) {
    mapping = read;
    unmapped = read.start();
    context.counters.setReads(context.counters.getReads() + 1);
  }

  /** Asks for the whole of the segment that the window has come to, if that can be mapped. */
  boolean sendRequest(WorkRequest read, PacketWriter out) {
    if (window.next >= unmapped) {
      mapMore();
    }
    for (Segment segment : landing.mapped) {
      if (window.next < segment.verbsPsn + segment.packets) {
        opfn.beginGrant(out, Opcode.TID_READ_REQ, segment)
            .reth(
                read.remoteAddress() + offsetOf(read, segment.verbsPsn),
                read.rkey(),
                segment.length);
        out.finish();
        window.next = segment.verbsPsn + segment.packets;
        return true;
      }
    }
    return false;
  }

  void receiveData(TransportPacket data, long now) {
    if (!landing.isCurrent(data)) {
      qp.meters().dropped(Drop.OUT_OF_SEQUENCE);
      return;
    }
    long psn = Psn.BITS_31.unwrap(TidHeader.verbsPsn(data), window.unacked);
    WorkRequest read = completer.answeredBy(data, psn, now);
    if (read == null) {
      return;
    }
    if (!read.isExtended() || !read.isRead() || !landing.fits(data)) {
      completer.fail(
          Status.BAD_RESP_ERR, "the peer's data does not match its TIDs; compare the pathMtus");
      return;
    }
    Segment segment = landing.mapped.element();
    MemoryFault fault = landing.land(data);
    if (fault != null) {
      completer.fail(Status.LOC_PROT_ERR, fault.words());
      return;
    }
    completer.advance(now);
    if (segment.arrived == segment.packets) {
      window.fetches--;
      mapMore();
    }
  }

  /** Forgets its reads, and gives back what they hold. */
  void clear() {
    mapping = null;
    landing.clear();
  }

  private void mapMore() {
    while (mapping != null && hasRoomFor(mapping)) {
      int offset = offsetOf(mapping, unmapped);
      Segment segment =
          landing.map(unmapped, mapping.sges(), offset, Segment.lengthAt(offset, mapping.length()));
      if (segment == null) {
        break;
      }
      window.beginFetch();
      unmapped += segment.packets;
      mapping = unmapped == mapping.end() ? null : mapping;
    }
    if (mapping == null && landing.mapped.isEmpty()) {
      landing.clear();
    }
    context.callWaiters();
  }

  private boolean hasRoomFor(WorkRequest read) {
    int landed = offsetOf(read, Math.max(read.start(), window.unacked)) / TidList.SEGMENT_BYTES;
    int inFlight = offsetOf(read, unmapped) / TidList.SEGMENT_BYTES - landed;
    return window.admitsFetch()
        && inFlight < Math.min(OpfnWord.READ_SEGMENTS, opfn.peer().readSegments());
  }

  private int offsetOf(WorkRequest read, long psn) {
    return (int) (psn - read.start()) * qp.attributes().getPathMtu();
  }
}
