package dev.weft.gateway.routing;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.MoreExecutors;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.WorkerEntry;
import dev.weft.api.v1.Owner;
import dev.weft.gateway.api.Rpc;
import dev.weft.kit.call.CallKind;
import dev.weft.kit.call.Recaller;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import dev.weft.kit.rpc.Channels;
import io.grpc.CallOptions;
import io.grpc.ClientCall;

/** Finds the process that owns a request's resource, for REST and gRPC alike. */
public final class Router {
  // The listeners only hand messages on, so a change of thread would be all of their cost.
  private static final CallOptions DIRECT =
      CallOptions.DEFAULT.withExecutor(MoreExecutors.directExecutor());

  private final Channels channels;
  private final DirectoryCache directory;
  private final Recaller recaller;
  private final Backend fabric;
  private final Backend cm;
  private final Backend local;

  public Router(
      Channels channels,
      DirectoryCache directory,
      Recaller recaller,
      String fabricTarget,
      String cmTarget,
      String localTarget) {
    this.channels = channels;
    this.directory = directory;
    this.recaller = recaller;
    fabric =
        new Backend("The fabric service", channels.to(fabricTarget), "FABRIC_SERVICE_UNAVAILABLE");
    cm = new Backend("The connection manager", channels.to(cmTarget), "CM_SERVICE_UNAVAILABLE");
    local = new Backend("The gateway", channels.to(localTarget), "SHUTTING_DOWN");
  }

  /**
   * Makes a call, with the current context's deadline and cancellation. Its listener must not
   * block.
   *
   * @param first the request, or the first of a stream
   */
  public ClientCall<Message, Message> newCall(Rpc rpc, Message first) {
    Backend owner =
        switch (rpc.owner()) {
          case FABRIC -> fabric;
          case CM -> cm;
          case GATEWAY -> local;
          case WORKER -> hostOf(rpc, first);
          case KIND_UNSPECIFIED, UNRECOGNIZED ->
              throw new IllegalStateException(rpc.name() + "'s service has no owner option");
        };
    ClientCall<Message, Message> call = owner.newCall(rpc.grpc(), DIRECT);
    // A worker's polls and streams take from a queue. The others can be resumed.
    return rpc.owner() == Owner.Kind.WORKER && CallKind.of(rpc.grpc()) == CallKind.OPEN_ENDED
        ? recaller.track(call, owner.channel())
        : call;
  }

  public Backend fabric() {
    return fabric;
  }

  public Backend cm() {
    return cm;
  }

  public Backend worker(WorkerEntry worker) {
    return new Backend(worker.getName(), channels.to(worker.getAddress()), "WORKER_ABSENT");
  }

  private Backend hostOf(Rpc rpc, Message request) {
    FieldDescriptor field = requireNonNull(rpc.resource(), "a worker's RPC has a name or a parent");
    String resource = (String) request.getField(field);
    if (resource.isEmpty()) {
      throw ApiException.invalidArgument("INVALID_FIELD", field.getName() + ": value is required.");
    }
    AdapterEntry adapter = directory.requireAdapter(Names.root(resource));
    WorkerEntry worker = directory.worker(adapter.getWorker());
    if (worker == null || !worker.getLive()) {
      throw DirectoryCache.workerAbsent(adapter);
    }
    return new Backend(
        worker.getName(),
        channels.to(worker.getAddress()),
        () -> DirectoryCache.workerAbsent(adapter));
  }
}
