package dev.weft.device.worker;

import dev.weft.api.internal.v1.DeviceBatch;
import dev.weft.api.internal.v1.HostBatch;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.WorkerState;
import dev.weft.device.offload.Engine;
import dev.weft.device.offload.HostSession;
import dev.weft.kit.call.RequestId;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.rpc.Receiver;
import dev.weft.kit.rpc.Sender;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The worker's one stream from cm-service, whose messages it passes to the adapters' loops. */
public final class HostAttachment {
  private static final Logger LOG = LoggerFactory.getLogger(HostAttachment.class);

  private final Adapters adapters;
  private final long incarnation;
  private final Supplier<List<String>> missedWorkers;
  private @Nullable HostSession current;

  public HostAttachment(Adapters adapters, long incarnation, Supplier<List<String>> missedWorkers) {
    this.missedWorkers = missedWorkers;
    this.adapters = adapters;
    this.incarnation = incarnation;
  }

  /** Takes a new stream in place of any other. It waits until the adapters are restored. */
  public Receiver<HostBatch> attach(Sender<DeviceBatch> sender) {
    var session = new HostSession(sender);
    try {
      Waits.get(adapters.restored());
      replaceWith(session);
    } catch (ApiException shuttingDown) {
      session.close(shuttingDown);
    }
    return new Receiver<>() {
      @Override
      public void onMessage(HostBatch batch) {
        if (batch.getPing()) {
          session.onPing(missedWorkers.get());
        }
        if (batch.getPong()) {
          session.onPong();
        }
        batch.getMessagesList().stream()
            .collect(Collectors.groupingBy(message -> adapters.shardOf(message.getAdapterUid())))
            .forEach(
                (shard, messages) ->
                    whileCurrent(session, shard, () -> messages.forEach(m -> deliver(shard, m))));
      }

      @Override
      public void onClose() {
        session.close(ApiException.unavailable("STREAM_CLOSED", "The stream has closed."));
        adapters
            .shards()
            .forEach(shard -> whileCurrent(session, shard, () -> shard.host().use(null)));
      }
    };
  }

  /** Tells the host, if there is one, that this run of the worker is over. */
  public synchronized void close(ApiException why) {
    if (current != null) {
      current.sayStopping();
    }
    endStream(why);
  }

  private void endStream(ApiException why) {
    if (current != null) {
      current.close(why);
    }
  }

  private synchronized void replaceWith(HostSession session) {
    endStream(ApiException.unavailable("STREAM_REPLACED", "Another cm-service has attached."));
    current = session;
    WorkerState.Builder state =
        WorkerState.newBuilder().setWorker(adapters.worker()).setIncarnation(incarnation);
    for (Shard shard : adapters.shards()) {
      shard
          .loop()
          .await(
              () -> {
                for (long uid : adapters.uidsOn(shard)) {
                  Objects.requireNonNull(adapters.engine(uid)).describeTo(state);
                }
                shard.host().use(session);
              });
    }
    session.open(state.build());
  }

  private void deliver(Shard shard, HostMessage message) {
    if (message.getRequestId().isEmpty()) {
      handle(shard, message);
    } else {
      RequestId.context(message.getRequestId())
          .run(
              () -> {
                LOG.debug("{} from the connection manager", message.getCplCase());
                handle(shard, message);
              });
    }
  }

  private void handle(Shard shard, HostMessage message) {
    Engine engine = adapters.engine(message.getAdapterUid());
    if (engine == null) {
      shard.host().refuse(message, HostedAdapter.deleted());
    } else {
      engine.handle(message);
    }
  }

  private static void whileCurrent(HostSession session, Shard shard, Runnable task) {
    shard
        .loop()
        .execute(
            () -> {
              if (session.equals(shard.host().session())) {
                task.run();
              }
            });
  }
}
