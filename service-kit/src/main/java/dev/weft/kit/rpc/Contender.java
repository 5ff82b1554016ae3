package dev.weft.kit.rpc;

import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.weft.api.internal.v1.GetTermRequest;
import dev.weft.api.internal.v1.GetTermResponse;
import dev.weft.api.internal.v1.LeaseServiceGrpc;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** One address of an {@link ActiveChannel}, which is asked for its term without pause. */
final class Contender {
  private static final Duration ANSWER_LIMIT = Duration.ofSeconds(3);
  private static final Duration FIRST_RETRY = Duration.ofMillis(100);
  private static final Duration SLOWEST_RETRY = Duration.ofSeconds(1);
  private static final long UNKNOWN = -1;

  /**
   * What the last poll gave. The term is above 0 only for an instance that says it is active. It is
   * in doubt if the instance said so, or has not answered since.
   */
  record Seen(long term, boolean inDoubt, Status status, ManagedChannel channel) {}

  private final Supplier<ManagedChannel> dial;
  private final LongSupplier newestTerm;
  private final Runnable onChange;
  private volatile Seen seen;
  private boolean closed;
  private Duration retry = FIRST_RETRY;

  Contender(Supplier<ManagedChannel> dial, LongSupplier newestTerm, Runnable onChange) {
    this.dial = dial;
    this.newestTerm = newestTerm;
    this.onChange = onChange;
    seen = new Seen(UNKNOWN, true, Status.OK, dial.get());
  }

  void start() {
    Thread.ofVirtual().name("term-poll").start(this::run);
  }

  Seen seen() {
    return seen;
  }

  /** Says whether the first poll is still under way. */
  boolean isUnheard() {
    Seen now = seen;
    return now.term == UNKNOWN && now.status.isOk();
  }

  synchronized void close() {
    closed = true;
    seen.channel.shutdownNow();
  }

  private void run() {
    boolean missed = false;
    while (true) {
      Seen last = seen;
      try {
        var request =
            GetTermRequest.newBuilder()
                .setKnownTerm(missed ? UNKNOWN : last.term)
                .setNewestTerm(newestTerm.getAsLong());
        GetTermResponse answer =
            LeaseServiceGrpc.newBlockingStub(last.channel)
                .withDeadlineAfter(ANSWER_LIMIT)
                .getTerm(request.build());
        missed = false;
        retry = FIRST_RETRY;
        see(new Seen(answer.getTerm(), answer.getInDoubt(), Status.OK, last.channel));
      } catch (StatusRuntimeException e) {
        // One missed answer may be this process's own pause.
        missed = !missed && e.getStatus().getCode() == Status.Code.DEADLINE_EXCEEDED;
        Status failure =
            last.term == UNKNOWN ? TlsFailures.ofFirstCall(e.getStatus()) : e.getStatus();
        if (missed) {
          see(new Seen(last.term, true, last.status, last.channel));
        } else if (!redial(failure)) {
          return;
        }
      }
    }
  }

  private void see(Seen next) {
    if (!next.equals(seen)) {
      seen = next;
      onChange.run();
    }
  }

  /**
   * A new channel has none of gRPC's long back-off, and no connection that a cut has left half
   * open.
   */
  private boolean redial(Status failure) {
    ManagedChannel old = seen.channel;
    synchronized (this) {
      if (closed) {
        return false;
      }
      seen = new Seen(UNKNOWN, true, failure, dial.get());
    }
    onChange.run();
    if (failure.getCode() == Status.Code.DEADLINE_EXCEEDED) {
      old.shutdownNow();
    } else {
      old.shutdown(); // An instance that is stopping still answers the calls that it has.
    }
    Uninterruptibles.sleepUninterruptibly(retry);
    retry = Comparators.min(retry.multipliedBy(2), SLOWEST_RETRY);
    return true;
  }
}
