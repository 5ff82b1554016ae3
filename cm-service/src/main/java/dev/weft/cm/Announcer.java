package dev.weft.cm;

import dev.weft.api.v1.Connection;
import dev.weft.api.v1.Listener;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.kit.event.EventLog;
import dev.weft.kit.store.Row;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Words the service's events, as rows to commit with the changes that they report. */
record Announcer(EventLog log) {
  /** Adds an event for each state that a record has entered since it was last saved. */
  void addNews(ConnectionRecord record, List<Row> rows) {
    for (Connection.State state : record.takeNews()) {
      rows.add(entered(record.fields(), state));
    }
  }

  /** The verb completes "The listener on port N of A ...". */
  Row listener(String type, Listener listener, String verb) {
    return log.row(
        type,
        listener.getName(),
        "The listener on port " + listener.getPort() + " of " + listener.getAdapter() + " " + verb,
        Map.of("adapter", listener.getAdapter(), "port", String.valueOf(listener.getPort())));
  }

  private Row entered(Connection.Builder end, Connection.State state) {
    String peer = end.getPeerAddress() + ":" + end.getPeerPort();
    Map<String, String> facts = new HashMap<>();
    facts.put("adapter", end.getAdapter());
    facts.put("side", end.getSide().name());
    facts.put("peer", peer);
    if (!end.getListener().isEmpty()) {
      facts.put("listener", end.getListener());
    }
    String message =
        switch (state) {
          case REQUESTED -> peer + " waits for an accept or a reject.";
          case ESTABLISHED -> {
            facts.put("qp", end.getQp());
            yield end.getAdapter() + " is connected to " + peer + ".";
          }
          default -> {
            facts.put("reason", end.getCloseReason());
            yield end.getCloseMessage();
          }
        };
    return log.row("CONNECTION_" + state.name(), end.getName(), message, facts);
  }
}
