package dev.weft.device.api;

import com.google.protobuf.Empty;
import dev.weft.api.v1.ListSrqsRequest;
import dev.weft.api.v1.ListSrqsResponse;
import dev.weft.api.v1.ModifySrqRequest;
import dev.weft.api.v1.PostSrqRecvRequest;
import dev.weft.api.v1.Srq;
import dev.weft.api.v1.SrqServiceGrpc;
import dev.weft.device.verbs.SharedReceiveQueue;
import dev.weft.device.verbs.Verbs;
import dev.weft.device.worker.Adapters;
import dev.weft.kit.ServiceKit;
import io.grpc.ServerServiceDefinition;

/** SrqService: shared receive queues. */
public final class SrqApi {
  private SrqApi() {}

  public static ServerServiceDefinition bind(ServiceKit kit, Adapters adapters) {
    return kit.rpcs(SrqServiceGrpc.getServiceDescriptor())
        .change(
            SrqServiceGrpc.getCreateSrqMethod(),
            (q, change) ->
                adapters.change(q.getParent(), q, change, (verbs, _) -> verbs.createSrq(q).view()))
        .query(
            SrqServiceGrpc.getGetSrqMethod(),
            q -> adapters.call(q.getName(), verbs -> verbs.srqs().require(q.getName()).view()))
        .query(
            SrqServiceGrpc.getListSrqsMethod(),
            q -> adapters.call(q.getParent(), verbs -> list(verbs, q)))
        .change(
            SrqServiceGrpc.getDeleteSrqMethod(),
            (q, change) ->
                adapters.delete(
                    q.getName(),
                    q,
                    change,
                    verbs -> verbs.deleteSrq(verbs.srqs().require(q.getName()), q.getForce())))
        .change(
            SrqServiceGrpc.getModifySrqMethod(),
            (q, change) -> adapters.change(q.getName(), q, change, (verbs, _) -> modify(verbs, q)))
        .action(
            SrqServiceGrpc.getPostSrqRecvMethod(),
            q -> adapters.call(q.getName(), verbs -> post(verbs, q)))
        .build();
  }

  private static ListSrqsResponse list(Verbs verbs, ListSrqsRequest request) {
    var page = verbs.srqs().page(request.getPageSize(), request.getPageToken());
    return ListSrqsResponse.newBuilder()
        .addAllSrqs(page.map(SharedReceiveQueue::view))
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private static Srq modify(Verbs verbs, ModifySrqRequest request) {
    SharedReceiveQueue srq = verbs.srqs().require(request.getName());
    srq.modify(request);
    return srq.view();
  }

  private static Empty post(Verbs verbs, PostSrqRecvRequest request) {
    QpApi.postEach(request.getRequestsList(), verbs.srqs().require(request.getName())::post);
    return Empty.getDefaultInstance();
  }
}
