package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.weft.api.v1.EventServiceGrpc;
import dev.weft.api.v1.FabricServiceGrpc;
import dev.weft.api.v1.GetFabricRequest;
import dev.weft.api.v1.WatchEventsRequest;
import dev.weft.gateway.system.HealthService;
import dev.weft.it.rig.Cluster;
import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.kit.call.RequestId;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.Token;
import io.grpc.Metadata;
import io.grpc.StatusRuntimeException;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.stub.MetadataUtils;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Logs, probes and stops, on one cluster that the later tests take down piece by piece. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class OperatingTest {
  @TempDir static Path data;

  private static Cluster cluster;
  private static Channels channels;
  private static Rest rest;

  @BeforeAll
  @Timeout(value = 5, unit = TimeUnit.MINUTES)
  static void start() throws IOException {
    cluster =
        Cluster.in(data)
            .with(2, "device")
            .with(2, "cm")
            .ownPostgres()
            .options("all", "--log-level=debug", "--drain-seconds=120")
            .start();
    channels = new Channels(Token.of(cluster.token()));
    rest = cluster.rest();
    for (String name : cluster.names()) {
      patiently().untilAsserted(() -> cluster.rest(name).get("/readyz"));
    }
    cluster.awaitReady();
    rest.post("adapters", "{'id': 'a', 'model': 'ib', 'worker': '%s'}", cluster.workerOf("device"));
    rest.post(
        "adapters", "{'id': 'b', 'model': 'ib', 'worker': '%s'}", cluster.workerOf("device-2"));
    End.listen(rest, "adapters/b", true);
  }

  @AfterAll
  static void stop() {
    channels.close();
    cluster.close();
  }

  @Test
  @Order(1)
  void oneIdFollowsAConnectThroughTheGatewayTheConnectionManagerAndBothWorkers() {
    End.connect(rest.with("X-Request-Id", "connect-1"), "adapters/a", "adapters/b");

    assertThat(said("gateway", "connect-1")).containsExactly("CreateConnection OK");
    assertThat(said(cm(200), "connect-1")).containsExactly("CreateConnection OK");
    assertThat(said("device", "connect-1"))
        .contains("BIND_QP from the connection manager", "TX_MAD from the connection manager");
    assertThat(said("device-2", "connect-1")).contains("TX_MAD from the connection manager");
    assertThat(log("fabric"))
        .filteredOn(line -> line.get("level").asString().equals("INFO"))
        .allMatch(line -> line.get("service").asString().equals("fabric"))
        .map(line -> line.get("message").asString())
        .anyMatch(message -> message.startsWith(cluster.workerOf("device") + " has joined"));
  }

  @Test
  @Order(1)
  void anErrorNamesItsIdAndAMalformedIdIsReplaced() {
    for (String malformed : List.of("two words", "\"quoted\"", "x".repeat(129))) {
      JsonNode error =
          rest.with("X-Request-Id", malformed).tryGet("fabrics/none").refused(404, "none");
      String id = error.get("requestId").asString();
      assertThat(id).matches("[0-9a-f]{16}");
      assertThat(said("fabric", id)).singleElement().asString().startsWith("GetFabric NOT_FOUND");
    }
    assertThat(rest.with("X-Request-Id", "ok-1").download("/metrics").headers().map())
        .containsEntry("x-request-id", List.of("ok-1"));
  }

  @Test
  @Order(1)
  void grpcTakesAndReturnsTheIdAndUsersTextStaysInItsLine() {
    var fabrics = FabricServiceGrpc.newBlockingStub(channels.to(cluster.address("gateway")));
    String text = "fabrics/x\"}\n{\"level\":\"ERROR\"} {}";
    Runnable get = () -> fabrics.getFabric(GetFabricRequest.newBuilder().setName(text).build());

    var error =
        catchThrowableOfType(StatusRuntimeException.class, () -> RequestId.context("g-1").run(get));

    assertThat(error.getTrailers().getAll(RequestId.HEADER)).containsExactly("g-1");
    assertThat(said("gateway", "g-1")).singleElement().asString().contains(text);
    assertThat(said("fabric", "g-1")).singleElement().asString().contains(text);
  }

  @Test
  @Order(1)
  void aStandbyIsLiveAndInServiceButTakesNoCalls() {
    String standby = cm(503);
    cluster.rest(standby).tryGet("/healthz").refused(503, "standby");
    cluster.rest(standby).get("/livez");
    cluster.rest(standby).get("/readyz");
    assertThat(grpcHealth(standby)).startsWith("NOT_SERVING").contains("standby");
    assertThat(grpcHealth("device")).isEqualTo("SERVING null");
  }

  @Test
  @Order(2)
  void withoutPostgresNoProcessIsHealthyAndAllStayInService() {
    List<String> active = List.of("gateway", "fabric", "device", cm(200));
    cluster.kill(Cluster.POSTGRES);
    try {
      for (String name : active) {
        patiently()
            .untilAsserted(() -> cluster.rest(name).tryGet("/healthz").refused(503, "PostgreSQL"));
        cluster.rest(name).get("/readyz");
        cluster.rest(name).get("/livez");
      }
      rest.get("adapters/a");
      rest.with("X-Request-Id", "away-1")
          .tryPost("adapters/a/cqs", "{}")
          .refused(503, "PostgreSQL");
      assertThat(lines("device", "away-1"))
          .map(line -> line.get("level").asString())
          .containsExactly("WARN");
    } finally {
      cluster.start(Cluster.POSTGRES);
      for (String name : List.of("device", "device-2", "gateway")) {
        patiently().untilAsserted(() -> cluster.rest(name).get("/healthz"));
      }
    }
  }

  @Test
  @Order(3)
  void aConnectionManagerThatStopsHandsItsLeaseToTheStandby() {
    String active = cm(200);
    String standby = cm(503);

    cluster.stop(active);

    assertStoppedCleanly(active);
    patiently().untilAsserted(() -> cluster.rest(standby).get("/healthz"));
    cluster.awaitReady();
  }

  @Test
  @Order(4)
  void aWorkerThatStopsEndsItsPollsKeepsItsCountsAndTellsItsPeers() throws IOException {
    End near = End.connect(rest, "adapters/a", "adapters/b");
    End far = near.peer();
    String port = rest.get("adapters/b").at("/fabricPorts/0").asString();
    JsonNode source = far.register("last words".getBytes(UTF_8));
    JsonNode target = near.register(10);
    var poll = longPoll("adapters/b");
    rest.post("adapters/b/captures", "{}");
    long sent = rest.get(port).at("/counters/portXmitPkts").asLong();
    assertThat(far.rdma("RDMA_WRITE", source, target)).isEqualTo("SUCCESS");

    cluster.stop("device-2");

    assertStoppedCleanly("device-2");
    assertThat(reasonOf(poll.join())).isEqualTo("SHUTTING_DOWN");
    assertThat(rest.get(port).at("/counters/portXmitPkts").asLong()).isEqualTo(sent + 1);
    patiently().until(() -> near.now().get("closeReason").asString(), "PEER_LOST"::equals);
    assertThat(near.qpState()).isEqualTo("ERR");
    assertThat(log(cm(200)))
        .anyMatch(line -> line.get("message").asString().contains("is stopping, so"));
    patiently()
        .untilAsserted(
            () ->
                assertThat(rest.get("/healthz").path("warnings").toString())
                    .contains("out of reach"));
    try (var files = Files.walk(data)) {
      assertThat(files.filter(file -> file.toString().endsWith(".pcapng")))
          .singleElement()
          .satisfies(file -> assertThat(file).content(ISO_8859_1).contains("last words"));
    }
  }

  @Test
  @Order(5)
  void aSecondSignalEndsADrainAtOnce() {
    String cm = cm(200);
    End.listen(rest, "adapters/a", false);
    String toNobodyWhoAnswers = "{'adapter': 'a', 'peer': 'a', 'port': %d, 'timeout': '60s'}";
    var connect = inBackground(() -> rest.tryPost("connections", toNobodyWhoAnswers, End.PORT));
    patiently().until(() -> rest.list("connections").toString().contains("\"REQUESTED\""));

    var process = cluster.program(cm).handle();
    process.destroy();
    awaitDraining(cm);
    rest.tryGet("connections").refused(503, "shutting down");
    assertThat(connect).isNotDone();
    patiently().until(() -> !process.destroy() || !process.isAlive());

    assertThat(cluster.program(cm).exitCode()).isEqualTo(143);
    connect.join().refused(503, "Idempotency-Key");
  }

  @Test
  @Order(6)
  void aGatewayThatStopsFinishesItsCallsEndsItsStreamsAndRefusesTheRest() throws IOException {
    String body = "{\"id\": \"late\", \"fatTree\": {\"radix\": 4, \"hosts\": 4}}";
    var poll = longPoll("adapters/a");
    var events =
        EventServiceGrpc.newBlockingStub(channels.to(cluster.address("gateway")))
            .watchEvents(WatchEventsRequest.getDefaultInstance());
    var _ = events.next();
    try (Socket stream = send("GET /v1/events", "");
        Socket create =
            send("POST /v1/fabrics", "Expect: 100-continue\r\nContent-Length: " + body.length())) {
      BufferedReader streamed = reader(stream);
      BufferedReader created = reader(create);
      assertThat(streamed.readLine()).startsWith("HTTP/1.1 200");
      assertThat(created.readLine()).startsWith("HTTP/1.1 100");

      cluster.program("gateway").handle().destroy();

      awaitDraining("gateway");
      assertThat(reasonOf(rest.tryGet("fabrics"))).isEqualTo("SHUTTING_DOWN");
      assertThat(reasonOf(poll.join())).isEqualTo("SHUTTING_DOWN");
      assertThatThrownBy(() -> events.forEachRemaining(_ -> {}))
          .hasMessage("UNAVAILABLE: Weft is shutting down.");
      // The chunk of length 0 ends an answer properly.
      assertThat(streamed.lines().takeWhile(line -> !line.equals("0")))
          .contains(": error: Weft is shutting down.");
      assertThat(streamed.readLine()).isEmpty();
      create.getOutputStream().write(body.getBytes(UTF_8));
      assertThat(String.join("\n", created.lines().toList()))
          .contains("HTTP/1.1 200", "fabrics/late");
    }
    assertStoppedCleanly("gateway");
  }

  private static ConditionFactory patiently() {
    return await().atMost(Duration.ofMinutes(4)).ignoreException(UncheckedIOException.class);
  }

  private static <T> CompletableFuture<T> inBackground(Supplier<T> call) {
    return CompletableFuture.supplyAsync(call, Channels.VIRTUAL_THREADS);
  }

  /** The running instance whose /healthz has this status. */
  private static String cm(int status) {
    return cluster.names("cm").stream()
        .filter(name -> cluster.program(name).handle().isAlive())
        .filter(name -> cluster.rest(name).tryGet("/healthz").status() == status)
        .findFirst()
        .orElseThrow();
  }

  private static CompletableFuture<Rest.Answer> longPoll(String adapter) {
    String cq = name(rest.post(adapter + "/cqs", "{}"));
    return inBackground(() -> rest.tryPost(cq + ":poll", "{'timeout': '300s'}"));
  }

  private static String reasonOf(Rest.Answer answer) {
    return answer.refused(503, "shutting down").at("/details/0/reason").asString();
  }

  private static String grpcHealth(String name) {
    var trailers = new AtomicReference<Metadata>();
    var status =
        HealthGrpc.newBlockingStub(channels.to(cluster.address(name)))
            .withInterceptors(
                MetadataUtils.newCaptureMetadataInterceptor(new AtomicReference<>(), trailers))
            .check(HealthCheckRequest.getDefaultInstance())
            .getStatus();
    return status + " " + trailers.get().get(HealthService.REASON);
  }

  private static void awaitDraining(String name) {
    Rest own = cluster.rest(name);
    patiently().untilAsserted(() -> own.tryGet("/readyz").refused(503, "shutting down"));
    own.tryGet("/healthz").refused(503, "shutting down");
    own.get("/livez");
    assertThat(grpcHealth(name)).isEqualTo("NOT_SERVING Weft is shutting down.");
  }

  private static void assertStoppedCleanly(String name) {
    cluster.program(name).succeeded();
    assertThat(log(name))
        .map(line -> line.get("message").asString())
        .contains("Stopped")
        .noneMatch(message -> message.contains("cut off"));
  }

  /** Fails unless each whole line is one JSON object. */
  private static List<JsonNode> log(String name) {
    String output = cluster.program(name).output();
    return output
        .substring(0, output.lastIndexOf('\n'))
        .lines()
        .map(JsonMapper.shared()::readTree)
        .toList();
  }

  private static List<JsonNode> lines(String name, String id) {
    return log(name).stream()
        .filter(line -> line.path("request_id").asString().equals(id))
        .toList();
  }

  /** Waits for a call's lines, the last of which may be written just after its answer. */
  private static List<String> said(String name, String id) {
    return patiently().until(() -> lines(name, id), lines -> !lines.isEmpty()).stream()
        .map(line -> line.get("message").asString())
        .toList();
  }

  private static Socket send(String methodAndPath, String headers) throws IOException {
    var socket = new Socket(InetAddress.getLoopbackAddress(), cluster.port());
    socket.setSoTimeout(60_000);
    String head =
        "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n%s"
            .formatted(methodAndPath, cluster.token(), headers);
    socket.getOutputStream().write((head.strip() + "\r\n\r\n").getBytes(UTF_8));
    return socket;
  }

  private static BufferedReader reader(Socket socket) throws IOException {
    return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
  }
}
