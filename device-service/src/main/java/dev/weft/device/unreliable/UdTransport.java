package dev.weft.device.unreliable;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Qp;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.meters.Drop;
import dev.weft.device.meters.TransportCounter;
import dev.weft.device.packet.Assembler;
import dev.weft.device.packet.PacketWriter;
import dev.weft.device.packet.Segmenter;
import dev.weft.device.verbs.AddressVector;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Framing;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.TransportPacket;
import org.jspecify.annotations.Nullable;

/** An unreliable datagram QP, from RTR on. A message is one packet. */
public final class UdTransport {
  private final QueuePair qp;
  private final byte[] grh = new byte[Framing.GRH_LENGTH];
  private long next;

  public UdTransport(QueuePair qp) {
    this.qp = qp;
  }

  /** Starts sending, once the QP has the attributes of RTS. */
  public void startSending() {
    next = qp.attributes().getSqPsn();
  }

  /** Where its next datagram goes, if it has one to send. */
  public @Nullable AddressVector nextDestination() {
    WorkRequest fresh = qp.sends().fresh();
    return fresh == null || qp.state() != Qp.State.RTS ? null : fresh.destination();
  }

  /** Adds datagrams for as long as they go to one place, whose path has this MTU. */
  public void transmit(PacketWriter out, AddressVector to, int mtu) {
    WorkRequest request;
    while (out.hasRoom() && to.equals(nextDestination()) && (request = qp.nextSend()) != null) {
      qp.sends().begin();
      if (request.length() > mtu) {
        String why = "it is longer than the path's MTU of " + mtu;
        qp.failSends(Segmenter.fail(qp, request, Completion.Status.LOC_LEN_ERR, why));
        return;
      }
      Opcode opcode = Segmenter.opcode(Opcode.Service.UD, request, true, true);
      int qkey = request.remoteQkey() < 0 ? qp.attributes().getQkey() : request.remoteQkey();
      TransportPacket packet =
          out.begin(opcode, request.length(), request.remoteQpn(), next++, false)
              .deth(qkey, qp.qpn());
      MemoryFault fault = Segmenter.finish(qp, request, 0, packet, out);
      if (fault == null) {
        qp.sends().succeed(request.length());
      } else {
        qp.failSends(Segmenter.fail(qp, request, Completion.Status.LOC_PROT_ERR, fault.words()));
      }
    }
  }

  /** Takes an intact datagram, which the framing has just parsed. */
  public void receive(TransportPacket packet, Envelope from, Framing framing) {
    if (packet.qkey() != qp.attributes().getQkey()) {
      drop(TransportCounter.QKEY_VIOLATIONS);
      return;
    }
    WorkRequest receive = qp.nextReceive();
    int length = Framing.GRH_LENGTH + packet.payloadLength();
    if (receive == null || length > receive.length()) {
      drop(
          receive == null
              ? TransportCounter.OUT_OF_BUFFER
              : TransportCounter.RESP_LOCAL_LENGTH_ERROR);
      return;
    }
    if (from.global) {
      framing.copyGrh(packet, grh);
    }
    MemoryFault fault = qp.fill(receive, 0, grh, 0, from.global ? grh.length : 0);
    if (fault == null) {
      fault =
          qp.fill(
              receive, grh.length, packet.bytes(), packet.payloadOffset(), packet.payloadLength());
    }
    if (fault == null) {
      receive.noteSource(packet.sourceQp(), from.slid, from.serviceLevel, from.global);
      Assembler.complete(qp, receive, packet, length);
    } else {
      qp.fail(Assembler.badReceive(qp, receive, fault).sentence());
    }
  }

  private void drop(TransportCounter why) {
    qp.count(why);
    qp.meters().dropped(Drop.REFUSED);
  }
}
