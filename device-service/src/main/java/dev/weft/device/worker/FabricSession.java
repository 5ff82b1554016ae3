package dev.weft.device.worker;

import dev.weft.api.internal.v1.AddressAnswer;
import dev.weft.api.internal.v1.AddressQuery;
import dev.weft.api.internal.v1.FabricMessage;
import dev.weft.api.internal.v1.TrafficReport;
import dev.weft.api.internal.v1.UseAnswer;
import dev.weft.api.internal.v1.UseQuery;
import dev.weft.api.internal.v1.WorkerHello;
import dev.weft.api.internal.v1.WorkerMessage;
import dev.weft.api.internal.v1.WorkerServiceGrpc;
import dev.weft.device.offload.Engine;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Receiver;
import dev.weft.kit.rpc.Reconnector;
import dev.weft.kit.rpc.Sender;
import io.grpc.ManagedChannel;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The worker's session with the fabric service, on which it reports the traffic that it sent. */
public final class FabricSession implements AutoCloseable {
  private final ManagedChannel fabricService;
  private final WorkerHello hello;
  private final Adapters adapters;
  private final Queue<TrafficReport> uncommitted = new ArrayDeque<>();
  private long lastReport;
  private @Nullable Reconnector<WorkerMessage, FabricMessage> stream;
  private volatile @Nullable Sender<WorkerMessage> sender;
  private boolean closed;

  public FabricSession(ManagedChannel fabricService, WorkerHello hello, Adapters adapters) {
    this.fabricService = fabricService;
    this.hello = hello;
    this.adapters = adapters;
  }

  /** Joins, and joins again whenever the stream closes. */
  public synchronized void join() {
    if (!closed) {
      stream = new Reconnector<>(fabricService, WorkerServiceGrpc.getJoinMethod(), this::open);
    }
  }

  public boolean isOpen() {
    return sender != null;
  }

  /**
   * Reports what has been sent since the last report. With no session, the loops keep adding up.
   */
  public synchronized void report() {
    Sender<WorkerMessage> out = sender;
    if (out == null || closed) {
      return;
    }
    TrafficReport.Builder report = TrafficReport.newBuilder();
    for (Shard shard : adapters.shards()) {
      report.addAllPaths(shard.loop().call(shard.transmitter()::takeTraffic));
    }
    if (report.getPathsCount() > 0) {
      uncommitted.add(report.setNumber(++lastReport).build());
      out.send(WorkerMessage.newBuilder().setReport(report).build());
    }
  }

  /** Gives the last traffic a moment to be committed, then leaves. */
  @Override
  public synchronized void close() {
    report();
    closed = true;
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(1);
    try {
      while (isOpen() && !uncommitted.isEmpty() && deadline - System.nanoTime() > 0) {
        TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    if (stream != null) {
      stream.close();
    }
  }

  private synchronized Receiver<FabricMessage> open(Sender<WorkerMessage> out) {
    out.send(WorkerMessage.newBuilder().setHello(hello).build());
    uncommitted.forEach(report -> out.send(WorkerMessage.newBuilder().setReport(report).build()));
    sender = out;
    return new Receiver<>() {
      @Override
      public void onMessage(FabricMessage message) {
        switch (message.getKindCase()) {
          case REPORTS_COMMITTED -> forgetUpTo(message.getReportsCommitted());
          case FLUSH -> {
            report();
            out.send(WorkerMessage.newBuilder().setFlushed(message.getFlush()).build());
          }
          case USE_QUERY ->
              out.send(
                  WorkerMessage.newBuilder().setUseAnswer(answer(message.getUseQuery())).build());
          case ADDRESS_QUERY ->
              out.send(
                  WorkerMessage.newBuilder()
                      .setAddressAnswer(answer(message.getAddressQuery()))
                      .build());
          case KIND_NOT_SET -> {}
        }
      }

      @Override
      public void onClose() {
        sender = null;
      }
    };
  }

  private synchronized void forgetUpTo(long number) {
    uncommitted.removeIf(report -> report.getNumber() <= number);
    notifyAll();
  }

  private AddressAnswer answer(AddressQuery query) {
    var answer = AddressAnswer.newBuilder().setNumber(query.getNumber());
    try {
      adapters.network().checkLocal(query.getAddress());
      if (query.getRoce()) {
        adapters.network().checkRoceIsFree(query.getAddress());
      }
    } catch (ApiException refusal) {
      answer.setRefusal(refusal.toStatus());
    }
    return answer.build();
  }

  private UseAnswer answer(UseQuery query) {
    long uid = query.getAdapterUid();
    String connection =
        adapters
            .shardOf(uid)
            .loop()
            .call(
                () -> {
                  Engine engine = adapters.engine(uid);
                  return engine == null ? "" : engine.bindings().anyConnection();
                });
    return UseAnswer.newBuilder().setNumber(query.getNumber()).setConnection(connection).build();
  }
}
