package dev.weft.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.CheckReadyRequest;
import dev.weft.api.internal.v1.TelemetryServiceGrpc;
import dev.weft.api.v1.Completion;
import dev.weft.api.v1.CqServiceGrpc;
import dev.weft.api.v1.CreateMrRequest;
import dev.weft.api.v1.CreateQpRequest;
import dev.weft.api.v1.DeleteMrRequest;
import dev.weft.api.v1.DeleteQpRequest;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.GetMrRequest;
import dev.weft.api.v1.GetQpRequest;
import dev.weft.api.v1.ListQpsRequest;
import dev.weft.api.v1.MemoryServiceGrpc;
import dev.weft.api.v1.Model;
import dev.weft.api.v1.ModifyQpRequest;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.PollCqRequest;
import dev.weft.api.v1.PostRecvRequest;
import dev.weft.api.v1.PostSendRequest;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.api.v1.QpServiceGrpc;
import dev.weft.api.v1.ReadMrRequest;
import dev.weft.api.v1.RecvWr;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.WriteMrRequest;
import dev.weft.device.net.Cidr;
import dev.weft.device.worker.AdapterModel;
import dev.weft.kit.Service;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.Token;
import dev.weft.testkit.TestDatabase;
import dev.weft.wire.ib.Gid;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A worker on real PostgreSQL with a stand-in fabric service, driven through its gRPC API. */
final class Rig implements AutoCloseable {
  static final long QUOTA = 4L << 30;
  private static final AtomicInteger NAMES = new AtomicInteger();

  final String database = TestDatabase.create();
  ServiceKit kit;
  final StandInFabric fabric = new StandInFabric();
  final Path folder;
  ManagedChannel channel;
  MemoryServiceGrpc.MemoryServiceBlockingStub memory;
  CqServiceGrpc.CqServiceBlockingStub cqs;
  QpServiceGrpc.QpServiceBlockingStub qps;

  private final ServiceKit fabricKit = new ServiceKit("device", database);
  private final Channels channels = new Channels(Token.NONE);
  private final String fabricTarget = newTarget();
  private final Server fabricServer =
      Channels.serveInProcess(fabricTarget, fabric.services(fabricKit));
  private Service worker;
  private Server server;

  Rig(Path folder) {
    this.folder = folder;
    start();
  }

  void start() {
    String target = newTarget();
    kit = new ServiceKit("device", database);
    worker = startWorker(kit, target);
    server = Channels.serveInProcess(target, worker.definitions());
    channel = channels.to(target);
    memory = MemoryServiceGrpc.newBlockingStub(channel);
    cqs = CqServiceGrpc.newBlockingStub(channel);
    qps = QpServiceGrpc.newBlockingStub(channel);
    var telemetry = TelemetryServiceGrpc.newBlockingStub(channel);
    waitFor(
        () ->
            catchThrowable(() -> telemetry.checkReady(CheckReadyRequest.getDefaultInstance()))
                == null);
  }

  Service startWorker(ServiceKit kit, String target) {
    return DeviceService.start(
        kit,
        channels.to(fabricTarget),
        channels,
        new DeviceService.Settings(folder, target, QUOTA, List.of(Cidr.LOOPBACK)));
  }

  void stop() {
    server.shutdownNow();
    worker.close();
    kit.journal().append(List.of()).await();
    kit.close();
  }

  @Override
  public void close() {
    stop();
    fabricServer.shutdownNow();
    channels.close();
    fabricKit.close();
  }

  static void waitFor(Callable<Boolean> condition) {
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(2))
        .atMost(Duration.ofSeconds(30))
        .until(condition);
  }

  static <T> T until(Supplier<T> source) {
    var found = new AtomicReference<T>();
    waitFor(() -> found.updateAndGet(_ -> source.get()) != null);
    return found.get();
  }

  /** Returns the refusal of a call, having checked its reason and errno. */
  static ApiException refused(String reason, String errno, Runnable call) {
    Throwable thrown = catchThrowable(call::run);
    assertThat(thrown).isInstanceOf(StatusRuntimeException.class);
    ApiException refusal = ApiException.from(thrown);
    assertThat(refusal.reason() + " " + refusal.metadata("errno"))
        .as(refusal.getMessage())
        .isEqualTo(reason + " " + errno);
    return refusal;
  }

  static CreateMrRequest.Builder mrRequest(AdapterEntry adapter, long length) {
    return CreateMrRequest.newBuilder()
        .setParent(adapter.getName())
        .setLength(length)
        .addAllAccess(Work.ALL_RIGHTS);
  }

  static CreateQpRequest.Builder qpRequest(AdapterEntry adapter) {
    return CreateQpRequest.newBuilder().setParent(adapter.getName());
  }

  Mr mr(AdapterEntry adapter, long length) {
    return memory.createMr(mrRequest(adapter, length).build());
  }

  Mr mr(AdapterEntry adapter, byte[] data) {
    Mr mr = mr(adapter, data.length);
    write(mr, 0, data);
    return mr;
  }

  Mr get(Mr mr) {
    return memory.getMr(GetMrRequest.newBuilder().setName(mr.getName()).build());
  }

  void delete(Mr mr) {
    memory.deleteMr(DeleteMrRequest.newBuilder().setName(mr.getName()).build());
  }

  void write(Mr mr, long offset, byte[] data) {
    memory.writeMr(
        WriteMrRequest.newBuilder()
            .setName(mr.getName())
            .setOffset(offset)
            .setData(ByteString.copyFrom(data))
            .build());
  }

  byte[] read(Mr mr) {
    return memory
        .readMr(ReadMrRequest.newBuilder().setName(mr.getName()).build())
        .getData()
        .toByteArray();
  }

  Qp qp(AdapterEntry adapter) {
    return qps.createQp(qpRequest(adapter).build());
  }

  Qp get(Qp qp) {
    return qp(qp.getName());
  }

  Qp qp(String name) {
    return qps.getQp(GetQpRequest.newBuilder().setName(name).build());
  }

  List<Qp> qpsOf(AdapterEntry adapter) {
    return qps.listQps(ListQpsRequest.newBuilder().setParent(adapter.getName()).build())
        .getQpsList();
  }

  void delete(Qp qp, boolean force) {
    qps.deleteQp(DeleteQpRequest.newBuilder().setName(qp.getName()).setForce(force).build());
  }

  Qp modify(Qp qp, Qp.State state) {
    return modify(qp, state, QpAttributes.newBuilder());
  }

  Qp modify(Qp qp, Qp.State state, QpAttributes.Builder attributes) {
    return qps.modifyQp(
        ModifyQpRequest.newBuilder()
            .setName(qp.getName())
            .setState(state)
            .setAttributes(attributes)
            .build());
  }

  /** Takes an InfiniBand QP to RTS by hand. */
  void wire(Qp qp, AdapterEntry peerAdapter, Qp peer, QpAttributes.Builder rts) {
    modify(qp, Qp.State.INIT, Work.init());
    QpAttributes.Builder rtr = Work.rtr(peerAdapter.getPorts(0).getLid(), peer.getQpn());
    if (peerAdapter.getModel().getLinkLayer() == Fabric.LinkLayer.ETHERNET) {
      rtr.setDgid(Gid.ofIpv4(peerAdapter.getIpAddress()).toString());
    }
    modify(qp, Qp.State.RTR, rtr);
    modify(qp, Qp.State.RTS, rts);
  }

  /** Two adapters with a connected QP each. */
  record Link(AdapterEntry a, Qp qa, AdapterEntry b, Qp qb) {}

  /** For iWARP it uses a host, which then leaves. */
  Link link(AdapterModel model) {
    AdapterEntry a = fabric.add(model);
    AdapterEntry b = fabric.add(model);
    var link = new Link(a, qp(a), b, qp(b));
    if (model.describe().getTransport() == Model.Transport.INFINIBAND) {
      wire(link.qa, b, link.qb, Work.rts());
      wire(link.qb, a, link.qa, Work.rts());
    } else {
      try (var host = new ScriptedHost(channel)) {
        host.connect(a, link.qa.getName(), b, link.qb.getName());
      }
    }
    return link;
  }

  void post(Qp qp, SendWr.Builder... requests) {
    var request = PostSendRequest.newBuilder().setName(qp.getName());
    Stream.of(requests).forEach(request::addRequests);
    qps.postSend(request.build());
  }

  void postRecv(Qp qp, RecvWr... requests) {
    qps.postRecv(
        PostRecvRequest.newBuilder()
            .setName(qp.getName())
            .addAllRequests(List.of(requests))
            .build());
  }

  static PollCqRequest pollRequest(Qp qp, int seconds) {
    return PollCqRequest.newBuilder()
        .setName(qp.getSendCq())
        .setTimeout(com.google.protobuf.Duration.newBuilder().setSeconds(seconds))
        .build();
  }

  /** Takes exactly this many completions. */
  List<Completion> poll(Qp qp, int count) {
    List<Completion> all = new ArrayList<>();
    do {
      var some = cqs.pollCq(pollRequest(qp, count == 0 ? 0 : 60)).getCompletionsList();
      assertThat(some.isEmpty()).as("nothing came after %s", all).isEqualTo(count == 0);
      all.addAll(some);
    } while (all.size() < count);
    assertThat(all).hasSize(count);
    return all;
  }

  void expect(Qp qp, String... outcomes) {
    assertThat(Work.outcomes(poll(qp, outcomes.length))).containsExactly(outcomes);
  }

  List<Path> files(AdapterEntry adapter) throws IOException {
    try (Stream<Path> all = Files.list(folder.resolve("1/regions"))) {
      return all.filter(file -> file.getFileName().toString().startsWith(adapter.getUid() + "-"))
          .sorted()
          .toList();
    }
  }

  private static String newTarget() {
    return Channels.IN_PROCESS + "rig" + NAMES.incrementAndGet();
  }
}
