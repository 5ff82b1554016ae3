package dev.weft.device.rc;

import dev.weft.device.carrier.Burst;
import dev.weft.device.verbs.QueuePair;
import dev.weft.wire.ib.IbPacket;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Pkey;

/** Builds one QP's packets in a burst, addressed to its peer. */
final class PacketWriter {
  private final QueuePair qp;
  private final IbPacket packet;
  private int slid;
  private int pkey = Pkey.FULL | Pkey.DEFAULT;
  private int serviceLevel;

  PacketWriter(QueuePair qp, IbPacket packet) {
    this.qp = qp;
    this.packet = packet;
  }

  void setSlid(int slid) {
    this.slid = slid;
  }

  void setPartition(int pkey, int serviceLevel) {
    this.pkey = pkey;
    this.serviceLevel = serviceLevel;
  }

  IbPacket begin(Burst out, Opcode opcode, int payloadLength, long psn, boolean ackRequest) {
    return packet
        .begin(out.bytes(), out.next(), opcode, payloadLength)
        .lids(slid, qp.attributes().getDlid())
        .partition(pkey, serviceLevel)
        .bth(qp.attributes().getDestQpn(), psn, ackRequest);
  }

  void finish(Burst out) {
    RcTransport.seal(packet, out);
  }
}
