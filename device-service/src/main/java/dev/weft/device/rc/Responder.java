package dev.weft.device.rc;

import dev.weft.api.v1.Completion;
import dev.weft.device.carrier.Burst;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.memory.Rights;
import dev.weft.device.meters.Drop;
import dev.weft.device.meters.TransportCounter;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.ib.IbPacket;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Psn;
import dev.weft.wire.ib.Syndrome;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Carries out a peer's requests in order, and answers them. */
final class Responder {
  private static final int NO_ANSWER = -1;

  /** A read whose response is still to be sent. */
  private static final class Read {
    final long firstPsn;
    final int packets;
    final long address;
    final int rkey;
    final int length;
    final boolean repeated;
    int sent;

    Read(long firstPsn, IbPacket request, int mtu, boolean repeated) {
      this.firstPsn = firstPsn;
      this.address = request.address();
      this.rkey = request.rkey();
      this.length = (int) request.dmaLength();
      this.packets = Psn.packets(length, mtu);
      this.repeated = repeated;
    }
  }

  private final QueuePair qp;
  private final PacketWriter writer;
  private final int mtu;
  private final Deque<Read> reads = new ArrayDeque<>(0);
  private long expected;
  private int msn;

  /** The syndrome to send once the reads before it are served. Later ones merge into it. */
  private int answer = NO_ANSWER;

  /** A NAK has named the expected PSN, so what comes after it is dropped in silence. */
  private boolean nakSent;

  /** Why the QP fails once its last NAK has gone. */
  private @Nullable String failure;

  // The message that is being received.
  private Opcode.@Nullable Operation operation;
  private int received;
  private long writeAddress;
  private int writeRkey;
  private long writeLength;

  Responder(QueuePair qp, PacketWriter writer) {
    this.qp = qp;
    this.writer = writer;
    mtu = qp.attributes().getPathMtu();
    expected = qp.attributes().getRqPsn();
  }

  boolean hasOutput() {
    return answer != NO_ANSWER || !reads.isEmpty();
  }

  void receive(IbPacket packet) {
    long psn = Psn.unwrap(packet.psn(), expected);
    if (failure == null && psn == expected) {
      nakSent = false;
      answer = answer == NO_ANSWER ? NO_ANSWER : Syndrome.ACK;
      execute(packet);
      return;
    }
    qp.meters().dropped(Drop.OUT_OF_SEQUENCE);
    if (failure == null) {
      qp.count(
          psn < expected ? TransportCounter.DUPLICATE_REQUEST : TransportCounter.OUT_OF_SEQUENCE);
    }
    if (failure == null && psn < expected) {
      repeat(packet, psn);
    } else if (failure == null && !nakSent) {
      nak(Syndrome.NAK_SEQUENCE);
    }
  }

  /** Says whether it stopped only because the burst is full. */
  boolean transmit(Burst out) {
    while (!reads.isEmpty() && out.hasRoom()) {
      serve(reads.element(), out);
    }
    if (answer != NO_ANSWER && out.hasRoom()) {
      long psn = answer == Syndrome.ACK ? expected - 1 : expected;
      writer.begin(out, Opcode.ACKNOWLEDGE, 0, psn, false).aeth(answer, msn);
      writer.finish(out);
      answer = NO_ANSWER;
      if (failure != null) {
        qp.fail(failure);
      }
    }
    return hasOutput();
  }

  private void execute(IbPacket packet) {
    Opcode opcode = packet.opcode();
    int length = packet.payloadLength();
    if (opcode.isFirst() ? operation != null : operation != opcode.operation()) {
      refuse(Syndrome.NAK_INVALID_REQUEST, "its opcodes came out of order");
    } else if (opcode.isLast() ? length > mtu : length != mtu) {
      refuse(Syndrome.NAK_INVALID_REQUEST, "its packets do not match this QP's pathMtu");
    } else if (opcode == Opcode.READ_REQUEST) {
      acceptRead(packet);
    } else if (opcode.operation() == Opcode.Operation.SEND
        ? placeSend(packet)
        : placeWrite(packet)) {
      expected++;
      operation = opcode.isLast() ? null : opcode.operation();
      received = opcode.isLast() ? 0 : received + length;
      msn += opcode.isLast() ? 1 : 0;
      if (packet.ackRequest()) {
        answer = Syndrome.ACK;
      }
    }
  }

  private boolean placeSend(IbPacket packet) {
    WorkRequest receive = qp.receives().oldest();
    if (receive == null) {
      qp.count(TransportCounter.OUT_OF_BUFFER);
      nak(Syndrome.rnrNak(qp.attributes().getMinRnrTimer()));
      return false;
    }
    int length = packet.payloadLength();
    if (length > receive.length() - received) {
      qp.receives().fail(receive, Completion.Status.LOC_LEN_ERR);
      return refuse(Syndrome.NAK_INVALID_REQUEST, "it is longer than " + receive.describe());
    }
    MemoryFault fault = qp.fill(receive, received, packet.bytes(), packet.payloadOffset(), length);
    if (fault != null) {
      qp.receives().fail(receive, Completion.Status.LOC_PROT_ERR);
      return refuse(Syndrome.NAK_OPERATION, "in " + receive.describe() + ", " + fault.words());
    }
    if (packet.opcode().isLast()) {
      qp.receives().succeed(received + length);
    }
    return true;
  }

  private boolean placeWrite(IbPacket packet) {
    if (packet.opcode().isFirst()) {
      if (!admits(packet, Rights.REMOTE_WRITE)) {
        return false;
      }
      writeAddress = packet.address();
      writeRkey = packet.rkey();
      writeLength = packet.dmaLength();
    }
    int length = packet.payloadLength();
    long left = writeLength - received - length;
    if (packet.opcode().isLast() ? left != 0 : left <= 0) {
      return refuse(Syndrome.NAK_INVALID_REQUEST, "its packets do not add up to its length");
    }
    MemoryFault fault =
        qp.memory()
            .remoteWrite(
                writeRkey, writeAddress + received, packet.bytes(), packet.payloadOffset(), length);
    if (fault == null && packet.opcode().isLast()) {
      qp.count(TransportCounter.RX_WRITE_REQUESTS);
    }
    return fault == null || refuse(fault);
  }

  private void acceptRead(IbPacket packet) {
    int serving = 0;
    for (Read read : reads) {
      serving += read.repeated ? 0 : 1;
    }
    if (serving >= qp.attributes().getMaxDestRdAtomic()) {
      refuse(Syndrome.NAK_INVALID_REQUEST, "it is one read more than maxDestRdAtomic allows");
    } else if (admits(packet, Rights.REMOTE_READ)) {
      var read = new Read(expected, packet, mtu, false);
      reads.add(read);
      qp.count(TransportCounter.RX_READ_REQUESTS);
      expected += read.packets;
      msn++;
      answer = NO_ANSWER; // Its response acknowledges what came before.
    }
  }

  /** Checks the whole of a write or a read, before its first byte moves. */
  private boolean admits(IbPacket packet, int right) {
    if (!qp.allows(right)) {
      return refuse(Syndrome.NAK_INVALID_REQUEST, "this QP's access flags do not allow it");
    }
    if (packet.dmaLength() > RcTransport.MAX_MESSAGE_BYTES) {
      return refuse(Syndrome.NAK_INVALID_REQUEST, "it is longer than the largest message");
    }
    MemoryFault fault =
        qp.memory().check(packet.rkey(), packet.address(), packet.dmaLength(), right);
    return fault == null || refuse(fault);
  }

  /** A duplicate is never carried out again, except that a read is served again. */
  private void repeat(IbPacket packet, long psn) {
    if (packet.opcode() != Opcode.READ_REQUEST) {
      if (packet.ackRequest() && answer == NO_ANSWER) {
        answer = Syndrome.ACK;
      }
    } else if (qp.allows(Rights.REMOTE_READ) && packet.dmaLength() <= (expected - psn) * mtu) {
      // The requester has gone back to here, and will ask again for what follows.
      reads.removeIf(read -> read.firstPsn + read.packets > psn);
      reads.add(new Read(psn, packet, mtu, true));
    }
  }

  private void serve(Read read, Burst out) {
    int offset = read.sent * mtu;
    int length = Math.min(mtu, read.length - offset);
    boolean last = read.sent + 1 == read.packets;
    Opcode opcode = Opcode.of(Opcode.Operation.READ_RESPONSE, read.sent == 0, last);
    IbPacket packet = writer.begin(out, opcode, length, read.firstPsn + read.sent, false);
    if (opcode.hasAeth()) {
      packet.aeth(Syndrome.ACK, msn);
    }
    MemoryFault fault =
        qp.memory()
            .remoteRead(
                read.rkey, read.address + offset, out.bytes(), packet.payloadOffset(), length);
    if (fault != null) {
      expected = read.firstPsn + read.sent; // The NAK names this packet.
      reads.clear();
      refuse(fault);
      return;
    }
    writer.finish(out);
    read.sent++;
    if (last) {
      reads.remove();
    }
  }

  private void nak(int syndrome) {
    answer = syndrome;
    nakSent = true;
  }

  private boolean refuse(MemoryFault fault) {
    boolean ourFault = fault == MemoryFault.NO_BACKING;
    if (!ourFault) {
      qp.count(TransportCounter.RESP_REMOTE_ACCESS_ERRORS);
    }
    return refuse(ourFault ? Syndrome.NAK_OPERATION : Syndrome.NAK_ACCESS, fault.words());
  }

  /** Always returns false, for "not carried out". */
  private boolean refuse(int syndrome, String why) {
    nak(syndrome);
    failure = "It refused a request from its peer: " + why + ".";
    return false;
  }
}
