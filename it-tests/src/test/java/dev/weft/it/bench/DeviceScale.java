package dev.weft.it.bench;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.weft.api.v1.MemoryServiceGrpc;
import dev.weft.api.v1.ReadMrRequest;
import dev.weft.api.v1.WriteMrRequest;
import dev.weft.it.bench.Growth.Pass;
import dev.weft.it.rig.End;
import dev.weft.it.rig.Linked;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Adapters that hold many things. The size is a number of QPs, and n in the rows' names. */
final class DeviceScale {
  private static final int CLIENTS = 32;
  private static final int BATCH = 1_000;
  private static final int REPEATS = 20;

  private DeviceScale() {}

  static void run(WeftUp weft, int size, Pass pass) {
    Rest rest = weft.rest();
    objects(rest, size, pass);
    connections(rest, size / 20, pass);
    try (var pair = Linked.at(rest, "ib", "")) {
      End end = pair.connect();
      bytes(weft, end, 100 * size, pass);
      work(end, size, pass);
    }
    List<String> adapters = new ArrayList<>();
    pass.keep(
        "Make n/100 adapters",
        () -> adapters.addAll(many(size / 100, () -> Linked.adapter(rest, "iwarp", ""))));
    pass.time("Scrape beside them, 20 times", () -> repeat(() -> rest.download("/metrics")));
    pass.time("Delete them", () -> adapters.forEach(rest::delete));
  }

  /** Each QP has a CQ, so there are twice as many objects as the size. */
  static void restart(WeftUp weft, int size, Pass pass) {
    Rest rest = weft.rest();
    try (var pair = Linked.at(rest, "ib", "")) {
      pass.time("Make n QPs, each with a CQ", () -> qps(rest, pair.a(), size));
      pass.time("Make n/100 connections", () -> many(size / 100, pair::connect));
      pass.keep("Kill Weft, and start it again", weft::killAndRestart);
      assertThat(rest.get(pair.a() + "/qps/" + (size + 1)).get("state").asString())
          .isEqualTo("RESET");
      pass.time(
          "Delete the adapter, and commit a change behind that",
          () -> {
            rest.delete(pair.a() + "?force=true");
            rest.post(pair.b() + "/pds", "{}");
          });
    }
  }

  private static void objects(Rest rest, int size, Pass pass) {
    String adapter = Linked.adapter(rest, "ib", "");
    pass.keep("Make n QPs, each with a CQ", () -> qps(rest, adapter, size));
    list(rest, "QPs", adapter + "/qps", size, pass);
    list(rest, "CQs", adapter + "/cqs", size, pass);
    pass.keep(
        "Make n/20 regions",
        () -> many(size / 20, () -> rest.post(adapter + "/mrs", "{'length': 4096}")));
    list(rest, "regions", adapter + "/mrs", size / 20, pass);
    pass.keep(
        "Make n/50 listeners",
        () -> many(size / 50, () -> rest.post("listeners", "{'adapter': '%s'}", adapter)));
    list(rest, "listeners", "listeners?adapter=" + adapter, size / 50, pass);
    pass.time("Delete their adapter", () -> rest.delete(adapter + "?force=true"));
  }

  private static void connections(Rest rest, int count, Pass pass) {
    try (var pair = Linked.at(rest, "iwarp", "")) {
      String all = "connections?adapter=" + pair.a();
      pass.keep("Make n/20 connections", () -> many(count, pair::connect));
      list(rest, "connections", all, count, pass);
      pass.time(
          "Filter them by a state that none has, 20 times",
          () -> repeat(() -> assertThat(rest.list(all + "&state=CLOSED")).isEmpty()));
      pass.time("Delete both their adapters", pair::close);
    }
  }

  private static void list(Rest rest, String kind, String path, int count, Pass pass) {
    pass.time("List the " + kind, () -> assertThat(rest.list(path)).hasSize(count));
    String page = path + (path.contains("?") ? "&" : "?") + "pageSize=";
    String token = "";
    for (int left = count - 1; left > 0; left -= 10_000) {
      String next = page + Math.min(left, 10_000) + "&pageToken=" + token;
      token = rest.get(next).get("nextPageToken").asString();
    }
    String last = page + "1&pageToken=" + token;
    pass.time(
        "Get the last of the " + kind + " as a page, 20 times",
        () -> repeat(() -> assertThat(rest.get(last).get("nextPageToken").asString()).isEmpty()));
  }

  private static void bytes(WeftUp weft, End end, int length, Pass pass) {
    byte[] bytes = End.randomBytes(length, length);
    String text = Base64.getEncoder().encodeToString(bytes);
    JsonNode mr = end.register(length);
    pass.time(
        "Write 100n bytes over REST",
        () -> end.rest().post(name(mr) + ":write", "{'data': '%s'}", text));
    pass.time("Read them over REST", () -> assertThat(end.read(mr)).isEqualTo(bytes));
    ManagedChannel channel =
        ManagedChannelBuilder.forAddress(Linked.LOOPBACK, weft.port() + 1)
            .usePlaintext()
            .maxInboundMessageSize(2 * length)
            .build();
    try {
      var memory = MemoryServiceGrpc.newBlockingStub(channel);
      ByteString data = ByteString.copyFrom(End.randomBytes(0, length));
      var write = WriteMrRequest.newBuilder().setName(name(mr)).setData(data).build();
      var read = ReadMrRequest.newBuilder().setName(name(mr)).build();
      var _ = memory.readMr(read.toBuilder().setLength(1).build()); // Connects.
      pass.time("Write them over gRPC", () -> assertThat(memory.writeMr(write)).isNotNull());
      pass.time(
          "Read them over gRPC",
          () -> assertThat(memory.readMr(read).getData().equals(data)).isTrue());
    } finally {
      channel.shutdownNow();
    }
  }

  private static void work(End end, int count, Pass pass) {
    Rest rest = end.rest();
    int batch = Math.min(count, BATCH);
    String write = End.rdmaRequest("RDMA_WRITE", end.register(256), end.peer().register(256));
    String writes = String.join(",", Collections.nCopies(batch, write));
    String capture =
        name(rest.post(end.connection().get("adapter").asString() + "/captures", "{}"));
    pass.time(
        "Post and poll n writes over REST, under a capture",
        () -> {
          for (int done = 0; done < count; done += batch) {
            rest.post(end.qp() + ":postSend", "{'requests': [%s]}", writes);
            assertThat(end.poll(batch).getLast().get("status").asString()).isEqualTo("SUCCESS");
          }
        });
    pass.time(
        "Stop the capture, and download it",
        () -> {
          rest.post(capture + ":stop", "{}");
          assertThat(rest.download(capture + ":download").body().length).isGreaterThan(256 * count);
        });
  }

  private static void qps(Rest rest, String adapter, int count) {
    int batch = Math.min(count, BATCH);
    String qps = String.join(",", Collections.nCopies(batch, "{}"));
    for (int made = 0; made < count; made += batch) {
      assertThat(rest.tryPost(adapter + "/qps:batchCreate", "{'qps': [%s]}", qps).status())
          .isEqualTo(200);
    }
  }

  private static <T> List<T> many(int count, Supplier<T> call) {
    try (var clients = Executors.newFixedThreadPool(CLIENTS)) {
      var calls = Stream.generate(() -> CompletableFuture.supplyAsync(call, clients));
      return calls.limit(count).toList().stream().map(CompletableFuture::join).toList();
    }
  }

  private static void repeat(Runnable call) {
    for (int i = 0; i < REPEATS; i++) {
      call.run();
    }
  }
}
