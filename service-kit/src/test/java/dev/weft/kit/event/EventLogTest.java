package dev.weft.kit.event;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.weft.api.internal.v1.LogPosition;
import dev.weft.api.internal.v1.ReadEventsRequest;
import dev.weft.api.internal.v1.ReadEventsResponse;
import dev.weft.api.v1.Event;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.store.Commit;
import dev.weft.kit.store.Row;
import dev.weft.testkit.TestDatabase;
import io.grpc.Context;
import java.sql.DriverManager;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EventLogTest {
  private final String url = TestDatabase.create();

  @Test
  void eventsAreNumberedInCommitOrderAndADroppedRowLeavesNoTrace() {
    try (var kit = open("sample")) {
      Row madeFirst = row(kit, "things/a");
      var _ = row(kit, "things/dropped");
      kit.journal().append(List.of(row(kit, "things/b")));
      kit.journal().append(List.of(madeFirst)).await();

      assertThat(all(kit).getEventsList())
          .extracting(Event::getSequence, Event::getResource)
          .containsExactly(tuple(1L, "things/b"), tuple(2L, "things/a"));
    }
  }

  @Test
  void anEventIsSeenOnlyOnceCommittedAndARetryKeepsItsNumber() throws Exception {
    String blocked = " from pg_stat_activity where datname = current_database()";
    blocked += " and wait_event_type = 'Lock'";
    String waiting = "select pid" + blocked;
    try (var kit = open("sample");
        var other = DriverManager.getConnection(url);
        var lock = other.createStatement()) {
      other.setAutoCommit(false);
      lock.execute("lock table sample.events");
      Commit commit = kit.journal().append(List.of(row(kit, "things/a")));
      await().until(() -> !TestDatabase.query(url, waiting).isEmpty());
      assertThat(all(kit).getEventsList()).isEmpty();

      TestDatabase.query(url, "select pg_terminate_backend(pid, 5000)" + blocked);
      other.rollback();
      await().ignoreExceptions().untilAsserted(commit::await);

      assertThat(all(kit).getEventsList()).extracting(Event::getSequence).containsExactly(1L);
      assertThat(TestDatabase.query(url, "select sequence from sample.events")).hasSize(1);
    }
  }

  @Test
  void whatWasAnsweredIsThereForTheNextProcessAndSourcesDoNotMix() {
    String text = "a\0\"b\"\n\\u0000 \u00e9" + "x".repeat(2_000);
    try (var first = open("workers/w0");
        var neighbour = open("workers/w1")) {
      Row odd = first.events().row("ODD", "things/a", text, Map.of("long", text, "z", ""));
      first.journal().append(List.of(odd)).await();
      neighbour.journal().append(List.of(row(neighbour, "things/n"))).await();

      // The first is not closed, so nothing can depend on an orderly end.
      try (var next = open("workers/w0")) {
        assertThat(all(next)).isEqualTo(all(first));
        Event event = all(next).getEvents(0);
        assertThat(event.getMessage()).startsWith("a\uFFFD\"b\"\n\\u0000 \u00e9").hasSize(1_000);
        assertThat(event.getAttributesMap()).isEqualTo(Map.of("long", event.getMessage(), "z", ""));

        next.journal().append(List.of(row(next, "things/b"))).await();
        assertThat(after(next, all(first).getPosition()).getEventsList())
            .extracting(Event::getSequence, Event::getResource)
            .containsExactly(tuple(2L, "things/b"));
        assertResync(after(next, all(neighbour).getPosition()), "OTHER_DATABASE", 2);
        assertResync(after(first, all(next).getPosition()), "OTHER_DATABASE", 1);
      }
    }
  }

  @Test
  void onlyTheNewestAreKept() {
    try (var kit = open("sample")) {
      kit.journal().append(List.of(row(kit, "things/first"))).await();
      ReadEventsResponse early = all(kit);
      var many = IntStream.rangeClosed(0, EventLog.KEPT).mapToObj(i -> row(kit, "things/" + i));
      kit.journal().append(many.toList()).await();

      assertThat(
              TestDatabase.query(url, "select min(sequence) || ' ' || count(*) from sample.events"))
          .containsExactly("3 " + EventLog.KEPT);
      try (var next = open("sample")) {
        for (ServiceKit reader : List.of(kit, next)) {
          assertThat(all(reader).getEvents(0).getSequence()).isEqualTo(3);
          assertThat(all(reader).getMore()).isTrue();
          var edge = early.getPosition().toBuilder().setSequence(2).build();
          assertThat(after(reader, edge)).isEqualTo(all(reader));
          assertResync(after(reader, early.getPosition()), "TOO_OLD", EventLog.KEPT + 2);
          var newest = request().setAfter(early.getPosition()).setNewest(true).setLimit(2);
          assertThat(reader.events().read(newest.build()).getEventsList())
              .extracting(Event::getSequence)
              .containsExactly(EventLog.KEPT + 1L, EventLog.KEPT + 2L);
          newest.setResource("things/0"); // Its one event came after the cursor, and is gone.
          assertResync(reader.events().read(newest.build()), "TOO_OLD", EventLog.KEPT + 2);
          assertThat(reader.events().read(newest.clearAfter().build()).getEventsList()).isEmpty();
          var since = request().setSince(early.getEvents(0).getTime()).build();
          assertResync(reader.events().read(since), "TOO_OLD", EventLog.KEPT + 2);
        }
      }
    }
  }

  @Test
  void aWaitEndsWhenItsCallerLeaves() {
    try (var kit = open("sample");
        var caller = Context.current().withCancellation()) {
      var request = request();
      request.getWaitBuilder().setSeconds(3_600);
      Thread reader =
          Thread.startVirtualThread(
              caller.wrap((Runnable) () -> kit.events().read(request.build())));
      await().until(() -> reader.getState() == Thread.State.TIMED_WAITING);

      caller.cancel(null);

      await().until(() -> !reader.isAlive());
    }
  }

  @Test
  void aLogWithNoSourceIsEmptyAndTakesNoEvents() {
    try (var kit = new ServiceKit("sample", url)) {
      assertThat(all(kit).getEventsList()).isEmpty();
      assertThatThrownBy(() -> row(kit, "things/a")).hasMessageContaining("not open");
    }
  }

  private ServiceKit open(String source) {
    var kit = new ServiceKit("sample", url);
    kit.events().open(source);
    return kit;
  }

  private static Row row(ServiceKit kit, String resource) {
    return kit.events().row("THING_CHANGED", resource, "It changed.", Map.of("by", "test"));
  }

  private static ReadEventsRequest.Builder request() {
    return ReadEventsRequest.newBuilder().setLimit(10);
  }

  private static ReadEventsResponse all(ServiceKit kit) {
    return kit.events().read(request().build());
  }

  private static ReadEventsResponse after(ServiceKit kit, LogPosition position) {
    return kit.events().read(request().setAfter(position).build());
  }

  private static void assertResync(ReadEventsResponse answer, String reason, long newest) {
    assertThat(answer.getEventsList())
        .extracting(Event::getType, Event::getAttributesMap)
        .containsExactly(tuple("RESYNC", Map.of("reason", reason)));
    assertThat(answer.getPosition().getSequence()).isEqualTo(newest);
  }
}
