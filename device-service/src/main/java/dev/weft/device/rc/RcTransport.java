package dev.weft.device.rc;

import dev.weft.api.v1.Completion;
import dev.weft.device.carrier.Burst;
import dev.weft.device.meters.Drop;
import dev.weft.device.verbs.QueuePair;
import dev.weft.wire.ib.IbPacket;
import dev.weft.wire.ib.Opcode;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One end of a reliable connection, from RTR on. Its driver feeds it packets and the time, collects
 * its packets, and calls {@link #expire} at its {@link #deadline}.
 */
public final class RcTransport {
  /** Keeps a read at the smallest MTU well inside half of the PSN space. */
  public static final int MAX_MESSAGE_BYTES = 1 << 30;

  /** Like real adapters it has a least ACK timeout, 67 ms: a busy laptop is not a lost packet. */
  static final int MIN_TIMEOUT_CODE = 14;

  /** What a timeout of 0 acts as, 4.3 s. On hardware it is endless, and one lost packet a hang. */
  static final int PATIENT_TIMEOUT_CODE = 20;

  private record Sending(SendWindow window, Requester requester, Completer completer) {}

  private final QueuePair qp;
  private final PacketWriter writer;
  private final Responder responder;
  private @Nullable Sending sending;

  /**
   * Starts receiving for a QP that has the attributes of RTR.
   *
   * @param scratch builds its packets, and may be shared by the QPs of one thread
   */
  public RcTransport(QueuePair qp, IbPacket scratch) {
    this.qp = qp;
    writer = new PacketWriter(qp, scratch);
    responder = new Responder(qp, writer);
  }

  /** Finishes a packet that was begun at a burst's next place, and adds it. */
  public static void seal(IbPacket packet, Burst out) {
    int length = packet.seal();
    out.add(length, length - IbPacket.VCRC_LENGTH);
  }

  /** Starts sending, once the QP has the attributes of RTS. */
  public void startSending() {
    var window = new SendWindow(qp.attributes().getSqPsn());
    sending = new Sending(window, new Requester(qp, window, writer), new Completer(qp, window));
  }

  /** Takes an intact RC packet from the peer. Says whether it was a request. */
  public boolean receive(IbPacket packet, long now) {
    Opcode.Operation operation = packet.opcode().operation();
    if (operation != Opcode.Operation.ACKNOWLEDGE && operation != Opcode.Operation.READ_RESPONSE) {
      responder.receive(packet);
      return true;
    }
    if (sending == null) {
      qp.meters().dropped(Drop.OUT_OF_SEQUENCE);
    } else {
      sending.completer.receive(packet, now);
    }
    return false;
  }

  /** Says whether it may have a request to send now. */
  public boolean hasRequests() {
    return sending != null
        && sending.window.isOpen()
        && (sending.window.cursor != null || qp.sends().fresh() != null);
  }

  public boolean hasResponses() {
    return responder.hasOutput();
  }

  /** Gives the P_Key and the SL of the packets that follow. */
  public void setPartition(int pkey, int serviceLevel) {
    writer.setPartition(pkey, serviceLevel);
  }

  /** Fails the oldest request that has been sent, as if its retries were used up. */
  public void giveUp(String why) {
    Objects.requireNonNull(sending).completer.fail(Completion.Status.RETRY_EXC_ERR, why);
  }

  /** Adds requests to a burst. Says whether more are ready. */
  public boolean transmitRequests(Burst out, int slid, long now) {
    writer.setSlid(slid);
    return sending != null && sending.requester.transmit(out, now);
  }

  /** Adds ACKs, NAKs and read responses to a burst. Says whether more are ready. */
  public boolean transmitResponses(Burst out, int slid) {
    writer.setSlid(slid);
    return responder.transmit(out);
  }

  /** When its timer runs out, or {@link Long#MAX_VALUE}. */
  public long deadline() {
    return sending == null ? SendWindow.NEVER : sending.window.deadline;
  }

  /** Acts on its timer, if that has run out. */
  public void expire(long now) {
    if (sending != null && now >= sending.window.deadline) {
      sending.completer.expire();
    }
  }
}
