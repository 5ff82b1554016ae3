package dev.weft.cli.lab;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Gatherers;
import org.jspecify.annotations.Nullable;

/** Works on a few resources at a time. */
final class AtOnce {
  static final int CALLS = 5; // As many connections as the JDK keeps alive.

  private AtOnce() {}

  /** After a failure no more start, but those under way finish, so that none is left half done. */
  static List<Step> each(List<String> names, Function<String, Step> work) {
    var failure = new AtomicReference<@Nullable RuntimeException>();
    Function<String, Optional<Step>> attempt =
        name -> {
          try {
            return failure.get() == null ? Optional.of(work.apply(name)) : Optional.empty();
          } catch (RuntimeException e) {
            failure.compareAndSet(null, e);
            return Optional.empty();
          }
        };
    List<Step> steps =
        names.stream()
            .gather(Gatherers.mapConcurrent(CALLS, attempt))
            .flatMap(Optional::stream)
            .toList();
    RuntimeException first = failure.get();
    if (first != null) {
      throw first;
    }
    return steps;
  }
}
