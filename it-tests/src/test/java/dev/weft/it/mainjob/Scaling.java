package dev.weft.it.mainjob;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.Compose;
import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/** Scales a running Compose project out, in and out again. */
final class Scaling {
  private Scaling() {}

  static void check(Compose weft) {
    Rest rest = weft.rest();
    scale(weft, 3, 2);
    assertThat(weft.run("ps", "--format", "{{.Health}}", "fabric-service").lines())
        .containsExactly("healthy", "healthy");
    List<String> workers = liveWorkers(rest);
    Map<String, JsonNode> regions = new TreeMap<>();
    for (String worker : workers) {
      String adapter = name(rest.post("adapters", "{'model': 'ib', 'worker': '%s'}", worker));
      End.listen(rest, adapter, true);
      regions.put(adapter, End.register(rest, adapter, End.randomBytes(adapter.hashCode(), 5_000)));
    }

    scale(weft, 1, 1);
    assertThat(rest.get("/healthz").get("warnings")).hasSize(2);
    scale(weft, 3, 1);

    assertThat(liveWorkers(rest)).isEqualTo(workers);
    List<String> adapters = List.copyOf(regions.keySet());
    for (int i = 0; i < adapters.size(); i++) {
      String peer = adapters.get((i + 1) % adapters.size());
      End end = End.connect(rest, adapters.get(i), peer);
      JsonNode copy = end.register(5_000);
      assertThat(end.rdma("RDMA_READ", copy, regions.get(peer))).isEqualTo("SUCCESS");
      assertThat(end.read(copy)).isEqualTo(End.randomBytes(peer.hashCode(), 5_000));
    }
  }

  private static void scale(Compose weft, int workers, int fabrics) {
    weft.run(
        "up",
        "--wait",
        "--no-build",
        "--scale=device-service=" + workers,
        "--scale=fabric-service=" + fabrics);
    weft.awaitReady();
    await().atMost(Duration.ofMinutes(1)).until(() -> liveWorkers(weft.rest()).size() == workers);
  }

  private static List<String> liveWorkers(Rest rest) {
    return rest.list("workers").stream()
        .filter(worker -> worker.get("live").asBoolean())
        .map(End::name)
        .toList();
  }
}
