package dev.weft.device.api;

import dev.weft.api.v1.Ah;
import dev.weft.api.v1.CreateAhRequest;
import dev.weft.api.v1.DatagramServiceGrpc;
import dev.weft.api.v1.ListAhsRequest;
import dev.weft.api.v1.ListAhsResponse;
import dev.weft.api.v1.MulticastAttachmentRequest;
import dev.weft.api.v1.Qp;
import dev.weft.device.ib.IbEngine;
import dev.weft.device.offload.Engine;
import dev.weft.device.verbs.AddressHandle;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.Verbs;
import dev.weft.device.worker.Adapters;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.rpc.Change;
import io.grpc.ServerServiceDefinition;

/** DatagramService: address handles and multicast attachments. */
public final class DatagramApi {
  private final Adapters adapters;

  public DatagramApi(Adapters adapters) {
    this.adapters = adapters;
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(DatagramServiceGrpc.getServiceDescriptor())
        .change(
            DatagramServiceGrpc.getCreateAhMethod(),
            (q, change) ->
                adapters.change(
                    q.getParent(), q, change, (verbs, engine) -> create(verbs, engine, q)))
        .query(
            DatagramServiceGrpc.getGetAhMethod(),
            q -> adapters.call(q.getName(), verbs -> require(verbs, q.getName()).view()))
        .query(
            DatagramServiceGrpc.getListAhsMethod(),
            q -> adapters.call(q.getParent(), verbs -> list(verbs, q)))
        .change(
            DatagramServiceGrpc.getDeleteAhMethod(),
            (q, change) ->
                adapters.delete(
                    q.getName(),
                    q,
                    change,
                    verbs -> verbs.datagrams().deleteAh(require(verbs, q.getName()))))
        .change(DatagramServiceGrpc.getAttachMulticastMethod(), (q, c) -> setAttached(q, c, true))
        .change(DatagramServiceGrpc.getDetachMulticastMethod(), (q, c) -> setAttached(q, c, false))
        .build();
  }

  private static Ah create(Verbs verbs, Engine engine, CreateAhRequest request) {
    if (!(engine instanceof IbEngine channelAdapter)) {
      throw Errors.invalid(
          "INVALID_QP_TYPE",
          verbs.model().getName() + " has no UD QPs, and so no address handles. Use models/ib.");
    }
    return channelAdapter.createAh(request).view();
  }

  private static AddressHandle require(Verbs verbs, String name) {
    return verbs.datagrams().ahs().require(name);
  }

  private static ListAhsResponse list(Verbs verbs, ListAhsRequest request) {
    var page = verbs.datagrams().ahs().page(request.getPageSize(), request.getPageToken());
    return ListAhsResponse.newBuilder()
        .addAllAhs(page.map(AddressHandle::view))
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private Qp setAttached(MulticastAttachmentRequest request, Change<Qp> change, boolean attached) {
    return adapters.change(
        request.getName(),
        request,
        change,
        (verbs, _) -> {
          QueuePair qp = verbs.qps().require(request.getName());
          if (attached) {
            verbs.datagrams().attach(qp, request.getMgid());
          } else {
            verbs.datagrams().detach(qp, request.getMgid());
          }
          return qp.view();
        });
  }
}
