package dev.weft.device.amso1100;

import static java.util.Objects.requireNonNull;

import com.google.rpc.Code;
import dev.weft.api.v1.Amso1100;
import dev.weft.api.v1.Amso1100.Request;
import dev.weft.device.loop.EventLoop;
import dev.weft.kit.error.ApiException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The driver's side of queues 0 and 1: callers that wait for room, and then for their reply. */
final class Requests {
  private final Mailbox mailbox;
  private final EventLoop loop;
  private final Duration timeout;
  private final SequencedSet<Pending> waiting = new LinkedHashSet<>();
  private final Map<Long, Pending> sent = new HashMap<>();
  private @Nullable ApiException refusal;
  private long lastContext;
  private long timedOut;
  private long lateReplies;

  Requests(Mailbox mailbox, EventLoop loop, Duration timeout) {
    this.mailbox = mailbox;
    this.loop = loop;
    this.timeout = timeout;
    mailbox.onHint(mailbox.requests.index, this::fill);
    mailbox.onReply(this::takeReply);
  }

  /** Sends an errand's requests, and runs the host's part only if every one succeeds in time. */
  <T> CompletableFuture<T> run(Errand errand, Supplier<T> hostPart) {
    if (refusal != null) {
      return CompletableFuture.failedFuture(refusal);
    }
    var answered = new CompletableFuture<Void>();
    CompletableFuture<T> outcome =
        answered.thenApply(_ -> hostPart.get()).whenComplete((_, _) -> errand.tidy.run());
    advance(errand, answered);
    return outcome;
  }

  /** Sends an errand that nobody waits for. */
  void run(Errand errand) {
    var _ = run(errand, () -> true);
  }

  /** Sends a request that has no reply. */
  void post(Request request, ByteBuffer body) {
    Errand errand = new Errand().then(request, () -> body, _ -> {});
    send(new Pending(errand, 0, new CompletableFuture<>()));
  }

  /** Fails what is under way, and refuses all that follows. Null lifts that. */
  void refuse(@Nullable ApiException why) {
    refusal = why;
    if (why != null) {
      List.copyOf(waiting).forEach(pending -> pending.fail(why));
      List.copyOf(sent.values()).forEach(pending -> pending.fail(why));
    }
  }

  void describeTo(Amso1100.Builder view) {
    view.getRequestTimeoutBuilder().setSeconds(timeout.getSeconds()).setNanos(timeout.getNano());
    view.setWaitingRequests(waiting.size())
        .setTimedOutRequests(timedOut)
        .setLateReplies(lateReplies);
  }

  private void advance(Errand errand, CompletableFuture<Void> answered) {
    if (errand.steps.isEmpty()) {
      answered.complete(null);
    } else {
      send(new Pending(errand, ++lastContext, answered));
    }
  }

  private void send(Pending pending) {
    waiting.add(pending);
    pending.restartTimer();
    fill();
    mailbox.runFirmware();
  }

  private void fill() {
    while (!waiting.isEmpty() && !mailbox.requests.isFull()) {
      Pending next = waiting.removeFirst();
      mailbox.requests.put(next.message);
      if (next.message.context() == 0) {
        next.timer.cancel();
      } else {
        sent.put(next.message.context(), next);
        next.restartTimer();
      }
    }
  }

  private void takeReply(Message reply) {
    Pending pending = requireNonNull(sent.remove(reply.context()));
    pending.timer.cancel();
    boolean ok = reply.result() == Status.OK.code;
    if (ok) {
      pending.step.onReply().accept(reply);
    }
    if (pending.answered.isDone()) {
      lateReplies++;
      pending.errand.tidy.run();
    } else if (ok) {
      advance(pending.errand, pending.answered);
    } else {
      pending.fail(Status.refusal(pending.step.request().name(), reply.result()));
    }
  }

  /** One request. It stays in {@link #sent} after a timeout, for its late reply. */
  private final class Pending {
    final Errand errand;
    final Errand.Step step;
    final Message message;
    final CompletableFuture<Void> answered;
    final EventLoop.Alarm timer = loop.alarm(this::expire);

    Pending(Errand errand, long context, CompletableFuture<Void> answered) {
      this.errand = errand;
      this.answered = answered;
      step = errand.steps.remove();
      message = new Message(step.request().getNumber(), 0, context, step.body().get());
    }

    void restartTimer() {
      timer.cancel();
      timer.ringBy(loop.now() + timeout.toNanos());
    }

    void fail(ApiException why) {
      timer.cancel();
      waiting.remove(this);
      answered.completeExceptionally(why);
    }

    private void expire() {
      timedOut++;
      fail(
          ApiException.of(
                  Code.DEADLINE_EXCEEDED,
                  "FIRMWARE_TIMED_OUT",
                  "The firmware did not answer %s within %d ms. Lift the adapter's firmwarePause fault."
                      .formatted(step.request(), timeout.toMillis()))
              .withErrno("ETIMEDOUT"));
    }
  }
}
