package dev.weft.device.responder;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.RecvWr;
import dev.weft.api.v1.Responder;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.Sge;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.memory.Region;
import dev.weft.device.memory.Registration;
import dev.weft.device.verbs.CompletionQueue;
import dev.weft.device.verbs.ProtectionDomain;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.Verbs;
import dev.weft.kit.error.ApiException;
import java.net.ProtocolException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A responder's dealings with one client. Its QP and its region are in a PD of their own, so the
 * client can reach no other memory, and deleting the PD frees everything.
 */
final class Conversation {
  private static final int BATCH = 2 * Echo.SLOTS;

  final QueuePair qp;
  private final Responders owner;
  private final Responders.Station station;
  private final String connection;
  private final CompletionQueue cq;
  private final Protocol protocol;
  private final EventLoop.Alarm idle;
  private long lastHeard;
  private @Nullable String failure;
  private boolean over;

  /** Makes its objects and posts its first receives, or refuses and leaves nothing. */
  Conversation(Responders owner, Responders.Station station, String connection) {
    this.owner = owner;
    this.station = station;
    this.connection = connection;
    Verbs verbs = owner.verbs;
    ProtectionDomain domain = verbs.createPd("");
    String pd = domain.view().getName();
    try {
      Responder.Kind kind = station.served.getKind();
      var needs = Responders.Needs.of(kind);
      qp = verbs.createQp(needs.qp().toBuilder().setPd(pd).build());
      owner.adapter.prepare(qp);
      Region region = verbs.regions().create(needs.region().toBuilder().setPd(pd).build());
      protocol =
          kind == Responder.Kind.ECHO ? new Echo(this, region) : new RpingServer(this, region);
    } catch (ApiException refusal) {
      verbs.deletePd(domain, true);
      throw refusal;
    }
    cq = verbs.cqs().require(qp.view().getSendCq());
    idle = owner.loop.alarm(this::checkIdle);
    lastHeard = owner.loop.now();
    checkIdle();
    poll();
    station.served.setClients(station.served.getClients() + 1);
    station.served.setActiveClients(station.served.getActiveClients() + 1);
  }

  static Sge sge(Region region, int offset, int length) {
    Registration mr = region.registration();
    return Sge.newBuilder()
        .setAddress(mr.address() + offset)
        .setLength(length)
        .setLkey(mr.key())
        .build();
  }

  void post(SendWr.Builder request) {
    owner.adapter.post(qp, request.build());
  }

  void postReceive(long wrId, Sge buffer) {
    owner.adapter.post(qp, RecvWr.newBuilder().setWrId(wrId).addSges(buffer).build());
  }

  void countAnswer(int bytes) {
    Responder.Builder served = station.served;
    served.setMessages(served.getMessages() + 1).setBytes(served.getBytes() + bytes);
  }

  /** Its QP is being deleted. */
  void end() {
    over = true;
    idle.cancel();
    station.served.setActiveClients(station.served.getActiveClients() - 1);
  }

  private void poll() {
    var answer = new CompletableFuture<List<Completion>>();
    cq.poll(BATCH, answer);
    var _ = answer.thenAcceptAsync(this::take, owner.loop);
  }

  private void take(List<Completion> completions) {
    lastHeard = owner.loop.now();
    try {
      for (Completion done : completions) {
        if (!isLive()) {
          return;
        }
        if (done.getStatus() != Completion.Status.SUCCESS) {
          giveUp(
              done.getStatus() == Completion.Status.WR_FLUSH_ERR
                  ? "The responder's QP failed. " + done.getFlushReason()
                  : "The responder's %s failed with %s."
                      .formatted(done.getOpcode(), done.getStatus()));
        } else if (qp.state() == Qp.State.RTS) {
          protocol.onCompletion(done);
        }
      }
      poll();
    } catch (ProtocolException | ApiException e) {
      giveUp(String.valueOf(e.getMessage()));
    }
  }

  private boolean isLive() {
    return !over && failure == null && !qp.connection().isEmpty();
  }

  /** It also repeats a verdict, which is lost if the connection manager is away. */
  private void checkIdle() {
    long limit = station.idleTimeout.toNanos();
    if (owner.loop.now() - lastHeard >= limit) {
      lastHeard = owner.loop.now();
      giveUp("The client was silent for the listener's idleTimeout.");
    }
    idle.ringBy(lastHeard + limit);
  }

  private void giveUp(String why) {
    if (isLive()) {
      failure = why;
      station.countFailure(connection, why);
    }
    if (failure != null) {
      owner.adapter.abort(qp, failure);
    }
  }
}
