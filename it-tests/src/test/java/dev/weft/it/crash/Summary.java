package dev.weft.it.crash;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** A run's figures, as tables for the manual. */
final class Summary {
  private record Round(Duration longestCall, Duration recovery) {}

  private final Map<String, List<Round>> rounds = new TreeMap<>();
  private final Map<String, Long> counts = new TreeMap<>();
  private Duration longestCall = Duration.ZERO;

  synchronized void count(String what, long more) {
    counts.merge(what, more, Long::sum);
  }

  synchronized long countOf(String what) {
    return counts.getOrDefault(what, 0L);
  }

  synchronized void called(boolean change, int retries, boolean unknown, Duration spent) {
    count(change ? "Calls that change" : "Calls that read", 1);
    count("Retries", retries);
    count("Changes whose outcome was unknown until a retry", change && unknown ? 1 : 0);
    longestCall = spent.compareTo(longestCall) > 0 ? spent : longestCall;
  }

  /** Ends a round, whose recovery ran from the end of its blows until Weft was ready. */
  synchronized void round(String kind, Duration recovery) {
    rounds.computeIfAbsent(kind, _ -> new ArrayList<>()).add(new Round(longestCall, recovery));
    longestCall = Duration.ZERO;
  }

  @Override
  public synchronized String toString() {
    var text = new StringBuilder();
    text.append("| Blow | Rounds | Ready again: median, worst | Slowest call: median, worst |\n");
    text.append("| --- | --- | --- | --- |\n");
    rounds.forEach(
        (kind, all) ->
            text.append(
                "| %s | %d | %s | %s |\n"
                    .formatted(
                        kind,
                        all.size(),
                        spread(all, Round::recovery),
                        spread(all, Round::longestCall))));
    text.append("\n| What | Count |\n| --- | --- |\n");
    counts.forEach((what, count) -> text.append("| %s | %,d |\n".formatted(what, count)));
    return text.toString();
  }

  private static String spread(List<Round> all, Function<Round, Duration> time) {
    List<Double> seconds = all.stream().map(time).map(t -> t.toMillis() / 1e3).sorted().toList();
    return "%.1f s, %.1f s".formatted(seconds.get(seconds.size() / 2), seconds.getLast());
  }
}
