package dev.weft.it.bench;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.EventServiceGrpc;
import dev.weft.api.v1.WatchEventsRequest;
import dev.weft.it.rig.Cluster;
import dev.weft.it.rig.Deployment;
import dev.weft.it.rig.OpenCall;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;

/**
 * {@code ./weft bench soak MINUTES up|cluster}: churns a Weft, and fails if what it holds grows.
 */
public final class Soak {
  /** A small heap keeps fewer events and closed connections, so they fill sooner. */
  public static final String JAVA_OPTIONS =
      "-Xmx256m -XX:NativeMemoryTracking=summary -XX:TieredStopAtLevel=1 -XX:-UseSerialGC";

  // Each is a little more than that heap keeps.
  private static final int EVENTS = 5_600;
  private static final int CLOSED_CONNECTIONS = 2_200;

  private static final int WARM_UP_ROUNDS = 10 * Churn.MODELS.size();
  private static final int CALLERS = 8;
  private static final Duration FILL_LIMIT = Duration.ofMinutes(10);
  private static final int SHARES_OF_A_CORE = 4;

  /** Long enough for Weft to notice the callers that left, and to delete files. */
  private static final Duration SETTLE = Duration.ofSeconds(2);

  private final Deployment weft;
  private final Map<String, Program> processes;
  private final Path data;
  private final Churn churn;

  /** The table of what was held, and the rows of it that grew. */
  public record Outcome(String table, List<String> grown) {}

  /** Takes processes that run with {@link #JAVA_OPTIONS}, by name. */
  public Soak(Deployment weft, Map<String, Program> processes, Path data) {
    this.weft = weft;
    this.processes = processes;
    this.data = data;
    churn = new Churn(weft);
  }

  /** Returns the exit code. */
  static int command(List<String> arguments, Path scratch)
      throws IOException, InterruptedException {
    if (!String.join(" ", arguments).matches("\\d{1,5} (up|cluster)")) {
      System.err.println("weft: give the minutes, and up or cluster: ./weft bench soak 30 up");
      return 2;
    }
    Duration length = Duration.ofMinutes(Long.parseLong(arguments.getFirst()));
    Path data = Files.createTempDirectory(scratch, "soak-");
    Map<String, Program> processes = new LinkedHashMap<>();
    try (Deployment weft = start(arguments.getLast(), data, processes)) {
      weft.awaitReady();
      var soak = new Soak(weft, processes, data);
      soak.warmUp();
      System.out.println("Warm. Soaking for " + length.toMinutes() + " minutes.");
      Outcome outcome = soak.run(length);
      System.out.print(outcome.table);
      System.out.println(outcome.grown.isEmpty() ? "Nothing grew." : "GREW: " + outcome.grown);
      return outcome.grown.isEmpty() ? 0 : 1;
    } finally {
      FileSystemUtils.deleteRecursively(data);
    }
  }

  private static Deployment start(String kind, Path data, Map<String, Program> processes)
      throws IOException {
    if (kind.equals("up")) {
      var up = new WeftUp(List.of("env", "WEFT_JAVA_OPTS=" + JAVA_OPTIONS), "--data=" + data);
      processes.put("up", up.program());
      return up;
    }
    Cluster cluster = Cluster.in(data).with(2, "device").javaOptions(JAVA_OPTIONS).start();
    cluster.awaitWorkers(2);
    cluster.names().forEach(name -> processes.put(name, cluster.program(name)));
    return cluster;
  }

  /** Churns for a time, and for at least one round of each model. */
  public Outcome run(Duration length) throws IOException, InterruptedException {
    Usage before = settled();
    int firstRound = churn.rounds();
    Duration firstCpu = cpu();
    long start = System.nanoTime();
    while (true) {
      Churn.MODELS.forEach(_ -> churn.round());
      Duration due = cpu().minus(firstCpu).multipliedBy(SHARES_OF_A_CORE);
      Duration next = due.compareTo(length) < 0 ? due : length;
      Thread.sleep(next.minusNanos(System.nanoTime() - start));
      if (System.nanoTime() - start >= length.toNanos()) {
        break;
      }
    }
    Usage after = settled();
    return new Outcome(
        "%,d rounds%n%n%s".formatted(churn.rounds() - firstRound, after.table(before)),
        after.grownSince(before));
  }

  private void warmUp() {
    fillEvents();
    while (churn.rounds() < WARM_UP_ROUNDS) {
      churn.round();
    }
  }

  /** Goes on until the fabric service, the connection manager and each worker keep their most. */
  private void fillEvents() {
    Map<String, Long> newest = new ConcurrentHashMap<>();
    ManagedChannel channel = OpenCall.channel(weft);
    Thread.startVirtualThread(() -> follow(channel, newest));
    Rest rest = weft.rest();
    int workers = rest.list("workers").size();
    List<String> fabrics = new ArrayList<>();
    while (fabrics.size() < CALLERS) {
      fabrics.add(name(rest.post("fabrics", "{'fatTree': {'radix': 32, 'hosts': 32}}")));
      for (int i = 0; i < 8 * workers; i++) {
        rest.post("adapters", "{'model': 'ib', 'fabric': '%s'}", fabrics.getLast());
      }
    }
    var closed = new AtomicInteger();
    fill(
        "connections",
        newest,
        () -> closed.get() >= CLOSED_CONNECTIONS && newest.getOrDefault("cm", 0L) >= EVENTS,
        _ -> {
          churn.connectAndClose();
          closed.addAndGet(2);
        });
    fill(
        "faults",
        newest,
        () -> newest.values().stream().filter(last -> last >= EVENTS).count() >= workers + 2,
        caller -> {
          String faults = fabrics.get(caller) + "/faults";
          rest.delete(name(rest.post(faults, "{'node': 'leaf0000', 'deadSwitch': {}}")));
        });
    fabrics.forEach(fabric -> rest.delete(fabric + "?force=true"));
    channel.shutdownNow();
  }

  /** Repeats a step from several callers at once, until enough is kept. */
  private static void fill(
      String what, Map<String, Long> newest, BooleanSupplier full, IntConsumer step) {
    long start = System.nanoTime();
    IntFunction<Boolean> repeat =
        caller -> {
          while (!full.getAsBoolean() && System.nanoTime() - start < FILL_LIMIT.toNanos()) {
            step.accept(caller);
          }
          return full.getAsBoolean();
        };
    assertThat(
            IntStream.range(0, CALLERS)
                .boxed()
                .gather(Gatherers.mapConcurrent(CALLERS, repeat::apply))
                .toList())
        .as("whether %s filled the events %s", what, newest)
        .containsOnly(true);
    System.out.println("Warming up. Events after " + what + ": " + newest);
  }

  private static void follow(ManagedChannel channel, Map<String, Long> newest) {
    try {
      EventServiceGrpc.newBlockingStub(channel)
          .watchEvents(WatchEventsRequest.getDefaultInstance())
          .forEachRemaining(event -> newest.put(event.getSource(), event.getSequence()));
    } catch (StatusRuntimeException e) {
      if (!channel.isShutdown()) {
        throw e;
      }
    }
  }

  private Usage settled() throws IOException, InterruptedException {
    Thread.sleep(SETTLE);
    return new Usage(processes, weft.rest(), data);
  }

  /** That of this process and of all that it started, PostgreSQL included. */
  private static Duration cpu() {
    ProcessHandle self = ProcessHandle.current();
    return Stream.concat(Stream.of(self), self.descendants())
        .flatMap(process -> process.info().totalCpuDuration().stream())
        .reduce(Duration.ZERO, Duration::plus);
  }
}
