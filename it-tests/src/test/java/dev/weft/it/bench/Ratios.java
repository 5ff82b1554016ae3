package dev.weft.it.bench;

import com.google.common.math.Quantiles;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.stream.DoubleStream;

/** A Markdown table of costs: the peer's, Weft's, and how many times less Weft's is. */
final class Ratios {
  private final StringBuilder text =
      new StringBuilder(
          """
          | Work | Peer: median (range) | Weft: median (range) | Ratio | Ratio to the peer's best run |
          | --- | --: | --: | --: | --: |
          """);

  void add(String work, DoubleStream theirs, DoubleStream ours) {
    double[] peer = theirs.sorted().toArray();
    double[] weft = ours.sorted().toArray();
    text.append(
        "| %s | %s | %s | %s | %s |%n"
            .formatted(
                work,
                spread(peer),
                spread(weft),
                rounded(median(peer) / median(weft)),
                rounded(peer[0] / median(weft))));
  }

  static double median(double[] samples) {
    return Quantiles.median().compute(samples);
  }

  static double seconds(Runnable work) {
    long start = System.nanoTime();
    work.run();
    return (System.nanoTime() - start) / 1e9;
  }

  @Override
  public String toString() {
    return text.toString();
  }

  private static String spread(double[] sorted) {
    return sorted.length == 1
        ? rounded(sorted[0])
        : "%s (%s to %s)"
            .formatted(
                rounded(median(sorted)), rounded(sorted[0]), rounded(sorted[sorted.length - 1]));
  }

  private static String rounded(double value) {
    return BigDecimal.valueOf(value).round(new MathContext(3)).toPlainString();
  }
}
