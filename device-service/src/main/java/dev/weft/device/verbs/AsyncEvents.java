package dev.weft.device.verbs;

import dev.weft.api.internal.v1.AdapterEntry.Port;
import dev.weft.api.v1.AsyncEvent;
import dev.weft.kit.resource.Page;
import dev.weft.kit.resource.Times;
import dev.weft.kit.store.Row;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** One adapter's async events: the newest in memory, and each on its way to the event log. */
public final class AsyncEvents {
  private static final int KEPT = 1_000;

  /** How many wait for PostgreSQL. Those that come after them are only counted. */
  private static final int MAX_UNSTORED = 10_000;

  private final Verbs verbs;
  private final NavigableMap<Long, AsyncEvent> recent = new TreeMap<>();
  private List<AsyncEvent> unstored = new ArrayList<>();
  private List<Port> ports;
  private long raised;
  private long lost;

  AsyncEvents(Verbs verbs, List<Port> ports) {
    this.verbs = verbs;
    this.ports = ports;
  }

  /** Raises an event on a QP, a CQ, an SRQ or the adapter, given by its name. */
  public void raise(AsyncEvent.Type type, String resource, String message) {
    verbs.hooks.raising(event(type, resource, message), this::add);
  }

  /** Raises the events of what has changed in the adapter's cabled ports. */
  public void follow(List<Port> now) {
    List<Port> before = ports;
    ports = now;
    Stream.concat(before.stream(), now.stream())
        .map(Port::getNumber)
        .distinct()
        .forEach(number -> compare(number, find(before, number), find(now, number)));
  }

  /** The newest events, oldest first. */
  public List<AsyncEvent> recent() {
    return List.copyOf(recent.values());
  }

  public Page<AsyncEvent> page(long after, int size, String token) {
    String scope = verbs.name() + "/asyncEvents?" + after;
    return Page.ofNumbers(recent, event -> event.getSequence() > after, scope, size, token);
  }

  boolean areStored() {
    return unstored.isEmpty();
  }

  /** Adds the rows of those that have not been stored. */
  void store(Commons.EventRows log, List<Row> rows) {
    for (AsyncEvent event : unstored) {
      Map<String, String> facts =
          event.hasPort() ? Map.of("port", Integer.toString(event.getPort())) : Map.of();
      rows.add(log.row(event.getType().name(), event.getResource(), event.getMessage(), facts));
    }
    if (lost > 0) {
      String message = lost + " async events came faster than PostgreSQL took them.";
      rows.add(log.row("EVENTS_LOST", verbs.name(), message, Map.of("count", Long.toString(lost))));
    }
    unstored = new ArrayList<>();
    lost = 0;
  }

  private void compare(int number, Port was, Port is) {
    if (was.getActive() && !is.getActive()) {
      raiseOnPort(AsyncEvent.Type.PORT_ERR, number, "is no longer active");
    }
    if (is.getNumber() != 0 && was.getLid() != is.getLid()) {
      raiseOnPort(AsyncEvent.Type.LID_CHANGE, number, "now has LID " + is.getLid());
    }
    if (is.getNumber() != 0 && !was.getPkeysList().equals(is.getPkeysList())) {
      raiseOnPort(AsyncEvent.Type.PKEY_CHANGE, number, "has a new P_Key table");
    }
    if (!was.getActive() && is.getActive()) {
      raiseOnPort(AsyncEvent.Type.PORT_ACTIVE, number, "is active");
    }
  }

  private void raiseOnPort(AsyncEvent.Type type, int number, String what) {
    String message = "Port %d %s.".formatted(number, what);
    verbs.hooks.raising(event(type, verbs.name(), message).setPort(number), this::add);
  }

  private void add(AsyncEvent.Builder facts) {
    AsyncEvent event = facts.setSequence(++raised).setTime(Times.timestamp(Instant.now())).build();
    recent.put(raised, event);
    recent.remove(raised - KEPT);
    if (unstored.size() < MAX_UNSTORED) {
      unstored.add(event);
    } else {
      lost++;
    }
    verbs.ledger.commitSoon();
  }

  private static AsyncEvent.Builder event(AsyncEvent.Type type, String resource, String message) {
    return AsyncEvent.newBuilder().setType(type).setResource(resource).setMessage(message);
  }

  private static Port find(List<Port> ports, int number) {
    return ports.stream()
        .filter(port -> port.getNumber() == number)
        .findFirst()
        .orElse(Port.getDefaultInstance());
  }
}
