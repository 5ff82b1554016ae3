package dev.weft.it.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.Linked;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.Series;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;

/** Durable changes over REST from many clients, beside pgbench on the same PostgreSQL. */
final class CallsBenchmark {
  private static final int BATCH = 100;

  /** Each kind of work, which returns its microseconds for one. */
  private static final Map<String, ToDoubleFunction<Wrk>> WORK = new LinkedHashMap<>();

  static {
    WORK.put("QPs created", wrk -> qps(wrk, "/qps", "{}", 1));
    WORK.put("QPs created in batches of " + BATCH, CallsBenchmark::batches);
    WORK.put("iWARP connections made and closed", wrk -> connections(wrk, "iwarp"));
    WORK.put("InfiniBand connections made and closed", wrk -> connections(wrk, "ib"));
  }

  private final Pgbench pgbench;
  private final int clients;
  private final int warmUps;
  private final int runs;
  private final int seconds;
  private final Ratios table;

  CallsBenchmark(Pgbench pgbench, int clients, int warmUps, int runs, int seconds, Ratios table) {
    this.pgbench = pgbench;
    this.clients = clients;
    this.warmUps = warmUps;
    this.runs = runs;
    this.seconds = seconds;
    this.table = table;
  }

  /** Adds a row for each kind of work, which takes turns with pgbench. */
  void run(String deployment, Rest rest) {
    var wrk = new Wrk(rest, clients, seconds);
    for (int i = 0; i < warmUps; i++) {
      for (var work : WORK.values()) {
        var _ = work.applyAsDouble(wrk);
      }
    }
    String bystander = Linked.adapter(rest, "ib", "");
    WORK.forEach(
        (name, work) -> {
          var theirs = DoubleStream.builder();
          var ours = DoubleStream.builder();
          for (int run = 0; run < runs; run++) {
            settle(rest, bystander);
            theirs.add(1e6 / pgbench.rate(clients, seconds));
            ours.add(work.applyAsDouble(wrk));
          }
          table.add("%s: %s, µs each".formatted(deployment, name), theirs.build(), ours.build());
        });
  }

  private static double batches(Wrk wrk) {
    String qps = String.join(",", Collections.nCopies(BATCH, "{}"));
    return qps(wrk, "/qps:batchCreate", "{\"qps\": [" + qps + "]}", BATCH);
  }

  private static double qps(Wrk wrk, String path, String body, int each) {
    String adapter = Linked.adapter(wrk.rest(), "ib", "");
    try {
      settle(wrk.rest(), adapter);
      return confirmed(
          wrk, each, "weft_device_qps\\{.*", () -> wrk.post(adapter + path, body, "qpn"));
    } finally {
      wrk.rest().delete(adapter + "?force=true");
    }
  }

  private static double connections(Wrk wrk, String model) {
    try (var pair = Linked.at(wrk.rest(), model, "")) {
      settle(wrk.rest(), pair.a());
      String body =
          "{\"adapter\": \"%s\", \"peer\": \"%s\", \"port\": %d}"
              .formatted(pair.a(), pair.b(), pair.port());
      // The metric counts both ends.
      return 2
          * confirmed(
              wrk,
              2,
              "weft_cm_connections_ended_total.*\"DISCONNECTED\".*",
              () -> wrk.post("connections", body, "\"state\": \"CLOSED\"", "disconnect"));
    }
  }

  /**
   * Returns the microseconds for each unit of the series that match a pattern, whose sum must grow
   * by {@code each} for every answer.
   */
  private static double confirmed(Wrk wrk, int each, String metric, Supplier<Wrk.Run> work) {
    long before = total(wrk.rest(), metric);
    Wrk.Run run = work.get();
    await()
        .untilAsserted(
            () ->
                assertThat(total(wrk.rest(), metric) - before)
                    .isBetween(each * run.count(), each * (run.count() + wrk.clients())));
    return 1e6 * run.seconds() / (each * Math.max(1, run.count()));
  }

  /** Waits for the last run's rows to be deleted, by putting a change in the queue behind them. */
  private static void settle(Rest rest, String adapter) {
    rest.post(adapter + "/pds", "{}");
  }

  private static long total(Rest rest, String metric) {
    return Series.scrape(rest, "/metrics").values().entrySet().stream()
        .filter(series -> series.getKey().matches(metric))
        .mapToLong(series -> series.getValue().longValue())
        .sum();
  }
}
