package dev.weft.cli.commands;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.cli.client.Api;
import dev.weft.cli.client.Json;
import dev.weft.cli.shell.Table;
import dev.weft.cli.shell.Units;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What {@code weft connect send} moves. It sets up both ends, and takes its regions away again. */
final class Transfer {
  private static final List<String> ACCESS = List.of("LOCAL_WRITE", "REMOTE_WRITE", "REMOTE_READ");

  enum Operation {
    SEND,
    WRITE,
    READ
  }

  @Parameters(index = "0", paramLabel = "CONNECTION")
  String connectionId = "";

  @Parameters(
      index = "1",
      paramLabel = "TEXT",
      arity = "0..1",
      description = "The message. What arrives is shown.")
  @Nullable String text;

  @Option(
      names = "--size",
      paramLabel = "SIZE",
      converter = Converters.Size.class,
      description = "The bytes in a message, in place of TEXT. Default: 64.")
  @Nullable Long size;

  @Option(names = "--op", paramLabel = "OP", description = "send (the default), write or read.")
  Operation operation = Operation.SEND;

  @Option(
      names = "--count",
      paramLabel = "N",
      converter = Converters.Count.class,
      description = "How many messages. Default: 1.")
  long count = 1;

  @Option(
      names = "--depth",
      paramLabel = "N",
      description = "How many to keep in flight. Default: 128.")
  int depth;

  @Option(
      names = "--duration",
      paramLabel = "TIME",
      converter = Converters.Time.class,
      description = "Gives up after this long. Default: 60s.")
  Duration duration = Duration.ofMinutes(1);

  /** One end's QP, and a region that was made beside it. */
  private record End(Json qp, Json region) {}

  private final List<String> regions = new ArrayList<>();

  /** Returns the answer of {@code :repeat}, and for a TEXT, the {@code data} that arrived. */
  Json run(Api api, String name) {
    Json connection = api.get(name);
    require(
        connection.text("state").equals("ESTABLISHED"),
        name + " is " + connection.text("state") + ". Open another with `weft connect open`.");
    Json peer =
        connection.has("peerConnection") ? api.get(connection.text("peerConnection")) : Json.of();
    String responder = responderOf(api, peer);
    boolean single = operation == Operation.SEND && count == 1;
    require(
        responder.isEmpty() || (responder.equals("ECHO") && single),
        "The peer is a responder. Send an echo responder one message, or use `weft rping`.");
    require(
        peer.has("qp") || operation == Operation.SEND,
        "The peer is not Weft's, so only --op send can reach it.");
    try {
      End local = prepare(api, connection);
      if (!peer.has("qp")) {
        return move(api, local, null, false);
      }
      End far = prepare(api, responder.isEmpty() ? peer : connection);
      return move(api, local, far, connection.get("mpa").get("agreed").number("ord") > 0);
    } finally {
      regions.forEach(api::delete);
    }
  }

  private Json move(Api api, End local, @Nullable End far, boolean readsBehind) {
    Json request =
        Json.of(
            "opcode",
            operation == Operation.SEND ? "SEND" : "RDMA_" + operation,
            "sges",
            sges(local));
    End source = operation == Operation.READ ? Objects.requireNonNull(far) : local;
    if (text != null) {
      api.post(source.region.text("name") + ":write", Json.of("data", encoded(text)));
    }
    boolean receives = far != null && operation == Operation.SEND;
    if (far != null && receives) {
      require(
          depth >= 0 && depth <= local.qp.number("maxSendWr"),
          "--depth must be at most " + local.qp.text("maxSendWr") + ".");
      requireNoOtherWork(api, far.qp);
      Json receive = Json.of("wrId", far.region.text("lkey"), "sges", sges(far), "times", count);
      api.post(far.qp.text("name") + ":postRecv", Json.of("requests", List.of(receive.value())));
      regions.remove(far.region.text("name")); // It must outlive the receive.
    } else if (far != null) {
      request =
          request
              .with("remoteAddress", far.region.text("address"))
              .with("rkey", far.region.text("rkey"));
    }
    Json result = repeat(api, local, request, count);
    if (far == null || result.number("outstanding") > 0) {
      return result;
    }
    String problem = "";
    if (receives) {
      boolean ranOut = result.text("status").equals("SUCCESS") && !isComplete(result);
      problem = ranOut ? stillPosted(far, "--duration ran out first") : awaitReceive(api, far);
    } else if (operation == Operation.WRITE && readsBehind && isComplete(result)) {
      // An iWARP Write completes once it is sent. A Read behind it shows that it was placed.
      problem =
          repeat(api, local, request.with("opcode", "RDMA_READ").with("sges", List.of()), 1)
              .text("failure");
    }
    if (!result.has("failure")) {
      result = result.with("failure", problem);
    }
    if (text == null || !isComplete(result)) {
      return result;
    }
    End sink = operation == Operation.READ ? local : far;
    String arrived =
        api.post(sink.region.text("name") + ":read", Json.of("length", length())).text("data");
    return text.isEmpty() || arrived.equals(encoded(text))
        ? result.with("data", arrived)
        : result.with("failure", "The data is not in the peer's memory: it was lost, or is late.");
  }

  private static String encoded(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }

  /** A Send would fill another's receive, and the poll would take another's completion. */
  private static void requireNoOtherWork(Api api, Json qp) {
    String instead = " Use --op write, which leaves them alone.";
    require(!qp.has("srq"), qp.text("name") + " takes its receives from an SRQ." + instead);
    require(qp.number("postedRecvs") == 0, qp.text("name") + " has receives posted." + instead);
    require(
        api.get(qp.text("recvCq")).number("pending") == 0,
        qp.text("recvCq") + " holds completions." + instead);
  }

  private Json repeat(Api api, End local, Json request, long times) {
    Json result =
        api.post(
            local.qp.text("name") + ":repeat",
            Json.of(
                "request",
                request.value(),
                "count",
                times,
                "depth",
                depth,
                "duration",
                Units.seconds(duration)));
    if (result.number("outstanding") == 0) {
      return result;
    }
    regions.clear(); // Without them the work would fail, and take the connection with it.
    return result.with("failure", "No answer. The work is still queued, so its regions stay.");
  }

  private static String stillPosted(End far, String cause) {
    return "The receive on " + far.qp.text("name") + " is still posted: " + cause + ".";
  }

  /** Returns what went wrong, if anything did. */
  private String awaitReceive(Api api, End far) {
    Json polled = api.post(far.qp.text("recvCq") + ":poll", Json.of("timeout", "10s", "max", 1));
    Json completion = polled.list("completions").stream().findAny().orElse(Json.of());
    if (!completion.text("wrId").equals(far.region.text("lkey"))) {
      return stillPosted(far, "the data is lost or late, or other work came first");
    }
    regions.add(far.region.text("name"));
    return completion.text("status").equals("SUCCESS")
        ? ""
        : "The receive ended with " + completion.text("status") + ".";
  }

  private End prepare(Api api, Json connection) {
    Json qp = api.get(connection.text("qp"));
    Json region =
        api.post(
            connection.text("adapter") + "/mrs",
            Json.of("length", Math.max(1, length()), "access", ACCESS, "pd", qp.text("pd")));
    regions.add(region.text("name"));
    return new End(qp, region);
  }

  private static String responderOf(Api api, Json peer) {
    if (!peer.has("listener")) {
      return "";
    }
    return api.list(Api.query("listeners", "adapter", peer.text("adapter")), "listeners")
        .filter(one -> one.text("name").equals(peer.text("listener")) && one.has("served"))
        .map(one -> one.text("responder"))
        .findAny()
        .orElse("");
  }

  private List<Object> sges(End end) {
    return List.of(
        Json.of(
                "address",
                end.region.text("address"),
                "length",
                length(),
                "lkey",
                end.region.text("lkey"))
            .value());
  }

  private long length() {
    return text != null ? text.getBytes(UTF_8).length : Objects.requireNonNullElse(size, 64L);
  }

  private static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalStateException(otherwise);
    }
  }

  boolean isComplete(Json result) {
    return result.text("completed").equals(Long.toString(count)) && !result.has("failure");
  }

  List<String> describe(Json result) {
    var facts =
        new Table()
            .fact(
                "Completed",
                "%s of %d %s of %s, in %s"
                    .formatted(
                        result.text("completed"),
                        count,
                        operation,
                        Units.showBytes((double) length()),
                        Units.showDuration(result.text("elapsed"))));
    if (result.number("completed") > 1) {
      Json latency = result.get("latency");
      facts.fact(
          "Rate",
          Units.showRate(result.number("bytesPerSecond"))
              + ", "
              + Math.round(result.number("requestsPerSecond"))
              + " messages/s");
      facts.fact(
          "Latency",
          Stream.of("min", "p50", "p99", "max")
              .map(at -> at + " " + Units.showDuration(latency.text(at)))
              .collect(Collectors.joining(", ")));
    }
    return facts
        .fact("Arrived", ConnectionViews.text(result.text("data")))
        .fact("Status", result.text("status").equals("SUCCESS") ? "" : result.text("status"))
        .fact("Failure", result.text("failure"))
        .lines();
  }
}
