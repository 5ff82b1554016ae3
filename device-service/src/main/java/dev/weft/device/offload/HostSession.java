package dev.weft.device.offload;

import dev.weft.api.internal.v1.DeviceBatch;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.WorkerState;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Sender;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One stream from cm-service. It holds messages back until the worker's state has gone first. */
public final class HostSession {
  private final Sender<DeviceBatch> sender;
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
  }

  synchronized void send(List<DeviceMessage> messages) {
    if (early == null) {
      sender.send(DeviceBatch.newBuilder().addAllMessages(messages).build());
    } else {
      early.addAllMessages(messages);
    }
  }
}
