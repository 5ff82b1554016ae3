package dev.weft.device.verbs;

import dev.weft.api.v1.AsyncEvent;
import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Cq;
import dev.weft.api.v1.Cq.Arming;
import dev.weft.api.v1.Qp;
import dev.weft.kit.error.ApiException;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Completions and notifications, and the calls that wait for them. A caller withdraws by completing
 * its future itself, from any thread; what it waits for leaves only if this side wins.
 */
public final class CompletionQueue {
  private record Poll(int max, CompletableFuture<List<Completion>> answer) {}

  final String id;
  final int capacity;

  /** It was made for a QP, and goes with the last QP that uses it. */
  final boolean automatic;

  final Set<QueuePair> users = HashSet.newHashSet(1);
  boolean overrun;
  private final Verbs verbs;
  private final Completions entries = new Completions();
  private final Queue<Poll> polls = new ArrayDeque<>(0);
  private final Queue<CompletableFuture<Integer>> waits = new ArrayDeque<>(0);
  private Arming arming = Arming.UNARMED;
  private int notifications;
  private boolean failingUsers;
  private @Nullable ApiException closed;

  CompletionQueue(Verbs verbs, String id, int capacity, boolean automatic) {
    this.verbs = verbs;
    this.id = id;
    this.capacity = capacity;
    this.automatic = automatic;
  }

  /** Answers with up to {@code max} completions as soon as there is one. */
  public void poll(int max, CompletableFuture<List<Completion>> answer) {
    polls.add(new Poll(max, answer));
    serve();
  }

  /** Asks for a notification of a later completion. Says whether some are waiting already. */
  public boolean arm(boolean solicitedOnly) {
    checkIntact();
    verbs.hooks.armed(this, solicitedOnly);
    arming = solicitedOnly && arming != Arming.NEXT ? Arming.SOLICITED : Arming.NEXT;
    return !entries.isEmpty();
  }

  /** Answers with the number of notifications as soon as there is one. */
  public void awaitNotifications(CompletableFuture<Integer> answer) {
    waits.add(answer);
    serve();
  }

  public void forgetWithdrawnCalls() {
    polls.removeIf(poll -> poll.answer.isDone());
    waits.removeIf(CompletableFuture::isDone);
  }

  public Cq view() {
    return Cq.newBuilder()
        .setName(name())
        .setCqe(verbs.hooks.reportedCqe(capacity))
        .setPending(entries.size())
        .setOverrun(overrun)
        .setArming(arming)
        .build();
  }

  public String name() {
    return verbs.cqs().nameOf(id);
  }

  /** How many completions wait to be polled. */
  public int pending() {
    return entries.size();
  }

  public int capacity() {
    return capacity;
  }

  public boolean isAutomatic() {
    return automatic;
  }

  public Set<QueuePair> users() {
    return Collections.unmodifiableSet(users);
  }

  void checkIntact() {
    if (overrun) {
      throw overflowed();
    }
  }

  void add(WorkRequest done) {
    if (closed != null) {
      done.retire();
    } else if (overrun || entries.size() == capacity) {
      done.retire();
      overflow();
    } else {
      entries.add(done);
      verbs.hooks.completed(this);
      if (entries.size() == 1 && !polls.isEmpty()) {
        verbs.loop.execute(this::serve); // After this task, so that one answer takes all it made.
      }
      if (arming == Arming.NEXT || (arming == Arming.SOLICITED && done.isUrgent())) {
        arming = Arming.UNARMED;
        verbs.hooks.notifying(this, this::deliverNotification);
      }
    }
  }

  /** Throws away the completions of one QP. */
  void dropFrom(QueuePair qp) {
    for (int left = entries.size(); left > 0; left--) {
      WorkRequest done = entries.remove();
      if (done.queue().qp.equals(qp)) {
        done.retire();
      } else {
        entries.add(done);
      }
    }
  }

  void close(ApiException why) {
    closed = why;
    notifications = 0;
    while (!entries.isEmpty()) {
      entries.remove().retire();
    }
    serve();
  }

  private void deliverNotification() {
    notifications++;
    verbs.loop.execute(this::serve);
  }

  private void overflow() {
    if (!overrun) {
      overrun = true;
      verbs.ledger.add(Tables.put(verbs.uid, this));
      verbs.events().raise(AsyncEvent.Type.CQ_ERR, name(), overflowed().getMessage());
    }
    if (!failingUsers) {
      failingUsers = true;
      verbs.loop.execute(this::failUsers); // A transport is in the middle of its work.
    }
  }

  private void failUsers() {
    for (QueuePair qp : List.copyOf(users)) {
      if (closed == null && qp.state != Qp.State.RESET && qp.state != Qp.State.ERR) {
        String reason = "Its CQ, " + name() + ", overflowed.";
        qp.raise(AsyncEvent.Type.QP_FATAL, reason);
        qp.fail(reason);
      }
    }
    failingUsers = false;
    serve();
  }

  private void serve() {
    while (!entries.isEmpty() && !polls.isEmpty()) {
      Poll poll = polls.remove();
      entries.handOver(poll.max, poll.answer);
    }
    while (notifications > 0 && !waits.isEmpty()) {
      if (waits.remove().complete(notifications)) {
        notifications = 0;
      }
    }
    if (closed != null || overrun) {
      ApiException why = closed != null ? closed : overflowed();
      polls.forEach(poll -> poll.answer.completeExceptionally(why));
      waits.forEach(wait -> wait.completeExceptionally(why));
      forgetWithdrawnCalls();
    }
  }

  private ApiException overflowed() {
    return ApiException.failedPrecondition(
            "CQ_OVERRUN",
            "%s overflowed its %d entries and lost completions. Make a larger CQ, or poll sooner."
                .formatted(name(), capacity))
        .withErrno("EOVERFLOW");
  }
}
