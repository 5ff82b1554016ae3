package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.Cluster;
import dev.weft.it.rig.End;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.Ufm;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Two instances each of fabric-service and cm-service, whose active ones fail in every way. */
class FailoverTest {
  private static final List<String> ROLES = List.of("fabric", "cm");
  private static Cluster cluster;

  private final Rest rest = cluster.rest();
  private final Map<String, JsonNode> answers = new HashMap<>();
  private End end;
  private JsonNode region;
  private String port;
  private String madSocket;
  private Ufm ufm;
  private long packets;
  private int round;

  @BeforeAll
  @Timeout(300)
  static void start(@TempDir Path folder) throws IOException {
    cluster = Cluster.in(folder).with(2, "fabric").with(2, "cm").proxied().start();
    soon()
        .atMost(Duration.ofMinutes(4))
        .until(() -> cluster.rest().tryGet("/healthz").status() == 200);
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  private static ConditionFactory soon() {
    return await()
        .pollInterval(Duration.ofMillis(20))
        .atMost(Duration.ofMinutes(1))
        .ignoreExceptions();
  }

  @Test
  @Timeout(400)
  void standbysTakeOverAfterAPauseACutAStopAndAKill() {
    JsonNode a = rest.post("adapters", "{'id': 'a', 'model': 'ib'}");
    rest.post("adapters", "{'id': 'b', 'model': 'ib'}");
    End.listen(rest, "adapters/b", true);
    end = End.connect(rest, name(a), "adapters/b");
    region = end.peer().register(20_000);
    port = a.at("/fabricPorts/0").asString();
    String fabric = a.get("fabric").asString();
    madSocket =
        name(rest.post(fabric + "/endpoints", "{'mad': {'udpPort': %d}}", Program.freePorts()));
    ufm = Ufm.open(rest, fabric, "");

    failOver("pause", cluster::pause, cluster::resume);
    // Its callers still reach it, and it would go on serving reads.
    failOver(
        "cut from PostgreSQL",
        name -> cluster.link(name, Cluster.POSTGRES).silence(),
        name -> {
          soon().until(() -> madSocketState().equals("LISTENING"));
          cluster.link(name, Cluster.POSTGRES).heal();
        });
    // The worker's link goes after the gateway's, or the gateway would hear that it has left.
    failOver(
        "cut from callers",
        name -> cluster.names().reversed().forEach(caller -> cluster.link(caller, name).reset()),
        name -> cluster.names().forEach(caller -> cluster.link(caller, name).heal()));
    failOver("kill", cluster::kill, cluster::start);
    failOver("stop", cluster::stop, _ -> {});
  }

  private void failOver(String how, Consumer<String> fault, Consumer<String> mend) {
    List<String> actives = new ArrayList<>();
    for (String role : ROLES) {
      soon().until(() -> cluster.names(role).stream().filter(this::standsBy).count() == 1);
      soon().until(() -> activeOf(role), Objects::nonNull);
      actives.add(activeOf(role));
    }
    int id = ++round;
    String doomed = name(create("fabrics", "doomed" + id));
    create("listeners", "before" + id);
    String cursor = rest.get("events:list?types=FABRIC_DELETED").get("cursor").asString();
    checkTraffic();

    long start = System.nanoTime();
    actives.parallelStream().forEach(fault);
    checkBytesMove();
    create("fabrics", "during" + id);
    create("listeners", "during" + id);
    System.out.printf("Changes were taken %d ms after the %s%n", millisSince(start), how);

    soon().until(() -> rest.tryDelete(doomed).status() == 200);
    checkTraffic();
    actives.forEach(mend);

    soon().until(() -> madSocketState().equals("LISTENING"));
    rest.tryGet(doomed).refused(404, doomed);
    assertThat(create("fabrics", "doomed" + id)).isEqualTo(answers.get("fabrics doomed" + id));
    rest.tryGet(doomed).refused(404, doomed);
    assertThat(create("listeners", "before" + id)).isEqualTo(answers.get("listeners before" + id));
    JsonNode since = rest.get("events:list?types=FABRIC_DELETED&pageToken=" + cursor);
    assertThat(since.findValuesAsString("resource")).containsExactly(doomed);
    assertThat(rest.list("listeners")).hasSize(1 + 2 * id);
    soon().until(() -> !ufm.list("/resources/ports").isEmpty());
    assertThat(end.now().get("state").asString()).isEqualTo("ESTABLISHED");
    cluster.awaitReady();
    End.connect(rest, "adapters/a", "adapters/b");
  }

  /**
   * Repeats a create under one key for as long as it is unavailable, and notes its first answer.
   */
  private JsonNode create(String collection, String id) {
    String key = collection + " " + id;
    String body =
        collection.equals("fabrics")
            ? "{'id': '%s', 'fatTree': {'radix': 4, 'hosts': 4}}".formatted(id)
            : "{'adapter': 'a', 'port': %d}"
                .formatted(2 * round + (id.startsWith("during") ? 1 : 0));
    JsonNode answer =
        soon()
            .until(
                () -> rest.with("Idempotency-Key", key).tryPost(collection, body),
                reply -> reply.status() != 503)
            .ok();
    answers.putIfAbsent(key, answer);
    return answer;
  }

  private void checkBytesMove() {
    end.roundTrip(region, round);
  }

  /** The counter rises with it, and never falls back. */
  private void checkTraffic() {
    checkBytesMove();
    // It stands still until the worker has joined the successor.
    long now =
        soon()
            .until(
                () -> rest.get(port).at("/counters/portXmitPkts").asLong(),
                read -> read != packets);
    assertThat(now).isGreaterThan(packets);
    packets = now;
  }

  private String madSocketState() {
    return rest.get(madSocket).get("state").asString();
  }

  private String activeOf(String role) {
    return cluster.names(role).stream()
        .filter(name -> cluster.rest(name).tryGet("/healthz").status() == 200)
        .findFirst()
        .orElse(null);
  }

  private boolean standsBy(String name) {
    Rest.Answer health = cluster.rest(name).tryGet("/healthz");
    return health.status() == 503 && health.body().contains("holds the lease");
  }

  private static long millisSince(long startNanos) {
    return Duration.ofNanos(System.nanoTime() - startNanos).toMillis();
  }
}
