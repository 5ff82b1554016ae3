package dev.weft.device.carrier;

import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Moves encoded packets to adapters. What one thread sends to one adapter arrives once, unchanged
 * and in order, unless its worker is lost. Any thread may call it, and it never blocks.
 */
public interface Carrier {
  /** Delivers an adapter's packets on its loop from now on. */
  void attach(long adapterUid, Executor loop, Burst.PacketReceiver receiver);

  /** Drops an adapter's packets from now on, even those under way. Call it on its loop. */
  void detach(long adapterUid);

  /**
   * Sends a burst to a port of an adapter.
   *
   * @param done runs once, on any thread, when the burst may be reused, whether or not it arrived.
   *     A slow receiver delays it, which holds the sender back.
   */
  void send(long adapterUid, int port, Burst burst, Runnable done);

  /** Names the worker that an adapter is on, unless that is this one. */
  default @Nullable String otherWorkerOf(long adapterUid) {
    return null;
  }

  /** Says whether an adapter's worker is known to be dead or silent, so that it gets nothing. */
  default boolean isAway(long adapterUid) {
    return false;
  }
}
