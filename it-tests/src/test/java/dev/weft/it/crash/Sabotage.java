package dev.weft.it.crash;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.weft.it.rig.Rest;
import dev.weft.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Does, behind the clients' backs, what a faulty Weft would, and sees each check notice. */
final class Sabotage {
  private final Trial trial;
  private final Rest rest;
  private final Client client;
  private final Promises promises;
  private final Set<Check> proved = EnumSet.noneOf(Check.class);

  Sabotage(Trial trial) {
    this.trial = trial;
    rest = trial.cluster.rest();
    client = trial.clients().getFirst();
    promises = client.promises;
  }

  /** Leaves the cluster spoilt. */
  void proveEachCheck() throws IOException {
    String fabric = client.furnish();
    String adapter = promises.all("adapters").getFirst();
    String region = client.region(adapter);
    String lost = client.listen(adapter);
    String changed = promises.made(rest.post(adapter + "/cqs", "{'id': 'changed'}"), adapter);
    client.delete(name(rest.post(adapter + "/pds", "{'id': 'back'}")));
    String t3 = promises.made(rest.post("adapters", "{'model': 'cxgb3'}"), "");
    promises.made(rest.get(promises.field(t3, "fabric")), "");
    trial.settle();

    rest.delete(lost);
    rest.delete(changed);
    rest.post(adapter + "/cqs", "{'id': 'changed', 'cqe': 7}");
    byte[] other = {(byte) ~promises.bytes.get(region)[0]};
    rest.post(region + ":write", "{'data': '%s'}", Base64.getEncoder().encodeToString(other));
    rest.post(adapter + "/pds", "{'id': 'back'}");
    rest.post(fabric + ":clearCounters", "{}");
    String cut = promises.all("connections").getFirst();
    rest.post(cut + ":disconnect", "{}");
    String qp = name(rest.post(adapter + "/qps", "{}"));
    rest.post("cxgb3Clients", "{'id': 'hoarder', 'opcodes': ['RX_DATA']}");
    rest.post(t3 + "/cxgb3:takeTid", "{'client': 'hoarder', 'table': 'ATID'}");
    sql("insert into device.pds values (-1, 'orphan')");
    sql("delete from fabric.adapters where name = '" + t3 + "'");
    sql("update cm.connections set worker_incarnation = 0");
    try (Stream<Path> tree = Files.walk(trial.folder.resolve("workers"))) {
      Path regions = tree.filter(path -> path.endsWith("regions")).findFirst().orElseThrow();
      Files.createFile(regions.resolve("forgotten"));
    }
    // No call can make the metrics disagree, so one comes between the lists and the scrape.
    Audit audit = trial.survey();
    rest.post(adapter + "/qps", "{}");
    List<Violation> found = audit.violations(false);
    expect(found, Check.METRICS_AGREE, "weft_device_qps");
    expect(found, Check.ACKNOWLEDGED_EXISTS, lost);
    expect(found, Check.SAME_IDS_AND_KEYS, changed);
    expect(found, Check.SAME_BYTES, region);
    expect(found, Check.DELETED_STAYS_GONE, "pds/back");
    expect(found, Check.COUNTERS_NEVER_FALL, fabric);
    expect(found, Check.CONNECTIONS_LAST, cut);
    expect(found, Check.NO_LEAKED_OBJECT, qp);
    expect(found, Check.NO_LEAKED_TID, t3);
    expect(found, Check.NO_LEAKED_ROW, "device.pds|-1");
    expect(found, Check.NO_LEAKED_FILE, "forgotten");
    expect(found, Check.DATABASE_AGREES, t3);
    expect(found, Check.SERVICES_AGREE, "outlived its worker");

    Caller hasty = trial.caller("hasty", Duration.ZERO);
    Caller.Call create = client.caller.change("POST", adapter + "/pds", "{'id': 'twice'}");
    client.caller.ok(create);
    sql("delete from device.idempotency_keys");
    expect(() -> client.caller.ok(create), Check.ACTS_ONCE, "twice");

    trial.cluster.pause("gateway");
    expect(() -> hasty.get(fabric), Check.WORK_GOES_ON, fabric);
    trial.cluster.resume("gateway");
    assertThat(proved).containsExactlyInAnyOrder(Check.values());
  }

  private void sql(String statement) {
    TestDatabase.query(trial.cluster.jdbcUrl(), statement);
  }

  private void expect(Runnable work, Check check, String about) {
    expect(
        Stream.ofNullable(catchThrowableOfType(Violation.class, work::run)).toList(), check, about);
  }

  private void expect(List<Violation> found, Check check, String about) {
    assertThat(found)
        .as("%s about %s", check, about)
        .anyMatch(each -> each.check == check && each.getMessage().contains(about));
    proved.add(check);
  }
}
