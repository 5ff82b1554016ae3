package dev.weft.fabric.background;

/** One workload's flows. Rates are in words a second, and leave out the flows that are stalled. */
public record FlowSummary(long count, long stalled, long least, long greatest, long total) {
  static FlowSummary allStalled(long count) {
    return new FlowSummary(count, count, 0, 0, 0);
  }

  /** Gives some of the stalled flows a rate, which is no less than any given before. */
  FlowSummary with(long flows, long rate) {
    return flows == 0
        ? this
        : new FlowSummary(
            count, stalled - flows, stalled == count ? rate : least, rate, total + flows * rate);
  }
}
