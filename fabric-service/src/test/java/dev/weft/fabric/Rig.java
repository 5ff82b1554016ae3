package dev.weft.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import com.google.api.HttpBody;
import com.google.protobuf.ByteString;
import com.google.rpc.Code;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.WorkerServiceGrpc;
import dev.weft.api.v1.Adapter;
import dev.weft.api.v1.AdapterServiceGrpc;
import dev.weft.api.v1.CreateAdapterRequest;
import dev.weft.api.v1.CreateFabricRequest;
import dev.weft.api.v1.DeleteAdapterRequest;
import dev.weft.api.v1.DeleteFabricRequest;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.FabricServiceGrpc;
import dev.weft.api.v1.GetAdapterRequest;
import dev.weft.api.v1.GetFabricMetricsRequest;
import dev.weft.api.v1.GetPortRequest;
import dev.weft.api.v1.ImportFabricRequest;
import dev.weft.api.v1.ListFabricsRequest;
import dev.weft.api.v1.ListPortsRequest;
import dev.weft.api.v1.ListWorkersRequest;
import dev.weft.api.v1.Port;
import dev.weft.api.v1.Route;
import dev.weft.api.v1.TraceRouteRequest;
import dev.weft.kit.Service;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.Token;
import dev.weft.testkit.TestDatabase;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.stub.ClientCalls;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** The service on a database of its own, reached through gRPC in this process. */
final class Rig implements AutoCloseable {
  static final Duration SILENCE_LIMIT = Duration.ofSeconds(2);
  private static final AtomicInteger COUNT = new AtomicInteger();

  final String jdbcUrl = TestDatabase.create();
  final Channels channels = new Channels(Token.NONE);
  FabricServiceGrpc.FabricServiceBlockingStub fabrics;
  AdapterServiceGrpc.AdapterServiceBlockingStub adapters;
  WorkerServiceGrpc.WorkerServiceBlockingStub paths;
  ManagedChannel channel;
  ServiceKit kit;
  private Service service;
  private Server server;

  Rig() {
    start();
  }

  void restart() {
    stop();
    start();
  }

  ScriptedWorker join(String id, long incarnation) {
    var worker = new ScriptedWorker(channel, id, incarnation, ScriptedWorker.MODELS);
    await().until(() -> isLive(id));
    return worker;
  }

  boolean isLive(String id) {
    return adapters.listWorkers(ListWorkersRequest.getDefaultInstance()).getWorkersList().stream()
        .anyMatch(worker -> worker.getName().equals("workers/" + id) && worker.getLive());
  }

  Fabric generate(String id, LinkLayer linkLayer, int radix, int hosts) {
    return fabrics.createFabric(
        CreateFabricRequest.newBuilder()
            .setId(id)
            .setLinkLayer(linkLayer)
            .setFatTree(Samples.fatTree(radix, hosts))
            .build());
  }

  Fabric importFile(String id, String text) {
    return ClientCalls.blockingUnaryCall(
        channel,
        FabricServiceGrpc.getImportFabricMethod(),
        CallOptions.DEFAULT,
        ImportFabricRequest.newBuilder()
            .setId(id)
            .setFile(HttpBody.newBuilder().setData(ByteString.copyFromUtf8(text)))
            .build());
  }

  List<Fabric> listFabrics() {
    return fabrics.listFabrics(ListFabricsRequest.getDefaultInstance()).getFabricsList();
  }

  void deleteFabric(String id, boolean force) {
    var _ =
        fabrics.deleteFabric(DeleteFabricRequest.newBuilder().setName(id).setForce(force).build());
  }

  Adapter attach(String id, String model, String fabric, String node) {
    return adapters.createAdapter(
        CreateAdapterRequest.newBuilder()
            .setId(id)
            .setModel(model)
            .setFabric(fabric)
            .setNode(node)
            .build());
  }

  Adapter adapter(String id) {
    return adapters.getAdapter(GetAdapterRequest.newBuilder().setName(id).build());
  }

  void detach(String id, boolean force) {
    var _ =
        adapters.deleteAdapter(
            DeleteAdapterRequest.newBuilder().setName(id).setForce(force).build());
  }

  Route trace(String fabric, String from, String to) {
    return fabrics.traceRoute(
        TraceRouteRequest.newBuilder().setName(fabric).setFrom(from).setTo(to).build());
  }

  Port port(String name) {
    return fabrics.getPort(GetPortRequest.newBuilder().setName(name).build());
  }

  List<Port> ports(String fabric) {
    return fabrics
        .listPorts(
            ListPortsRequest.newBuilder().setParent("fabrics/" + fabric + "/nodes/-").build())
        .getPortsList();
  }

  String metrics(String fabric) {
    var text = ByteString.newOutput();
    fabrics
        .getFabricMetrics(GetFabricMetricsRequest.newBuilder().setName(fabric).build())
        .forEachRemaining(chunk -> write(chunk, text));
    return text.toByteString().toStringUtf8();
  }

  /** What a new watcher is told. */
  DirectoryCache watch() {
    var cache = new DirectoryCache();
    cache.watch(channel, _ -> {});
    cache.awaitCurrent();
    return cache;
  }

  AdapterEntry entry(String id) {
    try (DirectoryCache cache = watch()) {
      return cache.requireAdapter(id);
    }
  }

  /** Asserts a refusal, and returns its message. */
  static String refusal(Code code, String reason, ThrowingCallable call) {
    Throwable thrown = catchThrowable(call);
    assertThat(thrown).as("a refusal for " + reason).isNotNull();
    ApiException refusal = ApiException.from(thrown);
    assertThat(refusal.code() + " " + refusal.reason())
        .as(refusal.getMessage())
        .isEqualTo(code + " " + reason);
    return refusal.getMessage();
  }

  @Override
  public void close() {
    stop();
    channels.close();
  }

  private static void write(HttpBody chunk, OutputStream out) {
    try {
      chunk.getData().writeTo(out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void start() {
    String target = Channels.IN_PROCESS + "fabric-" + COUNT.incrementAndGet();
    kit = new ServiceKit("fabric", jdbcUrl);
    service = new FabricService(kit, SILENCE_LIMIT);
    server = Channels.serveInProcess(target, service.definitions());
    channel = channels.to(target);
    fabrics = FabricServiceGrpc.newBlockingStub(channel);
    adapters = AdapterServiceGrpc.newBlockingStub(channel);
    paths = WorkerServiceGrpc.newBlockingStub(channel);
  }

  void stop() {
    service.close();
    server.shutdownNow();
    kit.close();
  }
}
