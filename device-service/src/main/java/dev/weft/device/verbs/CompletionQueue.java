package dev.weft.device.verbs;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Cq;
import dev.weft.kit.error.ApiException;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Completions that wait to be polled, and polls that wait for completions. */
public final class CompletionQueue {
  private record Poll(int max, CompletableFuture<List<Completion>> answer) {}

  final String id;
  final int capacity;

  /** It was made for a QP, and goes with the last QP that uses it. */
  final boolean automatic;

  final Set<QueuePair> users = HashSet.newHashSet(1);
  boolean overrun;
  private final Verbs verbs;
  private final Queue<Completion> entries = new ArrayDeque<>(0);
  private final Queue<Poll> polls = new ArrayDeque<>(0);

  CompletionQueue(Verbs verbs, String id, int capacity, boolean automatic) {
    this.verbs = verbs;
    this.id = id;
    this.capacity = capacity;
    this.automatic = automatic;
  }

  /**
   * Answers with up to {@code max} completions as soon as there is one. The caller withdraws by
   * completing the future itself, from any thread; completions leave only if this side wins.
   */
  public void poll(int max, CompletableFuture<List<Completion>> answer) {
    polls.add(new Poll(max, answer));
    serve();
  }

  public void forgetWithdrawnPolls() {
    polls.removeIf(poll -> poll.answer.isDone());
  }

  public Cq view() {
    return Cq.newBuilder()
        .setName(name())
        .setCqe(verbs.hooks.reportedCqe(capacity))
        .setPending(entries.size())
        .setOverrun(overrun)
        .build();
  }

  public String name() {
    return verbs.cqs().nameOf(id);
  }

  void add(Completion completion) {
    if (!overrun && entries.size() == capacity) {
      overrun = true;
      verbs.ledger.add(Tables.put(verbs.uid, this));
    }
    if (overrun) {
      return;
    }
    entries.add(completion);
    if (entries.size() == 1 && !polls.isEmpty()) {
      verbs.loop.execute(this::serve); // After this task, so that one answer takes all it made.
    }
  }

  void close(ApiException why) {
    polls.forEach(poll -> poll.answer.completeExceptionally(why));
    polls.clear();
  }

  private void serve() {
    while (!entries.isEmpty() && !polls.isEmpty()) {
      Poll poll = polls.remove();
      List<Completion> taken = entries.stream().limit(poll.max).toList();
      if (poll.answer.complete(taken)) {
        taken.forEach(_ -> entries.remove());
      }
    }
    if (overrun && entries.isEmpty()) {
      close(
          ApiException.failedPrecondition(
                  "CQ_OVERRUN",
                  "%s overflowed its %d entries and lost completions. Make a larger CQ, or poll sooner."
                      .formatted(name(), capacity))
              .withErrno("EOVERFLOW"));
    }
  }
}
