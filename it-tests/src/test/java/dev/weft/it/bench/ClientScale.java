package dev.weft.it.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.EventServiceGrpc;
import dev.weft.api.v1.FabricServiceGrpc;
import dev.weft.api.v1.ListEventsRequest;
import dev.weft.api.v1.ListPortsRequest;
import dev.weft.api.v1.WatchEventsRequest;
import dev.weft.it.cli.Run;
import dev.weft.it.rig.OpenCall;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import io.grpc.ManagedChannel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.springframework.util.FileSystemUtils;

/** The command line, events and large pages, on a fabric of so many hosts. */
record ClientScale(BiConsumer<Rest, String> commandLine) implements Growth.Area {
  private static final int PAGE = 10_000;
  private static final int CALLERS = 16;
  private static final int MAX_ANSWER_BYTES = 64 << 20;
  private static final String COMMANDS =
      """
      fabric show LAB
      fabric nodes LAB
      fabric ports LAB
      fabric ports LAB --json
      fabric export LAB -o DIR/lab.topo
      trace LAB host00000 host00039
      top LAB --interval 10ms
      sysfs host00000 DIR/sys --fabric LAB --once
      adapter list --fabric LAB
      connect list
      """;

  /** Each command is a process of its own, so its time includes its start. */
  static ClientScale launched() {
    return new ClientScale(
        (rest, line) -> {
          var words = List.of(("./weft " + line).split(" "));
          var command = new Program(Program.ROOT, Map.of("WEFT_SERVER", rest.baseUrl()), words);
          if (command.exitCode() != 0) {
            throw new AssertionError(command.output());
          }
          command.log().toFile().delete(); // A list may be 100 MB.
        });
  }

  /** A tree with traffic, and a connected pair of adapters for each twenty hosts. */
  static Path writeLab(Path folder, String id, int hosts) throws IOException {
    var lab =
        new StringBuilder("fabrics: [{id: LAB, fatTree: {radix: 36, hosts: " + hosts + "}}]\n");
    lab.append("traffic: [{pattern: PERMUTATION, seed: 1}]\n");
    for (String section :
        List.of(
            "adapters:\n- {id: LAB-aN, model: ib}\n- {id: LAB-bN, model: ib}",
            "listeners:\n- {adapter: LAB-bN, port: 7471, autoAccept: true}",
            "connections:\n- {adapter: LAB-aN, peer: LAB-bN, port: 7471}")) {
      String[] parts = section.split("\n", 2);
      lab.append(parts[0]).append('\n');
      IntStream.range(0, hosts / 20)
          .forEach(n -> lab.append(parts[1].replace("N", "" + n)).append('\n'));
    }
    return Files.writeString(folder.resolve("lab.yaml"), lab.toString().replace("LAB", id));
  }

  @Override
  public void run(WeftUp weft, int hosts, Growth.Pass pass) throws IOException {
    Path folder = Files.createTempDirectory("weft-bench-");
    ManagedChannel channel = OpenCall.channel(weft);
    try {
      Rest rest = weft.rest();
      String id = Run.newId();
      Path lab = writeLab(folder, id, hosts);
      BiConsumer<String, String> time =
          (row, line) -> pass.time("weft " + row, () -> commandLine.accept(rest, line));

      time.accept("--version", "--version");
      String cursor = cursorNow(channel);
      time.accept("apply, a resource for each 5 hosts", "apply " + lab);
      time.accept("apply, unchanged", "apply " + lab);
      for (String line : COMMANDS.lines().toList()) {
        time.accept(line, line.replace("LAB", id).replace("DIR", folder.toString()));
      }
      pagesOfPorts(rest, channel, "fabrics/" + id + "/nodes/-", pass);

      raiseEvents(rest, id, hosts);
      String events = "events --cursor " + cursor + " --count " + hosts;
      time.accept("events, one for each host", events);
      time.accept("events --json", events + " --json");
      time.accept("events --follow", events + " --follow");
      time.accept("events --last 20", "events --last 20");
      events(weft, channel, cursor, hosts, pass);
      time.accept("delete", "delete " + lab);
    } finally {
      channel.shutdownNow();
      FileSystemUtils.deleteRecursively(folder);
    }
  }

  /** Each listener that comes and goes raises two. */
  static void raiseEvents(Rest rest, String lab, int count) {
    try (var callers = Executors.newFixedThreadPool(CALLERS)) {
      Runnable pair =
          () ->
              rest.delete(
                  rest.post("listeners", "{'adapter': '%s-a0'}", lab).get("name").asString());
      IntStream.range(0, count / 2)
          .mapToObj(_ -> CompletableFuture.runAsync(pair, callers))
          .toList()
          .forEach(CompletableFuture::join);
    }
  }

  private static String cursorNow(ManagedChannel channel) {
    return EventServiceGrpc.newBlockingStub(channel)
        .watchEvents(WatchEventsRequest.getDefaultInstance())
        .next()
        .getCursor();
  }

  private static void pagesOfPorts(
      Rest rest, ManagedChannel channel, String nodes, Growth.Pass pass) {
    int size = Math.min(PAGE, rest.get(nodes.replace("/nodes/-", "")).get("caCount").asInt());
    var request = ListPortsRequest.newBuilder().setParent(nodes).setPageSize(size).build();
    var fabrics =
        FabricServiceGrpc.newBlockingStub(channel).withMaxInboundMessageSize(MAX_ANSWER_BYTES);
    pass.time("A page of ports, JSON", () -> rest.download(nodes + "/ports?pageSize=" + size));
    pass.time(
        "A page of ports, gRPC",
        () -> assertThat(fabrics.listPorts(request).getPortsCount()).isEqualTo(size));
  }

  private static void events(
      WeftUp weft, ManagedChannel channel, String cursor, int count, Growth.Pass pass) {
    var events =
        EventServiceGrpc.newBlockingStub(channel).withMaxInboundMessageSize(MAX_ANSWER_BYTES);
    int size = Math.min(PAGE, count);
    var page = ListEventsRequest.newBuilder().setPageToken(cursor).setPageSize(size).build();
    pass.time(
        "A page of events, JSON",
        () -> weft.rest().download("events:list?pageSize=" + size + "&pageToken=" + cursor));
    pass.time(
        "A page of events, gRPC",
        () -> assertThat(events.listEvents(page).getEventsCount()).isEqualTo(size));
    pass.time(
        "A stream of events, JSON",
        () -> {
          try (var call = new OpenCall(weft, "GET", "events?cursor=" + cursor, "")) {
            assertThat(call.lines().filter(line -> line.startsWith("data: ")).limit(count))
                .hasSize(count);
          }
        });
    pass.time(
        "A stream of events, gRPC",
        () -> {
          var stream =
              events.watchEvents(WatchEventsRequest.newBuilder().setCursor(cursor).build());
          for (int left = count; left > 0; ) {
            left -= stream.next().getType().isEmpty() ? 0 : 1;
          }
        });
  }
}
