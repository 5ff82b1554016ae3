package dev.weft.device.responder;

import dev.weft.api.internal.v1.PassOpenReq;
import dev.weft.api.v1.Access;
import dev.weft.api.v1.CreateMrRequest;
import dev.weft.api.v1.CreateQpRequest;
import dev.weft.api.v1.RecvWr;
import dev.weft.api.v1.Responder;
import dev.weft.api.v1.SendWr;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.verbs.ProtectionDomain;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.Verbs;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Times;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One adapter's responders, and the clients that they serve. */
public final class Responders {
  /** What they need of their adapter's engine. */
  public interface Host {
    /** Brings a new QP to INIT, as for any connection. */
    void prepare(QueuePair qp);

    void post(QueuePair qp, SendWr request);

    void post(QueuePair qp, RecvWr request);

    /** Asks the connection manager to end a QP's connection. */
    void abort(QueuePair qp, String why);
  }

  /** What each client of a responder is given, in a new PD. */
  public record Needs(CreateQpRequest qp, CreateMrRequest region) {
    static Needs of(Responder.Kind kind) {
      return new Needs(
          CreateQpRequest.newBuilder().setMaxSendWr(Echo.SLOTS).setMaxRecvWr(Echo.SLOTS).build(),
          CreateMrRequest.newBuilder()
              .setLength(kind == Responder.Kind.ECHO ? Echo.REGION_BYTES : RpingServer.REGION_BYTES)
              .addAccess(Access.Flag.LOCAL_WRITE)
              .build());
    }
  }

  /** The responder of one listener. Its clients may outlive the listener. */
  static final class Station {
    final Responder.Builder served;
    final Duration idleTimeout;

    Station(Responder.Builder served, Duration idleTimeout) {
      this.served = served;
      this.idleTimeout = idleTimeout;
    }

    void countFailure(String connection, String why) {
      served.setFailures(served.getFailures() + 1).setLastFailure(connection + ": " + why);
    }
  }

  final Verbs verbs;
  final EventLoop loop;
  final Host adapter;
  private final String collection;
  private final Map<Integer, Station> byStid = new HashMap<>();
  private final Map<QueuePair, Conversation> conversations = new HashMap<>();

  /** Frees what the responders of an earlier run left. */
  public Responders(String adapterName, Verbs verbs, EventLoop loop, Host adapter) {
    this.verbs = verbs;
    this.loop = loop;
    this.adapter = adapter;
    collection = adapterName + "/responders/";
    for (QueuePair qp : verbs.qps().all()) {
      // Every other QP that is made for a connection is in the default PD.
      if (!qp.madeFor().isEmpty() && !qp.pd().equals(verbs.pdOrDefault(""))) {
        deleteWithPd(qp);
      }
    }
  }

  /** A listener has opened. It may have no responder. */
  public void listen(int stid, PassOpenReq request) {
    if (request.getResponder() != Responder.Kind.KIND_UNSPECIFIED) {
      var served =
          Responder.newBuilder()
              .setName(collection + request.getPort())
              .setKind(request.getResponder());
      byStid.putIfAbsent(stid, new Station(served, Times.duration(request.getIdleTimeout())));
    }
  }

  public void stopListening(int stid) {
    byStid.remove(stid);
  }

  /** Returns what {@link #serve} would make, or null if the listener has no responder. */
  public @Nullable Needs needs(int stid) {
    Station station = byStid.get(stid);
    return station == null ? null : Needs.of(station.served.getKind());
  }

  /** Returns a QP that is ready for a listener's client, or null if it has no responder. */
  public @Nullable QueuePair serve(int stid, String connection) {
    Station station = byStid.get(stid);
    if (station == null) {
      return null;
    }
    try {
      var conversation = new Conversation(this, station, connection);
      conversations.put(conversation.qp, conversation);
      return conversation.qp;
    } catch (ApiException noRoom) {
      countRefusal(stid, connection, noRoom);
      throw noRoom;
    }
  }

  /** Notes that a listener's client could not be given what it needs, if it has a responder. */
  public void countRefusal(int stid, String connection, ApiException why) {
    Station station = byStid.get(stid);
    if (station != null) {
      station.countFailure(connection, why.getMessage());
    }
  }

  /** Frees a QP whose connection is over, if it is a responder's. Says whether it was. */
  public boolean free(QueuePair qp) {
    Conversation conversation = conversations.remove(qp);
    if (conversation != null) {
      conversation.end();
      deleteWithPd(qp);
    }
    return conversation != null;
  }

  /** A user is deleting a QP by force. If it is a responder's, its PD follows. */
  public void onQpDeleted(QueuePair qp) {
    Conversation conversation = conversations.remove(qp);
    if (conversation != null) {
      conversation.end();
      ProtectionDomain pd = qp.pd();
      loop.execute(
          () -> {
            if (verbs.pds().holds(pd.name(), pd)) {
              verbs.deletePd(pd, true);
            }
          });
    }
  }

  /** Stops serving, for an adapter that is closing. */
  public void close() {
    conversations.values().forEach(Conversation::end);
    conversations.clear();
  }

  public Responder view(String name) {
    return byStid.values().stream()
        .filter(station -> station.served.getName().equals(name))
        .findAny()
        .orElseThrow(
            () ->
                ApiException.notFound(
                    "RESPONDER_NOT_FOUND",
                    name + " does not exist. A listener that has a responder names it in served."))
        .served
        .build();
  }

  private void deleteWithPd(QueuePair qp) {
    verbs.deletePd(qp.pd(), true);
  }
}
