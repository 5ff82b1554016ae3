package dev.weft.fabric.madsocket;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.weft.fabric.agents.Agents;
import dev.weft.fabric.endpoints.Door;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** One open MAD socket, which speaks the protocol of ibsim's client library. */
final class MadServer implements Door.Listener {
  private static final long SWEEP_SECONDS = 1;

  private final Socket control;
  private final Thread controlThread;
  private final MadMeters meters;
  private final Slots slots;
  private final ScheduledExecutorService sweeper =
      Executors.newSingleThreadScheduledExecutor(
          Thread.ofPlatform().name("mad-sweeper").daemon().factory());

  /** Binds, and starts to serve. */
  MadServer(String endpoint, Transport transport, Agents agents, MeterRegistry registry)
      throws IOException {
    control = transport.openControl();
    meters = new MadMeters(registry, endpoint);
    slots = new Slots(transport, agents, meters);
    var _ =
        sweeper.scheduleWithFixedDelay(
            slots::freeDead, SWEEP_SECONDS, SWEEP_SECONDS, TimeUnit.SECONDS);
    controlThread =
        Thread.ofPlatform()
            .name("mad-control")
            .daemon()
            .start(new Control(control, slots, agents, meters)::serve);
  }

  @Override
  public void close() {
    sweeper.shutdown();
    slots.close(); // First, so that clients can still disconnect.
    control.close();
    Uninterruptibles.joinUninterruptibly(controlThread); // Its receive holds on to the address.
    meters.close();
  }
}
