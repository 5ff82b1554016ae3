package dev.weft.device.packet;

import dev.weft.api.v1.Completion;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Opcode.Extra;
import dev.weft.wire.ib.Opcode.Operation;
import dev.weft.wire.ib.Opcode.Place;
import dev.weft.wire.ib.TransportPacket;
import org.jspecify.annotations.Nullable;

/** Cuts sends and writes into packets. */
public final class Segmenter {
  private Segmenter() {}

  /** Sends one packet of an RC or UC request that has its span, unless its memory is at fault. */
  public static @Nullable MemoryFault send(
      QueuePair qp,
      Opcode.Service service,
      WorkRequest request,
      long psn,
      boolean ackRequest,
      PacketWriter out) {
    int mtu = qp.attributes().getPathMtu();
    int offset = (int) (psn - request.start()) * mtu;
    int left = request.length() - offset;
    Opcode opcode = opcode(service, request, offset == 0, left <= mtu);
    TransportPacket packet =
        out.begin(opcode, Math.min(left, mtu), qp.attributes().getDestQpn(), psn, ackRequest);
    if (opcode.hasReth()) {
      packet.reth(request.remoteAddress(), request.rkey(), left);
    }
    return finish(qp, request, offset, packet, out);
  }

  public static Opcode opcode(
      Opcode.Service service, WorkRequest request, boolean first, boolean last) {
    Extra extra = Extra.NONE;
    if (last && request.hasImmediate()) {
      extra = Extra.IMMEDIATE;
    } else if (last && request.invalidates()) {
      extra = Extra.INVALIDATE;
    }
    Operation operation = request.isSend() ? Operation.SEND : Operation.WRITE;
    return Opcode.of(service, operation, Place.of(first, last), extra);
  }

  /** Adds what a packet carries of its request, and sends it unless that memory is at fault. */
  public static @Nullable MemoryFault finish(
      QueuePair qp, WorkRequest request, int offset, TransportPacket packet, PacketWriter out) {
    Opcode opcode = packet.opcode();
    if (opcode.extra() != Extra.NONE) {
      packet.extra(request.invalidates() ? request.invalidateKey() : (int) request.immediate());
    }
    if (request.isSolicited() && opcode.isLast() && takesReceive(request)) {
      packet.solicit();
    }
    MemoryFault fault =
        qp.memory()
            .gather(
                request.sges(),
                offset,
                packet.bytes(),
                packet.payloadOffset(),
                packet.payloadLength());
    if (fault == null) {
      out.finish();
    }
    return fault;
  }

  /** Says whether a request needs a receive at its peer. */
  public static boolean takesReceive(WorkRequest request) {
    return request.isSend() || request.hasImmediate();
  }

  /** Completes a request with an error. Returns why its QP leaves service. */
  public static String fail(
      QueuePair qp, WorkRequest request, Completion.Status status, String why) {
    String reason = "Its " + request.describe() + " failed with " + status + ": " + why + ".";
    qp.sends().fail(request, status);
    return reason;
  }
}
