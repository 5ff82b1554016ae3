package dev.weft.device.rdmap;

import dev.weft.device.memory.MemoryFault;
import dev.weft.device.rdmap.Fault.Site;
import dev.weft.device.verbs.WorkQueue;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.iwarp.DdpSegment;
import dev.weft.wire.iwarp.TerminateCause;
import org.jspecify.annotations.Nullable;

/** Carries a {@link Fault} out to the transport. Its message says what went wrong, in words. */
@SuppressWarnings("serial") // It never leaves the package.
final class Violation extends Exception {
  final Fault fault;

  /** The peer's segment to quote. */
  final @Nullable DdpSegment faulty;

  /** The local request to complete in error, and its queue. */
  @Nullable WorkRequest request;

  @Nullable WorkQueue queue;

  Violation(Fault fault, @Nullable DdpSegment faulty, String words) {
    super(words, null, false, false);
    this.fault = fault;
    this.faulty = faulty;
  }

  Violation(Site site, TerminateCause cause, @Nullable DdpSegment faulty, String words) {
    this(new Fault(site, cause, null), faulty, words);
  }

  static Violation inLocalMemory(WorkQueue queue, WorkRequest request, MemoryFault memory) {
    var fault = new Fault(Site.LOCAL_WORK, TerminateCause.LOCAL_CATASTROPHIC, memory);
    return new Violation(fault, null, "in its " + request.describe() + ", " + memory.words())
        .hitting(queue, request);
  }

  static void checkMsn(Site site, DdpSegment segment, int expected) throws Violation {
    if (segment.msn() != expected) {
      throw new Violation(site, TerminateCause.BAD_MSN, segment, "a message came out of turn");
    }
  }

  /** Refuses a message of a fixed size that is not one segment of that size. */
  static void checkWhole(Site site, DdpSegment segment, int length) throws Violation {
    if (segment.payloadLength() != length || segment.messageOffset() != 0 || !segment.isLast()) {
      throw new Violation(
          site,
          TerminateCause.STREAM_CATASTROPHIC,
          segment,
          "the peer's " + segment.opcode() + " is not one segment of " + length + " bytes");
    }
  }

  Violation hitting(WorkQueue queue, WorkRequest request) {
    this.queue = queue;
    this.request = request;
    return this;
  }
}
