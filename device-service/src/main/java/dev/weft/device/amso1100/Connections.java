package dev.weft.device.amso1100;

import static java.util.Objects.requireNonNull;

import dev.weft.api.internal.v1.ActOpenReq;
import dev.weft.api.internal.v1.BindQp;
import dev.weft.api.internal.v1.Cpl;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.RdmaInit;
import dev.weft.api.v1.Amso1100.Request;
import dev.weft.api.v1.CreateQpRequest;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.offload.HostSession;
import dev.weft.device.responder.Responders;
import dev.weft.device.verbs.QueuePair;
import dev.weft.kit.error.ApiException;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Puts the connection manager's messages through the firmware's queue before they take effect.
 * While one waits there, only later messages about the same connection or TID wait with it.
 */
final class Connections {
  private final Amso1100Engine engine;
  private final AdapterParts parts;
  private final Driver driver;
  private final StreamEvents streams;

  /** The last message that is under way, by its connection's name or its TID. */
  private final Map<Object, CompletableFuture<?>> lanes = new HashMap<>();

  /** The connects that the firmware has yet to take from queue 0, by QP handle. */
  private final Map<Integer, HostMessage> connects = new HashMap<>();

  Connections(Amso1100Engine engine, AdapterParts parts, Driver driver, StreamEvents streams) {
    this.engine = engine;
    this.parts = parts;
    this.driver = driver;
    this.streams = streams;
  }

  void handle(HostMessage message) {
    Object lane =
        switch (message.getCplCase()) {
          case BIND_QP -> message.getBindQp().getConnection();
          case ACT_OPEN_REQ -> message.getActOpenReq().getConnection();
          case UNBIND_QP -> message.getUnbindQp().getConnection();
          default -> message.getTid();
        };
    HostSession asker = parts.host().session();
    CompletableFuture<?> done =
        lanes
            .getOrDefault(lane, CompletableFuture.completedFuture(true))
            .thenCompose(_ -> carry(message, asker))
            .exceptionally(
                failure -> {
                  ApiException why = ApiException.from(failure);
                  if (isCurrent(asker) && message.hasActOpenReq()) {
                    streams.refuseOpen(message.getTid(), why);
                  } else if (isCurrent(asker)) {
                    BindQp bind = message.getBindQp();
                    if (bind.hasStid()) {
                      responders().countRefusal(bind.getStid(), bind.getConnection(), why);
                    }
                    parts.host().refuse(message, why);
                  }
                  return false;
                });
    lanes.put(lane, done);
    var _ = done.thenRun(() -> lanes.remove(lane, done));
  }

  /** The firmware has taken a QP_CONNECT. */
  void connect(int qpHandle, int address, int port, int status) {
    HostMessage open = requireNonNull(connects.remove(qpHandle));
    streams.opening(open.getTid(), qpHandle);
    if (status == Status.OK.code) {
      HostMessage.Builder decoded = open.toBuilder();
      decoded.getActOpenReqBuilder().setPeerAddress(address).setPeerPort(port);
      engine.carryOut(decoded.build());
    } else {
      var reply = DeviceMessage.newBuilder().setActOpenRpl(Cpl.Status.GENERAL);
      streams.openFailed(open.getTid(), reply, status);
    }
  }

  private CompletableFuture<Boolean> carry(HostMessage message, @Nullable HostSession asker) {
    int tid = message.getTid();
    Supplier<Boolean> apply =
        () -> {
          if (isCurrent(asker)) {
            streams.note(message);
            engine.carryOut(message);
          }
          return true;
        };
    return switch (message.getCplCase()) {
      case PASS_OPEN_REQ -> {
        var listen = message.getPassOpenReq();
        yield send(
            new Errand()
                .then(
                    Request.EP_LISTEN_CREATE,
                    engine.address(),
                    listen.getPort(),
                    tid,
                    listen.getBacklog()),
            apply);
      }
      case CLOSE_LISTSRV_REQ -> sendRegardless(Request.EP_LISTEN_DESTROY, tid, apply);
      case BIND_QP ->
          message.getBindQp().getQp().isEmpty()
              ? driver.carry(madeFor(message.getBindQp()), apply)
              : send(new Errand(), apply);
      case ACT_OPEN_REQ -> connect(message, asker);
      case RDMA_INIT ->
          message.getRdmaInit().getInitiator()
              ? CompletableFuture.completedFuture(apply.get())
              : send(accept(tid, message.getRdmaInit()), apply);
      // The only frame that a passive end sends by itself is a reject.
      case TX_DATA ->
          streams.isPassive(tid)
              ? sendRegardless(Request.CR_REJECT, tid, apply)
              : CompletableFuture.completedFuture(apply.get());
      default -> CompletableFuture.completedFuture(apply.get());
    };
  }

  private Responders responders() {
    return engine.bindings().responders();
  }

  /** What is made for a connection that names no QP. */
  private Object madeFor(BindQp bind) {
    Responders.Needs needs = bind.hasStid() ? responders().needs(bind.getStid()) : null;
    return needs != null ? needs : CreateQpRequest.getDefaultInstance();
  }

  private CompletableFuture<Boolean> connect(HostMessage message, @Nullable HostSession asker) {
    ActOpenReq open = message.getActOpenReq();
    QueuePair qp = engine.bindings().require(open.getConnection());
    int handle = driver.resources.handleOf(qp).number();
    return send(
        setDepths(handle, open.getOrd(), open.getIrd()),
        () -> {
          if (isCurrent(asker)) {
            connects.put(handle, message);
            byte[] data = open.getPrivateData().toByteArray();
            driver.requests.post(
                Request.QP_CONNECT,
                Message.join(
                    Message.words(handle, open.getPeerAddress(), open.getPeerPort(), data.length),
                    data));
          }
          return true;
        });
  }

  private Errand accept(int tid, RdmaInit terms) {
    QueuePair qp = engine.bindings().require(streams.connectionOf(tid));
    int handle = driver.resources.handleOf(qp).number();
    byte[] data = StreamEvents.privateDataIn(terms.getLastStreamData());
    streams.accepting(tid, handle);
    return setDepths(handle, terms.getOrd(), terms.getIrd())
        .then(
            Request.CR_ACCEPT,
            () -> Message.join(Message.words(tid, handle, data.length), data),
            _ -> {});
  }

  private static Errand setDepths(int qpHandle, int ord, int ird) {
    return new Errand().then(Request.QP_MODIFY, qpHandle, Firmware.NO_CHANGE, ord, ird);
  }

  private CompletableFuture<Boolean> send(Errand errand, Supplier<Boolean> apply) {
    return driver.requests.run(errand, apply);
  }

  /** The host lets go of a listener or a request whatever the firmware says. */
  private CompletableFuture<Boolean> sendRegardless(
      Request request, int handle, Supplier<Boolean> apply) {
    return send(new Errand().then(request, handle), () -> true).handle((_, _) -> apply.get());
  }

  private boolean isCurrent(@Nullable HostSession asker) {
    return !driver.isClosed() && Objects.equals(asker, parts.host().session());
  }
}
