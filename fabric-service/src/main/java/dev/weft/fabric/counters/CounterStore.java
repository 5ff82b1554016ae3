package dev.weft.fabric.counters;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.BYTEA;
import static dev.weft.kit.store.Table.Type.INT;
import static dev.weft.kit.store.Table.Type.TEXT;
import static dev.weft.kit.store.Table.Type.TIMESTAMP;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.HashBasedTable;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import dev.weft.fabric.counters.Odometer.Dial;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import java.nio.ByteBuffer;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import java.util.stream.Stream;

/** One fabric's counters as rows, and back. */
record CounterStore(long fabricUid) {
  private static final List<String> PORT_COLUMNS =
      Stream.of(
              PortCounter.ALL.stream().map(PortCounter::field),
              Stream.of("xmit_spare_octets", "rcv_spare_octets"),
              PortCounter.BACKGROUND.stream().map(counter -> counter.field() + "_mark"))
          .flatMap(names -> names)
          .toList();
  private static final Table PORTS =
      with(ofFabric("port_counters").key("port_id", INT), BIGINT, PORT_COLUMNS);
  private static final Table RAMPS =
      ofFabric("counter_ramps")
          .key("port_id", INT)
          .key("counter", TEXT)
          .key("source", TEXT)
          .column("millionths_per_second", BIGINT)
          .column("start_time", TIMESTAMP)
          .column("end_time", TIMESTAMP);
  private static final Table CLOCKS =
      ofFabric("counter_clocks")
          .column("change_time", TIMESTAMP)
          .column("lead_micros", BIGINT)
          .column("background_end_time", TIMESTAMP);
  private static final Table ODOMETERS =
      with(
          ofFabric("background_odometers").column("start_time", TIMESTAMP),
          BYTEA,
          List.of(
              "xmit_bases", "xmit_rates", "rcv_bases", "rcv_rates", "wait_bases", "wait_rates"));

  Row port(int port, long[] row) {
    return PortRows.isBlank(row)
        ? PORTS.delete(fabricUid, port)
        : PORTS.put(
            Stream.<Object>concat(Stream.of(fabricUid, port), Arrays.stream(row).boxed())
                .toArray());
  }

  Row ramp(Ramp ramp) {
    return RAMPS.put(
        fabricUid,
        ramp.port(),
        ramp.counter().name(),
        ramp.source(),
        ramp.millionths(),
        Micros.stored(ramp.start()),
        Micros.stored(ramp.end()));
  }

  Row noRamp(Ramp ramp) {
    return RAMPS.delete(fabricUid, ramp.port(), ramp.counter().name(), ramp.source());
  }

  /** Has the odometer's end, so that ending its rates writes little. */
  Row clock(CounterState state) {
    return CLOCKS.put(
        fabricUid,
        Micros.stored(state.time()),
        state.clockLead(),
        Micros.stored(state.odometer().end()));
  }

  Row odometer(Odometer odometer) {
    return ODOMETERS.put(
        fabricUid,
        Micros.stored(odometer.start()),
        pack(odometer.xmit().bases()),
        pack(odometer.xmit().rates()),
        pack(odometer.rcv().bases()),
        pack(odometer.rcv().rates()),
        pack(odometer.waits().bases()),
        pack(odometer.waits().rates()));
  }

  List<Row> deleteAll() {
    return Stream.of(PORTS, RAMPS, CLOCKS, ODOMETERS).map(t -> t.delete(fabricUid)).toList();
  }

  /** Reads the counters of all fabrics, and gives them by uid. */
  static LongFunction<CounterState> load(Database database) {
    var ports = HashBasedTable.<Long, Integer, long[]>create();
    database.query(
        "select fabric_uid, port_id, " + String.join(", ", PORT_COLUMNS) + " from port_counters",
        result -> {
          long[] row = new long[PortRows.LENGTH];
          for (int i = 0; i < row.length; i++) {
            row[i] = result.getLong(i + 3);
          }
          ports.put(result.getLong(1), result.getInt(2), row);
        });
    ListMultimap<Long, Ramp> ramps = ArrayListMultimap.create();
    database.query(
        "select * from counter_ramps", row -> ramps.put(row.getLong("fabric_uid"), rampIn(row)));
    record Clock(Odometer odometer, long time, long lead) {}
    Map<Long, Clock> clocks = new HashMap<>();
    database.query(
        "select * from counter_clocks left join background_odometers using (fabric_uid)",
        row ->
            clocks.put(
                row.getLong("fabric_uid"),
                new Clock(
                    odometerIn(row), Micros.read(row, "change_time"), row.getLong("lead_micros"))));
    return uid -> {
      Clock clock = clocks.getOrDefault(uid, new Clock(Odometer.UNUSED, 0, 0));
      return new CounterState(
          PortRows.EMPTY.with(ports.row(uid)),
          Multimaps.index(ramps.get(uid), Ramp::port),
          clock.odometer,
          clock.time,
          clock.lead);
    };
  }

  private static Ramp rampIn(ResultSet row) throws SQLException {
    return new Ramp(
        row.getString("source"),
        row.getInt("port_id"),
        PortCounter.valueOf(row.getString("counter")),
        row.getLong("millionths_per_second"),
        Micros.read(row, "start_time"),
        Micros.read(row, "end_time"));
  }

  private static Odometer odometerIn(ResultSet row) throws SQLException {
    long end = Micros.read(row, "background_end_time");
    return row.getObject("start_time") == null
        ? Odometer.UNUSED.endingBy(end)
        : new Odometer(
            dial(row, "xmit"),
            dial(row, "rcv"),
            dial(row, "wait"),
            Micros.read(row, "start_time"),
            end);
  }

  private static Dial dial(ResultSet row, String name) throws SQLException {
    return new Dial(unpack(row.getBytes(name + "_bases")), unpack(row.getBytes(name + "_rates")));
  }

  private static byte[] pack(long[] values) {
    ByteBuffer bytes = ByteBuffer.allocate(values.length * Long.BYTES);
    bytes.asLongBuffer().put(values);
    return bytes.array();
  }

  private static long[] unpack(byte[] bytes) {
    long[] values = new long[bytes.length / Long.BYTES];
    ByteBuffer.wrap(bytes).asLongBuffer().get(values);
    return values;
  }

  private static Table ofFabric(String name) {
    return Table.named(name).key("fabric_uid", BIGINT);
  }

  private static Table with(Table table, Table.Type type, List<String> columns) {
    for (String column : columns) {
      table = table.column(column, type);
    }
    return table;
  }
}
