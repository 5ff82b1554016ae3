package dev.weft.device.cxgb3;

import dev.weft.api.v1.AsyncEvent;
import dev.weft.api.v1.Completion;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.rdmap.Fault;
import dev.weft.device.rdmap.Fault.Site;
import dev.weft.device.rdmap.FaultReports;
import dev.weft.device.verbs.QueuePair;
import dev.weft.wire.iwarp.TerminateCause;

/** The Terminate codes, statuses and events of the T3's driver, some of which no RFC has. */
final class T3FaultReports extends FaultReports {
  /** The LLP layer with the error type 3. The RFCs' type is 0. */
  private static final int BAD_CRC = 0x2302;

  @Override
  public int terminateCode(Fault fault) {
    MemoryFault memory = fault.memory();
    if (memory != null) {
      return memoryCause(fault, memory).code();
    }
    return switch (fault.cause()) {
      case BAD_CRC -> BAD_CRC;
      case MALFORMED -> TerminateCause.TOO_LONG.code();
      case STREAM_CATASTROPHIC ->
          (fault.site() == Site.READ ? TerminateCause.TOO_LONG : fault.cause()).code();
      case NO_BUFFER -> (fault.site() == Site.READ ? TerminateCause.BAD_MSN : fault.cause()).code();
      default -> super.terminateCode(fault);
    };
  }

  @Override
  public Completion.Status status(Fault fault) {
    return fault.memory() == null ? Completion.Status.FATAL_ERR : super.status(fault);
  }

  @Override
  public void raise(QueuePair qp, Fault fault, String message) {
    if (fault.site() == Site.WRITE || fault.site() == Site.READ) {
      qp.raise(AsyncEvent.Type.QP_REQ_ERR, message);
    } else {
      super.raise(qp, fault, message);
    }
  }

  /** It blames RDMAP even for a tagged segment, unless that is out of bounds. */
  private static TerminateCause memoryCause(Fault fault, MemoryFault memory) {
    boolean invalidating = fault.site() == Site.INVALIDATE;
    boolean tagged = fault.site() == Site.WRITE || fault.site() == Site.RESPONSE;
    return switch (memory) {
      case UNKNOWN_KEY ->
          invalidating ? TerminateCause.NOTHING_TO_INVALIDATE : TerminateCause.INVALID_STAG;
      case OTHER_PD ->
          invalidating ? TerminateCause.CANNOT_INVALIDATE : TerminateCause.FOREIGN_STAG;
      case NO_RIGHT -> TerminateCause.NO_RIGHT;
      case WRAPS -> TerminateCause.OFFSET_WRAPS;
      case OUT_OF_BOUNDS ->
          tagged ? TerminateCause.TAGGED_OUT_OF_BOUNDS : TerminateCause.OUT_OF_BOUNDS;
      case NO_BACKING -> fault.cause();
    };
  }
}
