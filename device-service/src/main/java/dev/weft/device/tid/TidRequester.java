package dev.weft.device.tid;

import dev.weft.api.v1.SendWr;
import dev.weft.device.memory.SgList;
import dev.weft.device.packet.PacketWriter;
import dev.weft.device.rc.Completer;
import dev.weft.device.rc.SendExtension;
import dev.weft.device.rc.SendWindow;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.tid.TidList;

/** Picks the requests that go as TID RDMA, and keeps them in order with the rest. */
final class TidRequester implements SendExtension {
  final WriteRequester writes;
  final ReadRequester reads;
  private final QueuePair qp;
  private final ReceiveContext context;
  private final Opfn opfn;
  private final SendWindow window;

  /** Where the last request to begin ends, if it is an ordinary read. Otherwise 0. */
  private long ordinaryReadEnd;

  TidRequester(
      QueuePair qp, ReceiveContext context, Opfn opfn, SendWindow window, Completer completer) {
    this.qp = qp;
    this.context = context;
    this.opfn = opfn;
    this.window = window;
    writes = new WriteRequester(qp, context, opfn, window, completer);
    reads = new ReadRequester(qp, context, opfn, window, completer);
  }

  @Override
  public boolean wants(WorkRequest fresh) {
    return fresh.length() >= TidList.SEGMENT_BYTES
        && opfn.covers(fresh)
        && (fresh.opcode() == SendWr.Opcode.RDMA_WRITE
            ? isPages(fresh.remoteAddress(), fresh.length())
            : fresh.opcode() == SendWr.Opcode.RDMA_READ && isPages(fresh.sges()))
        && context.hasPlainPath.test(qp);
  }

  @Override
  public boolean admits(WorkRequest fresh) {
    if (!wants(fresh)) {
      return writes.outstanding() == 0;
    }
    return fresh.isRead()
        ? writes.outstanding() == 0 && ordinaryReadEnd <= window.unacked
        : writes.outstanding() < WriteRequester.MAX_WRITES;
  }

  @Override
  public void begun(WorkRequest request) {
    ordinaryReadEnd = request.isRead() && !request.isExtended() ? request.end() : 0;
    if (request.isExtended() && request.isRead()) {
      reads.begin(request);
    } else if (request.isExtended()) {
      writes.begin(request);
    }
  }

  @Override
  public boolean send(WorkRequest request, PacketWriter out) {
    if (request.isRead()) {
      return reads.sendRequest(request, out);
    }
    if (writes.isResyncing()) {
      return false;
    }
    writes.sendRequest(request, out);
    return true;
  }

  @Override
  public boolean watchesPeer() {
    return writes.awaitsAck();
  }

  @Override
  public void hiddenAnswered(long original) {
    opfn.takeReply(original);
  }

  @Override
  public boolean hiddenUnanswered() {
    return opfn.giveUp();
  }

  private static boolean isPages(SgList sges) {
    for (int i = 0; i < sges.size(); i++) {
      if (!isPages(sges.address(i), sges.length(i))) {
        return false;
      }
    }
    return true;
  }

  private static boolean isPages(long address, int length) {
    return (address | length) % TidList.PAGE == 0;
  }
}
