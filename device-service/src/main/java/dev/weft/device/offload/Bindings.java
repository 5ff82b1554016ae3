package dev.weft.device.offload;

import dev.weft.api.internal.v1.BindQp;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.ModifyQp;
import dev.weft.api.internal.v1.QpEvent;
import dev.weft.api.internal.v1.UnbindQp;
import dev.weft.api.v1.CreateQpRequest;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.memory.Rights;
import dev.weft.device.responder.Responders;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.Verbs;
import dev.weft.kit.error.ApiException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which of an adapter's QPs belongs to which connection. */
public final class Bindings {
  private static final QpAttributes OPEN_TO_PEER =
      QpAttributes.newBuilder()
          .setAccess(
              QpAttributes.AccessFlags.newBuilder()
                  .addAllFlags(
                      Rights.flags(
                          Rights.REMOTE_WRITE | Rights.REMOTE_READ | Rights.REMOTE_ATOMIC)))
          .build();

  private final Engine engine;
  private final Verbs verbs;
  private final Responders responders;
  private final Map<String, QueuePair> live = new HashMap<>();
  private final Map<String, QueuePair> made = new HashMap<>();

  /** A connection's id may be used again while an open that its host gave up is still under way. */
  private final Map<String, Endpoint> endpoints = new HashMap<>();

  Bindings(Engine engine, Verbs verbs) {
    this.engine = engine;
    this.verbs = verbs;
    responders =
        new Responders(
            engine.parts.entry().getName(), verbs, engine.parts.loop(), new ResponderHost(engine));
    for (QueuePair qp : verbs.qps().all()) {
      if (!qp.madeFor().isEmpty()) {
        made.put(qp.madeFor(), qp);
      }
    }
    verbs.beforeQpDeleted(
        qp -> {
          withdraw(qp);
          responders.onQpDeleted(qp);
          made.remove(qp.madeFor(), qp);
        });
  }

  public Responders responders() {
    return responders;
  }

  /** Returns the QP of the live connection that this endpoint carries, or null. */
  public @Nullable QueuePair find(Endpoint endpoint) {
    return endpoint.equals(endpoints.get(endpoint.connection))
        ? live.get(endpoint.connection)
        : null;
  }

  public QueuePair require(String connection) {
    QueuePair qp = live.get(connection);
    if (qp == null) {
      throw ApiException.failedPrecondition(
          "QP_WITHDRAWN", "The QP of " + connection + " was deleted or reset. Connect again.");
    }
    return qp;
  }

  /** The name of one live connection, or an empty string. */
  public String anyConnection() {
    return live.keySet().stream().findAny().orElse("");
  }

  /** Tells the host about a QP, if it is in a live connection. */
  public void report(QueuePair qp, QpEvent.Kind kind) {
    if (!qp.connection().isEmpty()) {
      QpEvent.Builder event = QpEvent.newBuilder().setConnection(qp.connection()).setKind(kind);
      engine.tellHost(0, DeviceMessage.newBuilder().setQpEvent(event));
    }
  }

  /** Takes a QP out of its connection against the host's will. */
  public void withdraw(QueuePair qp) {
    report(qp, QpEvent.Kind.WITHDRAWN);
    release(qp);
  }

  /** Frees a QP as soon as its connection is over, since its user may act before UNBIND_QP. */
  public void release(QueuePair qp) {
    live.remove(qp.connection(), qp);
    qp.setConnection("");
  }

  void attach(Endpoint endpoint, String connection) {
    endpoint.connection = connection;
    endpoints.put(connection, endpoint);
  }

  void detach(Endpoint endpoint) {
    endpoints.remove(endpoint.connection, endpoint);
  }

  QueuePair bind(BindQp request) {
    String connection = request.getConnection();
    QueuePair qp = live.get(connection);
    if (qp != null) {
      return qp;
    }
    verbs.ledger().admit();
    if (request.getType() == Qp.Type.UD) {
      return bindDatagrams(request);
    }
    if (request.getQp().isEmpty()) {
      // A connect that tries again keeps its QP.
      qp = made.computeIfAbsent(connection, _ -> makeQp(request));
      checkFree(qp, request.getType());
      qp.setMadeFor(connection);
    } else {
      qp = verbs.qps().require(request.getQp());
      checkFree(qp, request.getType());
      takeOver(qp);
    }
    enterInit(qp);
    qp.setConnection(connection);
    live.put(connection, qp);
    return qp;
  }

  /** Readies a listener's UD QP. */
  void serveDatagrams(String name) {
    try {
      DatagramQps.revive(engine, verbs.qps().require(name));
      var _ = bindDatagrams(BindQp.newBuilder().setQp(name).build());
    } catch (ApiException refusal) {
      // PASS_OPEN_RPL passes on the words of only those refusals that have an errno.
      throw refusal.withErrno("EINVAL");
    }
  }

  void enterInit(QueuePair qp) {
    qp.set(engine.initAttributes());
    if (!engine.keepsAccess(qp)) {
      qp.set(OPEN_TO_PEER);
    }
    qp.enter(Qp.State.INIT);
  }

  /** Returns the QP that it changed, if the connection still has one. */
  @Nullable QueuePair modify(ModifyQp request) {
    if (request.getState() != Qp.State.ERR) {
      QueuePair qp = require(request.getConnection());
      engine.modify(qp, request.getState(), request.getAttributes());
      return qp;
    }
    QueuePair qp = live.get(request.getConnection());
    if (qp != null) {
      release(qp);
      qp.fail("Its connection ended.");
    }
    return qp;
  }

  void unbind(UnbindQp request) {
    endpoints.remove(request.getConnection());
    QueuePair qp = live.get(request.getConnection());
    if (qp != null) {
      release(qp);
      if (!qp.isIdle()) {
        qp.fail("Its connection ended.");
      }
    }
    QueuePair own = made.get(request.getConnection());
    if (own != null && !responders.free(own) && request.getDestroy()) {
      verbs.deleteQp(own, true);
    }
  }

  List<String> connections() {
    return Stream.concat(live.keySet().stream(), made.keySet().stream()).distinct().toList();
  }

  private QueuePair bindDatagrams(BindQp request) {
    boolean own = request.getQp().isEmpty();
    QueuePair qp =
        own
            ? made.computeIfAbsent(request.getConnection(), _ -> makeQp(request))
            : verbs.qps().require(request.getQp());
    DatagramQps.ready(engine, qp, request.getPkeyIndex());
    if (own) {
      qp.setMadeFor(request.getConnection());
    } else {
      takeOver(qp);
    }
    return qp;
  }

  /** A QP that its user has named no longer goes with the connection that it was made for. */
  private void takeOver(QueuePair qp) {
    if (made.remove(qp.madeFor(), qp)) {
      qp.setMadeFor("");
    }
  }

  private QueuePair makeQp(BindQp request) {
    QueuePair served =
        request.hasStid() ? responders.serve(request.getStid(), request.getConnection()) : null;
    return served != null
        ? served
        : verbs.createQp(CreateQpRequest.newBuilder().setType(request.getType()).build());
  }

  private static void checkFree(QueuePair qp, Qp.Type wanted) {
    boolean any = wanted == Qp.Type.TYPE_UNSPECIFIED;
    if (any ? qp.type() == Qp.Type.UD : qp.type() != wanted) {
      throw Errors.invalid(
          "INVALID_QP_TYPE",
          "%s is %s, but this connection needs %s. Use another QP%s."
              .formatted(
                  qp.name(),
                  qp.type(),
                  any ? "RC or UC" : wanted,
                  any ? ", or set ib.qpType to UD" : ""));
    }
    if (!qp.connection().isEmpty()) {
      throw Errors.busy(
          "QP_IN_USE", "%s is in %s. Use another QP.".formatted(qp.name(), qp.connection()));
    }
    if (!qp.isIdle()) {
      throw Errors.wrongState(
          "%s is in %s, but a connection needs RESET or INIT. Reset it with :modify, or use another."
              .formatted(qp.name(), qp.state()));
    }
  }
}
