package dev.weft.kit.limit;

import com.google.rpc.Code;
import dev.weft.kit.error.ApiException;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.Locale;

/**
 * The parts of the heap. The services of one process draw on the same parts, so {@code weft up} has
 * room for all of them. With the stores that {@link Heap#fit} sizes, they come to 99%.
 */
public enum Share {
  /** Less than half, because a restart holds the rows beside the objects that it makes of them. */
  STORED(
      48,
      "TOO_MUCH_STORED",
      "fabrics, adapters, verbs objects, listeners and connections",
      "Delete some"),
  QUEUED(10, "TOO_MUCH_QUEUED", "queued work and unpolled completions", "Poll or delete QPs"),
  BODIES(14, "TOO_MANY_BYTES", "large requests and answers", "Send or ask for less at once"),
  CALLS(6, "TOO_MANY_CALLS", "calls in flight", "Make fewer at once"),
  STREAMS(6, "TOO_MANY_STREAMS", "open streams and long polls", "Close some"),
  JOURNAL(3, "DATABASE_BEHIND", "changes that wait for PostgreSQL", "Let it catch up");

  private final String reason;
  private final String contents;
  private final String wayOut;

  @SuppressWarnings("ImmutableEnumChecker") // There is one heap, and so one count of it.
  private final Budget budget;

  Share(int percent, String reason, String contents, String wayOut) {
    this.reason = reason;
    this.contents = contents;
    this.wayOut = wayOut;
    budget = new Budget(this, Heap.percent(percent));
  }

  /** Shows every budget of this process. */
  public static void meter(MeterRegistry meters) {
    for (Share share : values()) {
      Tags tags = Tags.of("share", share.name().toLowerCase(Locale.ROOT));
      Gauge.builder("weft.budget.used.bytes", share.budget, Budget::usedBytes)
          .description("What is counted against a share of the heap")
          .tags(tags)
          .register(meters);
      Gauge.builder("weft.budget.limit.bytes", share.budget, Budget::limitBytes)
          .description("The size of a share of the heap")
          .tags(tags)
          .register(meters);
    }
  }

  /** This process's budget. */
  public Budget budget() {
    return budget;
  }

  /** Opens a hold on this process's budget. */
  public Hold hold() {
    return new Hold(budget);
  }

  ApiException refusal(long wantedBytes, long limitBytes) {
    String need =
        wantedBytes > limitBytes
            ? "This needs at least %d MiB, and".formatted(Math.ceilDiv(wantedBytes, 1 << 20))
            : "There is no room left:";
    ApiException refusal =
        ApiException.of(
                this == JOURNAL ? Code.UNAVAILABLE : Code.RESOURCE_EXHAUSTED,
                reason,
                "%s the limit for %s is %d MiB. %s, or %s."
                    .formatted(need, contents, limitBytes >> 20, wayOut, Heap.ENLARGE))
            .with("limitBytes", Long.toString(limitBytes));
    if (this == STORED || this == QUEUED) {
      return refusal.withErrno("ENOMEM");
    }
    return wantedBytes > limitBytes ? refusal : refusal.with(Budget.RETRY_AFTER, "1");
  }
}
