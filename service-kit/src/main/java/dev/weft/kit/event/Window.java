package dev.weft.kit.event;

import dev.weft.api.v1.Event;
import dev.weft.kit.resource.Times;
import java.time.Instant;

/** The newest events of a log, by sequence. It is not thread-safe. */
final class Window {
  private final Entry[] ring;
  private long newest;
  private long trimmed;

  /** An event that has its place in the log. */
  record Entry(long sequence, Instant time, Content content) {
    Event toProto(String source) {
      var at = Times.timestamp(time);
      return content.toProto().setSource(source).setSequence(sequence).setTime(at).build();
    }
  }

  Window(int capacity) {
    ring = new Entry[capacity];
  }

  /** Adds the next event, in place of the oldest if there is no room. */
  void add(Entry entry) {
    trimmed =
        entry.sequence == newest + 1
            ? Math.max(trimmed, entry.sequence - ring.length)
            : entry.sequence - 1;
    newest = entry.sequence;
    ring[(int) (newest % ring.length)] = entry;
  }

  Entry get(long sequence) {
    return ring[(int) (sequence % ring.length)];
  }

  long newest() {
    return newest;
  }

  /** The last event that is no longer kept, or 0. */
  long trimmed() {
    return trimmed;
  }

  /** The last event before a time, or -1 if one from that time on may have been trimmed. */
  long lastBefore(Instant time) {
    long sequence = newest;
    while (sequence > trimmed && !get(sequence).time.isBefore(time)) {
      sequence--;
    }
    return sequence == trimmed && trimmed > 0 ? -1 : sequence;
  }
}
