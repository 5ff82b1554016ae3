package dev.weft.device.api;

import dev.weft.api.v1.AsyncEventServiceGrpc;
import dev.weft.api.v1.ListAsyncEventsRequest;
import dev.weft.api.v1.ListAsyncEventsResponse;
import dev.weft.device.verbs.Verbs;
import dev.weft.device.worker.Adapters;
import dev.weft.kit.ServiceKit;
import io.grpc.ServerServiceDefinition;

/** AsyncEventService. */
public final class AsyncEventApi {
  private AsyncEventApi() {}

  public static ServerServiceDefinition bind(ServiceKit kit, Adapters adapters) {
    return kit.rpcs(AsyncEventServiceGrpc.getServiceDescriptor())
        .query(
            AsyncEventServiceGrpc.getListAsyncEventsMethod(),
            q -> adapters.call(q.getParent(), verbs -> list(verbs, q)))
        .build();
  }

  private static ListAsyncEventsResponse list(Verbs verbs, ListAsyncEventsRequest request) {
    var page =
        verbs.events().page(request.getAfter(), request.getPageSize(), request.getPageToken());
    return ListAsyncEventsResponse.newBuilder()
        .addAllAsyncEvents(page.items())
        .setNextPageToken(page.nextPageToken())
        .build();
  }
}
