package dev.weft.it.stored;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import dev.weft.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** {@code weft up} on a tmpfs that fills, in a mount namespace of its own. */
@EnabledOnOs(value = OS.LINUX, disabledReason = "It needs a mount namespace")
class FullDiskTest {
  private static final String MOUNT =
      "mount -t tmpfs -o size=1g none \"$0\" && echo mounted && exec sleep 1800";

  @TempDir Path data;
  private Program namespace;

  @Test
  void refusesClearlyLosesNothingAndRecovers() throws IOException {
    var unshare = List.of("unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, "" + data);
    try (var holder = new Program(data, Map.of(), unshare)) {
      holder.awaitOutput("mounted");
      namespace = holder;
      try (var weft = new WeftUp(inside(), "--data=" + data)) {
        exercise(weft);
      }
    }
  }

  private void exercise(WeftUp weft) throws IOException {
    Rest rest = weft.rest();
    String a = name(rest.post("adapters", "{'model': 'ib'}"));
    String b = name(rest.post("adapters", "{'model': 'ib'}"));
    End.listen(rest, b, true);
    End end = End.connect(rest, a, b);
    JsonNode source = end.register(End.randomBytes(1, 100_000));
    JsonNode written = end.peer().register(End.randomBytes(2, 100_000));
    JsonNode sparse = end.peer().register(200 << 20);
    rest.post(name(sparse) + ":write", "{'data': 'AQID'}");
    String capture = name(rest.post(a + "/captures", "{}"));
    assertThat(end.rdma("RDMA_WRITE", source, written)).isEqualTo("SUCCESS");
    long packets = rest.get(capture).get("packets").asLong();

    fill();
    // Room was checked for this megabyte before the disk filled, so the store faults.
    // Only the first of its pages has room, and that must not change either.
    rest.tryPost(name(sparse) + ":write", "{'data': '%s'}", "BwcH".repeat(3_000))
        .refused(429, "disk");
    assertThat(head(rest, sparse, 65_536)).isEqualTo(Arrays.copyOf(new byte[] {1, 2, 3}, 65_536));
    assertThat(end.rdma("RDMA_READ", source, written)).isEqualTo("SUCCESS");
    assertThat(end.rdma("RDMA_WRITE", source, sparse)).isEqualTo("REM_OP_ERR");
    patiently().until(() -> rest.get(capture).get("endReason").asString().equals("DISK_FAILED"));
    assertThat(rest.get(capture).get("packets").asLong())
        .isGreaterThanOrEqualTo(packets)
        .isPositive();
    assertThat(rest.download(capture + ":download").body())
        .hasSize(rest.get(capture).get("bytes").asInt());

    // A table cannot grow.
    Rest keyed = rest.with("Idempotency-Key", "large");
    String large = "{'id': 'large', 'fatTree': {'radix': 16, 'hosts': 512}}";
    keyed.tryPost("fabrics", large).refused(503, "PostgreSQL");
    rest.tryPost("fabrics", "{'id': 'refused', 'fatTree': {'radix': 4, 'hosts': 4}}")
        .refused(503, "disk is full");
    assertThat(rest.tryGet("/healthz").status()).isEqualTo(503);
    assertThat(weft.program().output()).contains("No space left on device");
    assertThat(end.read(written)).isEqualTo(End.randomBytes(1, 100_000));
    free();
    weft.awaitReady();
    keyed.post("fabrics", large);

    // Nor can its log, which ends the server.
    long postmaster = Long.parseLong(serverFile("data/postmaster.pid").getFirst());
    fill();
    patiently()
        .ignoreExceptions()
        .pollInSameThread()
        .until(
            () -> {
              if (ProcessHandle.of(postmaster)
                  .flatMap(server -> server.info().command())
                  .isEmpty()) {
                return true;
              }
              TestDatabase.query(
                  jdbcUrl(), "select pg_logical_emit_message(false, '', ''), pg_switch_wal()");
              return false;
            });
    rest.tryPost(a + "/pds", "{'id': 'maybe'}").refused(503, "PostgreSQL");
    free();
    weft.awaitReady();

    rest.post(name(sparse) + ":write", "{'offset': 8192, 'data': 'AQID'}");
    End again = End.connect(rest, a, b);
    again.roundTrip(again.peer().register(100_000), 3);
    byte[] before = head(rest, sparse, 65_536);
    weft.killAndRestart();
    assertThat(head(rest, sparse, 65_536)).isEqualTo(before);
    assertThat(end.read(written)).isEqualTo(End.randomBytes(1, 100_000));
    assertThat(rest.get("fabrics/large").get("caCount").asInt()).isEqualTo(512);
    rest.tryGet("fabrics/refused").refused(404, "refused");
    assertThat(rest.get(capture).get("endReason").asString()).isEqualTo("DISK_FAILED");
  }

  private static byte[] head(Rest rest, JsonNode region, int length) {
    return rest.post(name(region) + ":read", "{'length': %d}", length).get("data").binaryValue();
  }

  /** Shrinks it to what it holds, so that little memory is needed to fill it. */
  private void fill() {
    run(
        """
        mount -o remount,size=$(($(df -k --output=used "$0" | tail -n 1) + 2048))k "$0"
        ! cat /dev/zero >"$0/ballast"
        """);
  }

  private void free() {
    run("mount -o remount,size=1g \"$0\"; rm \"$0/ballast\"");
  }

  private String jdbcUrl() throws IOException {
    return "jdbc:postgresql://127.0.0.1:%s/postgres?user=weft&password=%s"
        .formatted(serverFile("data/postmaster.pid").get(3), serverFile("password").getFirst());
  }

  private List<String> serverFile(String file) throws IOException {
    return Files.readAllLines(
        Path.of("/proc/" + namespace.pid() + "/root" + data, "postgres", file));
  }

  private void run(String script) {
    var command = Stream.concat(inside().stream(), Stream.of("sh", "-ec", script, "" + data));
    new Program(Program.ROOT, Map.of(), command.toList()).succeeded();
  }

  private List<String> inside() {
    return List.of(
        "nsenter",
        "--target=" + namespace.pid(),
        "--user",
        "--mount",
        "--preserve-credentials",
        "--wd=" + Program.ROOT);
  }

  private static ConditionFactory patiently() {
    return await().atMost(Duration.ofMinutes(1));
  }
}
