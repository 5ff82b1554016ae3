package dev.weft.device;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DirectoryAck;
import dev.weft.api.internal.v1.DirectoryServiceGrpc;
import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.api.internal.v1.FabricEntry;
import dev.weft.api.internal.v1.FabricMessage;
import dev.weft.api.internal.v1.GetPathRequest;
import dev.weft.api.internal.v1.Path;
import dev.weft.api.internal.v1.PathTraffic;
import dev.weft.api.internal.v1.TrafficReport;
import dev.weft.api.internal.v1.UseQuery;
import dev.weft.api.internal.v1.WorkerEntry;
import dev.weft.api.internal.v1.WorkerHello;
import dev.weft.api.internal.v1.WorkerMessage;
import dev.weft.api.internal.v1.WorkerServiceGrpc;
import dev.weft.api.v1.Model;
import dev.weft.api.v1.Route;
import dev.weft.device.worker.AdapterModel;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Receiver;
import dev.weft.kit.rpc.Sender;
import io.grpc.ServerServiceDefinition;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** A fabric service with one switch. An adapter's uid is also its LID and its IP address. */
final class StandInFabric {
  final List<TrafficReport> reports = new CopyOnWriteArrayList<>();
  final List<WorkerHello> hellos = new CopyOnWriteArrayList<>();
  final AtomicInteger pathsAsked = new AtomicInteger();
  volatile boolean commitsReports = true;
  volatile boolean answersPaths = true;
  volatile boolean cut;

  private final Map<Long, AdapterEntry> adapters = new ConcurrentHashMap<>();
  private final Map<Sender<DirectoryUpdate>, AtomicLong> watchers = new ConcurrentHashMap<>();
  private final Map<String, Sender<FabricMessage>> workers = new ConcurrentHashMap<>();
  private final BlockingQueue<WorkerMessage> answers = new LinkedBlockingQueue<>();
  private long revision;
  private long lastUid;
  private final AtomicLong epoch = new AtomicLong(1);

  List<ServerServiceDefinition> services(ServiceKit kit) {
    return List.of(
        kit.rpcs(DirectoryServiceGrpc.getServiceDescriptor()).stream(
                DirectoryServiceGrpc.getWatchMethod(), this::watch)
            .build(),
        kit.rpcs(WorkerServiceGrpc.getServiceDescriptor()).stream(
                WorkerServiceGrpc.getJoinMethod(), this::join)
            .query(WorkerServiceGrpc.getGetPathMethod(), this::path)
            .build());
  }

  /** Places an adapter on the worker that said hello last. */
  AdapterEntry add(AdapterModel model) {
    int uid = (int) ++lastUid;
    AdapterEntry entry =
        AdapterEntry.newBuilder()
            .setUid(uid)
            .setName("adapters/a" + uid)
            .setModel(model.describe())
            .setWorker(hellos.getLast().getName())
            .setFabricUid(1)
            .setIpAddress(uid)
            .addPorts(
                AdapterEntry.Port.newBuilder()
                    .setNumber(1)
                    .setLid(uid)
                    .setGuid(0x100 + uid)
                    .addPkeys(0xFFFF))
            .build();
    adapters.put(entry.getUid(), entry);
    change(DirectoryUpdate.newBuilder().addAdapters(entry));
    return entry;
  }

  void remove(AdapterEntry adapter) {
    adapters.remove(adapter.getUid());
    change(DirectoryUpdate.newBuilder().addRemovedAdapters(adapter.getUid()));
  }

  void newEpoch() {
    epoch.incrementAndGet();
    change(DirectoryUpdate.newBuilder().addFabrics(fabric()));
  }

  void dropSessions() {
    workers.values().forEach(out -> out.close(ApiException.unavailable("TEST", "Dropped.")));
  }

  /** Flushes the worker, and adds up what it has reported from one adapter to another. */
  PathTraffic traffic(AdapterEntry from, AdapterEntry to) {
    assertThat(ask(FabricMessage.newBuilder().setFlush(7)).getFlushed()).isEqualTo(7);
    PathTraffic.Builder sum = PathTraffic.newBuilder();
    reports.stream()
        .flatMap(report -> report.getPathsList().stream())
        .filter(p -> p.getPortIdsList().equals(List.of(from.getIpAddress(), to.getIpAddress())))
        .forEach(
            p ->
                sum.setPackets(sum.getPackets() + p.getPackets())
                    .setOctets(sum.getOctets() + p.getOctets()));
    return sum.build();
  }

  String liveConnection(AdapterEntry adapter) {
    var query = UseQuery.newBuilder().setNumber(3).setAdapterUid(adapter.getUid());
    return ask(FabricMessage.newBuilder().setUseQuery(query)).getUseAnswer().getConnection();
  }

  private WorkerMessage ask(FabricMessage.Builder question) {
    workers.get(hellos.getLast().getName()).send(question.build());
    return Rig.until(answers::poll);
  }

  private void change(DirectoryUpdate.Builder update) {
    long wanted = publish(update);
    Rig.waitFor(() -> watchers.values().stream().allMatch(acked -> acked.get() >= wanted));
  }

  private synchronized long publish(DirectoryUpdate.Builder update) {
    update.setRevision(++revision);
    watchers.keySet().forEach(out -> out.send(update.build()));
    return revision;
  }

  private synchronized Receiver<DirectoryAck> watch(Sender<DirectoryUpdate> out) {
    var acked = new AtomicLong();
    watchers.put(out, acked);
    out.send(
        DirectoryUpdate.newBuilder()
            .setSnapshot(true)
            .setRevision(revision)
            .addFabrics(fabric())
            .addAllAdapters(adapters.values())
            .build());
    return new Receiver<>() {
      @Override
      public void onMessage(DirectoryAck ack) {
        if (ack.getPing()) {
          out.send(DirectoryUpdate.newBuilder().setPong(true).build());
        } else {
          acked.set(ack.getRevision());
        }
      }

      @Override
      public void onClose() {
        watchers.remove(out);
      }
    };
  }

  private Receiver<WorkerMessage> join(Sender<FabricMessage> out) {
    return message -> {
      switch (message.getKindCase()) {
        case HELLO -> {
          String name = message.getHello().getName();
          workers.put(name, out);
          hellos.add(message.getHello());
          publish(
              DirectoryUpdate.newBuilder()
                  .addWorkers(WorkerEntry.newBuilder().setName(name).setLive(true)));
        }
        case REPORT -> {
          reports.add(message.getReport());
          if (commitsReports) {
            long number = message.getReport().getNumber();
            out.send(FabricMessage.newBuilder().setReportsCommitted(number).build());
          }
        }
        default -> answers.add(message);
      }
    };
  }

  private Path path(GetPathRequest request) {
    pathsAsked.incrementAndGet();
    if (!answersPaths) {
      throw ApiException.unavailable("TEST", "Not now.");
    }
    int to = request.hasLid() ? request.getLid() : request.getIpAddress();
    Path.Builder path =
        Path.newBuilder().setEpoch(epoch.get()).addPortIds((int) request.getAdapterUid());
    AdapterEntry peer = adapters.get((long) to);
    if (peer == null || cut) {
      return path.setResult(Route.Result.NO_ROUTE).build();
    }
    return path.setResult(Route.Result.DELIVERED)
        .addPortIds(to)
        .setPeerAdapterUid(to)
        .setPeerPort(1)
        .setDlid(to)
        .setPkey(0xFFFF)
        .setMtu(peer.getModel().getTransport() == Model.Transport.IWARP ? 1500 : 4096)
        .setRateMbps(100_000)
        .build();
  }

  private FabricEntry fabric() {
    return FabricEntry.newBuilder().setUid(1).setEpoch(epoch.get()).build();
  }
}
