package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import com.google.protobuf.util.Durations;
import com.google.rpc.Code;
import dev.weft.api.v1.CqServiceGrpc;
import dev.weft.api.v1.EventServiceGrpc;
import dev.weft.api.v1.MemoryServiceGrpc;
import dev.weft.api.v1.PollCqRequest;
import dev.weft.api.v1.PostRecvRequest;
import dev.weft.api.v1.QpServiceGrpc;
import dev.weft.api.v1.RecvWr;
import dev.weft.api.v1.StreamWorkRequest;
import dev.weft.api.v1.WatchEventsRequest;
import dev.weft.api.v1.WriteMrRequest;
import dev.weft.it.bench.Soak;
import dev.weft.it.rig.End;
import dev.weft.it.rig.OpenCall;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.TwoHosts;
import dev.weft.it.rig.WeftUp;
import dev.weft.kit.error.ApiException;
import io.grpc.ManagedChannel;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Goes past each limit of one Weft with a heap of 256 MiB, which would exit if that filled. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
class SmallHeapTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  @TempDir static Path data;
  private static WeftUp weft;
  private static Rest rest;

  private final List<OpenCall> open = new ArrayList<>();
  private ManagedChannel channel;
  private TwoHosts hosts;
  private End end;

  @BeforeAll
  static void start() {
    // With so little memory, Java by itself would pick the serial collector.
    String options = "WEFT_JAVA_OPTS=-XX:MaxRAM=1g " + Soak.JAVA_OPTIONS;
    weft = new WeftUp(List.of("env", options), "--data=" + data);
    rest = weft.rest();
  }

  @AfterAll
  static void stop() {
    weft.close();
  }

  @BeforeEach
  void connect() {
    channel = OpenCall.channel(weft);
    hosts = TwoHosts.on(rest, "ib");
    end = hosts.connect();
  }

  @AfterEach
  void stillWorksAndGivesAllBack() {
    open.forEach(OpenCall::close);
    channel.shutdownNow();
    await().atMost(PATIENCE).until(() -> rest.tryGet("/metrics").status() == 200);
    End fresh = hosts.connect();
    fresh.roundTrip(fresh.peer().register(4_096), 1);
    hosts.close();
    await().atMost(PATIENCE).until(() -> used("streams") + used("queued") == 0);
    assertThat(used("bodies")).as("only the scrape's own").isEqualTo(2 << 20);
  }

  @Test
  void openStreamsLeaveRoomForCalls() {
    String head;
    do {
      open.add(new OpenCall(weft, "GET", "events", ""));
      head = open.getLast().head();
    } while (head.startsWith("HTTP/1.1 200") && open.size() < 1_000);

    assertThat(head).startsWith("HTTP/1.1 429").contains("Retry-After: 1");
    assertThat(open).hasSizeGreaterThan(100);
    String cq = rest.get(end.qp()).get("sendCq").asString();
    refused(rest.tryPost(cq + ":poll", "{'timeout': '30s'}"), "TOO_MANY_STREAMS");
    var poll = PollCqRequest.newBuilder().setName(cq).setTimeout(Durations.fromSeconds(30));
    var events = EventServiceGrpc.newBlockingStub(channel);
    refused(() -> CqServiceGrpc.newBlockingStub(channel).pollCq(poll.build()), "TOO_MANY_STREAMS");
    refused(
        () -> events.watchEvents(WatchEventsRequest.getDefaultInstance()).next(),
        "TOO_MANY_STREAMS");
    rest.post(cq + ":poll", "{}");
    rest.delete(hosts.inject("'node': 'spine0000', 'deadSwitch': {}"));
    assertHealthy();
  }

  @Test
  void stalledCallsLeaveRoomForHealthChecks() {
    for (int i = 0; i < 200; i++) {
      open.add(new OpenCall(weft, "POST", "adapters", "{", 100));
    }

    await().atMost(PATIENCE).until(() -> rest.tryGet("adapters").status() == 429);
    refused(rest.tryGet("adapters"), "TOO_MANY_CALLS");
    refused(
        () -> CqServiceGrpc.newBlockingStub(channel).pollCq(PollCqRequest.getDefaultInstance()),
        "TOO_MANY_CALLS");
    assertHealthy();
  }

  @Test
  void manyLargeBodiesAtOnceAreServedOrRefused() {
    String mr = name(end.register(16 << 20));
    ByteString bytes = ByteString.copyFrom(new byte[3 << 20]);
    String write =
        "{\"data\": \"" + Base64.getEncoder().encodeToString(bytes.toByteArray()) + "\"}";
    byte[] body = ByteString.copyFromUtf8(write).toByteArray();
    var request = WriteMrRequest.newBuilder().setName(mr).setData(bytes).build();

    assertThat(atOnce(40, _ -> rest.tryUpload(mr + ":write", body).status()))
        .containsOnly(200, 429);
    assertThat(atOnce(90, _ -> rest.tryPost(mr + ":read", "{'length': %d}", 3 << 20).status()))
        .isSubsetOf(200, 429)
        .contains(429);
    assertThat(atOnce(40, _ -> codeOf(() -> write(request))))
        .isSubsetOf(Code.OK, Code.RESOURCE_EXHAUSTED)
        .contains(Code.RESOURCE_EXHAUSTED);

    await().atMost(PATIENCE).until(() -> codeOf(() -> write(request)) == Code.OK);
    await().atMost(PATIENCE).until(() -> rest.tryUpload(mr + ":write", body).status() == 200);
  }

  @Test
  void oneRequestThatCouldNeverFitIsToldSo() throws IOException {
    var zipped = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(zipped)) {
      out.write(new byte[60 << 20]);
    }
    String mr = name(end.register(16 << 20));
    var request =
        WriteMrRequest.newBuilder().setName(mr).setData(ByteString.copyFrom(new byte[16 << 20]));

    for (Callable<Rest.Answer> call :
        List.<Callable<Rest.Answer>>of(
            () -> rest.tryUpload(mr + ":write", new byte[30 << 20]),
            () -> rest.tryPost(mr + ":read", "{}"),
            () -> rest.tryPost(end.qp() + ":postRecv", "{'requests': [%s]}", empties(900_000)),
            () -> rest.tryUpload("fabrics:import", zipped.toByteArray()),
            () -> rest.tryUpload(hosts.fabric() + ":loadRoutes", new byte[40 << 20]))) {
      // The last call's bytes may be counted a moment longer.
      Rest.Answer answer =
          await().atMost(PATIENCE).until(call, got -> !got.body().contains("retryAfter"));
      refused(answer, "TOO_MANY_BYTES");
      assertThat(answer.body()).contains("This needs at least");
    }
    assertThat(catchThrowable(() -> write(request.build())))
        .hasMessageContaining("RESOURCE_EXHAUSTED: TOO_MANY_BYTES: ");
    refused(
        rest.tryPost("fabrics", "{'fatTree': {'radix': 56, 'hosts': 43000}}"), "TOO_MUCH_STORED");
  }

  @Test
  void grpcRequestsAreCountedAsWhatTheyUnzipAndParseTo() {
    var recv = PostRecvRequest.newBuilder().setName(end.qp());
    List<RecvWr> empties = Collections.nCopies(2_000_000, RecvWr.getDefaultInstance());
    var many = recv.clone().addAllRequests(empties).build();
    var zeros = WriteMrRequest.newBuilder().setData(ByteString.copyFrom(new byte[60 << 20]));
    var memory = MemoryServiceGrpc.newBlockingStub(channel).withCompression("gzip");

    refused(() -> QpServiceGrpc.newBlockingStub(channel).postRecv(many), "TOO_MANY_BYTES");
    refused(() -> memory.writeMr(zeros.build()), "TOO_MANY_BYTES");
    refused(
        () -> {
          var work = QpServiceGrpc.newBlockingV2Stub(channel).streamWork();
          work.write(StreamWorkRequest.newBuilder().setName(end.qp()).build());
          work.write(StreamWorkRequest.newBuilder().addAllReceives(empties).build());
          work.read();
        },
        "TOO_MANY_BYTES");

    var fits = ByteString.copyFrom(new byte[1 << 20]);
    memory.writeMr(zeros.setName(name(end.register(1 << 20))).setData(fits).build());
  }

  @Test
  void connectionsPastTheLimitAreRefusedOverGrpcAndWaitOverHttp() throws Exception {
    List<ManagedChannel> channels = new ArrayList<>();
    try {
      Throwable refusal = null;
      // A client that is still writing when the port closes may meet TCP's reset before the reason.
      while ((refusal == null || refusal.getCause() instanceof IOException)
          && channels.size() < 1_000) {
        channels.add(OpenCall.channel(weft));
        refusal = catchThrowable(() -> checkHealth(channels.getLast()));
      }
      assertThat(refusal).hasMessageContainingAll("RESOURCE_EXHAUSTED", "TOO_MANY_CONNECTIONS");
      assertThat(channels).hasSizeGreaterThan(250);
    } finally {
      channels.forEach(ManagedChannel::shutdownNow);
    }
    await().atMost(PATIENCE).ignoreExceptions().untilAsserted(this::assertHealthy);

    // This heap accepts 363.
    for (int i = 0; i < 400; i++) {
      open.add(new OpenCall(weft, "GET", "/livez", ""));
    }
    Future<String> last = CompletableFuture.supplyAsync(open.getLast()::head);
    assertThat(open.get(250).head()).startsWith("HTTP/1.1 ");
    assertThat(catchThrowable(() -> last.get(500, TimeUnit.MILLISECONDS)))
        .isInstanceOf(TimeoutException.class);
    open.subList(0, 250).forEach(OpenCall::close);
    assertThat(last.get()).startsWith("HTTP/1.1 ");
  }

  @Test
  void aFullWeftRefusesEachKindAndStillRestartsAndDeletes() {
    String a = hosts.a();
    String b = hosts.b();
    String qp = name(rest.post(b + "/qps", "{'maxRecvWr': 65536}"));
    String srq = name(rest.post(b + "/srqs", "{'maxWr': 65536}"));
    rest.post(
        qp + ":modify",
        "{'state': 'INIT', 'attributes': {'port': 1, 'pkeyIndex': 0, 'access': {}}}");
    String receives = "{'requests': [" + empties(10_000) + "]}";
    for (int i = 0; i < 5; i++) {
      rest.post(srq + ":postRecv", receives);
    }
    fill(() -> rest.tryPost(qp + ":postRecv", receives), "TOO_MUCH_QUEUED");
    String thousand = "{'qps': [" + empties(1_000) + "]}";
    int batches = fill(() -> rest.tryPost(a + "/qps:batchCreate", thousand), "TOO_MUCH_STORED");
    assertThat(batches).isGreaterThan(100);

    String connect = "{'adapter': '%s', 'peer': '%s', 'port': %d}".formatted(a, b, End.PORT);
    fill(() -> rest.tryPost("fabrics", "{'fatTree': {'radix': 4, 'hosts': 2}}"), "TOO_MUCH_STORED");
    fill(() -> rest.tryPost(a + "/cqs", "{}"), "TOO_MUCH_STORED");
    Map.of(
            "adapters",
            "{'model': 'ib', 'fabric': '%s'}".formatted(hosts.fabric()),
            "listeners",
            "{'adapter': '%s'}".formatted(a),
            "connections",
            connect,
            a + "/qps",
            "{}",
            a + "/pds",
            "{}",
            a + "/srqs",
            "{}",
            a + "/ahs",
            "{'dlid': 1}",
            a + "/mrs",
            "{'length': 1}")
        .forEach((path, body) -> refused(rest.tryPost(path, body), "TOO_MUCH_STORED"));
    long stored = used("stored");

    weft.killAndRestart();

    assertThat(used("stored")).isBetween(stored - 10_000, stored);
    refused(rest.tryPost(a + "/qps:batchCreate", thousand), "TOO_MUCH_STORED");
    rest.list("fabrics").stream()
        .map(End::name)
        .filter(fabric -> !fabric.equals(hosts.fabric()))
        .forEach(fabric -> rest.delete(fabric + "?force=true"));
    rest.post(a + "/cqs", "{}");
  }

  @Test
  void theCollectorIsG1() {
    assertThat(
            ProcessHandle.of(weft.program().pid()).orElseThrow().info().arguments().orElseThrow())
        .contains("-XX:+UseG1GC");
  }

  /** It needs jcmd and Linux. Seconds of it show only that it runs. */
  @Test
  @Tag("interop")
  void theSoakRuns() throws Exception {
    var soak = new Soak(weft, Map.of("up", weft.program()), data);

    Soak.Outcome outcome = soak.run(Duration.ZERO);

    assertThat(outcome.table()).contains("7 rounds", "| up: live heap, KiB |", "workers' files");
  }

  private void assertHealthy() {
    rest.get("/healthz");
    checkHealth(channel);
  }

  private static void checkHealth(ManagedChannel channel) {
    var health = HealthGrpc.newBlockingStub(channel);
    assertThat(health.check(HealthCheckRequest.getDefaultInstance()).getStatus())
        .isEqualTo(ServingStatus.SERVING);
  }

  private void write(WriteMrRequest request) {
    MemoryServiceGrpc.newBlockingStub(channel).writeMr(request);
  }

  private static Code codeOf(ThrowingCallable call) {
    Throwable failure = catchThrowable(call);
    return failure == null ? Code.OK : ApiException.from(failure).code();
  }

  private static <T> List<T> atOnce(int count, IntFunction<T> call) {
    return IntStream.range(0, count)
        .boxed()
        .gather(Gatherers.mapConcurrent(count, call::apply))
        .toList();
  }

  /** Repeats a call until it is refused, and returns how often it was not. */
  private static int fill(Supplier<Rest.Answer> call, String reason) {
    for (int done = 0; ; done++) {
      Rest.Answer answer = call.get();
      if (answer.status() != 200) {
        refused(answer, reason);
        return done;
      }
    }
  }

  private static String empties(int count) {
    return String.join(",", Collections.nCopies(count, "{}"));
  }

  private static void refused(Rest.Answer answer, String reason) {
    assertThat(
            answer.refused(429, "the limit for", "MiB", "-Xmx").at("/details/0/reason").asString())
        .isEqualTo(reason);
  }

  private static void refused(ThrowingCallable call, String reason) {
    ApiException refusal = ApiException.from(catchThrowable(call));
    assertThat(refusal.code()).isEqualTo(Code.RESOURCE_EXHAUSTED);
    assertThat(refusal.reason()).isEqualTo(reason);
  }

  private static long used(String share) {
    return rest.tryGet("/metrics")
        .body()
        .lines()
        .filter(line -> line.matches("weft_budget_used_bytes.*share=\"" + share + "\".*"))
        .map(line -> (long) Double.parseDouble(line.substring(line.lastIndexOf(' '))))
        .findFirst()
        .orElseThrow();
  }
}
