package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.TwoHosts;
import dev.weft.it.rig.WeftUp;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** A capture's life: its bounds, its file, and what a crash leaves of it. */
class CaptureTest {
  @TempDir static Path data;

  /** Its own, since one test fills the worker and another kills it. */
  private static WeftUp weft;

  private final Rest rest = weft.rest();

  @BeforeAll
  static void start() {
    weft = new WeftUp("--data", data.toString());
  }

  @AfterAll
  static void stop() {
    weft.close();
  }

  @AfterEach
  void filesGoWithTheirAdapters() {
    await().ignoreException(UncheckedIOException.class).until(() -> captureFiles() == 0);
  }

  @Test
  void eachBoundEndsACaptureAndSaysSo() {
    try (var hosts = TwoHosts.on(rest, "ib")) {
      End client = hosts.connect();
      JsonNode remote = client.peer().register(65_536);
      Map<String, JsonNode> ended = new HashMap<>();
      for (String bound :
          List.of(
              "'maxPackets': 5, 'snapLength': 64", "'maxBytes': 10000", "'maxDuration': '0.2s'")) {
        String capture = name(rest.post(hosts.a() + "/captures", "{" + bound + "}"));
        client.roundTrip(remote, 1);
        JsonNode last =
            await().until(() -> rest.get(capture), now -> text(now, "state").equals("ENDED"));
        assertThat(rest.post(capture + ":stop", "{}")).isEqualTo(last);
        assertThat(rest.download(capture + ":download").body()).hasSize(last.get("bytes").asInt());
        ended.put(text(last, "endReason"), last);
      }
      assertThat(ended).containsOnlyKeys("MAX_PACKETS", "MAX_BYTES", "MAX_DURATION");
      assertThat(ended.get("MAX_PACKETS").get("packets").asInt()).isEqualTo(5);
      assertThat(ended.get("MAX_PACKETS").get("bytes").asInt()).isLessThan(1_000);
      assertThat(ended.get("MAX_BYTES").get("bytes").asInt()).isBetween(5_000, 10_000);
    }
  }

  @Test
  void refusalsNameTheWayOutAndAWorkerKeepsOnlySoMany() {
    try (var hosts = TwoHosts.on(rest, "iwarp")) {
      String captures = hosts.a() + "/captures";
      rest.tryPost(captures, "{'maxBytes': 1073741825}").refused(400, "maxBytes");
      rest.tryPost(captures, "{'id': '../x'}").refused(400, "not allowed");
      rest.tryGet(captures + "/none:download").refused(404, "does not exist");
      String first = name(rest.post(captures, "{'id': 'first'}"));
      rest.tryPost(captures, "{'id': 'first'}").refused(409, "already exists");
      rest.tryPost(captures, "{}").refused(400, first, "Stop it first");
      assertThat(rest.download(first + ":download").headers().firstValue("Content-Disposition"))
          .hasValue(
              "attachment; filename=\"%s-first.pcapng\""
                  .formatted(hosts.a().replace("adapters/", "")));
      rest.delete(first);
      for (int i = 0; i < 64; i++) {
        rest.post(name(rest.post(captures, "{}")) + ":stop", "{}");
      }
      assertThat(rest.list(captures + "?pageSize=10")).hasSize(64);
      rest.tryPost(hosts.b() + "/captures", "{}").refused(429, "limit of 64");
      rest.delete(hosts.a() + "?force=true");
      assertThat(rest.post(hosts.b() + "/captures", "{}").get("state").asString())
          .isEqualTo("RUNNING");
    }
  }

  @Test
  void aCrashEndsACaptureAndAResponderComesBackWithNothingLeftOver() throws IOException {
    try (var hosts = TwoHosts.on(rest, "iwarp")) {
      rest.post(
          "listeners", "{'adapter': '%s', 'port': %d, 'responder': 'ECHO'}", hosts.a(), End.PORT);
      String stopped = name(rest.post(hosts.a() + "/captures", "{}"));
      String running = name(rest.post(hosts.b() + "/captures", "{}"));
      echo(hosts);
      JsonNode before = rest.post(stopped + ":stop", "{}");
      byte[] soFar = rest.download(running + ":download").body();
      assertThat(before.get("packets").asInt()).isGreaterThan(5);

      weft.killAndRestart();

      assertThat(rest.get(stopped)).isEqualTo(before);
      assertThat(text(rest.get(running), "endReason")).isEqualTo("WORKER_RESTARTED");
      assertThat(rest.get(running).get("packets").asInt()).isGreaterThan(5);
      assertThat(rest.download(running + ":download").body()).startsWith(soFar);
      assertThat(rest.list(hosts.a() + "/mrs")).isEmpty();
      assertThat(rest.list(hosts.a() + "/qps")).isEmpty();
      echo(hosts);

      assertThat(captureFiles()).isEqualTo(2);
    }
  }

  private static void echo(TwoHosts hosts) {
    End client = End.connect(hosts.rest(), hosts.b(), hosts.a());
    JsonNode sink = client.register(100);
    client.postRecv(1, sink);
    client.postSend(2, client.register(End.randomBytes(1, 100)));
    client.poll(2);
    assertThat(client.read(sink)).isEqualTo(End.randomBytes(1, 100));
  }

  private static long captureFiles() throws IOException {
    try (Stream<Path> all = Files.walk(data.resolve("workers"))) {
      return all.filter(file -> file.toString().endsWith(".pcapng")).count();
    }
  }

  private static String text(JsonNode resource, String field) {
    return resource.get(field).asString();
  }
}
