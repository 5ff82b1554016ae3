package dev.weft.kit.rpc;

import com.google.common.net.HostAndPort;
import dev.weft.kit.error.Waits;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ConnectivityState;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A channel to whichever instance of a service has the newest term, and never to an older one.
 * gRPC's health checks would not do: they know no terms, and take a paused server for a sound one.
 */
final class ActiveChannel extends ManagedChannel {
  private static final Logger LOG = LoggerFactory.getLogger(ActiveChannel.class);
  private static final Duration RESOLVE_INTERVAL = Duration.ofSeconds(1);
  private static final Duration WAIT_FOR_TAKEOVER = Duration.ofSeconds(3);
  private static final Duration WAIT_FOR_REDIAL = Duration.ofMillis(300);

  private final List<HostAndPort> names;
  private final Addresses.Resolver resolver;
  private final BiFunction<String, String, ManagedChannel> dial;
  private final CompletableFuture<Void> closed = new CompletableFuture<>();
  private volatile CompletableFuture<Void> changed = new CompletableFuture<>();
  private volatile @Nullable Tenure tenure;
  private volatile long newestTerm;

  // Guarded by this. A name is absent until it has been looked up.
  private final Map<HostAndPort, Map<HostAndPort, Contender>> contenders = new HashMap<>();
  private @Nullable Tenure lastTenure;
  private Status.Code lastComplaint = Status.Code.OK;

  /**
   * Starts looking for the active instance.
   *
   * @param dial opens a channel to an address, with a name as its authority
   */
  ActiveChannel(
      String list, Addresses.Resolver resolver, BiFunction<String, String, ManagedChannel> dial) {
    names = Addresses.parse(list).stream().distinct().toList();
    this.resolver = resolver;
    this.dial = dial;
    names.forEach(name -> Thread.ofPlatform().name("resolver").daemon().start(() -> follow(name)));
  }

  /** Blocks briefly while no instance is active. */
  @Override
  public <Q, R> ClientCall<Q, R> newCall(MethodDescriptor<Q, R> method, CallOptions options) {
    Tenure now = tenure;
    if (now == null) {
      now = awaitTenure();
    }
    return now == null ? Tenure.failedCall(failure(), options) : now.newCall(method, options);
  }

  @Override
  public String authority() {
    return names.getFirst().toString();
  }

  @Override
  public ConnectivityState getState(boolean requestConnection) {
    if (closed.isDone()) {
      return ConnectivityState.SHUTDOWN;
    }
    return tenure == null ? ConnectivityState.CONNECTING : ConnectivityState.READY;
  }

  @Override
  public synchronized void notifyWhenStateChanged(ConnectivityState source, Runnable callback) {
    if (getState(false) != source) {
      callback.run();
    } else {
      var _ = changed.thenRun(() -> notifyWhenStateChanged(source, callback));
    }
  }

  @Override
  public ManagedChannel shutdown() {
    return shutdownNow();
  }

  @Override
  public synchronized ManagedChannel shutdownNow() {
    closed.complete(null);
    all().forEach(Contender::close);
    contenders.clear();
    choose();
    return this;
  }

  @Override
  public boolean isShutdown() {
    return closed.isDone();
  }

  @Override
  public boolean isTerminated() {
    return closed.isDone();
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) {
    return Waits.within(closed, Duration.ofNanos(unit.toNanos(timeout)));
  }

  private void follow(HostAndPort name) {
    do {
      update(name, Addresses.resolve(name, resolver));
    } while (!Waits.within(closed, RESOLVE_INTERVAL));
  }

  /** An address that its name has lost is kept while it answers, so DNS may fail. */
  private synchronized void update(HostAndPort name, List<HostAndPort> addresses) {
    if (closed.isDone()) {
      return;
    }
    Map<HostAndPort, Contender> known = contenders.computeIfAbsent(name, _ -> new HashMap<>());
    Map.copyOf(known)
        .forEach(
            (address, contender) -> {
              if (!addresses.contains(address) && !contender.seen().status().isOk()) {
                contender.close();
                known.remove(address);
              }
            });
    for (HostAndPort address : addresses) {
      if (!known.containsKey(address)) {
        var contender =
            new Contender(
                () -> dial.apply(address.toString(), name.toString()),
                () -> newestTerm,
                this::choose);
        known.put(address, contender);
        contender.start();
      }
    }
    choose();
  }

  private synchronized void choose() {
    Tenure next = null;
    // At first, an instance that does not know it was deposed may be the quickest to answer.
    if (newestTerm != 0 || !isListening()) {
      for (Contender contender : all()) {
        Contender.Seen seen = contender.seen();
        Tenure now = lastTenure;
        boolean same = now != null && now.isOf(seen);
        if (seen.term() > newestTerm
            || (seen.term() == newestTerm && newestTerm != 0 && (same || next == null))) {
          newestTerm = seen.term();
          next = same ? now : new Tenure(seen);
        }
      }
    }
    // First, because a caller whose call is ended below may repeat it at once.
    tenure = next != null && mayHaveSuccessor(next) ? null : next;
    if (next != null) {
      if (lastTenure != null && !lastTenure.equals(next)) {
        lastTenure.end(next);
      }
      lastTenure = next;
    }
    complain(next == null ? failure() : Status.OK);
    CompletableFuture<Void> waiters = changed;
    changed = new CompletableFuture<>();
    waiters.complete(null);
  }

  /** An instance that PostgreSQL does not vouch for is called only while all the others answer. */
  private boolean mayHaveSuccessor(Tenure newest) {
    List<Contender.Seen> doubts =
        all().stream().map(Contender::seen).filter(Contender.Seen::inDoubt).toList();
    return doubts.stream().anyMatch(newest::isOf)
        && (doubts.stream().anyMatch(seen -> seen.term() != newestTerm)
            || contenders.values().stream().anyMatch(Map::isEmpty));
  }

  private @Nullable Tenure awaitTenure() {
    long start = System.nanoTime();
    while (true) {
      CompletableFuture<Void> next = changed;
      Tenure now = tenure;
      Duration limit = mayTakeOver() ? WAIT_FOR_TAKEOVER : WAIT_FOR_REDIAL;
      Duration left = limit.minusNanos(System.nanoTime() - start);
      if (now != null || closed.isDone() || !left.isPositive()) {
        return now;
      }
      var _ = Waits.within(next, left);
    }
  }

  private synchronized boolean isListening() {
    return contenders.size() < names.size() || all().stream().anyMatch(Contender::isUnheard);
  }

  private synchronized boolean mayTakeOver() {
    return isListening() || all().stream().anyMatch(contender -> contender.seen().status().isOk());
  }

  /**
   * A refused token says more than that nobody is active. A hang-up beside an instance that answers
   * is no sign of TLS.
   */
  private synchronized Status failure() {
    List<Status> statuses = all().stream().map(contender -> contender.seen().status()).toList();
    boolean oneAnswers = statuses.stream().anyMatch(Status::isOk);
    return statuses.stream()
        .filter(status -> !(oneAnswers && TlsFailures.isSuspected(status)))
        .filter(status -> status.getCode() == Status.Code.UNAUTHENTICATED || isTls(status))
        .findFirst()
        .orElse(Status.UNAVAILABLE.withDescription("no instance at " + names + " is active"));
  }

  private static boolean isTls(Status status) {
    return TlsFailures.explain(status).isPresent() || TlsFailures.isSuspected(status);
  }

  private void complain(Status status) {
    boolean worthSaying = status.getCode() == Status.Code.UNAUTHENTICATED || isTls(status);
    Status.Code complaint = worthSaying ? status.getCode() : Status.Code.OK;
    if (worthSaying && complaint != lastComplaint) {
      LOG.warn(
          "{} cannot be called: {}",
          names,
          TlsFailures.explain(status).orElse(status.getDescription()));
    }
    lastComplaint = complaint;
  }

  private List<Contender> all() {
    return contenders.values().stream().flatMap(known -> known.values().stream()).toList();
  }
}
