package dev.weft.it.bench;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Futures;
import dev.weft.it.rig.End;
import dev.weft.it.rig.HandQp;
import dev.weft.it.rig.Linked;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** InfiniBand's RC on the memory carrier, with both CRCs, beside UCX over TCP. */
final class InfinibandBenchmark {
  private static final Transfer SMALL = new Transfer("InfiniBand: 64 B writes", false, 64, 150_000);
  private static final List<Transfer> TRANSFERS =
      List.of(
          SMALL,
          new Transfer("InfiniBand: 4 KiB writes", false, 4 << 10, 150_000),
          new Transfer("InfiniBand: 1 MiB reads", true, 1 << 20, 800));
  private static final int BATCH = 1_000;
  private static final int CALLERS = 64;
  private static final int QP_BUDGET_BYTES = 4_096;

  private final WeftUp weft;
  private final Rest rest;
  private final int runs;
  private final double seconds;
  private final Ratios table;

  InfinibandBenchmark(WeftUp weft, int runs, double seconds, Ratios table) {
    this.weft = weft;
    this.runs = runs;
    this.seconds = seconds;
    this.table = table;
    rest = weft.rest();
  }

  /** Times two hosts beside UCX, then two at opposite ends of a fat tree beside those. */
  void rates(int radix, int hosts) {
    try (var pair = Linked.at(rest, "ib", "")) {
      End near = pair.connect();
      for (Transfer transfer : TRANSFERS) {
        transfer.compare(near, TcpBenchmark.peers(), runs, seconds, table);
      }
      String fabric =
          name(rest.post("fabrics", "{'fatTree': {'radix': %d, 'hosts': %d}}", radix, hosts));
      List<JsonNode> nodes =
          rest.list(fabric + "/nodes").stream()
              .filter(node -> node.get("type").asString().equals("CA"))
              .toList();
      String adapter = "{'model': 'ib', 'fabric': '%s', 'node': '%s'}";
      String a = name(rest.post("adapters", adapter, fabric, name(nodes.getFirst())));
      String b = name(rest.post("adapters", adapter, fabric, name(nodes.getLast())));
      End.listen(rest, b, true);
      String row = "%s on %,d hosts, beside two".formatted(SMALL.name(), hosts);
      // Many short turns, because the machine's own pace drifts by more than is to be seen here.
      SMALL.compare(row, End.connect(rest, a, b), near, 5 * runs, seconds / 5, table);
      rest.delete(fabric + "?force=true");
    }
  }

  /** Times two adapters that are on different workers of a cluster, beside UCX. */
  static void acrossWorkers(Rest rest, int runs, double seconds, Ratios table) {
    try (var pair = Linked.at(rest, "ib", "")) {
      assertThat(rest.get(pair.a()).get("worker")).isNotEqualTo(rest.get(pair.b()).get("worker"));
      End end = pair.connect();
      for (Transfer transfer :
          List.of(
              new Transfer("InfiniBand, two workers: 64 B writes", false, 64, 150_000),
              new Transfer("InfiniBand, two workers: 1 MiB writes", false, 1 << 20, 2_000))) {
        transfer.warmUp(end, 8 * seconds); // Two JVMs have gRPC and Netty to compile as well.
        transfer.compare(end, TcpBenchmark.peers(), runs, seconds, table);
      }
    }
  }

  /** Weighs QPs in RTS, each with its own CQ, and watches the process while they do nothing. */
  void idle(int qps) {
    try (var pair = Linked.at(rest, "ib", "")) {
      long heapBefore = heapBytes();
      DoubleStream cpuBefore = cpuMillisPerSecond();
      for (int left = qps / 2; left > 0; left -= BATCH) {
        wire(pair, Math.min(left, BATCH));
      }
      double each = Math.max(1, heapBytes() - heapBefore) / (double) qps;
      String row = "%,d idle QPs: ".formatted(qps);
      table.add(
          row + "bytes each, beside 4 KiB",
          DoubleStream.of(QP_BUDGET_BYTES),
          DoubleStream.of(each));
      table.add(row + "ms of CPU a second, beside none", cpuBefore, cpuMillisPerSecond());
    }
  }

  private void wire(Linked pair, int count) {
    List<HandQp> ours = create(pair.a(), count);
    List<HandQp> theirs = create(pair.b(), count);
    int ourLid = ours.getFirst().lid();
    int theirLid = theirs.getFirst().lid();
    List<Future<?>> calls = new ArrayList<>();
    try (var callers = Executors.newFixedThreadPool(CALLERS)) {
      for (int i = 0; i < count; i++) {
        HandQp one = ours.get(i);
        HandQp other = theirs.get(i);
        calls.add(callers.submit(() -> one.wireTo(theirLid, other.qpn())));
        calls.add(callers.submit(() -> other.wireTo(ourLid, one.qpn())));
      }
    }
    calls.forEach(Futures::getUnchecked);
  }

  private List<HandQp> create(String adapter, int count) {
    return rest.post(adapter + "/qps:batchCreate", "{'qps': [{}" + ", {}".repeat(count - 1) + "]}")
        .get("qps")
        .valueStream()
        .map(qp -> new HandQp(rest, adapter, qp))
        .toList();
  }

  private long heapBytes() {
    return Tools.liveHeapBytes(weft.program());
  }

  /** The clock ticks in tens of milliseconds, so a quiet stretch counts as one millisecond. */
  private DoubleStream cpuMillisPerSecond() {
    Duration stretch = Duration.ofMillis((long) (4_000 * seconds));
    double[] samples =
        Stream.generate(this::cpuMillis)
            .limit(runs)
            .mapToDouble(
                before -> {
                  LockSupport.parkNanos(stretch.toNanos());
                  return Math.max(1, cpuMillis() - before) * 1e3 / stretch.toMillis();
                })
            .toArray();
    return DoubleStream.of(samples);
  }

  private long cpuMillis() {
    return ProcessHandle.of(weft.program().pid())
        .flatMap(process -> process.info().totalCpuDuration())
        .orElseThrow()
        .toMillis();
  }
}
