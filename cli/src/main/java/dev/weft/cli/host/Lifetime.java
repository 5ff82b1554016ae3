package dev.weft.cli.host;

import dev.weft.kit.call.Drain;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.bridge.SLF4JBridgeHandler;

/** What a process has started, so that a signal or a failed start stops all of it in order. */
public final class Lifetime {
  private static final Logger LOG = LoggerFactory.getLogger(Lifetime.class);

  /**
   * The order of stopping: callers before what they call. Within a stage, the newest goes first.
   */
  public enum Stage {
    DRAIN,
    GATEWAY,
    CM,
    DEVICE,
    FABRIC,
    /** After the services, which say goodbye on their streams. The drain has shut callers out. */
    PORTS,
    CHANNELS,
    STORAGE
  }

  /** Starts a process's parts. */
  @FunctionalInterface
  public interface Start {
    void run(Lifetime lifetime) throws Exception;
  }

  /** Starts one part. */
  @FunctionalInterface
  public interface Step {
    void run() throws Exception;
  }

  private record Part(Stage stage, AutoCloseable part) {}

  private final List<Part> parts = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Void> startIsOver = new CompletableFuture<>();
  private final Duration drainLimit;
  private volatile boolean ending;
  private volatile boolean up;
  private boolean failed;

  private Lifetime(Duration drainLimit) {
    this.drainLimit = drainLimit;
  }

  /**
   * Starts, and then serves until the JVM is told to exit. It returns only by throwing.
   *
   * @param drainLimit how long calls in flight get to finish
   * @param onceUp runs after the start, unless a signal came first. Stopping does not wait for it.
   */
  public static int run(Duration drainLimit, Start start, Step onceUp) throws Exception {
    SLF4JBridgeHandler.removeHandlersForRootLogger();
    SLF4JBridgeHandler.install();
    var lifetime = new Lifetime(drainLimit);
    Runtime.getRuntime().addShutdownHook(new Thread(lifetime::stop, "shutdown"));
    Signals.handle(lifetime::stop);
    try {
      lifetime.startWith(start);
      if (!lifetime.ending) {
        lifetime.up = true;
        onceUp.run();
      }
    } catch (Exception e) {
      if (!lifetime.ending) {
        throw e;
      }
      LOG.debug("A signal broke off the start", e);
    }
    new CountDownLatch(1).await();
    return 0;
  }

  public <T extends AutoCloseable> T own(Stage stage, T part) {
    parts.addFirst(new Part(stage, part));
    return part;
  }

  /** Has the stop begin with a drain. */
  public void own(Drain drain) {
    var _ = own(Stage.DRAIN, (AutoCloseable) () -> run(drain));
  }

  /**
   * Runs steps at the same time, unless a signal has come. It waits for all, even if one fails, so
   * that none is left out.
   */
  public void together(Step... steps) throws Exception {
    if (ending) {
      return;
    }
    List<Callable<Boolean>> calls = new ArrayList<>();
    for (Step step : steps) {
      calls.add(
          () -> {
            step.run();
            return true;
          });
    }
    try (var threads = Executors.newCachedThreadPool()) {
      for (Future<Boolean> outcome : threads.invokeAll(calls)) {
        outcome.get();
      }
    }
  }

  public boolean isEnding() {
    return ending;
  }

  private void startWith(Start start) throws Exception {
    try {
      start.run(this);
    } finally {
      startIsOver.complete(null);
    }
  }

  private void run(Drain drain) throws InterruptedException {
    if (up) {
      LOG.info("Stopping; calls in flight: {}", drain.inFlight());
    }
    int cut = drain.run(drainLimit);
    if (cut > 0) {
      LOG.warn("Calls cut off after {} seconds: {}", drainLimit.toSeconds(), cut);
    }
  }

  /** Stops everything, once, and returns the exit code. */
  private synchronized int stop() {
    if (!ending) {
      ending = true;
      closeParts();
      if (up) {
        LOG.info("Stopped");
      }
    }
    return failed ? 1 : 0;
  }

  private void closeParts() {
    startIsOver.join();
    for (Part part : parts.stream().sorted(Comparator.comparing(Part::stage)).toList()) {
      try {
        part.part.close();
      } catch (Exception e) {
        failed = true;
        LOG.warn("Stopping failed at {}", part.stage, e);
      }
    }
  }
}
