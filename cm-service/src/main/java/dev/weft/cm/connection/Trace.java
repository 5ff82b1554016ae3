package dev.weft.cm.connection;

import dev.weft.api.v1.TraceEntry.Direction;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** A connection's messages. A long trace keeps its start and its end, and loses its middle. */
public final class Trace {
  public static final int MAX_ENTRIES = 64;

  /** One message. */
  public record Entry(Instant time, Direction direction, String opcode, String detail) {}

  private final List<Entry> entries = new ArrayList<>();

  public void add(Entry entry) {
    if (entries.size() == MAX_ENTRIES) {
      entries.remove(MAX_ENTRIES / 2);
    }
    entries.add(entry);
  }

  public List<Entry> entries() {
    return Collections.unmodifiableList(entries);
  }
}
