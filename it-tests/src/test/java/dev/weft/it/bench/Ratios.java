package dev.weft.it.bench;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.stream.DoubleStream;

/** A Markdown table of costs: the peer's, Weft's, and how many times less Weft's is. */
final class Ratios {
  private final StringBuilder text =
      new StringBuilder(
          "| Work | Peer | Weft: median (range) | Ratio |\n| --- | --: | --: | --: |\n");

  /** The peer is judged by its best figure, and Weft by its median. */
  void add(String work, DoubleStream theirs, DoubleStream ours) {
    double best = theirs.min().orElseThrow();
    double[] sorted = ours.sorted().toArray();
    double median = sorted[sorted.length / 2];
    text.append(
        "| %s | %s | %s (%s to %s) | %s |%n"
            .formatted(
                work,
                rounded(best),
                rounded(median),
                rounded(sorted[0]),
                rounded(sorted[sorted.length - 1]),
                rounded(best / median)));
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

  private static String rounded(double value) {
    return BigDecimal.valueOf(value).round(new MathContext(3)).toPlainString();
  }
}
