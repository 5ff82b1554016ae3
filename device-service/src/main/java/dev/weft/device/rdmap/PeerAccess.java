package dev.weft.device.rdmap;

import dev.weft.device.memory.MemoryFault;
import dev.weft.device.meters.TransportCounter;
import dev.weft.device.rdmap.Fault.Site;
import dev.weft.device.verbs.QueuePair;
import dev.weft.wire.iwarp.DdpSegment;
import dev.weft.wire.iwarp.RdmapOpcode;
import dev.weft.wire.iwarp.TerminateCause;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Turns a refusal of the peer's access to memory into the Terminate that the RFCs give it. */
final class PeerAccess {
  private PeerAccess() {}

  static void checkAllowed(QueuePair qp, int right, Site site, DdpSegment segment)
      throws Violation {
    if (!qp.allows(right)) {
      throw new Violation(
          new Fault(site, TerminateCause.NO_RIGHT, MemoryFault.NO_RIGHT),
          segment,
          "its access flags do not allow the peer's request");
    }
  }

  static void check(QueuePair qp, @Nullable MemoryFault memory, Site site, DdpSegment segment)
      throws Violation {
    if (memory == null) {
      return;
    }
    if (memory != MemoryFault.NO_BACKING) {
      qp.count(TransportCounter.RESP_REMOTE_ACCESS_ERRORS);
    }
    String action =
        segment.opcode() == RdmapOpcode.ATOMIC_REQUEST
            ? "atomic"
            : site.name().toLowerCase(Locale.ROOT);
    throw new Violation(
        new Fault(site, cause(site, memory), memory),
        segment,
        "for the peer's " + action + ", " + memory.words());
  }

  private static TerminateCause cause(Site site, MemoryFault memory) {
    if (site == Site.INVALIDATE) {
      return memory == MemoryFault.UNKNOWN_KEY
          ? TerminateCause.NOTHING_TO_INVALIDATE
          : TerminateCause.CANNOT_INVALIDATE;
    }
    boolean ddp = site == Site.WRITE; // DDP checks a tagged segment, and RDMAP a request's source.
    return switch (memory) {
      case UNKNOWN_KEY -> ddp ? TerminateCause.TAGGED_INVALID_STAG : TerminateCause.INVALID_STAG;
      case OTHER_PD -> ddp ? TerminateCause.TAGGED_FOREIGN_STAG : TerminateCause.FOREIGN_STAG;
      case NO_RIGHT -> TerminateCause.NO_RIGHT; // DDP has no code of its own for this.
      case WRAPS -> ddp ? TerminateCause.TAGGED_OFFSET_WRAPS : TerminateCause.OFFSET_WRAPS;
      case OUT_OF_BOUNDS ->
          ddp ? TerminateCause.TAGGED_OUT_OF_BOUNDS : TerminateCause.OUT_OF_BOUNDS;
      case NO_BACKING -> TerminateCause.LOCAL_CATASTROPHIC;
    };
  }
}
