package dev.weft.it.crash;

import static dev.weft.it.crash.Promises.kindOf;
import static dev.weft.it.crash.Promises.lasting;
import static dev.weft.it.rig.End.name;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Sets;
import dev.weft.it.rig.Series;
import dev.weft.testkit.TestDatabase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** One look at the API, the metrics, the database and the disk, while the clients rest. */
final class Audit {
  private static final Set<String> OVER = Set.of("CLOSED", "FAILED", "REJECTED");

  /** Each resource that has a row, by its name in the API. */
  private static final String STORED =
      """
      select name from fabric.fabrics union all select name from fabric.adapters
      union all select name from cm.listeners union all select name from cm.connections
      union all select name from device.captures
      union all select name || '/faults/' || id from fabric.faults join fabric.fabrics on uid = fabric_uid
      union all select name || '/partitions/0x' || to_hex(pkey)
        from fabric.partitions join fabric.fabrics on uid = fabric_uid where pkey <> 32767
      """
          + Stream.of("pds", "cqs", "qps", "mrs")
              .map(
                  kind ->
                      " union all select name || '/%1$s/' || id from device.%1$s join device.adapters using (adapter_uid)"
                          .formatted(kind))
              .collect(joining());

  private final Caller caller;
  private final String database;
  private final Path data;
  private final List<Promises> clients;
  private final Map<String, JsonNode> found = new LinkedHashMap<>();
  private final List<Violation> violations = new ArrayList<>();

  /** Lists every resource. */
  Audit(Caller caller, String database, Path data, List<Promises> clients) {
    this.caller = caller;
    this.database = database;
    this.data = data;
    this.clients = clients;
    survey();
  }

  List<Violation> violations(boolean workersHit) {
    clients.forEach(promises -> checkPromises(promises, workersHit));
    checkEvents();
    checkStrays();
    checkTids();
    checkRows();
    checkFiles();
    checkMetrics();
    checkServices();
    return violations;
  }

  private void survey() {
    List.of("fabrics", "adapters", "listeners", "connections").forEach(this::take);
    for (JsonNode fabric : all("fabrics")) {
      take(name(fabric) + "/faults");
      if (!is(fabric, "linkLayer", "ETHERNET")) {
        take(name(fabric) + "/partitions");
        found.remove(name(fabric) + "/partitions/0x7fff");
      }
    }
    for (JsonNode adapter : all("adapters")) {
      Stream.of("pds", "cqs", "qps", "mrs", "captures")
          .forEach(kind -> take(name(adapter) + "/" + kind));
    }
  }

  private void checkPromises(Promises promises, boolean workersHit) {
    promises.resources.forEach(
        (name, promised) -> {
          JsonNode now = found.get(name);
          if (now == null) {
            fail(Check.ACKNOWLEDGED_EXISTS, promised, "is gone");
          } else if (!lasting(now).equals(lasting(promised))) {
            fail(Check.SAME_IDS_AND_KEYS, lasting(promised), "is now", lasting(now));
          } else if (kindOf(name).equals("mrs")) {
            collect(() -> promises.checkBytes(name, caller.read(name)));
          } else if (kindOf(name).equals("fabrics")) {
            collect(() -> promises.checkCounters(caller, name));
          } else if (kindOf(name).equals("connections")) {
            if (is(now, "state", "ESTABLISHED")
                ? !now.get("tid").equals(promised.get("tid"))
                : !workersHit) {
              fail(Check.CONNECTIONS_LAST, name, "had TID", promised.get("tid"), "and is now", now);
            }
          }
        });
    Sets.intersection(found.keySet(), promises.deleted)
        .forEach(name -> fail(Check.DELETED_STAYS_GONE, found.get(name), "is back"));
  }

  /** An event commits with its change, so each create has exactly one. */
  private void checkEvents() {
    List<String> fresh =
        clients.stream()
            .flatMap(promises -> promises.fresh.stream())
            .filter(
                name -> Set.of("fabrics", "adapters", "faults", "listeners").contains(kindOf(name)))
            .toList();
    String sql =
        """
        select name, count(resource) from unnest('{%s}'::text[]) name
        left join (select * from fabric.events union all select * from cm.events) events
          on resource = name and type ~ '^(FAULT_STARTED|.*_CREATED)$'
        group by name having count(resource) <> 1
        """
            .formatted(String.join(",", fresh));
    for (String row : query(sql)) {
      fail(row.endsWith("|0") ? Check.ACKNOWLEDGED_EXISTS : Check.ACTS_ONCE, "create events:", row);
    }
  }

  /** Whatever no client was told of must belong to something that one was. */
  private void checkStrays() {
    Set<String> known = new HashSet<>();
    clients.forEach(promises -> known.addAll(promises.resources.keySet()));
    all("adapters").forEach(adapter -> known.add(name(adapter) + "/pds/default"));
    all("qps").forEach(qp -> known.add(qp.get("sendCq").asString()));
    for (String name : Sets.difference(found.keySet(), known)) {
      JsonNode stray = found.get(name);
      fail(Check.NO_LEAKED_OBJECT, "no client has", stray);
      if (kindOf(name).equals("connections") && isOver(stray) && mayHaveFailed(stray)) {
        // A failed connect keeps its records. The next look sees that all else went with them.
        caller.ok(caller.change("DELETE", name, ""));
      }
    }
  }

  private boolean mayHaveFailed(JsonNode connection) {
    String adapter = connection.get("adapter").asString();
    return clients.stream().anyMatch(promises -> promises.triedInVain.contains(adapter));
  }

  private void checkTids() {
    for (JsonNode adapter : all("adapters")) {
      JsonNode tables = caller.get(name(adapter) + "/tidTables");
      Predicate<JsonNode> here = user -> is(user, "adapter", name(adapter));
      Map.of(
              "atids", 0L,
              "stids", count("listeners", here),
              "tids", count("connections", here.and(end -> !isOver(end))))
          .forEach(
              (table, users) -> {
                if (tables.get(table).get("inUse").asLong() != users) {
                  fail(Check.NO_LEAKED_TID, users, "users of", table, "in", tables);
                }
              });
    }
  }

  private void checkRows() {
    String orphans =
        """
        select format('select %L, %I from %I.%I where %I not in (select uid from fabric.%I)',
          table_schema || '.' || table_name, column_name, table_schema, table_name, column_name,
          replace(column_name, '_uid', 's'))
        from information_schema.columns where column_name in ('fabric_uid', 'adapter_uid')
        """;
    query(
            String.join(" union ", query(orphans))
                + " union select 'device.qp_attributes', adapter_uid from device.qp_attributes"
                + " where (adapter_uid, id) not in (select adapter_uid, id from device.qps)")
        .forEach(row -> fail(Check.NO_LEAKED_ROW, "its owner is gone:", row));
    same(Check.DATABASE_AGREES, "rows", Set.copyOf(query(STORED)), found.keySet());
    same(
        Check.DATABASE_AGREES,
        "connection states",
        Set.copyOf(query("select name, state from cm.connections")),
        all("connections").stream()
            .map(end -> name(end) + "|" + end.get("state").asString())
            .collect(toSet()));
  }

  private void checkFiles() {
    try (Stream<Path> tree = Files.walk(data.resolve("workers"))) {
      List<Path> files = tree.toList();
      same(
          Check.NO_LEAKED_FILE,
          "region files",
          namesIn("regions", files),
          Set.copyOf(query("select adapter_uid || '-' || to_hex(address) from device.mrs")));
      same(
          Check.NO_LEAKED_FILE,
          "capture files",
          namesIn("captures", files).size(),
          all("captures").size());
    } catch (IOException | UncheckedIOException e) {
      fail(Check.NO_LEAKED_FILE, e); // A file went during the walk.
    }
  }

  private void checkMetrics() {
    Series metrics = Series.parse(caller.text("/metrics"));
    Map.of(
            "weft_fabric_adapters{",
            (long) all("adapters").size(),
            "weft_fabric_nodes{",
            sum("fabrics", "switchCount") + sum("fabrics", "caCount"),
            "weft_cm_listeners{",
            (long) all("listeners").size(),
            "weft_cm_connections_live{",
            count("connections", end -> !isOver(end)),
            "weft_cm_connections_closed{",
            count("connections", Audit::isOver),
            "weft_device_qps{",
            (long) all("qps").size(),
            "weft_device_registered_bytes{",
            sum("mrs", "length"))
        .forEach(
            (series, listed) -> {
              long shown =
                  metrics.with(series).values().stream().mapToLong(Double::longValue).sum();
              same(Check.METRICS_AGREE, series + "}", shown, listed);
            });
  }

  /** Compares what the manager, the workers and the directory each say of the same things. */
  private void checkServices() {
    for (JsonNode worker : caller.list("workers")) {
      long placed = count("adapters", adapter -> is(adapter, "worker", name(worker)));
      same(Check.SERVICES_AGREE, worker + " adapters", worker.get("adapterCount").asLong(), placed);
    }
    same(
        Check.SERVICES_AGREE,
        "the connections of QPs",
        all("qps").stream()
            .filter(qp -> !is(qp, "connection", ""))
            .map(qp -> name(qp) + " in " + qp.get("connection").asString())
            .collect(toSet()),
        all("connections").stream()
            .filter(end -> !isOver(end))
            .map(end -> end.get("qp").asString() + " in " + name(end))
            .collect(toSet()));
    for (JsonNode end : all("connections")) {
      JsonNode qp = found.get(end.get("qp").asString());
      if (isOver(end) && (is(end, "closeReason", "") || (qp != null && is(qp, "state", "RTS")))) {
        fail(Check.SERVICES_AGREE, end, "has ended, and its QP is", qp);
      }
    }
    query(
            """
            select c.name from cm.connections c join fabric.adapters a on a.uid = adapter_uid
            join fabric.workers w on w.name = a.worker
            where close_time is null and worker_incarnation <> incarnation
            """)
        .forEach(name -> fail(Check.SERVICES_AGREE, name, "has outlived its worker"));
  }

  private static Set<String> namesIn(String folder, List<Path> files) {
    return files.stream()
        .filter(file -> file.getParent().endsWith(folder))
        .map(file -> file.getFileName().toString())
        .collect(toSet());
  }

  private void take(String collection) {
    caller.list(collection).forEach(resource -> found.put(name(resource), resource));
  }

  private List<JsonNode> all(String kind) {
    return found.values().stream().filter(each -> kindOf(name(each)).equals(kind)).toList();
  }

  private long count(String kind, Predicate<JsonNode> which) {
    return all(kind).stream().filter(which).count();
  }

  private long sum(String kind, String field) {
    return all(kind).stream().mapToLong(each -> each.get(field).asLong()).sum();
  }

  private static boolean is(JsonNode resource, String field, String value) {
    return resource.get(field).asString().equals(value);
  }

  private static boolean isOver(JsonNode connection) {
    return OVER.contains(connection.get("state").asString());
  }

  private List<String> query(String sql) {
    return TestDatabase.query(database, sql);
  }

  private void same(Check check, String what, long one, long other) {
    if (one != other) {
      fail(check, what + ":", one, "against", other);
    }
  }

  private void same(Check check, String what, Set<String> one, Set<String> other) {
    if (!one.equals(other)) {
      fail(check, what + ":", Sets.difference(one, other), "against", Sets.difference(other, one));
    }
  }

  private void collect(Runnable check) {
    try {
      check.run();
    } catch (Violation violation) {
      violations.add(violation);
    }
  }

  private void fail(Check check, Object... what) {
    violations.add(check.broken(what));
  }
}
