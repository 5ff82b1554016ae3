package dev.weft.device.hfi1;

import dev.weft.api.v1.Hfi1;
import dev.weft.device.packet.ConnectedTransport;
import dev.weft.device.packet.PacketWriter;
import dev.weft.device.rc.RcTransport;
import dev.weft.device.verbs.QueuePair;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.TransportPacket;

/**
 * An RC or UC transport as hfi1 runs it: it picks PIO or SDMA for each packet, and answers FECN.
 */
final class Hfi1Connection implements ConnectedTransport {
  private static final int FIRST_RUNNING_SIZE = 128;

  /** How its last packet went, while that has not left. Packets leave at the end of their turn. */
  private enum Pending {
    NONE,
    PIO,
    SDMA
  }

  private final Hfi1Engine engine;
  private final QueuePair qp;
  private final ConnectedTransport inner;
  private final int pioLimit;
  private final SendCounts counts = new SendCounts();
  private int runningSize = FIRST_RUNNING_SIZE;
  private Pending pending = Pending.NONE;
  private int acksOwingBecn;
  private boolean responseOwesBecn;
  private boolean nextOwesBecn;

  Hfi1Connection(Hfi1Engine engine, QueuePair qp, ConnectedTransport inner, int pioThreshold) {
    this.engine = engine;
    this.qp = qp;
    this.inner = inner;
    pioLimit = Math.min(pioThreshold, qp.attributes().getPathMtu());
  }

  @Override
  public void receiveRequest(TransportPacket packet) {
    Opcode.Operation operation = packet.opcode().operation();
    if (engine.arrivedWithFecn()
        && inner instanceof RcTransport reliable
        && (operation == Opcode.Operation.SEND || operation == Opcode.Operation.WRITE)) {
      packet.requestAck();
      reliable.receiveRequest(packet);
      if (reliable.ackAtOnce()) {
        acksOwingBecn++;
      } else {
        responseOwesBecn = true;
      }
    } else {
      answerFecn(packet);
      inner.receiveRequest(packet);
    }
  }

  @Override
  public void receiveResponse(TransportPacket packet, long now) {
    answerFecn(packet);
    inner.receiveResponse(packet, now);
  }

  @Override
  public boolean transmitRequests(PacketWriter out, long now) {
    engine.chip.sender = this;
    try {
      return noteSleep(inner.transmitRequests(out, now));
    } finally {
      endTurn();
    }
  }

  @Override
  public boolean transmitResponses(PacketWriter out) {
    engine.chip.sender = this;
    try {
      return noteSleep(inner.transmitResponses(out));
    } finally {
      endTurn();
    }
  }

  @Override
  public void startSending() {
    inner.startSending();
  }

  @Override
  public boolean hasRequests() {
    return inner.hasRequests();
  }

  @Override
  public boolean hasResponses() {
    return inner.hasResponses();
  }

  @Override
  public void giveUp(String why) {
    inner.giveUp(why);
  }

  @Override
  public long deadline() {
    return inner.deadline();
  }

  @Override
  public void expire(long now) {
    inner.expire(now);
  }

  @Override
  public void stop() {
    inner.stop();
  }

  /** Is told of each of its packets, just before that is sealed. */
  void sending(Envelope envelope, TransportPacket packet) {
    if (acksOwingBecn > 0 && packet.opcode() == Opcode.ACKNOWLEDGE) {
      acksOwingBecn--;
      envelope.becn = true;
    } else {
      boolean response = packet.opcode().isResponse();
      envelope.becn = nextOwesBecn || (response && responseOwesBecn);
      nextOwesBecn = false;
      responseOwesBecn &= !response;
    }

    runningSize = (runningSize + packet.payloadLength()) / 2;
    boolean pio =
        pioLimit > 0
            && runningSize <= pioLimit
            && pending != Pending.SDMA
            && suitsPio(packet.opcode());
    counts.packet(pio, pending == Pending.PIO);
    engine.chip.sent.packet(pio, pending == Pending.PIO);
    pending = pio ? Pending.PIO : Pending.SDMA;
  }

  void describe(Hfi1.QpDetail.Builder detail) {
    detail.setRunningSize(runningSize).setSendPath(counts.view());
  }

  private void answerFecn(TransportPacket packet) {
    if (!engine.arrivedWithFecn()) {
      return;
    }
    if (packet.opcode().service() == Opcode.Service.UC
        || packet.opcode() == Opcode.TID_READ_RESP
        || packet.opcode() == Opcode.TID_ACK) {
      engine.sendCnp(packet, qp.attributes().getDestQpn());
      return;
    }
    switch (packet.opcode().operation()) {
      case READ_RESPONSE, ATOMIC_ACKNOWLEDGE ->
          engine.sendCnp(packet, qp.attributes().getDestQpn());
      case ACKNOWLEDGE -> {}
      default -> nextOwesBecn = true;
    }
  }

  private boolean noteSleep(boolean hasMore) {
    if (hasMore && pending != Pending.NONE) {
      counts.slept(pending == Pending.PIO);
      engine.chip.sent.slept(pending == Pending.PIO);
    }
    return hasMore;
  }

  private void endTurn() {
    engine.chip.sender = null;
    pending = Pending.NONE;
  }

  private static boolean suitsPio(Opcode opcode) {
    return switch (opcode.operation()) {
      case SEND, WRITE ->
          opcode.isFirst() && opcode.isLast() && opcode.extra() != Opcode.Extra.INVALIDATE;
      case READ_REQUEST, COMPARE_SWAP, FETCH_ADD, ACKNOWLEDGE, ATOMIC_ACKNOWLEDGE -> true;
      default -> false;
    };
  }
}
