package dev.weft.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.util.JsonFormat;
import dev.weft.api.v1.Event;
import dev.weft.api.v1.EventServiceGrpc;
import dev.weft.api.v1.ListEventsResponse;
import dev.weft.api.v1.Owner;
import dev.weft.api.v1.WatchEventsRequest;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.event.EventLog;
import dev.weft.kit.rpc.Token;
import dev.weft.kit.store.Row;
import dev.weft.testkit.TestDatabase;
import io.grpc.Context;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Real logs in PostgreSQL, read through the gateway. */
class EventsTest {
  @RegisterExtension final Rig rig = new Rig();

  private final String url = TestDatabase.create();
  private final List<ServiceKit> kits = new ArrayList<>();
  private final ServiceKit fabric = serve(rig.fabric, url, "fabric");
  private final ServiceKit cm = serve(rig.cm, url, "cm");
  private final ServiceKit worker = serve(rig.worker, url, "workers/w0");

  @AfterEach
  void closeKits() {
    kits.forEach(ServiceKit::close);
  }

  @Test
  void aStreamBeginsNowAndUsersTextCannotBreakItsFraming() throws Exception {
    String text = "a\n\ndata: {}\r\revent: RESYNC\r\nid: 1\u2028\u00e9";
    raise(fabric, "BEFORE", "fabrics/a");
    try (var stream = new Subscriber(rig, "", null)) {
      Row row = fabric.events().row("ODD", text, text, Map.of(text, text));
      fabric.journal().append(List.of(row));

      Event event = stream.next();

      assertThat(List.of(event.getResource(), event.getMessage())).containsOnly(text);
      assertThat(event.getAttributesMap()).isEqualTo(Map.of(text, text));
      assertThat(list("?types=ODD").getEvents(0).getTime()).isEqualTo(event.getTime());
      assertThat(stream.frame()).containsEntry("", "keep-alive");
    }
    await().until(() -> subscribers() + rig.fabric.reads.get() + rig.worker.reads.get() == 0);
  }

  @Test
  void resumingAtAnyCursorUnderConcurrentWritersGivesEachEventOnceAndInOrder() throws Exception {
    long seed = 20_270_102;
    var random = new Random(seed);
    int changes = 60;
    int total = 6 * changes * 3;
    List<Event> seen = new ArrayList<>();
    String cursor = cursorNow();
    try (var writers = Executors.newVirtualThreadPerTaskExecutor()) {
      for (ServiceKit kit : List.of(fabric, fabric, fabric, cm, worker, worker)) {
        var own = new Random(random.nextLong());
        writers.execute(
            () -> {
              for (int i = 0; i < changes; i++) {
                var _ = row(kit, "DROPPED", "things/none");
                String name = "things/" + own.nextLong();
                raise(kit, "CHANGED", name + "/0", name + "/1", name + "/2");
              }
            });
      }
      while (seen.size() < total) {
        int count = Math.min(1 + random.nextInt(60), total - seen.size());
        List<Event> taken;
        if (random.nextInt(3) == 0) {
          taken = list("?pageSize=" + count + "&pageToken=" + cursor).getEventsList();
        } else {
          try (var stream = new Subscriber(rig, "", cursor)) {
            taken = stream.next(count);
          }
        }
        if (!taken.isEmpty()) {
          seen.addAll(taken.subList(0, 1 + random.nextInt(taken.size())));
          cursor = seen.getLast().getCursor();
        }
      }
    }

    for (String source : List.of("fabric", "cm", "workers/w0")) {
      String sql =
          "select sequence || ' ' || resource from shared.events where source = '" + source;
      assertThat(seen.stream().filter(event -> event.getSource().equals(source)))
          .as("seed %d, %s", seed, source)
          .map(event -> event.getSequence() + " " + event.getResource())
          .isEqualTo(TestDatabase.query(url, sql + "' order by sequence"));
    }
    assertThat(list("?pageToken=" + cursor).getEventsList()).as("seed %d", seed).isEmpty();
  }

  @Test
  void filtersTakeWholeSegmentsAndTheCursorPassesWhatTheyLeaveOut() throws Exception {
    String query = "?resource=fabrics/a&types=UP&types=DOWN";
    try (var stream = new Subscriber(rig, query, null)) {
      raise(fabric, "OTHER", "fabrics/a");
      raise(fabric, "UP", "fabrics/ab", "fabrics/a");
      raise(fabric, "DOWN", "fabrics/a/nodes/1", "fabrics/b");

      assertThat(List.of(stream.next(2), list(query).getEventsList()))
          .allSatisfy(events -> assertThat(events).map(Event::getSequence).containsExactly(3L, 4L));
      assertThat(stream.frame()).containsOnlyKeys("id");
      assertThat(list("?pageToken=" + stream.lastId).getEventsList()).isEmpty();
    }
  }

  @Test
  void aStreamFollowsServicesAsTheyGoReturnAndJoin() throws Exception {
    raise(cm, "BEFORE", "connections/old");
    rig.cm.stop();
    assertThat(list("").getUnreachableList()).containsExactly("cm", "workers/w1");
    var joiner = new StandIn(Owner.Kind.WORKER);
    joiner.start(Token.NONE);
    try (var stream = new Subscriber(rig, "", null)) {
      raise(cm, "WHILE_AWAY", "connections/new");
      rig.cm.start(Token.NONE);
      assertThat(stream.next().getType()).isEqualTo("WHILE_AWAY");

      rig.fabric.stop();
      rig.get("/v1/events:list").refusal(503, "FABRIC_SERVICE_UNAVAILABLE");
      raise(fabric, "LAST_WORDS", "fabrics/a");
      raise(serve(rig.fabric, url, "fabric"), "RESTARTED", "fabrics/a");
      rig.fabric.start(Token.NONE);
      assertThat(stream.next(2)).map(Event::getType).containsExactly("LAST_WORDS", "RESTARTED");

      raise(serve(joiner, url, "workers/w2"), "JOINED", "adapters/z");
      await().ignoreExceptions().untilAsserted(rig.gateway::checkReady);
      rig.announce("workers/w2", joiner);
      assertThat(stream.next().getSource()).isEqualTo("workers/w2");
    } finally {
      joiner.stop();
    }
  }

  @Test
  void aSubscriberThatStopsReadingHoldsUpNobodyAndIsToldWhatItMissed() throws Exception {
    String old = cursorNow();
    try (var stalled = new Subscriber(rig, "", null);
        var lively = new Subscriber(rig, "?types=LAST", null)) {
      // The first change is far more than the sockets hold, and the second pushes it out of the
      // log.
      String big = "x".repeat(1_000);
      Row bulky = fabric.events().row("BULKY", big, big, Map.of("a", big, "b", big));
      fabric.journal().append(Stream.generate(() -> bulky).limit(8_000).toList()).await();
      assertThat(stalled.next().getSequence()).isEqualTo(1);
      raise(
          fabric,
          "SMALL",
          Stream.generate(() -> "a").limit(EventLog.KEPT - 1).toArray(String[]::new));
      raise(fabric, "LAST", "fabrics/a");
      assertThat(lively.next().getType()).isEqualTo("LAST");

      long sequence = 1;
      Event event = stalled.next();
      for (; event.getType().equals("BULKY"); event = stalled.next()) {
        assertThat(event.getSequence()).isEqualTo(++sequence);
      }
      assertThat(event.getType()).isEqualTo("RESYNC");
      raise(fabric, "AFTER", "fabrics/a");
      assertThat(stalled.next().getType()).isEqualTo("AFTER");
    }
    try (var late = new Subscriber(rig, "?types=LAST", old)) {
      assertThat(late.next().getAttributesMap()).containsEntry("reason", "TOO_OLD");
    }
  }

  @Test
  void aCursorFromAnotherDatabaseGetsOneResync() throws Exception {
    String foreign = cursorNow();
    ServiceKit other = serve(rig.fabric, TestDatabase.create(), "fabric");
    raise(other, "BEFORE", "fabrics/a");

    // The header outranks the query, which a browser repeats when it reconnects.
    try (var stream = new Subscriber(rig, "?cursor=" + cursorNow(), foreign)) {
      Event resync = stream.next();
      raise(other, "AFTER", "fabrics/a");

      assertThat(resync.getType()).isEqualTo("RESYNC");
      assertThat(resync.getAttributesMap()).containsEntry("reason", "OTHER_DATABASE");
      assertThat(stream.next().getType()).isEqualTo("AFTER");
    }
  }

  @Test
  void aBadRequestIsRefusedBeforeTheStreamBegins() throws Exception {
    String good = cursorNow();
    var cut = IntStream.range(1, good.length()).mapToObj(length -> good.substring(0, length));
    for (String bad : Stream.concat(Stream.of("17", "a.b", "AAAAAAAA"), cut).toList()) {
      rig.send(rig.request("/v1/events").header("Last-Event-ID", bad))
          .refusal(400, "INVALID_CURSOR");
      rig.get("/v1/events:list?pageToken=" + bad).refusal(400, "INVALID_PAGE_TOKEN");
    }
    assertThat(rig.get("/v1/events?types=down").refusal(400, "INVALID_FIELD")).contains("types");
    rig.get("/v1/events:list?pageSize=-1").refusal(400, "INVALID_FIELD");
  }

  @Test
  void aListPagesThroughEverySourceByTimeAndEnds() throws Exception {
    for (int i = 0; i < 9; i++) {
      raise(List.of(worker, fabric, cm, cm).get(i % 4), "CHANGED", "things/" + i);
    }
    List<Event> events = new ArrayList<>();
    ListEventsResponse page = ListEventsResponse.getDefaultInstance();
    do {
      page = list("?pageSize=3&pageToken=" + page.getNextPageToken());
      assertThat(page.getEventsCount()).isEqualTo(3);
      events.addAll(page.getEventsList());
    } while (!page.getNextPageToken().isEmpty());

    assertThat(events)
        .map(Event::getResource)
        .isEqualTo(LongStream.range(0, 9).mapToObj(i -> "things/" + i).toList());
    raise(cm, "LATER", "things/9");
    try (var stream = new Subscriber(rig, "?cursor=" + page.getCursor(), null)) {
      assertThat(stream.next().getType()).isEqualTo("LATER");
    }
  }

  @Test
  void theNewestPageIsTheEndOfTheListAndItsCursorsGoOnFromThere() throws Exception {
    for (int i = 0; i < 9; i++) {
      raise(List.of(worker, fabric, cm, cm).get(i % 4), i < 6 ? "EARLY" : "LATE", "things/" + i);
    }
    ListEventsResponse last = list("?newest=true&pageSize=2");

    assertThat(last.getEventsList())
        .map(Event::getResource)
        .containsExactly("things/7", "things/8");
    assertThat(last.getNextPageToken()).isEmpty();
    assertThat(resources("?pageToken=" + last.getEvents(0).getCursor()))
        .containsExactly("things/8");
    assertThat(resources("?newest=true")).hasSize(9).isEqualTo(resources(""));
    assertThat(resources("?newest=true&pageSize=2&types=EARLY"))
        .containsExactly("things/4", "things/5");

    raise(fabric, "LATER", "things/9");
    assertThat(resources("?newest=true&pageToken=" + last.getCursor())).containsExactly("things/9");
  }

  @Test
  void grpcGivesTheSameStreamAndFreesItOnCancel() throws Exception {
    var stub =
        EventServiceGrpc.newBlockingStub(rig.channel()).withDeadlineAfter(Duration.ofMinutes(1));
    try (var call = Context.current().withCancellation()) {
      Iterator<Event> stream =
          call.call(() -> stub.watchEvents(WatchEventsRequest.getDefaultInstance()));
      assertThat(stream.next().getAllFields()).hasSize(1);
      raise(worker, "CHANGED", "adapters/a");

      assertThat(List.of(stream.next()))
          .extracting(Event::getSource, Event::getSequence, Event::getResource)
          .containsExactly(tuple("workers/w0", 1L, "adapters/a"));
      assertThat(subscribers()).isEqualTo(1);
    }
    await().until(() -> subscribers() + rig.cm.reads.get() == 0);
  }

  @Test
  void aGatewayThatStopsEndsItsStreamsAndSaysWhy() throws Exception {
    try (var stream = new Subscriber(rig, "", null)) {
      rig.gateway.close();

      assertThat(stream.rest()).contains(": error: The gateway");
    }
    await().until(() -> rig.fabric.reads.get() == 0);
  }

  private ServiceKit serve(StandIn service, String database, String source) {
    var kit = new ServiceKit("shared", database);
    kits.add(kit);
    kit.events().open(source);
    service.events = kit.events();
    return kit;
  }

  private static Row row(ServiceKit kit, String type, String resource) {
    return kit.events().row(type, resource, "It happened.", Map.of());
  }

  private static void raise(ServiceKit kit, String type, String... resources) {
    kit.journal().append(Stream.of(resources).map(name -> row(kit, type, name)).toList()).await();
  }

  private String cursorNow() throws Exception {
    try (var stream = new Subscriber(rig, "", null)) {
      return stream.lastId;
    }
  }

  private ListEventsResponse list(String query) throws Exception {
    var page = ListEventsResponse.newBuilder();
    JsonFormat.parser().merge(rig.get("/v1/events:list" + query).body(), page);
    return page.build();
  }

  private List<String> resources(String query) throws Exception {
    return list(query).getEventsList().stream().map(Event::getResource).toList();
  }

  private double subscribers() {
    return rig.gateway.meters().get("weft.event.subscribers").gauge().value();
  }
}
