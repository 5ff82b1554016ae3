package dev.weft.device.nes;

import dev.weft.device.iwarp.Link;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The segments that were dropped on arrival, and which the peer's TCP would send again. */
final class Backlog {
  /** A segment's payload and flags, at its position in the stream. */
  record Segment(long position, int flags, ByteBuffer payload) {
    /** A FIN takes one position, as in TCP. */
    long end() {
      return position + payload.limit() + ((flags & Link.FIN) == 0 ? 0 : 1);
    }

    Segment from(long start) {
      int skipped = (int) Math.max(0, start - position);
      return new Segment(
          position + skipped, flags, payload.slice(skipped, payload.limit() - skipped));
    }
  }

  private final NavigableMap<Long, Segment> segments = new TreeMap<>();

  void add(Segment segment) {
    Segment twin = segments.get(segment.position);
    if (twin == null || twin.end() < segment.end()) {
      segments.put(segment.position, segment);
    }
  }

  boolean isEmpty() {
    return segments.isEmpty();
  }

  /**
   * Removes those that start no later than {@code last}, less whatever is before {@code wanted}.
   */
  List<Segment> take(long wanted, long last) {
    NavigableMap<Long, Segment> due = segments.headMap(last, true);
    List<Segment> taken = new ArrayList<>();
    for (Segment segment : due.values()) {
      if (segment.end() > wanted) {
        taken.add(segment.from(wanted));
      }
    }
    due.clear();
    return taken;
  }

  void clear() {
    segments.clear();
  }
}
