package dev.weft.it.bench;

import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;

/** A Markdown table of what each piece of work costs on a small input and on ten times that. */
final class Growth {
  private static final double MIB = 1 << 20;

  /** Times the same work at any size, and deletes what it made. */
  interface Area {
    void run(WeftUp weft, int size, Pass pass) throws IOException;
  }

  private record Cost(double millis, long cpuMillis, String keptMib) {}

  /** One run of an area at one size. */
  static final class Pass {
    private final Map<String, Cost> costs = new LinkedHashMap<>();
    private final WeftUp weft;
    private final boolean weighs;

    /** Weighing the heap takes a second or so each time. */
    Pass(WeftUp weft, boolean weighs) {
      this.weft = weft;
      this.weighs = weighs;
    }

    /** The name is the row's, so it must be the same at each size. */
    void time(String work, Runnable calls) {
      long pid = weft.program().pid();
      long before = cpuMillis(pid);
      double millis = Ratios.seconds(calls) * 1e3;
      // A restart's CPU time is all that the new process has used.
      long now = weft.program().pid();
      costs.put(work, new Cost(millis, cpuMillis(now) - (now == pid ? before : 0), ""));
    }

    /** Also notes how much the live heap grows. */
    void keep(String work, Runnable calls) {
      long before = weighs ? Tools.liveHeapBytes(weft.program()) : 0;
      time(work, calls);
      if (weighs) {
        double kept = (Tools.liveHeapBytes(weft.program()) - before) / MIB;
        Cost cost = costs.get(work);
        costs.put(work, new Cost(cost.millis, cost.cpuMillis, "%.1f".formatted(kept)));
      }
    }

    Iterable<String> rows() {
      return costs.keySet();
    }

    private static long cpuMillis(long pid) {
      return ProcessHandle.of(pid).orElseThrow().info().totalCpuDuration().orElseThrow().toMillis();
    }
  }

  private final StringBuilder text = new StringBuilder();

  /** Runs the area at the size to warm up, then at the size, then at ten times the size. */
  void add(String unit, WeftUp weft, int size, Area area) throws IOException {
    area.run(weft, size, new Pass(weft, false));
    var small = new Pass(weft, true);
    area.run(weft, size, small);
    var large = new Pass(weft, true);
    area.run(weft, 10 * size, large);

    text.append(
        "%n| Work | %,d %s, ms | %,d, ms | Growth | CPU, ms | Kept, MiB |%n"
            .formatted(size, unit, 10 * size));
    text.append("| --- | --: | --: | --: | --: | --: |\n");
    for (String work : small.rows()) {
      Cost from = small.costs.get(work);
      Cost to = large.costs.get(work);
      text.append(
          "| %s | %,.0f | %,.0f | %.1f | %,d to %,d | %s |%n"
              .formatted(
                  work,
                  from.millis,
                  to.millis,
                  to.millis / from.millis,
                  from.cpuMillis,
                  to.cpuMillis,
                  from.keptMib.isEmpty() ? "" : from.keptMib + " to " + to.keptMib));
    }
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
