package dev.weft.device.tid;

import dev.weft.device.memory.Rights;
import dev.weft.device.meters.TransportCounter;
import dev.weft.device.packet.PacketWriter;
import dev.weft.device.packet.Refusal;
import dev.weft.device.rc.ReceiveExtension;
import dev.weft.device.rc.Responder;
import dev.weft.device.verbs.QueuePair;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.TransportPacket;
import dev.weft.wire.tid.OpfnWord;
import dev.weft.wire.tid.TidHeader;
import dev.weft.wire.tid.TidList;
import org.jspecify.annotations.Nullable;

/** Checks a peer's OPFN and TID requests. It serves the reads, and passes the writes on. */
record TidResponder(QueuePair qp, Opfn opfn, Responder responder, WriteResponder writes)
    implements ReceiveExtension {
  @Override
  public boolean owns(TransportPacket request) {
    return request.opcode().isTid()
        || (request.opcode() == Opcode.COMPARE_SWAP && request.address() == OpfnWord.ADDRESS);
  }

  @Override
  public @Nullable Refusal execute(TransportPacket request, long psn) {
    return switch (request.opcode()) {
      case TID_WRITE_REQ -> {
        Refusal refusal = check(request, Rights.REMOTE_WRITE);
        yield refusal != null ? refusal : writes.accept(request, psn);
      }
      case TID_READ_REQ -> read(request, psn, false);
      default -> responder.acceptAtomic(opfn.answer(request.compare()));
    };
  }

  @Override
  public void repeat(TransportPacket request, long psn) {
    switch (request.opcode()) {
      case TID_WRITE_REQ -> writes.repeat(psn);
      case TID_READ_REQ -> {
        var _ = read(request, psn, true); // A stray copy must not fail the QP.
      }
      default -> responder.repeatAtomic(psn);
    }
  }

  @Override
  public long unfinishedFrom() {
    return writes.unfinishedFrom();
  }

  @Override
  public boolean hasResponses() {
    return writes.hasResponses();
  }

  @Override
  public void respond(PacketWriter out) {
    writes.respond(out);
  }

  private @Nullable Refusal check(TransportPacket request, int right) {
    if (!opfn.isWanted()) {
      return Refusal.invalid("this QP does not use TID RDMA");
    }
    if (request.dmaLength() == 0 || request.dmaLength() % TidList.PAGE != 0) {
      return Refusal.invalid("a TID request's length must be a whole number of pages");
    }
    return responder.checkAccess(request, right);
  }

  private @Nullable Refusal read(TransportPacket request, long psn, boolean duplicate) {
    if (request.dmaLength() > TidList.SEGMENT_BYTES) {
      return Refusal.invalid("a TID read asks for one segment at most");
    }
    int length = (int) request.dmaLength();
    int mtu = qp.attributes().getPathMtu();
    Refusal refusal = check(request, Rights.REMOTE_READ);
    if (refusal != null && refusal.kind() == Refusal.Kind.INVALID_REQUEST) {
      return refusal;
    }
    var segment = new OutboundSegment(psn, length, request, mtu);
    if (!segment.isSound() || segment.packets != Math.ceilDiv(length, mtu)) {
      return Refusal.invalid("its TID list does not fit the segment");
    }
    if (refusal != null) {
      return refusal;
    }
    int rkey = request.rkey();
    long address = request.address();
    refusal =
        responder.acceptRead(
            psn,
            segment.packets,
            (index, out) -> {
              TransportPacket packet = segment.begin(opfn, out, Opcode.TID_READ_RESP, index);
              responder.putAeth(packet);
              TidHeader.putVerbsPsn(packet, psn + index);
              return qp.memory()
                  .remoteRead(
                      rkey,
                      address + segment.offsetOf(index),
                      packet.bytes(),
                      packet.payloadOffset(),
                      packet.payloadLength());
            });
    if (refusal == null && !duplicate) {
      qp.count(TransportCounter.RX_READ_REQUESTS);
    }
    return refusal;
  }
}
