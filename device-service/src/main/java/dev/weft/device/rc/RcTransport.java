package dev.weft.device.rc;

import dev.weft.device.meters.Drop;
import dev.weft.device.packet.ConnectedTransport;
import dev.weft.device.packet.PacketWriter;
import dev.weft.device.packet.Profile;
import dev.weft.device.verbs.QueuePair;
import dev.weft.wire.ib.TransportPacket;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One end of a reliable connection. */
public class RcTransport implements ConnectedTransport {
  private record Sending(SendWindow window, Requester requester, Completer completer) {}

  protected final Responder responder;
  private final QueuePair qp;
  private final Profile profile;
  private final BooleanSupplier migrate;
  private @Nullable Sending sending;

  /**
   * Starts receiving for a QP that has the attributes of RTR.
   *
   * @param migrate moves the QP to its alternate path once the retries are used up, and says
   *     whether there was one
   */
  public RcTransport(QueuePair qp, Profile profile, BooleanSupplier migrate) {
    this.qp = qp;
    this.profile = profile;
    this.migrate = migrate;
    responder = new Responder(qp, profile);
  }

  @Override
  public void startSending() {
    var window = new SendWindow(qp, profile);
    var completer = new Completer(qp, window, profile.psn(), migrate);
    window.extension = extendSending(window, completer);
    sending = new Sending(window, new Requester(qp, window), completer);
  }

  /** Makes a model's extension of the sending side, if it has one. */
  protected @Nullable SendExtension extendSending(SendWindow window, Completer completer) {
    return null;
  }

  @Override
  public void receiveRequest(TransportPacket packet) {
    if (packet.opcode().isTid()) {
      qp.meters().dropped(Drop.UNSUPPORTED);
    } else {
      responder.receive(packet);
    }
  }

  /**
   * Has the ACK that the last request asked for go by itself, ahead of any other. Says whether it
   * will: one that is behind a read or an atomic does not, nor does a NAK.
   */
  public final boolean ackAtOnce() {
    return responder.ackAtOnce();
  }

  @Override
  public void receiveResponse(TransportPacket packet, long now) {
    if (sending == null) {
      qp.meters().dropped(Drop.OUT_OF_SEQUENCE);
    } else if (packet.opcode().isTid()) {
      qp.meters().dropped(Drop.UNSUPPORTED);
    } else {
      sending.completer.receive(packet, now);
    }
  }

  @Override
  public boolean hasRequests() {
    return sending != null
        && sending.window.isOpen()
        && (sending.window.cursor != null || qp.sends().fresh() != null);
  }

  @Override
  public boolean hasResponses() {
    return responder.hasOutput();
  }

  @Override
  public boolean transmitRequests(PacketWriter out, long now) {
    return sending != null && sending.requester.transmit(out, now);
  }

  @Override
  public boolean transmitResponses(PacketWriter out) {
    return responder.transmit(out);
  }

  @Override
  public void giveUp(String why) {
    Objects.requireNonNull(sending).completer.giveUp(why);
  }

  @Override
  public long deadline() {
    return sending == null ? NEVER : sending.window.timer.deadline();
  }

  @Override
  public void expire(long now) {
    if (sending != null && sending.window.timer.runsOut(now)) {
      sending.completer.expire();
    }
  }
}
