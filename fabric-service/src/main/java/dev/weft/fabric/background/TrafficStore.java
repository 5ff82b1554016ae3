package dev.weft.fabric.background;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.INT;
import static dev.weft.kit.store.Table.Type.TEXT;
import static dev.weft.kit.store.Table.Type.TIMESTAMP;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.primitives.ImmutableIntArray;
import dev.weft.api.v1.Traffic.Pattern;
import dev.weft.fabric.counters.Micros;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import java.util.function.BiConsumer;

/** Traffic resources as rows, and back. */
final class TrafficStore {
  static final Table TRAFFIC =
      Table.named("background_traffic")
          .key("fabric_uid", BIGINT)
          .key("id", TEXT)
          .column("pattern", TEXT)
          .column("hosts", TEXT)
          .column("target", INT)
          .column("demand", BIGINT)
          .column("seed", BIGINT)
          .column("create_time", TIMESTAMP)
          .column("start_time", TIMESTAMP)
          .column("end_time", TIMESTAMP)
          .column("flows", BIGINT)
          .column("stalled_flows", BIGINT)
          .column("least_rate", BIGINT)
          .column("greatest_rate", BIGINT)
          .column("total_rate", BIGINT);

  private TrafficStore() {}

  static Row put(long fabricUid, TrafficRun run) {
    Workload workload = run.workload();
    FlowSummary flows = run.flows();
    return TRAFFIC.put(
        fabricUid,
        run.id(),
        workload.pattern().name(),
        Joiner.on(' ').join(workload.chosen().asList()),
        workload.target(),
        workload.demandWords(),
        workload.seed(),
        run.createTime(),
        Micros.stored(run.start()),
        Micros.stored(run.end()),
        flows.count(),
        flows.stalled(),
        flows.least(),
        flows.greatest(),
        flows.total());
  }

  /** Gives each resource with its fabric's uid. */
  static void load(Database database, BiConsumer<Long, TrafficRun> found) {
    database.query(
        "select * from background_traffic",
        row -> {
          var hosts = Splitter.on(' ').omitEmptyStrings().splitToStream(row.getString("hosts"));
          found.accept(
              row.getLong("fabric_uid"),
              new TrafficRun(
                  row.getString("id"),
                  new Workload(
                      Pattern.valueOf(row.getString("pattern")),
                      ImmutableIntArray.copyOf(hosts.mapToInt(Integer::parseInt)),
                      row.getInt("target"),
                      row.getLong("demand"),
                      row.getLong("seed")),
                  row.getTimestamp("create_time").toInstant(),
                  Micros.read(row, "start_time"),
                  Micros.read(row, "end_time"),
                  new FlowSummary(
                      row.getLong("flows"),
                      row.getLong("stalled_flows"),
                      row.getLong("least_rate"),
                      row.getLong("greatest_rate"),
                      row.getLong("total_rate"))));
        });
  }
}
