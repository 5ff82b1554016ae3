package dev.weft.kit.call;

import dev.weft.kit.error.ApiException;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Knows the calls that a process is serving, so that it can stop without breaking them. */
public final class Drain implements ServerInterceptor {
  /** Lets a poll that was not waiting deliver what it has taken. */
  private static final Duration POLL_GRACE = Duration.ofMillis(500);

  /** How long owners get to end the calls that were relayed to them. */
  private static final Duration RECALL_TIME = Duration.ofSeconds(3);

  private static final Duration RECALL_INTERVAL = Duration.ofMillis(50);

  /** How long a call that was ended gets to tell its caller. */
  private static final Duration LAST_WORDS = Duration.ofSeconds(1);

  private static final Duration CHECK_INTERVAL = Duration.ofMillis(5);

  private final Map<MethodDescriptor<?, ?>, CallKind> kinds = new ConcurrentHashMap<>();
  private final Set<Pass> inFlight = ConcurrentHashMap.newKeySet();
  private final BooleanSupplier recall;
  private volatile boolean draining;

  /** For a process that answers its calls itself. */
  public Drain() {
    recall = () -> false;
  }

  /** For a process that relays calls. */
  public Drain(Recaller relayed) {
    recall = relayed::recall;
  }

  /** One call's place. Close it once the answer has been sent. */
  public final class Pass implements AutoCloseable {
    private final Consumer<ApiException> end;
    private volatile CallKind kind = CallKind.FINITE;

    private Pass(Consumer<ApiException> end) {
      this.end = end;
    }

    /** Says which method the call is for. */
    public void calls(MethodDescriptor<?, ?> method) {
      kind = kindOf(method);
    }

    @Override
    public void close() {
      inFlight.remove(this);
    }
  }

  /**
   * Lets a call in, or throws UNAVAILABLE.
   *
   * @param end ends the call with an error, from another thread, without blocking
   */
  public Pass admit(Consumer<ApiException> end) {
    var pass = new Pass(end);
    inFlight.add(pass); // First, so that either the drain sees the call or the call sees the drain.
    if (draining) {
      pass.close();
      throw ApiException.shuttingDown();
    }
    return pass;
  }

  /** Throws UNAVAILABLE once the drain has begun. */
  public void checkOpen() {
    if (draining) {
      throw ApiException.shuttingDown();
    }
  }

  public boolean hasBegun() {
    return draining;
  }

  public int inFlight() {
    return inFlight.size();
  }

  /**
   * Refuses new calls, ends long polls and streams, and waits for the rest.
   *
   * @return how many calls outlasted the limit, and were cut off
   */
  public int run(Duration limit) throws InterruptedException {
    long start = System.nanoTime();
    draining = true;
    awaitNone(start + Math.min(POLL_GRACE.toNanos(), limit.toNanos()), CallKind.OPEN_ENDED);
    long recalled = start + Math.min(POLL_GRACE.plus(RECALL_TIME).toNanos(), limit.toNanos());
    while (recalled - System.nanoTime() > 0 && recall.getAsBoolean()) {
      Thread.sleep(RECALL_INTERVAL);
    }
    var _ = end(CallKind.OPEN_ENDED, ApiException.shuttingDown());
    awaitNone(start + limit.toNanos(), CallKind.FINITE);
    int cut =
        end(
            CallKind.FINITE,
            ApiException.unavailable(
                "OUTCOME_UNKNOWN",
                "Weft shut down before this call finished. Repeat it with the same"
                    + " Idempotency-Key."));
    awaitNone(System.nanoTime() + LAST_WORDS.toNanos(), CallKind.values());
    return cut;
  }

  @Override
  public <Q, R> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
    if (kindOf(call.getMethodDescriptor()) == CallKind.EXEMPT) {
      return next.startCall(call, headers);
    }
    var endable = new EndableCall<>(call);
    Pass pass;
    try {
      pass = admit(endable::end);
    } catch (ApiException refusal) {
      endable.end(refusal);
      return new ServerCall.Listener<>() {};
    }
    pass.calls(call.getMethodDescriptor());
    try {
      return leaving(pass, next.startCall(endable, headers));
    } catch (RuntimeException e) {
      pass.close();
      throw e;
    }
  }

  private CallKind kindOf(MethodDescriptor<?, ?> method) {
    return kinds.computeIfAbsent(method, CallKind::of);
  }

  private int end(CallKind kind, ApiException why) {
    var calls = inFlight.stream().filter(pass -> pass.kind == kind).toList();
    calls.forEach(pass -> pass.end.accept(why));
    return calls.size();
  }

  private void awaitNone(long deadlineNanos, CallKind... wanted) throws InterruptedException {
    Set<CallKind> awaited = Set.of(wanted);
    while (deadlineNanos - System.nanoTime() > 0
        && inFlight.stream().anyMatch(pass -> awaited.contains(pass.kind))) {
      Thread.sleep(CHECK_INTERVAL);
    }
  }

  private static <Q> ServerCall.Listener<Q> leaving(Pass pass, ServerCall.Listener<Q> listener) {
    return new SimpleForwardingServerCallListener<>(listener) {
      @Override
      public void onComplete() {
        pass.close();
        super.onComplete();
      }

      @Override
      public void onCancel() {
        pass.close();
        super.onCancel();
      }
    };
  }
}
