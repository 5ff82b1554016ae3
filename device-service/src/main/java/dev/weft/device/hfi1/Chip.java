package dev.weft.device.hfi1;

import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Flaw;
import dev.weft.wire.ib.Framing;
import dev.weft.wire.ib.OpaFraming;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.TransportPacket;
import org.jspecify.annotations.Nullable;

/** Omni-Path's framing, and what the adapter does to every packet that passes through it. */
final class Chip implements Framing {
  private static final int CONTROL_WORD = 8;
  private static final int ICRC_LENGTH = 4;

  final OpcodeStatistics received = new OpcodeStatistics();
  final OpcodeStatistics transmitted = new OpcodeStatistics();
  final SendCounts sent = new SendCounts();
  final ServiceClasses classes;
  final PkeyGuard pkeys;

  /** The connected QP whose turn it is. Any other packet is a datagram or a CNP. */
  @Nullable Hfi1Connection sender;

  /** This turn's partition is one that its port does not hold. */
  boolean lacksPkey;

  private final OpaFraming framing = new OpaFraming();

  Chip(ServiceClasses classes, PkeyGuard pkeys) {
    this.classes = classes;
    this.pkeys = pkeys;
  }

  @Override
  public int headerLength(Envelope envelope) {
    return framing.headerLength(envelope);
  }

  @Override
  public int seal(int start, Envelope envelope, TransportPacket packet) {
    if (sender == null) {
      envelope.becn = packet.opcode() == Opcode.CNP;
      sent.packet(envelope.becn, false);
    } else {
      sender.sending(envelope, packet);
    }
    if (lacksPkey) {
      pkeys.refuseToSend(envelope, packet);
    }
    int length = framing.seal(start, envelope, packet);
    transmitted.count(
        packet.opcode(), CONTROL_WORD + length - (OpaFraming.is16B(envelope) ? 0 : ICRC_LENGTH));
    return length;
  }

  @Override
  public int countedOctets(int length) {
    return framing.countedOctets(length);
  }

  @Override
  public @Nullable Flaw parse(
      byte[] bytes, int start, int length, Envelope envelope, TransportPacket packet) {
    Flaw flaw = framing.parse(bytes, start, length, envelope, packet);
    if (flaw == null) {
      received.count(packet.opcode(), length);
      if (OpaFraming.is16B(envelope)) {
        envelope.serviceLevel = classes.levelOf(envelope.serviceClass);
      }
    }
    return flaw;
  }

  @Override
  public void copyGrh(TransportPacket packet, byte[] into) {
    framing.copyGrh(packet, into);
  }
}
