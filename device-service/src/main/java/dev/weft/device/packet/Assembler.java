package dev.weft.device.packet;

import dev.weft.api.v1.Completion;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.memory.Rights;
import dev.weft.device.meters.TransportCounter;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Opcode.Extra;
import dev.weft.wire.ib.Opcode.Operation;
import dev.weft.wire.ib.TransportPacket;
import org.jspecify.annotations.Nullable;

/** Places a connected QP's incoming sends and writes. Its methods return null on success. */
public final class Assembler {
  private final QueuePair qp;
  private final Profile profile;

  // The message that is being received.
  private @Nullable Operation operation;
  private int received;
  private long writeAddress;
  private int writeRkey;
  private long writeLength;

  public Assembler(QueuePair qp, Profile profile) {
    this.qp = qp;
    this.profile = profile;
  }

  /** Checks that a request packet of any kind may come next, and has a legal length. */
  public @Nullable Refusal checkOrder(TransportPacket packet) {
    Opcode opcode = packet.opcode();
    if (opcode.isFirst() ? operation != null : operation != opcode.operation()) {
      return Refusal.invalid("its opcodes came out of order");
    }
    int mtu = qp.attributes().getPathMtu();
    if (opcode.isLast() ? packet.payloadLength() > mtu : packet.payloadLength() != mtu) {
      return Refusal.invalid("its packets do not match this QP's pathMtu");
    }
    return null;
  }

  /** Checks the whole of a write, a read or an atomic, before its first byte moves. */
  public @Nullable Refusal checkAccess(TransportPacket packet, long length, int right) {
    if (!qp.allows(right)) {
      return Refusal.invalid("this QP's access flags do not allow it");
    }
    if (length > Profile.MAX_MESSAGE_BYTES) {
      return Refusal.invalid("it is longer than the largest message");
    }
    MemoryFault fault = qp.memory().check(packet.rkey(), packet.address(), length, right);
    return fault == null ? null : Refusal.of(fault);
  }

  /** Takes a send's or a write's packet that is in order. One that is not ready may come again. */
  public @Nullable Refusal place(TransportPacket packet) {
    Opcode opcode = packet.opcode();
    Refusal refusal = opcode.operation() == Operation.SEND ? placeSend(packet) : placeWrite(packet);
    if (refusal == null) {
      operation = opcode.isLast() ? null : opcode.operation();
      received = opcode.isLast() ? 0 : received + packet.payloadLength();
    }
    return refusal;
  }

  /** Forgets the message in progress. Its receive serves the next. */
  public void abandon() {
    operation = null;
    received = 0;
  }

  /** Completes the QP's oldest receive with what a message's last packet says. */
  public static void complete(QueuePair qp, WorkRequest receive, TransportPacket last, int length) {
    Opcode opcode = last.opcode();
    if (opcode.extra() == Extra.IMMEDIATE) {
      receive.noteImmediate(
          Integer.toUnsignedLong(last.extra()), opcode.operation() == Operation.WRITE);
    } else if (opcode.extra() == Extra.INVALIDATE) {
      receive.noteInvalidated(last.extra());
    }
    receive.noteSolicited(last.solicited());
    qp.receives().succeed(length);
  }

  /** Ends a receive whose own memory is at fault. */
  public static Refusal badReceive(QueuePair qp, WorkRequest receive, MemoryFault fault) {
    String why = "in " + receive.describe() + ", " + fault.words();
    qp.receives().fail(receive, Completion.Status.LOC_PROT_ERR);
    return new Refusal(Refusal.Kind.OPERATION, true, why);
  }

  private @Nullable Refusal placeSend(TransportPacket packet) {
    WorkRequest receive = qp.nextReceive();
    if (receive == null) {
      return notReady();
    }
    int length = packet.payloadLength();
    if (length > receive.length() - received) {
      String why = "it is longer than " + receive.describe();
      qp.count(TransportCounter.RESP_LOCAL_LENGTH_ERROR);
      qp.receives().fail(receive, profile.shortReceive());
      return new Refusal(Refusal.Kind.INVALID_REQUEST, true, why);
    }
    MemoryFault fault = qp.fill(receive, received, packet.bytes(), packet.payloadOffset(), length);
    if (fault != null) {
      return badReceive(qp, receive, fault);
    }
    if (packet.opcode().extra() == Extra.INVALIDATE) {
      fault = qp.memory().remoteInvalidate(packet.extra());
      if (fault != null) {
        return Refusal.of(fault);
      }
    }
    if (packet.opcode().isLast()) {
      complete(qp, receive, packet, received + length);
    }
    return null;
  }

  private @Nullable Refusal placeWrite(TransportPacket packet) {
    Opcode opcode = packet.opcode();
    if (opcode.isFirst()) {
      Refusal refusal = checkAccess(packet, packet.dmaLength(), Rights.REMOTE_WRITE);
      if (refusal != null) {
        return refusal;
      }
      writeAddress = packet.address();
      writeRkey = packet.rkey();
      writeLength = packet.dmaLength();
    }
    int length = packet.payloadLength();
    long left = writeLength - received - length;
    if (opcode.isLast() ? left != 0 : left <= 0) {
      return Refusal.invalid("its packets do not add up to its length");
    }
    WorkRequest receive = null;
    if (opcode.extra() == Extra.IMMEDIATE) {
      receive = qp.nextReceive();
      if (receive == null) {
        return notReady();
      }
    }
    MemoryFault fault =
        qp.memory()
            .remoteWrite(
                writeRkey, writeAddress + received, packet.bytes(), packet.payloadOffset(), length);
    if (fault != null) {
      return Refusal.of(fault);
    }
    if (opcode.isLast()) {
      qp.count(TransportCounter.RX_WRITE_REQUESTS);
    }
    if (receive != null) {
      complete(qp, receive, packet, received + length);
    }
    return null;
  }

  private Refusal notReady() {
    qp.count(TransportCounter.OUT_OF_BUFFER);
    return Refusal.NOT_READY;
  }
}
