package dev.weft.device.rc;

import dev.weft.api.v1.AsyncEvent;
import dev.weft.device.memory.DomainMemory;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.memory.Rights;
import dev.weft.device.meters.Drop;
import dev.weft.device.meters.TransportCounter;
import dev.weft.device.packet.Assembler;
import dev.weft.device.packet.PacketWriter;
import dev.weft.device.packet.Profile;
import dev.weft.device.packet.Refusal;
import dev.weft.device.verbs.QueuePair;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Psn;
import dev.weft.wire.ib.Syndrome;
import dev.weft.wire.ib.TransportPacket;
import org.jspecify.annotations.Nullable;

/** Carries out a peer's requests in order, and answers them. */
public final class Responder {
  private static final int NO_ANSWER = -1;

  /** Its credits are filled in as it is sent. */
  private static final int ACK = 0;

  private static final Refusal TOO_MANY =
      Refusal.invalid("it is one read or atomic more than maxDestRdAtomic allows");

  private final QueuePair qp;
  private final Profile profile;
  private final Assembler assembler;
  private final FetchQueue fetches = new FetchQueue();
  private long expected;
  private int msn;

  /** The syndrome to send once the fetches before it are served. Later ones merge into it. */
  private int answer = NO_ANSWER;

  /** A NAK has named the expected PSN, so what comes after it is dropped in silence. */
  private boolean nakSent;

  /** Why the QP fails once its last NAK has gone. */
  private @Nullable Refusal failure;

  private @Nullable ReceiveExtension extension;
  private @Nullable PromptAcks prompt;

  Responder(QueuePair qp, Profile profile) {
    this.qp = qp;
    this.profile = profile;
    assembler = new Assembler(qp, profile);
    expected = qp.attributes().getRqPsn();
  }

  public void extend(ReceiveExtension with) {
    extension = with;
  }

  /** Says whether a read or an atomic can be answered now. */
  public boolean isServing() {
    return !fetches.isEmpty() && fetches.first().psn < unfinishedFrom();
  }

  /** Checks the QP's access flags and the memory that a request's RETH names. */
  public @Nullable Refusal checkAccess(TransportPacket request, int right) {
    return assembler.checkAccess(request, request.dmaLength(), right);
  }

  /** Passes the PSNs of a request whose response acknowledges what came before. */
  public void accepted(int psns) {
    expected += psns;
    msn++;
    answer = NO_ANSWER;
  }

  /** Queues the response to an extension's read, which may be a duplicate. */
  public @Nullable Refusal acceptRead(long psn, int packets, ReadServer server) {
    boolean duplicate = psn < expected;
    if (!fetches.takesExempt()
        || qp.attributes().getMaxDestRdAtomic() == 0
        || (duplicate && psn + packets > expected)) {
      return TOO_MANY;
    }
    Fetch read = fetches.add(psn, packets, duplicate);
    read.server = server;
    fetches.exempt(read);
    if (!duplicate) {
      accepted(packets);
    }
    return null;
  }

  /** Queues the answer to an extension's atomic. */
  public @Nullable Refusal acceptAtomic(long original) {
    if (!fetches.takesExempt()) {
      return TOO_MANY;
    }
    fetches.exempt(queueAtomic(original));
    return null;
  }

  public void repeatAtomic(long psn) {
    fetches.repeatAtomic(psn);
  }

  /** Fails the QP over a request that was accepted, with a NAK that names this PSN. */
  public void refuseAt(long psn, Refusal refusal) {
    expected = psn;
    fetches.clear();
    refuse(refusal);
  }

  /** Gives a packet the AETH of an ACK. */
  public void putAeth(TransportPacket packet) {
    putAeth(packet, credits());
  }

  public void putAeth(TransportPacket packet, int syndrome) {
    packet.aeth(syndrome, msn);
  }

  /** Keeps the ACK that is owed from merging, unless it has other responses to wait for. */
  boolean ackAtOnce() {
    if (answer != ACK || !fetches.isEmpty() || unfinishedFrom() < expected) {
      return false;
    }
    prompt = prompt == null ? new PromptAcks() : prompt;
    boolean added = prompt.add(expected - 1, credits(), msn);
    answer = added ? NO_ANSWER : ACK;
    return added;
  }

  boolean hasOutput() {
    return (prompt != null && !prompt.isEmpty())
        || isAnswerDue()
        || isServing()
        || isExtensionDue();
  }

  public void receive(TransportPacket packet) {
    long psn = profile.psn().unwrap(packet.psn(), expected);
    if (failure == null && psn == expected) {
      nakSent = false;
      answer = answer == NO_ANSWER ? NO_ANSWER : ACK;
      Refusal refusal = execute(packet);
      if (refusal != null) {
        refuse(refusal);
      }
      return;
    }
    qp.meters().dropped(Drop.OUT_OF_SEQUENCE);
    if (failure != null && unfinishedFrom() >= expected) {
      return;
    }
    if (psn < expected) {
      qp.count(TransportCounter.DUPLICATE_REQUEST);
      repeat(packet, psn);
    } else {
      qp.count(TransportCounter.OUT_OF_SEQUENCE);
      if (!nakSent) {
        nak(Syndrome.NAK_SEQUENCE);
      }
    }
  }

  /** Says whether it stopped only because the burst is full. */
  boolean transmit(PacketWriter out) {
    if (prompt != null) {
      prompt.transmit(out, qp.attributes().getDestQpn());
    }
    while (isServing() && out.hasRoom()) {
      serve(fetches.first(), out);
    }
    if (extension != null && isExtensionDue() && out.hasRoom()) {
      extension.respond(out);
    }
    if (isAnswerDue() && out.hasRoom()) {
      long psn = answer == ACK ? Math.min(expected, unfinishedFrom()) - 1 : expected;
      begin(out, Opcode.ACKNOWLEDGE, 0, psn).aeth(answer == ACK ? credits() : answer, msn);
      out.finish();
      answer = NO_ANSWER;
      if (failure != null) {
        fail(failure);
      }
    }
    return hasOutput();
  }

  private long unfinishedFrom() {
    return extension == null ? ReceiveExtension.NONE : extension.unfinishedFrom();
  }

  /** The NAK that fails the QP waits until the requests before it have finished. */
  private boolean isAnswerDue() {
    return answer != NO_ANSWER && (failure == null || unfinishedFrom() >= expected);
  }

  private boolean isExtensionDue() {
    return extension != null && extension.hasResponses() && unfinishedFrom() < expected;
  }

  private @Nullable Refusal execute(TransportPacket packet) {
    Refusal disorder = assembler.checkOrder(packet);
    if (disorder != null) {
      return disorder;
    }
    if (extension != null && extension.owns(packet)) {
      return extension.execute(packet, expected);
    }
    return switch (packet.opcode().operation()) {
      case SEND, WRITE -> place(packet);
      default -> acceptFetch(packet);
    };
  }

  private @Nullable Refusal place(TransportPacket packet) {
    Refusal refusal = assembler.place(packet);
    if (refusal == null) {
      expected++;
      msn += packet.opcode().isLast() ? 1 : 0;
      answer = packet.ackRequest() ? ACK : answer;
    }
    return refusal;
  }

  private @Nullable Refusal acceptFetch(TransportPacket packet) {
    if (fetches.serving() >= qp.attributes().getMaxDestRdAtomic()) {
      return TOO_MANY;
    }
    return packet.opcode() == Opcode.READ_REQUEST ? read(packet) : atomic(packet);
  }

  private @Nullable Refusal read(TransportPacket packet) {
    Refusal refusal = checkAccess(packet, Rights.REMOTE_READ);
    if (refusal == null) {
      qp.count(TransportCounter.RX_READ_REQUESTS);
      accepted((int) (queueRead(packet, expected, false).endPsn - expected));
    }
    return refusal;
  }

  private @Nullable Refusal atomic(TransportPacket packet) {
    if (packet.address() % Long.BYTES != 0) {
      return Refusal.invalid("an atomic's address must be a multiple of 8");
    }
    Refusal refusal = assembler.checkAccess(packet, Long.BYTES, Rights.REMOTE_ATOMIC);
    if (refusal != null) {
      return refusal;
    }
    DomainMemory memory = qp.memory();
    MemoryFault fault =
        packet.opcode() == Opcode.FETCH_ADD
            ? memory.fetchAdd(packet.rkey(), packet.address(), packet.swapOrAdd(), 0)
            : memory.compareSwap(
                packet.rkey(), packet.address(), packet.compare(), -1, packet.swapOrAdd(), -1);
    if (fault != null) {
      return Refusal.of(fault);
    }
    qp.count(TransportCounter.RX_ATOMIC_REQUESTS);
    var _ = queueAtomic(memory.original());
    return null;
  }

  private Fetch queueAtomic(long original) {
    int depth = qp.attributes().getMaxDestRdAtomic() + (extension == null ? 0 : 1);
    Fetch atomic = fetches.addAtomic(expected, original, depth);
    accepted(1);
    return atomic;
  }

  /** A duplicate is never carried out again, except that a read is served again. */
  private void repeat(TransportPacket packet, long psn) {
    if (extension != null && extension.owns(packet)) {
      extension.repeat(packet, psn);
      return;
    }
    switch (packet.opcode().operation()) {
      case SEND, WRITE -> answer = packet.ackRequest() && answer == NO_ANSWER ? ACK : answer;
      case READ_REQUEST -> {
        // A stray copy may outlive its region, and must not fail the QP.
        if (fetches.takesExempt()
            && packet.dmaLength() <= (expected - psn) * qp.attributes().getPathMtu()
            && checkAccess(packet, Rights.REMOTE_READ) == null) {
          var _ = queueRead(packet, psn, true);
        }
      }
      default -> fetches.repeatAtomic(psn);
    }
  }

  private Fetch queueRead(TransportPacket packet, long psn, boolean duplicate) {
    int length = (int) packet.dmaLength();
    Fetch read = fetches.add(psn, Psn.packets(length, qp.attributes().getPathMtu()), duplicate);
    read.address = packet.address();
    read.rkey = packet.rkey();
    read.length = length;
    return read;
  }

  private void serve(Fetch fetch, PacketWriter out) {
    if (fetch.atomic) {
      begin(out, Opcode.ATOMIC_ACKNOWLEDGE, 0, fetch.psn)
          .aeth(credits(), msn)
          .atomicAckEth(fetch.original);
    } else {
      MemoryFault fault =
          fetch.server == null
              ? beginReadResponse(fetch, out)
              : fetch.server.beginPacket((int) (fetch.psn - fetch.firstPsn), out);
      if (fault != null && fetch.repeated) {
        fetches.removeFirst();
        return;
      }
      if (fault != null) {
        refuseAt(fetch.psn, Refusal.of(fault));
        return;
      }
    }
    out.finish();
    if (++fetch.psn == fetch.endPsn) {
      fetches.removeFirst();
    }
  }

  private @Nullable MemoryFault beginReadResponse(Fetch read, PacketWriter out) {
    int mtu = qp.attributes().getPathMtu();
    int offset = (int) (read.psn - read.firstPsn) * mtu;
    int length = Math.min(mtu, read.length - offset);
    var place = Opcode.Place.of(offset == 0, read.psn + 1 == read.endPsn);
    Opcode opcode =
        Opcode.of(Opcode.Service.RC, Opcode.Operation.READ_RESPONSE, place, Opcode.Extra.NONE);
    TransportPacket packet = begin(out, opcode, length, read.psn);
    if (opcode.hasAeth()) {
      packet.aeth(credits(), msn);
    }
    return qp.memory()
        .remoteRead(
            read.rkey, read.address + offset, packet.bytes(), packet.payloadOffset(), length);
  }

  private TransportPacket begin(PacketWriter out, Opcode opcode, int length, long psn) {
    return out.begin(opcode, length, qp.attributes().getDestQpn(), psn, false);
  }

  private int credits() {
    int receives = qp.receiveCredits();
    return receives < 0 ? Syndrome.ACK_UNLIMITED : Syndrome.ack(receives);
  }

  private void nak(int syndrome) {
    answer = syndrome;
    nakSent = true;
  }

  private void refuse(Refusal refusal) {
    nak(
        switch (refusal.kind()) {
          case NOT_READY -> Syndrome.rnrNak(qp.attributes().getMinRnrTimer());
          case INVALID_REQUEST -> Syndrome.NAK_INVALID_REQUEST;
          case ACCESS -> Syndrome.NAK_ACCESS;
          case OPERATION -> Syndrome.NAK_OPERATION;
        });
    if (refusal.kind() == Refusal.Kind.ACCESS) {
      qp.count(TransportCounter.RESP_REMOTE_ACCESS_ERRORS);
    }
    if (refusal.kind() != Refusal.Kind.NOT_READY) {
      failure = refusal;
    }
  }

  /** A fault that no completion has reported is an event. */
  private void fail(Refusal refusal) {
    if (profile.raisesRefusals() && !refusal.endedReceive()) {
      AsyncEvent.Type type =
          switch (refusal.kind()) {
            case INVALID_REQUEST -> AsyncEvent.Type.QP_REQ_ERR;
            case ACCESS -> AsyncEvent.Type.QP_ACCESS_ERR;
            case OPERATION, NOT_READY -> AsyncEvent.Type.QP_FATAL;
          };
      qp.raise(type, refusal.sentence());
    }
    qp.fail(refusal.sentence());
  }
}
