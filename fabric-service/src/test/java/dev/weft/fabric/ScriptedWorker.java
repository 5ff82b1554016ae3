package dev.weft.fabric;

import dev.weft.api.internal.v1.AddressAnswer;
import dev.weft.api.internal.v1.FabricMessage;
import dev.weft.api.internal.v1.PathTraffic;
import dev.weft.api.internal.v1.TrafficReport;
import dev.weft.api.internal.v1.UseAnswer;
import dev.weft.api.internal.v1.WorkerHello;
import dev.weft.api.internal.v1.WorkerMessage;
import dev.weft.api.internal.v1.WorkerServiceGrpc;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.Limits;
import dev.weft.api.v1.Model;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Sender;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;

/** A worker's end of one Join stream, which says what a test tells it to. */
final class ScriptedWorker implements StreamObserver<FabricMessage> {
  static final List<Model> MODELS =
      List.of(
          model("ib", Model.Transport.INFINIBAND, LinkLayer.INFINIBAND, 100),
          model("iwarp", Model.Transport.IWARP, LinkLayer.ETHERNET, 200));

  final CompletableFuture<Status> ended = new CompletableFuture<>();
  volatile long committed;
  volatile boolean silent;
  volatile String connection = "";
  volatile int ownAddress;
  private final Queue<TrafficReport> unreported = new ConcurrentLinkedQueue<>();
  private final Sender<WorkerMessage> sender;

  ScriptedWorker(ManagedChannel channel, String id, long incarnation, List<Model> models) {
    this(channel, id, incarnation, models, "in-process:" + id);
  }

  ScriptedWorker(
      ManagedChannel channel, String id, long incarnation, List<Model> models, String address) {
    sender = new Sender<>(WorkerServiceGrpc.newStub(channel).join(this));
    var hello =
        WorkerHello.newBuilder()
            .setName("workers/" + id)
            .setIncarnation(incarnation)
            .setAddress(address)
            .addAllModels(models);
    sender.send(WorkerMessage.newBuilder().setHello(hello).build());
  }

  static Model model(String id, Model.Transport transport, LinkLayer linkLayer, int maxQp) {
    return Model.newBuilder()
        .setName("models/" + id)
        .setDescription("A generic " + id + " adapter")
        .setTransport(transport)
        .setLinkLayer(linkLayer)
        .setLimits(Limits.newBuilder().setMaxQp(maxQp).setMaxMrSize(1L << 40))
        .build();
  }

  /** Holds a report back until a flush asks for it. */
  void hold(long number, PathTraffic... traffic) {
    unreported.add(
        TrafficReport.newBuilder().setNumber(number).addAllPaths(List.of(traffic)).build());
  }

  void leave() {
    sender.close(ApiException.unavailable("SHUTTING_DOWN", "The worker stops."));
  }

  @Override
  public void onNext(FabricMessage message) {
    if (message.hasReportsCommitted()) {
      committed = message.getReportsCommitted();
    } else if (message.hasFlush() && !silent) {
      for (TrafficReport report; (report = unreported.poll()) != null; ) {
        sender.send(WorkerMessage.newBuilder().setReport(report).build());
      }
      sender.send(WorkerMessage.newBuilder().setFlushed(message.getFlush()).build());
    } else if (message.hasAddressQuery()) {
      var answer = AddressAnswer.newBuilder().setNumber(message.getAddressQuery().getNumber());
      if (message.getAddressQuery().getAddress() != ownAddress) {
        answer.setRefusal(ApiException.failedPrecondition("NOT_MINE", "Not here.").toStatus());
      }
      sender.send(WorkerMessage.newBuilder().setAddressAnswer(answer).build());
    } else if (message.hasUseQuery() && !silent) {
      var answer =
          UseAnswer.newBuilder()
              .setNumber(message.getUseQuery().getNumber())
              .setConnection(connection);
      sender.send(WorkerMessage.newBuilder().setUseAnswer(answer).build());
    }
  }

  @Override
  public void onError(Throwable failure) {
    ended.complete(Status.fromThrowable(failure));
  }

  @Override
  public void onCompleted() {
    ended.complete(Status.OK);
  }
}
