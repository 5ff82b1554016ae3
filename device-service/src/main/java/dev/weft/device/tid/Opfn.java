package dev.weft.device.tid;

import dev.weft.api.v1.OpfnNegotiation;
import dev.weft.api.v1.OpfnNegotiation.State;
import dev.weft.device.packet.PacketWriter;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.TransportPacket;
import dev.weft.wire.tid.OpfnWord;
import dev.weft.wire.tid.TidHeader;
import dev.weft.wire.tid.TidList;
import org.jspecify.annotations.Nullable;

/** One QP's negotiation, and the headers that follow from it. */
final class Opfn {
  private final QueuePair qp;
  private State state;
  private @Nullable OpfnWord local;
  private @Nullable OpfnWord remote;

  /** The latest offer. Until one has come, the peer is taken to be like this QP. */
  private OpfnWord peer;

  /** Its request is in the send queue. */
  private boolean asking;

  private boolean gaveUp;

  /** The requests up to this serial were posted before TID RDMA was agreed. */
  private long postedBefore;

  Opfn(QueuePair qp, boolean allowed) {
    this.qp = qp;
    peer = offer();
    boolean wanted = allowed && qp.attributes().getPathMtu() >= TidList.PAGE;
    state = wanted ? State.WAITING : State.UNWANTED;
  }

  boolean isWanted() {
    return state != State.UNWANTED;
  }

  /** Says whether TID RDMA was agreed when a request was posted, and still is. */
  boolean covers(WorkRequest request) {
    return state == State.ENABLED && request.serial() > postedBefore;
  }

  OpfnWord peer() {
    return peer;
  }

  /** Asks, if it has yet to. The QP is in RTS, and its peer is known to speak OPFN. */
  void ask() {
    if (state == State.WAITING) {
      state = State.REQUESTED;
      if (!asking) {
        asking = true;
        local = offer();
        qp.sends().addHidden(OpfnWord.ADDRESS, local.bits());
      }
    }
  }

  /** Asks again, for a QP that is back in RTS and may have another timeout. */
  void renew() {
    if (state == State.ENABLED || state == State.DECLINED) {
      state = State.WAITING;
      gaveUp = false;
      ask();
    }
  }

  /** Takes the peer's request, and returns the reply. */
  long answer(long word) {
    take(word);
    local = isWanted() ? offer() : OpfnWord.DECLINED;
    return local.bits();
  }

  void takeReply(long word) {
    asking = false;
    take(word);
  }

  /** Leaves TID RDMA off, since no reply came. Says whether that is news. */
  boolean giveUp() {
    boolean first = !gaveUp;
    gaveUp = true;
    state = State.DECLINED;
    return first;
  }

  /** Begins a packet that carries no data. */
  TransportPacket beginControl(PacketWriter out, Opcode opcode, int length, long psn) {
    return begin(out, opcode, length, peer.kdethQp(), psn, !opcode.isResponse());
  }

  /** Begins a WRITE_RESP or a READ_REQ, which grants the peer a mapped segment. */
  TransportPacket beginGrant(PacketWriter out, Opcode opcode, Segment segment) {
    TransportPacket packet =
        beginControl(out, opcode, Integer.BYTES * segment.tids.length, segment.verbsPsn);
    TidHeader.putFlow(packet, segment.flowPsn(0), segment.flowQp);
    TidList.put(packet, segment.tids);
    return packet;
  }

  TransportPacket begin(
      PacketWriter out, Opcode opcode, int length, int bthQp, long psn, boolean ackRequest) {
    TransportPacket packet = out.begin(opcode, length, bthQp, psn, ackRequest);
    TidHeader.begin(packet, peer.jobKey(), qp.attributes().getDestQpn());
    return packet;
  }

  OpfnNegotiation view() {
    return OpfnNegotiation.newBuilder()
        .setState(state)
        .setLocalWord(local == null ? "" : local.toString())
        .setRemoteWord(remote == null ? "" : remote.toString())
        .build();
  }

  private void take(long word) {
    remote = new OpfnWord(word);
    peer = remote.isOffer() ? remote : peer;
    if (isWanted() && !gaveUp) {
      postedBefore = state == State.ENABLED ? postedBefore : qp.sends().posted();
      state = remote.isOffer() ? State.ENABLED : State.DECLINED;
    }
  }

  private OpfnWord offer() {
    return OpfnWord.offer(ReceiveContext.NUMBER, qp.attributes().getTimeout());
  }
}
