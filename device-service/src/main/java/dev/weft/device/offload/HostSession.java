package dev.weft.device.offload;

import dev.weft.api.internal.v1.DeviceBatch;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.WorkerState;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Sender;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** One stream from cm-service. It holds messages back until the worker's state has gone first. */
public final class HostSession {
  private final Sender<DeviceBatch> sender;
  private final Queue<Runnable> awaitingPong = new ConcurrentLinkedQueue<>();
  private DeviceBatch.@Nullable Builder early = DeviceBatch.newBuilder();

  public HostSession(Sender<DeviceBatch> sender) {
    this.sender = sender;
  }

  public synchronized void open(WorkerState state) {
    sender.send(Objects.requireNonNull(early).setState(state).build());
    early = null;
  }

  public void close(ApiException why) {
    sender.close(why);
    while (!awaitingPong.isEmpty()) {
      onPong();
    }
  }

  public void onPing(List<String> missedWorkers) {
    sender.send(DeviceBatch.newBuilder().addAllMissedWorkers(missedWorkers).build());
  }

  public void onPong() {
    Runnable action = awaitingPong.poll();
    if (action != null) {
      action.run();
    }
  }

  public void sayStopping() {
    sender.send(DeviceBatch.newBuilder().setStopping(true).build());
  }

  /** Runs an action, on any thread, once the host has read all that was sent, or has gone. */
  synchronized void whenRead(Runnable action) {
    if (early == null) {
      awaitingPong.add(action);
      sender.send(DeviceBatch.newBuilder().setPing(true).build());
    } else {
      action.run();
    }
  }

  synchronized void send(List<DeviceMessage> messages) {
    if (early == null) {
      sender.send(DeviceBatch.newBuilder().addAllMessages(messages).build());
    } else {
      early.addAllMessages(messages);
    }
  }
}
