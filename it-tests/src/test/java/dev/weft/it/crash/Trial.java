package dev.weft.it.crash;

import static com.google.common.util.concurrent.Uninterruptibles.sleepUninterruptibly;
import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.Cluster;
import dev.weft.it.rig.End;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionFactory;

/** A cluster, its clients, and the rounds that they go through. */
final class Trial implements AutoCloseable {
  private static final int CLIENTS = 4;

  final Cluster cluster;
  final History history;
  final Summary summary = new Summary();
  final Path folder;
  private final Random random;
  private final Caller auditor;
  private final List<Client> clients = new ArrayList<>();
  private volatile boolean working;
  private volatile boolean workersHit;

  Trial(long seed, Cluster cluster, Path folder) throws IOException {
    this.folder = folder;
    random = new Random(seed);
    history = new History(seed);
    this.cluster = cluster;
    auditor = caller("audit", Caller.PATIENCE);
  }

  Caller caller(String name, Duration patience) {
    return new Caller(name, cluster.rest(), history, summary, patience);
  }

  List<Client> clients() {
    return clients;
  }

  void begin() {
    awaitWhole();
    List<String> workers = auditor.list("workers").stream().map(End::name).toList();
    IntStream.range(0, CLIENTS)
        .mapToObj(
            n ->
                new Client(
                    n,
                    random.nextLong(),
                    caller("client" + n, Caller.PATIENCE),
                    workers,
                    () -> workersHit,
                    summary))
        .forEach(clients::add);
    prove();
  }

  void round(int number) {
    List<Blow> blows = new ArrayList<>(List.of(Blow.draw(random, cluster, this::active)));
    Blow second = Blow.draw(random, cluster, this::active);
    if (random.nextInt(4) == 0 && !second.victims().equals(blows.getFirst().victims())) {
      blows.add(second);
    }
    Duration hold = drawHold();
    String title = "round %d: %s for %d ms".formatted(number, blows, hold.toMillis());
    System.out.println(title);
    history.add("===", title);

    working = true;
    CompletableFuture<Void> work = onEachClient(this::work);
    Duration recovery;
    try {
      sleepUninterruptibly(Duration.ofMillis(200 + random.nextInt(300)));
      workersHit = blows.stream().anyMatch(Blow::hitsWorkers);
      for (Blow blow : blows) {
        blow.strike(cluster);
        history.add("===", "struck: " + blow);
        sleepUninterruptibly(Duration.ofMillis(random.nextInt(100)));
      }
      sleepUninterruptibly(hold);
      blows.forEach(blow -> blow.heal(cluster));
      history.add("===", "healed");
      Instant healed = Instant.now();
      awaitReady();
      recovery = Duration.between(healed, Instant.now());
    } finally {
      working = false;
    }
    work.join();
    awaitWhole();
    settle();
    prove();
    workersHit = false;
    summary.round(blows.size() > 1 ? "Two at once" : blows.getFirst().title(), recovery);
  }

  Audit survey() {
    List<Promises> promises = clients.stream().map(client -> client.promises).toList();
    return new Audit(auditor, cluster.jdbcUrl(), folder, promises);
  }

  /** Audits until all is well. It gives time only to the checks that may take some. */
  void settle() {
    Instant limit = Instant.now().plus(Caller.PATIENCE);
    List<Violation> found = survey().violations(workersHit);
    while (!found.isEmpty()) {
      history.add("audit", found.getFirst().getMessage());
      if (Instant.now().isAfter(limit) || found.stream().anyMatch(each -> !each.check.settles)) {
        throw new AssertionError(found.stream().map(Violation::getMessage).collect(joining("\n")));
      }
      sleepUninterruptibly(Duration.ofMillis(200));
      found = survey().violations(workersHit);
    }
    for (Client client : clients) {
      client.promises.fresh.clear();
      client.promises.triedInVain.clear();
    }
  }

  @Override
  public void close() {
    history.close();
  }

  /** Most are brief. Some outlast a lease and a worker's silence, and a few gRPC's keep-alive. */
  private Duration drawHold() {
    int dice = random.nextInt(100);
    int millis = random.nextInt(1_000);
    return Duration.ofMillis(dice < 2 ? 22_000 + millis : dice < 22 ? 4_000 + 3 * millis : millis);
  }

  private void work(Client client) {
    while (working) {
      client.step();
    }
  }

  private void prove() {
    onEachClient(
            client -> {
              client.furnish();
              client.connections.prove();
            })
        .join();
  }

  private CompletableFuture<Void> onEachClient(Consumer<Client> task) {
    return CompletableFuture.allOf(
        clients.stream()
            .map(
                client ->
                    CompletableFuture.runAsync(
                        () -> task.accept(client), Thread::startVirtualThread))
            .toArray(CompletableFuture[]::new));
  }

  private String active(String role) {
    return patiently("an active " + role)
        .until(
            () -> cluster.names(role).stream().filter(name -> health(name) == 200).findFirst(),
            name -> name.isPresent())
        .orElseThrow();
  }

  /** Waits until Weft says that it is ready, and has both workers. */
  private void awaitReady() {
    patiently("ready")
        .until(
            () ->
                health("gateway") == 200
                    && cluster
                        .rest()
                        .tryGet("workers")
                        .json()
                        .findValuesAsString("live")
                        .equals(List.of("true", "true")));
  }

  /** Waits for the standbys too. */
  private void awaitWhole() {
    patiently("every process")
        .until(() -> cluster.names().stream().allMatch(name -> health(name) > 0));
    awaitReady();
  }

  private int health(String name) {
    return cluster.rest(name).tryGet("/healthz").status();
  }

  private ConditionFactory patiently(String what) {
    return await(what)
        .atMost(Caller.PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(100))
        .failFast(this::checkNoneHasExited)
        .ignoreException(UncheckedIOException.class);
  }

  private void checkNoneHasExited() {
    for (String name : cluster.names()) {
      if (!cluster.program(name).handle().isAlive()) {
        throw Check.WORK_GOES_ON.broken(name, "has exited:", cluster.program(name).output());
      }
    }
  }
}
