package dev.weft.cm.store;

import dev.weft.api.v1.CmEvent;
import dev.weft.api.v1.TraceEntry.Direction;
import dev.weft.cm.connection.CmEvents;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Trace;
import dev.weft.kit.resource.Times;
import java.time.Instant;
import java.util.List;

/** A connection's trace and its CM events as text, with a line for each entry. */
final class History {
  private static final int LINE_LENGTH = 64;

  private History() {}

  static String ofTrace(Trace trace) {
    List<Trace.Entry> entries = trace.entries();
    var text = new StringBuilder(entries.size() * LINE_LENGTH);
    for (Trace.Entry entry : entries) {
      text.append(Times.text(entry.time())).append(' ');
      text.append(entry.direction().name()).append(' ').append(entry.opcode()).append(' ');
      text.append(entry.detail().replace('\n', ' ').replace('\r', ' ')).append('\n');
    }
    return text.toString();
  }

  static String ofEvents(List<CmEvent> events) {
    var text = new StringBuilder(events.size() * LINE_LENGTH);
    for (CmEvent event : events) {
      text.append(Times.text(Times.instant(event.getTime()))).append(' ');
      text.append(event.getType().name()).append(' ').append(event.getStatus()).append('\n');
    }
    return text.toString();
  }

  static void readTrace(String text, Trace into) {
    for (String line : text.lines().toList()) {
      String[] words = line.split(" ", 4);
      into.add(
          new Trace.Entry(
              Instant.parse(words[0]), Direction.valueOf(words[1]), words[2].intern(), words[3]));
    }
  }

  static void readEvents(String text, ConnectionRecord into) {
    for (String line : text.lines().toList()) {
      String[] words = line.split(" ", 3);
      CmEvents.raise(
          into,
          CmEvent.Type.valueOf(words[1]),
          Integer.parseInt(words[2]),
          Instant.parse(words[0]));
    }
  }
}
