package dev.weft.device.nes;

import dev.weft.api.v1.Nes;
import dev.weft.device.iwarp.Link;
import dev.weft.device.nes.Statistics.Count;
import dev.weft.wire.iwarp.Fpdu;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.stream.Stream;

/** Cuts one connection's segments back into one frame for each FPDU. It does no I/O. */
final class Reframer {
  /** The most that one download command takes. */
  static final int MAX_FRAGMENTS = 4;

  /** Where its results go. */
  interface Output {
    /** Says whether there is memory, and a control slot, for one more frame. */
    boolean canForward();

    /** Takes a frame, and the bytes that each segment gave to it. */
    void forward(Frame frame, List<Integer> fragments);

    /** Is told of a segment that was thrown away. It may have held bytes that are still wanted. */
    void dropped(Frame segment);

    /** Is told that it has stopped, and that only another segment will make it try again. */
    void stalled();

    /** Ends the connection. */
    void fail(String reason);
  }

  /** Part of a segment's payload. Sequence numbers are 64 bits wide here, so they never wrap. */
  private record Part(Frame segment, int offset, int length, long sequence, long arrival) {
    Part first(int count) {
      return new Part(segment, offset, count, sequence, arrival);
    }

    Part after(int count) {
      return new Part(segment, offset + count, length - count, sequence + count, arrival);
    }
  }

  private static final Comparator<Part> IN_ORDER =
      Comparator.comparingLong(Part::sequence).thenComparingLong(Part::arrival);

  private final int window;
  private final Statistics statistics;
  private final Output output;
  private final Queue<Part> queue = new PriorityQueue<>(IN_ORDER);

  /** The fragments of the FPDU at {@link #next} that have been found so far. */
  private final List<Part> gathered = new ArrayList<>();

  private int gatheredBytes;
  private long next;
  private long arrivals;
  private boolean stalled;

  Reframer(int next, int window, Statistics statistics, Output output) {
    this.next = next;
    this.window = window;
    this.statistics = statistics;
    this.output = output;
  }

  int next() {
    return (int) next;
  }

  /** The sequence number of the first byte that it has not come to. */
  int wanted() {
    return next() + gatheredBytes;
  }

  /** Says whether it last stopped for want of memory or of a control slot. */
  boolean isStalled() {
    return stalled;
  }

  int queuedCount() {
    return gathered.size() + queue.size();
  }

  Stream<Nes.Segment> queued() {
    return Stream.concat(gathered.stream(), queue.stream().sorted(IN_ORDER))
        .map(
            part ->
                Nes.Segment.newBuilder()
                    .setSequence((int) part.sequence)
                    .setLength(part.length)
                    .build());
  }

  /** Queues a segment that starts within the window, and drops any other whole. */
  void admit(Frame segment) {
    int ahead = segment.sequence() - next();
    if (ahead < 0 || ahead > window) {
      statistics.add(ahead < 0 ? Count.OLD_DROPS : Count.WINDOW_DROPS);
      output.dropped(segment);
    } else {
      queue.add(new Part(segment, 0, segment.payloadLength(), next + ahead, arrivals++));
    }
  }

  /** Forwards frames for as long as a whole one is there. */
  void cut() {
    stalled = false;
    boolean more = true;
    while (more) {
      more = step();
    }
  }

  /** Drops all that is queued. */
  void clear() {
    queue.clear();
    gathered.clear();
    gatheredBytes = 0;
  }

  private boolean step() {
    if (gatheredBytes == framedLength()) {
      return forwardFpdu();
    }
    Part head = queue.peek();
    long wanted = next + gatheredBytes;
    if (head == null || head.sequence > wanted) {
      return false;
    }
    if (head.sequence < wanted) {
      discardHead(Count.STALE_DISCARDS);
    } else if (head.length > 0 && !head.segment.has(Link.RST)) {
      gather(queue.remove());
    } else if (head.length > 0 || gathered.isEmpty()) {
      return forwardAlone(head);
    } else if (head.segment.has(Link.FIN | Link.RST)) {
      return fail("Its peer ended the stream in the middle of an FPDU.");
    } else {
      discardHead(Count.EMPTY_DISCARDS);
    }
    return true;
  }

  /** The bytes that the FPDU takes on the stream, or -1 until both bytes of its length are here. */
  private int framedLength() {
    return gatheredBytes < Fpdu.SEGMENT_OFFSET ? -1 : Frame.framedLength(ulpduLength(gathered));
  }

  private static int ulpduLength(List<Part> parts) {
    Part first = parts.getFirst();
    int low =
        first.length > 1
            ? first.segment.payloadByte(first.offset + 1)
            : parts.get(1).segment.payloadByte(parts.get(1).offset);
    return (first.segment.payloadByte(first.offset) << Byte.SIZE) | low;
  }

  private void gather(Part part) {
    gathered.add(part);
    gatheredBytes += part.length;
    int framed = framedLength();
    int taken =
        framed < 0 ? part.length : Math.min(part.length, part.length + framed - gatheredBytes);
    gathered.set(gathered.size() - 1, part.first(taken));
    gatheredBytes -= part.length - taken;
    // A FIN stays behind as a bare one, so that it follows every FPDU of its segment.
    if (taken < part.length || part.segment.has(Link.FIN)) {
      queue.add(part.after(taken));
    }
  }

  private boolean forwardFpdu() {
    Frame first = gathered.getFirst().segment;
    if (gatheredBytes > Frame.MAX_FORWARDED) {
      return fail("An FPDU of %d bytes does not fit in one IP packet.".formatted(gatheredBytes));
    }
    if (!mayForward()) {
      return false;
    }
    Frame frame = first.loopedBack(next(), gathered.getLast().segment, gatheredBytes);
    frame.clear(Link.FIN);
    List<Integer> fragments = new ArrayList<>(gathered.size());
    for (Part part : gathered) {
      frame.copyPayload((int) (part.sequence - next), part.segment, part.offset, part.length);
      fragments.add(part.length);
    }
    if (fragments.size() > MAX_FRAGMENTS) {
      statistics.add(Count.MERGED_FPDUS);
    }
    next += gatheredBytes;
    gathered.clear();
    gatheredBytes = 0;
    output.forward(frame, fragments);
    return true;
  }

  /** Forwards a bare ACK, FIN or RST. An RST with a payload takes the place of a partial FPDU. */
  private boolean forwardAlone(Part part) {
    if (!mayForward()) {
      return false;
    }
    queue.remove();
    gathered.clear();
    gatheredBytes = 0;
    Frame frame = part.segment.loopedBack(next(), part.segment, part.length);
    frame.copyPayload(0, part.segment, part.offset, part.length);
    next += part.segment.has(Link.FIN) ? 1 : 0;
    if (frame.has(Link.RST)) {
      clear();
    }
    output.forward(frame, part.length == 0 ? List.of() : List.of(part.length));
    return true;
  }

  private boolean mayForward() {
    stalled = !output.canForward();
    if (stalled) {
      statistics.add(Count.STALLS);
      output.stalled();
    }
    return !stalled;
  }

  private void discardHead(Count why) {
    statistics.add(why);
    output.dropped(queue.remove().segment);
  }

  private boolean fail(String reason) {
    statistics.add(Count.FRAMING_ERRORS);
    clear();
    output.fail(reason);
    return false;
  }
}
