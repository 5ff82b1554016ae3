package dev.weft.device.api;

import dev.weft.api.v1.CaptureServiceGrpc;
import dev.weft.device.capture.Captures;
import dev.weft.device.worker.Adapters;
import dev.weft.device.worker.HostedAdapter;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.resource.Names;
import io.grpc.ServerServiceDefinition;

/** CaptureService: recordings of an adapter's packets. */
public final class CaptureApi {
  private CaptureApi() {}

  public static ServerServiceDefinition bind(ServiceKit kit, Adapters adapters, Captures captures) {
    return kit.rpcs(CaptureServiceGrpc.getServiceDescriptor())
        .change(
            CaptureServiceGrpc.getCreateCaptureMethod(),
            (q, change) -> {
              HostedAdapter adapter = adapters.require(q.getParent());
              return adapter.call(
                  (verbs, engine) -> captures.start(verbs, engine, adapter::execute, q, change));
            })
        .query(CaptureServiceGrpc.getGetCaptureMethod(), q -> captures.get(q.getName()))
        .query(
            CaptureServiceGrpc.getListCapturesMethod(),
            q -> captures.list(Names.qualify("adapters", q.getParent()), q))
        .change(
            CaptureServiceGrpc.getStopCaptureMethod(),
            (q, change) -> captures.stop(q.getName(), change))
        .download(
            CaptureServiceGrpc.getDownloadCaptureMethod(),
            (q, answer) -> captures.download(q.getName(), q.getOffset(), answer))
        .change(
            CaptureServiceGrpc.getDeleteCaptureMethod(),
            (q, change) -> captures.delete(q.getName(), change))
        .build();
  }
}
