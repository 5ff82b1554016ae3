package dev.weft.device.carrier;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/** Hands bursts between the loops of one worker, without copying them. */
public final class MemoryCarrier implements Carrier {
  private record Inlet(Executor loop, Burst.PacketReceiver receiver) {}

  private final Map<Long, Inlet> inlets = new ConcurrentHashMap<>();

  @Override
  public void attach(long adapterUid, Executor loop, Burst.PacketReceiver receiver) {
    inlets.put(adapterUid, new Inlet(loop, receiver));
  }

  @Override
  public void detach(long adapterUid) {
    inlets.remove(adapterUid);
  }

  @Override
  public void send(long adapterUid, int port, Burst burst, Runnable done) {
    Inlet inlet = inlets.get(adapterUid);
    if (inlet == null) {
      done.run();
      return;
    }
    inlet.loop.execute(
        () -> {
          try {
            if (inlets.containsKey(adapterUid)) {
              burst.deliver(port, inlet.receiver);
            }
          } finally {
            done.run();
          }
        });
  }
}
