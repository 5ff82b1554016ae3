package dev.weft.device.rdmap;

import dev.weft.api.internal.v1.RdmaInit;
import dev.weft.api.v1.Model;
import dev.weft.api.v1.Mpa;
import dev.weft.api.v1.SendWr;
import dev.weft.device.rdmap.Fault.Site;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.iwarp.DdpSegment;
import dev.weft.wire.iwarp.Fpdu;
import dev.weft.wire.iwarp.FpduReader;
import dev.weft.wire.iwarp.RdmapOpcode;
import dev.weft.wire.iwarp.StreamBuffer;
import dev.weft.wire.iwarp.Terminate;
import dev.weft.wire.iwarp.TerminateCause;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * One end of an iWARP stream after MPA's start-up. Its driver feeds it the stream's bytes, cut
 * anywhere, and collects whole FPDUs. Positions count bytes from the first FPDU.
 */
public final class RdmapTransport {
  /** Is told of the one Terminate that a stream can have. The QP is in ERR by then. */
  @FunctionalInterface
  public interface TerminateListener {
    void onTerminate(boolean sent, String description);
  }

  /** Makes deliberate mistakes, to test a peer. */
  @FunctionalInterface
  public interface Spoiler {
    /** May rewrite a segment's header before it is framed. Says whether to send a wrong CRC. */
    boolean spoil(DdpSegment segment);
  }

  private final QueuePair qp;
  private final FaultReports reports;
  private final TerminateListener listener;
  private final boolean knowsExtensions;
  private final boolean knowsInvalidate;
  private final Mpa.Rtr rtr;
  private final Fpdu framing;
  private final Fpdu inboundFraming;
  private final FpduReader reader;
  private final DdpSegment inbound = new DdpSegment();
  private final DdpSegment outbound = new DdpSegment();
  private final Requester requester;
  private final Placer placer;
  private final Responder responder;
  private final Completer completer;

  /** MPA's responder must hear an FPDU before it sends one. */
  private boolean mayTransmit;

  private boolean rtrDue;
  private boolean awaitsSendRtr;
  private boolean responseWentLast;
  private boolean stopped;
  private byte @Nullable [] terminateDue;
  private StreamBuffer in = StreamBuffer.EMPTY;
  private StreamBuffer out = StreamBuffer.EMPTY;
  private @Nullable Spoiler spoiler;
  private long taken;

  /** Starts a QP that has its IRD and ORD, on the terms that MPA's start-up agreed. */
  public RdmapTransport(
      QueuePair qp, RdmaInit terms, Model model, FaultReports reports, TerminateListener listener) {
    this.qp = qp;
    this.reports = reports;
    this.listener = listener;
    knowsExtensions = model.getOpcodesList().contains(SendWr.Opcode.ATOMIC_FETCH_AND_ADD);
    knowsInvalidate = model.getOpcodesList().contains(SendWr.Opcode.SEND_WITH_INV);
    rtr = terms.getRtr();
    framing = new Fpdu(terms.getCrc(), terms.getSendMarkers());
    inboundFraming = new Fpdu(terms.getCrc(), terms.getReceiveMarkers());
    reader = new FpduReader(inboundFraming, this::onSegment);
    completer = new Completer(qp);
    requester = new Requester(qp, completer, framing);
    placer = new Placer(qp);
    responder = new Responder(qp);
    mayTransmit = terms.getInitiator() || terms.getSendFirst();
    rtrDue = terms.getInitiator() && rtr != Mpa.Rtr.RTR_UNSPECIFIED;
    awaitsSendRtr = !terms.getInitiator() && rtr == Mpa.Rtr.SEND;
  }

  /** Takes the stream's next bytes from a heap or direct buffer. Reuse the buffer. */
  public void receive(ByteBuffer bytes, int start, int length) {
    in = in.over(bytes);
    TerminateCause flaw = stopped ? null : reader.feed(in, start, length);
    if (flaw != null) {
      // Even a damaged FPDU shows that the initiator is ready for the Terminate.
      mayTransmit = true;
      terminate(new Violation(Site.STREAM, flaw, null, "an FPDU was damaged"));
    }
  }

  /** Has each outgoing segment pass a spoiler, or with null, none. */
  public void spoilWith(@Nullable Spoiler spoiler) {
    this.spoiler = spoiler;
  }

  /**
   * The bytes of the FPDUs that it has carried out. A refused one is left out, so that its sender
   * never sees it succeed.
   */
  public long taken() {
    return taken;
  }

  /** Takes the peer's {@link #taken}, or as much as a real socket has accepted. */
  public void acknowledge(long position) {
    if (!stopped) {
      completer.acknowledge(position);
    }
  }

  /** Builds the next FPDU to fit a TCP payload. Returns its length, or 0 if none is ready. */
  public int nextFpdu(ByteBuffer bytes, int start, int tcpPayload) {
    out = out.over(bytes);
    return next(start, framing.maxSegment(tcpPayload));
  }

  /** The bytes of the FPDUs that it has built. */
  public long built() {
    return framing.position();
  }

  /** Says whether it has ended. At most a Terminate is then left to send. */
  public boolean isStopped() {
    return stopped;
  }

  /** Says whether all the work that still can finish has, so that FIN may follow. */
  public boolean isDrained(boolean peerHasClosed) {
    if (!mayTransmit || stopped) {
      return !mayTransmit || terminateDue == null;
    }
    WorkRequest oldest = qp.sends().oldest();
    return !rtrDue
        && !responder.hasWork()
        && !requester.isMidMessage()
        && (oldest == null || (peerHasClosed && oldest.fetches()));
  }

  /** Ends the stream with a Terminate that blames this end. */
  public void terminate(String why) {
    if (!stopped) {
      sendTerminate(Terminate.encode(TerminateCause.LOCAL_CATASTROPHIC.code(), null), why, null);
    }
  }

  /** Frees what an idle stream has no need of. */
  public void trim() {
    reader.trim();
  }

  /** Lets go of the QP. If that has failed under a live connection, the peer is told. */
  public void stop() {
    if (!stopped && !qp.connection().isEmpty()) {
      terminateDue = Terminate.encode(TerminateCause.LOCAL_CATASTROPHIC.code(), null);
      stopped = true;
      listener.onTerminate(true, Terminate.describe(terminateDue));
    }
    stopped = true;
  }

  private int next(int start, int limit) {
    if (!mayTransmit || !build(out, start + Fpdu.SEGMENT_OFFSET, limit)) {
      return 0;
    }
    boolean badCrc = spoiler != null && spoiler.spoil(outbound);
    int length = framing.seal(out, start, outbound.length());
    if (badCrc) {
      Fpdu.spoilCrc(out, start + length);
    }
    return length;
  }

  private boolean build(StreamBuffer bytes, int start, int limit) {
    try {
      if (!stopped && buildMessage(bytes, start, limit)) {
        return true;
      }
    } catch (Violation violation) {
      terminate(violation);
    }
    if (terminateDue == null) {
      return false;
    }
    Terminate.build(outbound, bytes, start, terminateDue);
    terminateDue = null;
    return true;
  }

  /** Requests and read responses take turns, a whole message at a time. */
  private boolean buildMessage(StreamBuffer bytes, int start, int limit) throws Violation {
    if (rtrDue) {
      rtrDue = false;
      requester.buildRtr(rtr, outbound, bytes, start);
      return true;
    }
    boolean requestFirst =
        !responder.hasWork()
            || requester.isMidMessage()
            || (responseWentLast && !responder.isMidMessage());
    if (requestFirst && requester.build(outbound, bytes, start, limit)) {
      responseWentLast = false;
      return true;
    }
    responseWentLast = true;
    return !stopped && responder.build(outbound, bytes, start, limit);
  }

  private void onSegment(StreamBuffer bytes, int start, int length) {
    if (stopped) {
      return;
    }
    mayTransmit = true;
    try {
      TerminateCause flaw = inbound.parse(bytes, start, length);
      if (flaw != null) {
        throw new Violation(Site.STREAM, flaw, inbound, "a segment's header is wrong");
      }
      carryOut(inbound);
      taken = inboundFraming.position();
    } catch (Violation violation) {
      terminate(violation);
    }
  }

  private void carryOut(DdpSegment segment) throws Violation {
    RdmapOpcode opcode = segment.opcode();
    if ((opcode.isExtension() && !knowsExtensions) || (opcode.invalidates() && !knowsInvalidate)) {
      throw new Violation(
          Site.STREAM,
          TerminateCause.UNEXPECTED_OPCODE,
          segment,
          "this adapter does not know " + opcode);
    }
    if (awaitsSendRtr) {
      awaitsSendRtr = false;
      if (opcode == RdmapOpcode.SEND && segment.isLast() && segment.payloadLength() == 0) {
        placer.takeRtr(segment);
        return;
      }
    }
    switch (opcode) {
      case WRITE -> placer.placeWrite(segment);
      case SEND, SEND_INVALIDATE, SEND_SOLICITED, SEND_SOLICITED_INVALIDATE ->
          placer.placeSend(segment);
      case IMMEDIATE, IMMEDIATE_SOLICITED -> placer.placeImmediate(segment);
      case READ_REQUEST -> responder.acceptRead(segment);
      case ATOMIC_REQUEST -> responder.acceptAtomic(segment);
      case READ_RESPONSE -> completer.placeRead(segment);
      case ATOMIC_RESPONSE -> completer.placeAtomic(segment);
      case TERMINATE -> takeTerminate(Terminate.payloadOf(segment));
    }
  }

  private void takeTerminate(byte[] payload) {
    stopped = true;
    String cause = Terminate.describe(payload);
    String reason = "Its peer sent a Terminate: " + cause + ".";
    reports.raisePeerTerminate(qp, Terminate.codeOf(payload), reason);
    qp.fail(reason);
    listener.onTerminate(false, cause);
  }

  private void terminate(Violation violation) {
    if (!stopped) {
      byte[] payload = Terminate.encode(reports.terminateCode(violation.fault), violation.faulty);
      sendTerminate(payload, String.valueOf(violation.getMessage()), violation);
    }
  }

  /** With no violation, it is what the user asked for, and raises no event. */
  private void sendTerminate(byte[] payload, String why, @Nullable Violation violation) {
    stopped = true;
    terminateDue = payload;
    String cause = Terminate.describe(payload);
    String reason = "It sent a Terminate because " + why + ": " + cause + ".";
    if (violation != null) {
      reports.raise(qp, violation.fault, reason);
      if (violation.queue != null && violation.request != null) {
        violation.queue.fail(violation.request, reports.status(violation.fault));
      }
    }
    qp.fail(reason);
    listener.onTerminate(true, cause);
  }
}
