package dev.weft.device.verbs;

import dev.weft.api.v1.Completion;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Completed requests in order. They are its links, so it allocates nothing. */
final class Completions {
  private @Nullable WorkRequest first;
  private @Nullable WorkRequest last;
  private int size;

  int size() {
    return size;
  }

  boolean isEmpty() {
    return size == 0;
  }

  void add(WorkRequest done) {
    if (last == null) {
      first = done;
    } else {
      last.nextDone = done;
    }
    last = done;
    size++;
  }

  WorkRequest remove() {
    WorkRequest taken = Objects.requireNonNull(first);
    first = taken.nextDone;
    taken.nextDone = null;
    if (--size == 0) {
      last = null;
    }
    return taken;
  }

  /** Answers with the first few. They leave only if nobody answered first. */
  void handOver(int max, CompletableFuture<List<Completion>> answer) {
    List<Completion> taken = new ArrayList<>(Math.min(max, size));
    for (WorkRequest done = first; done != null && taken.size() < max; done = done.nextDone) {
      taken.add(done.completion());
    }
    if (answer.complete(taken)) {
      taken.forEach(_ -> remove().retire());
    }
  }
}
