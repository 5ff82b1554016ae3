package dev.weft.kit.event;

import static com.google.common.base.Preconditions.checkState;
import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.JSONB;
import static dev.weft.kit.store.Table.Type.TEXT;
import static dev.weft.kit.store.Table.Type.TIMESTAMP;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Comparators;
import com.google.common.hash.Hashing;
import dev.weft.api.internal.v1.LogPosition;
import dev.weft.api.internal.v1.ReadEventsRequest;
import dev.weft.api.internal.v1.ReadEventsResponse;
import dev.weft.kit.error.Waits;
import dev.weft.kit.event.Window.Entry;
import dev.weft.kit.limit.Heap;
import dev.weft.kit.resource.Times;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import io.grpc.Context;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * One process's events. The journal numbers each as it commits it, so their order is that of the
 * changes, whoever made the rows. Readers pull, so the log holds nothing for a slow one.
 */
public final class EventLog {
  /** How many of the newest events are kept in PostgreSQL, and if they fit, in memory. */
  public static final int KEPT = 50_000;

  private static final int BYTES_EACH = 400;

  private static final Table EVENTS =
      Table.named("events")
          .key("source", TEXT)
          .key("sequence", BIGINT)
          .column("time", TIMESTAMP)
          .column("type", TEXT)
          .column("resource", TEXT)
          .column("message", TEXT)
          .column("attributes", JSONB);

  private final Database database;
  private volatile String source = "";

  // Guarded by this.
  private final Window window = new Window(Heap.fit(KEPT, BYTES_EACH, 1));
  private final Queue<Entry> uncommitted = new ArrayDeque<>();
  private Instant lastTime = Instant.EPOCH;
  private long id;
  private int unsettled;

  public EventLog(Database database) {
    this.database = database;
  }

  /**
   * Loads the log of one source, which no other process may have open. Until then it reads as
   * empty, and takes no events.
   */
  public synchronized void open(String name) {
    checkState(source.isEmpty(), "the event log is open already");
    database.query(
        "select sequence, time, type, resource, message, attributes from events"
            + " where source = ? order by sequence",
        row -> {
          lastTime = row.getTimestamp(2).toInstant();
          var content =
              new Content(row.getString(3), row.getString(4), row.getString(5), row.getString(6));
          window.add(new Entry(row.getLong(1), lastTime, content));
        },
        name);
    id = Hashing.sha256().hashString(database.identity() + name, UTF_8).asLong();
    source = name;
  }

  /**
   * Makes an event, to be committed with the rows of the change that it reports. Any thread may
   * call this, and a row that is never committed leaves no trace. Text is cut at 1,000 characters.
   *
   * @param type in capitals, such as {@code PORT_DOWN}
   * @param resource the name of what it happened to
   */
  public Row row(String type, String resource, String message, Map<String, String> attributes) {
    checkState(!source.isEmpty(), "the event log is not open");
    return new Raised(Content.of(type, resource, message, attributes));
  }

  /** Deletes all events of a source that has gone for good. */
  public static Row deleteAll(String source) {
    return EVENTS.delete(source);
  }

  /** Gives committed events. It waits for one as the request says, or until its caller leaves. */
  public ReadEventsResponse read(ReadEventsRequest request) {
    var reading = new Reading(request);
    Context caller = Context.current();
    Context.CancellationListener onLeave = _ -> wake();
    caller.addListener(onLeave, Runnable::run);
    try {
      reading.run(caller);
    } catch (InterruptedException e) {
      throw Waits.interrupted();
    } finally {
      caller.removeListener(onLeave);
    }
    return reading.answer();
  }

  private synchronized void wake() {
    notifyAll();
  }

  /** An event on its way through the journal. */
  private final class Raised implements Row.Deferred {
    private final Content content;

    Raised(Content content) {
      this.content = content;
    }

    @Override
    public List<Row> resolve() {
      synchronized (EventLog.this) {
        long sequence = window.newest() + uncommitted.size() + 1;
        lastTime = Comparators.max(lastTime, Instant.now().truncatedTo(ChronoUnit.MICROS));
        uncommitted.add(new Entry(sequence, lastTime, content));
        Row put =
            EVENTS
                .put(
                    source,
                    sequence,
                    lastTime,
                    content.type(),
                    content.resource(),
                    content.message(),
                    content.attributes())
                .asNew();
        return sequence > KEPT
            ? List.of(put, EVENTS.delete(source, sequence - KEPT))
            : List.of(put);
      }
    }

    @Override
    public void committed() {
      synchronized (EventLog.this) {
        window.add(uncommitted.remove());
        unsettled++;
      }
    }

    @Override
    public void settled() {
      synchronized (EventLog.this) {
        if (--unsettled == 0) {
          wake();
        }
      }
    }
  }

  /** One call's pass over the log. */
  private final class Reading {
    private final ReadEventsRequest request;
    private final Set<String> types;
    private final List<Entry> found = new ArrayList<>();
    private final ReadEventsResponse.Builder answer = ReadEventsResponse.newBuilder();
    private long passed;

    Reading(ReadEventsRequest request) {
      this.request = request;
      types = Set.copyOf(request.getTypesList());
    }

    void run(Context caller) throws InterruptedException {
      long deadline = System.nanoTime() + Times.duration(request.getWait()).toNanos();
      synchronized (EventLog.this) {
        awaitSettled();
        passed = request.getNewest() ? beforeNewest(start()) : start();
        scan();
        while (found.isEmpty() && !caller.isCancelled() && deadline - System.nanoTime() > 0) {
          TimeUnit.NANOSECONDS.timedWait(EventLog.this, deadline - System.nanoTime());
          awaitSettled();
          scan();
        }
        answer.setPosition(LogPosition.newBuilder().setLog(id).setSequence(passed));
      }
    }

    ReadEventsResponse answer() {
      found.forEach(entry -> answer.addEvents(entry.toProto(source)));
      return answer.build();
    }

    /** So a change that was answered has its events, and an event's change has been published. */
    private void awaitSettled() throws InterruptedException {
      while (unsettled > 0) {
        EventLog.this.wait();
      }
    }

    private long start() {
      return switch (request.getStartCase()) {
        case NOW -> window.newest();
        case START_NOT_SET -> window.trimmed();
        case SINCE -> window.lastBefore(Times.instant(request.getSince()));
        case AFTER -> {
          LogPosition after = request.getAfter();
          yield after.getLog() == id && after.getSequence() <= window.newest()
              ? after.getSequence()
              : resync("OTHER_DATABASE", "The cursor is from another database.");
        }
      };
    }

    private long beforeNewest(long start) {
      long floor = Math.max(start, window.trimmed());
      long sequence = window.newest();
      int wanted = request.getLimit();
      for (; wanted > 0 && sequence > floor; sequence--) {
        if (window.get(sequence).content().passes(request.getResource(), types)) {
          wanted--;
        }
      }
      // The rest of a short page may have been trimmed, which the scan then reports.
      return wanted > 0 ? start : sequence;
    }

    private void scan() {
      if (passed < window.trimmed()) {
        passed = resync("TOO_OLD", "Events after the cursor are no longer kept.");
      }
      for (; passed < window.newest(); passed++) {
        Entry next = window.get(passed + 1);
        if (next.content().passes(request.getResource(), types)) {
          if (found.size() >= request.getLimit()) {
            answer.setMore(true);
            return;
          }
          found.add(next);
        }
      }
    }

    /** Skips to the end of the log, and says so. */
    private long resync(String reason, String why) {
      var content =
          Content.of("RESYNC", "", why + " Read the resources again.", Map.of("reason", reason));
      found.add(new Entry(window.newest(), Instant.now(), content));
      return window.newest();
    }
  }
}
