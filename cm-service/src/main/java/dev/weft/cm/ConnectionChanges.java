package dev.weft.cm;

import com.google.protobuf.Empty;
import com.google.protobuf.Message;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.AbortConnectionRequest;
import dev.weft.api.v1.AcceptConnectionRequest;
import dev.weft.api.v1.Connection;
import dev.weft.api.v1.CreateConnectionRequest;
import dev.weft.api.v1.DeleteConnectionRequest;
import dev.weft.api.v1.DisconnectConnectionRequest;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.RejectConnectionRequest;
import dev.weft.cm.Answers.Call;
import dev.weft.cm.connection.CmClient;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Ending;
import dev.weft.cm.connection.Endpoint;
import dev.weft.cm.connection.Reason;
import dev.weft.cm.connection.Timers;
import dev.weft.cm.manager.ConnectionManager;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Ipv4;
import dev.weft.kit.rpc.Change;
import java.time.Duration;
import java.util.Base64;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** The API's calls that make, answer and end connections. */
final class ConnectionChanges {
  /** How long a call waits for the news of its own end's close to reach the other end. */
  private static final Duration WAIT_FOR_PEER = Duration.ofSeconds(5);

  private static final Ending ABORTED = Reason.ABORTED.because("Its user aborted it.");
  private static final Ending REJECTED = Reason.REJECTED.because("Its user rejected it.");

  private final Context context;
  private final Loop loop;
  private final ConnectionManager manager;
  private final ConnectionQueries queries;
  private final Answers answers;

  ConnectionChanges(Context context, ConnectionQueries queries, Answers answers) {
    this.context = context;
    this.queries = queries;
    this.answers = answers;
    loop = context.loop();
    manager = context.manager();
  }

  Connection create(CreateConnectionRequest request, Change<Connection> change) {
    AdapterEntry adapter = context.reach(request.getAdapter());
    AdapterEntry peer = request.hasPeer() ? context.reach(request.getPeer()) : null;
    if (peer != null) {
      Inputs.checkPeer(adapter, peer);
    }
    int peerAddress =
        peer != null ? peer.getIpAddress() : Ipv4.parse("peerAddress", request.getPeerAddress());
    Inputs.checkPrivateData(
        request.getPrivateData(),
        manager
            .clientOf(adapter)
            .dataLimits(adapter, request.getMpa(), request.getIb().getQpType())
            .connect());
    var resolved = request.toBuilder().setQp(Inputs.qpName(adapter, request.getQp())).build();
    return run(
        () -> {
          if (peer != null) {
            manager.requireDevice(peer);
          }
          dropFailedTry(adapter, request.getId());
          ConnectionRecord record = manager.connect(adapter, peerAddress, resolved);
          BooleanSupplier early = () -> request.getAsync() && isUnderWay(record);
          return answers.when(
              record,
              change,
              () -> early.getAsBoolean() || bothCameUp(record) || record.isOver(),
              () -> early.getAsBoolean() ? record.view() : outcome(record));
        });
  }

  Connection accept(AcceptConnectionRequest request, Change<Connection> change) {
    return runOn(
        request.getName(),
        (record, adapter) -> {
          Inputs.checkPrivateData(request.getPrivateData(), answerLimits(record, adapter).accept());
          Ending fatal = manager.clientOf(adapter).abortsAccept(adapter, request.getMpa());
          if (fatal != null) {
            var _ = requested(record, "accepted");
            manager.registry().abort(record, fatal);
            return whenClosed(
                record,
                change,
                false,
                () -> {
                  throw fatal.error();
                });
          }
          manager.clientOf(adapter).checkMpa(adapter, request.getMpa());
          manager.clientOf(adapter).checkIb(adapter, request.getIb());
          Qp.Type type = record.fields().getIb().getQpType();
          if (request.getIb().getQpTypeValue() != 0 && request.getIb().getQpType() != type) {
            throw CmClient.invalidIb("The request is for " + type + ". Leave ib.qpType out.");
          }
          var badQp = new AtomicReference<ApiException>();
          Endpoint endpoint = requested(record, "accepted");
          endpoint.choose(request.getMpa());
          endpoint.choose(request.getIb());
          endpoint.accept(
              Inputs.qpName(adapter, request.getQp()),
              request.getPrivateData().toByteArray(),
              error -> {
                badQp.set(error);
                answers.check(record);
              });
          return answers.when(
              record,
              change,
              () -> badQp.get() != null || bothCameUp(record) || record.isOver(),
              () -> {
                ApiException error = badQp.get();
                if (error != null) {
                  throw error;
                }
                return outcome(record);
              });
        });
  }

  Connection reject(RejectConnectionRequest request, Change<Connection> change) {
    return runOn(
        request.getName(),
        (record, adapter) -> {
          Inputs.checkPrivateData(request.getPrivateData(), answerLimits(record, adapter).reject());
          requested(record, "rejected").reject(REJECTED, request.getPrivateData().toByteArray());
          return whenClosed(record, change, false, record::view);
        });
  }

  Connection disconnect(DisconnectConnectionRequest request, Change<Connection> change) {
    return runOn(
        request.getName(),
        (record, _) -> {
          if (!record.cameUp()) {
            throw wrongState(
                record, "only one that was established can be disconnected. Use :abort");
          }
          Endpoint endpoint = record.endpoint();
          if (endpoint != null) {
            endpoint.disconnect();
          }
          return whenClosed(
              record,
              change,
              true,
              () -> {
                Ending ending = record.ending();
                if (endpoint != null && ending != null && ending.reason() == Reason.INTERRUPTED) {
                  throw ending.error(); // The QP may not be flushed yet.
                }
                return record.view();
              });
        });
  }

  Connection abort(AbortConnectionRequest request, Change<Connection> change) {
    return runOn(
        request.getName(),
        (record, _) -> {
          manager.registry().abort(record, ABORTED);
          return whenClosed(record, change, false, record::view);
        });
  }

  Empty delete(DeleteConnectionRequest request, Change<Empty> change) {
    var destroyed = new CompletableFuture<Void>();
    Empty answer =
        run(
            () -> {
              ConnectionRecord record = queries.require(request.getName());
              Supplier<Empty> delete =
                  () -> {
                    var _ = manager.delete(record).thenAccept(destroyed::complete);
                    return Empty.getDefaultInstance();
                  };
              if (record.isOver()) {
                return answers.when(record, change, () -> true, delete);
              }
              if (!request.getForce()) {
                throw wrongState(record, "it is live. Disconnect it first, or pass force=true");
              }
              // With no way to its adapter, no message will tell the peer.
              manager
                  .registry()
                  .abort(record, record.endpoint() == null ? Ending.INTERRUPTED : ABORTED);
              return whenClosed(record, change, true, delete);
            });
    Context.awaitCleanup(destroyed);
    return answer;
  }

  /** A refusal is not kept, so its repeat runs again, and must not be refused for its own id. */
  private void dropFailedTry(AdapterEntry adapter, String id) {
    ConnectionRecord earlier =
        manager.registry().records().of(adapter.getUid()).get("connections/" + id);
    if (earlier != null && earlier.isOver() && !bothCameUp(earlier)) {
      var _ = manager.delete(earlier);
    }
  }

  private <R extends Message> R run(Supplier<Call<R>> start) {
    return Answers.await(loop, start);
  }

  /** Runs a call on a connection whose adapter must be in reach. */
  private Connection runOn(
      String name, BiFunction<ConnectionRecord, AdapterEntry, Call<Connection>> start) {
    AdapterEntry adapter = context.reach(queries.require(name).adapter());
    return run(
        () -> {
          manager.requireDevice(adapter);
          return start.apply(queries.require(name), adapter);
        });
  }

  /**
   * Answers once both ends are over, or the other end has had its time.
   *
   * @param insist ends the other end, if the news does not reach it
   */
  private <R extends Message> Call<R> whenClosed(
      ConnectionRecord record, Change<R> change, boolean insist, Supplier<R> answer) {
    Timers.Timer patience = manager.registry().timers().newTimer();
    var started = new AtomicBoolean();
    var spent = new AtomicBoolean();
    BooleanSupplier ready =
        () -> {
          ConnectionRecord peer = record.peer();
          if (!record.isOver() || peer == null || peer.isOver() || spent.get()) {
            patience.stop();
            return record.isOver();
          }
          if (!started.getAndSet(true)) {
            patience.start(
                WAIT_FOR_PEER,
                () -> {
                  if (insist && peer.cameUp()) {
                    manager.registry().abort(peer, Ending.PEER_LOST);
                  } else {
                    spent.set(true);
                  }
                  answers.check(record);
                });
          }
          return false;
        };
    return answers.when(record, change, ready, answer);
  }

  /** Returns a connection whose handshake has succeeded, or throws the reason why it did not. */
  private Connection outcome(ConnectionRecord record) {
    Ending ending = record.ending();
    if (ending == null || bothCameUp(record) || ending.reason() == Reason.RESOLVED) {
      return record.view();
    }
    if (ending.badInput()) {
      var _ = manager.delete(record);
      throw ending.error();
    }
    ApiException error = ending.error().with("connection", record.name());
    byte[] peerData = record.fields().getPeerPrivateData().toByteArray();
    throw ending.reason() == Reason.REJECTED
        ? error.with("privateData", Base64.getEncoder().encodeToString(peerData))
        : error;
  }

  private CmClient.DataLimits answerLimits(ConnectionRecord record, AdapterEntry adapter) {
    return manager
        .clientOf(adapter)
        .dataLimits(
            adapter, record.fields().getMpa().getPeer(), record.fields().getIb().getQpType());
  }

  private static boolean isUnderWay(ConnectionRecord record) {
    Endpoint endpoint = record.endpoint();
    return endpoint != null && endpoint.isUnderWay();
  }

  private static boolean bothCameUp(ConnectionRecord record) {
    ConnectionRecord peer = record.peer();
    return record.cameUp() && (peer == null || peer.cameUp());
  }

  private static Endpoint requested(ConnectionRecord record, String verb) {
    Endpoint endpoint = record.endpoint();
    if (endpoint == null || !endpoint.awaitsUser()) {
      throw wrongState(record, "only a request that still waits for an answer can be " + verb);
    }
    return endpoint;
  }

  private static ApiException wrongState(ConnectionRecord record, String rule) {
    return ApiException.failedPrecondition(
            "WRONG_CONNECTION_STATE",
            "%s is %s; %s.".formatted(record.name(), record.state(), rule))
        .withErrno("EINVAL");
  }
}
