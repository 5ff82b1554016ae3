package dev.weft.device.api;

import com.google.protobuf.Empty;
import dev.weft.api.v1.BatchCreateQpsRequest;
import dev.weft.api.v1.BatchCreateQpsResponse;
import dev.weft.api.v1.ListQpsRequest;
import dev.weft.api.v1.ListQpsResponse;
import dev.weft.api.v1.ModifyQpRequest;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpServiceGrpc;
import dev.weft.api.v1.RecvWr;
import dev.weft.api.v1.SendWr;
import dev.weft.device.offload.Engine;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.Verbs;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.device.worker.Adapters;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.store.Commit;
import io.grpc.ServerServiceDefinition;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** QpService: queue pairs and their work requests. */
public final class QpApi {
  private static final Logger LOG = LoggerFactory.getLogger(QpApi.class);

  /** Checks and queues one work request. */
  @FunctionalInterface
  private interface Poster<W> {
    void post(Engine engine, QueuePair qp, W request);
  }

  private final Adapters adapters;

  public QpApi(Adapters adapters) {
    this.adapters = adapters;
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    var bulk = new BulkWork(adapters);
    return kit.rpcs(QpServiceGrpc.getServiceDescriptor())
        .change(
            QpServiceGrpc.getCreateQpMethod(),
            (q, change) ->
                adapters.change(q.getParent(), q, change, (verbs, _) -> verbs.createQp(q).view()))
        .change(
            QpServiceGrpc.getBatchCreateQpsMethod(),
            (q, change) ->
                adapters.change(q.getParent(), q, change, (verbs, _) -> createAll(verbs, q)))
        .query(
            QpServiceGrpc.getGetQpMethod(),
            q -> adapters.call(q.getName(), verbs -> verbs.qps().require(q.getName()).view()))
        .query(
            QpServiceGrpc.getListQpsMethod(),
            q -> adapters.call(q.getParent(), verbs -> list(verbs, q)))
        .query(
            QpServiceGrpc.getGetTransportCountersMethod(),
            q -> adapters.call(q.getName(), verbs -> verbs.counters().view()))
        .change(
            QpServiceGrpc.getDeleteQpMethod(),
            (q, change) ->
                adapters.delete(
                    q.getName(),
                    q,
                    change,
                    verbs -> verbs.deleteQp(verbs.qps().require(q.getName()), q.getForce())))
        .change(
            QpServiceGrpc.getModifyQpMethod(),
            (q, change) ->
                adapters.change(
                    q.getName(), q, change, (verbs, engine) -> modify(verbs, engine, q)))
        .action(
            QpServiceGrpc.getPostSendMethod(),
            q -> postAll(q.getName(), q.getRequestsList(), QpApi::postSend))
        .action(
            QpServiceGrpc.getPostRecvMethod(),
            q -> postAll(q.getName(), q.getRequestsList(), QpApi::postRecv))
        .action(QpServiceGrpc.getRepeatMethod(), bulk::repeat)
        .exchange(QpServiceGrpc.getStreamWorkMethod(), bulk::stream)
        .build();
  }

  private static BatchCreateQpsResponse createAll(Verbs verbs, BatchCreateQpsRequest request) {
    return BatchCreateQpsResponse.newBuilder()
        .addAllQps(verbs.createQps(request.getQpsList()).stream().map(QueuePair::view).toList())
        .build();
  }

  private static ListQpsResponse list(Verbs verbs, ListQpsRequest request) {
    var page = verbs.qps().page(request.getPageSize(), request.getPageToken());
    return ListQpsResponse.newBuilder()
        .addAllQps(page.map(QueuePair::view))
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private static Qp modify(Verbs verbs, Engine engine, ModifyQpRequest request) {
    QueuePair qp = verbs.qps().require(request.getName());
    Qp.State target = request.getStateValue() == 0 ? qp.state() : request.getState();
    qp.checkRoomToUse();
    engine.modify(qp, target, request.getAttributes());
    return qp.view();
  }

  private static void postSend(Engine engine, QueuePair qp, SendWr wr) {
    WorkRequest request = qp.prepare(wr);
    engine.checkSend(qp, request);
    qp.post(qp.sends(), request);
  }

  private static void postRecv(Engine engine, QueuePair qp, RecvWr wr) {
    WorkRequest request = qp.prepare(wr);
    engine.checkReceive(qp);
    qp.post(qp.receives(), request);
  }

  /** Posts until one is refused, and says in the refusal how many were not. */
  static <W> void postEach(List<W> requests, Consumer<W> post) {
    for (int i = 0; i < requests.size(); i++) {
      try {
        post.accept(requests.get(i));
      } catch (ApiException e) {
        throw e.prefixed("requests[" + i + "]: ").with("posted", Integer.toString(i));
      }
    }
  }

  private <W> Empty postAll(String name, List<W> requests, Poster<W> poster) {
    Optional<Commit> firstUse =
        adapters
            .require(name)
            .call(
                (verbs, engine) -> {
                  QueuePair qp = verbs.qps().require(name);
                  postEach(requests, request -> poster.post(engine, qp, request));
                  return qp.state() == Qp.State.RESET && !verbs.ledger().isEmpty()
                      ? Optional.of(verbs.ledger().commit())
                      : Optional.empty();
                });
    try {
      // Without this mark, a restart would show the QP as unused after losing its work.
      firstUse.ifPresent(Commit::await);
    } catch (ApiException databaseAway) {
      LOG.debug("{} is not yet marked as used", name, databaseAway); // The post itself stands.
    }
    return Empty.getDefaultInstance();
  }
}
