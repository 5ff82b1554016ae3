package dev.weft.device.tid;

import dev.weft.device.packet.PacketWriter;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.TransportPacket;
import dev.weft.wire.tid.FlowPsn;
import dev.weft.wire.tid.TidHeader;
import dev.weft.wire.tid.TidList;

/** A segment as its sender has it: cut into packets, none of which spans two of the peer's TIDs. */
class OutboundSegment extends Segment {
  // For each packet, and for the end: its first page in the segment.
  private final byte[] firstPage = new byte[TidList.SEGMENT_PAGES + 1];

  // For each packet: its entry of the list, and its first page in that.
  private final byte[] entry = new byte[TidList.SEGMENT_PAGES];
  private final byte[] pageInEntry = new byte[TidList.SEGMENT_PAGES];

  /** Takes the flow and the TIDs that a WRITE_RESP or a READ_REQ grants. */
  OutboundSegment(long verbsPsn, int length, TransportPacket grant, int mtu) {
    super(verbsPsn, length);
    tids = TidList.read(grant, length);
    flowQp = TidHeader.flowQp(grant);
    generation = FlowPsn.generation(TidHeader.flowPsn(grant));
    firstSequence = FlowPsn.sequence(TidHeader.flowPsn(grant));
    int pages = length / TidList.PAGE;
    int page = 0;
    for (int i = 0; i < tids.length; i++) {
      int start = page;
      int end = Math.min(pages, start + TidList.pages(tids[i]));
      while (page < end) {
        entry[packets] = (byte) i;
        pageInEntry[packets] = (byte) (page - start);
        page = Math.min(end, page + mtu / TidList.PAGE);
        firstPage[++packets] = (byte) page;
      }
    }
  }

  /** Says whether its TID list covers it, and its flow has sequence numbers for it. */
  final boolean isSound() {
    return packets > 0 && firstSequence + packets <= FlowPsn.RESYNC_SEQUENCE;
  }

  /** Where in the segment a packet's payload starts. */
  final int offsetOf(int packet) {
    return firstPage[packet] * TidList.PAGE;
  }

  /** Begins one of its packets, for the caller to put the payload in. */
  final TransportPacket begin(Opfn opfn, PacketWriter out, Opcode opcode, int index) {
    boolean last = index + 1 == packets;
    int size = offsetOf(index + 1) - offsetOf(index);
    boolean ack = last && opcode != Opcode.TID_READ_RESP;
    TransportPacket packet = opfn.begin(out, opcode, size, flowQp, flowPsn(index), ack);
    TidHeader.aim(
        packet,
        tids[entry[index]],
        pageInEntry[index] * TidList.PAGE,
        last,
        opfn.peer().isUrgent());
    return packet;
  }
}
