package dev.weft.device.rdmap;

import dev.weft.api.v1.AsyncEvent;
import dev.weft.api.v1.Completion;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.verbs.QueuePair;

/** How an adapter tells its peer and its user of a fault. A model overrides where it differs. */
public class FaultReports {
  /** The Terminate's layer:4 type:4 code:8. */
  public int terminateCode(Fault fault) {
    return fault.cause().code();
  }

  /** The status of the local work request that the fault hits, when there is one. */
  public Completion.Status status(Fault fault) {
    MemoryFault memory = fault.memory();
    if (memory == null) {
      return switch (fault.site()) {
        case SEND -> Completion.Status.LOC_LEN_ERR;
        case RESPONSE -> Completion.Status.BAD_RESP_ERR;
        default -> Completion.Status.LOC_QP_OP_ERR;
      };
    }
    return switch (memory) {
      case UNKNOWN_KEY, NO_RIGHT, NO_BACKING -> Completion.Status.LOC_ACCESS_ERR;
      case OTHER_PD -> Completion.Status.LOC_PROT_ERR;
      case OUT_OF_BOUNDS -> Completion.Status.LOC_LEN_ERR;
      case WRAPS -> Completion.Status.GENERAL_ERR;
    };
  }

  /** Raises the async event for a fault that was found here. */
  public void raise(QueuePair qp, Fault fault, String message) {
    qp.raise(
        fault.memory() == null ? AsyncEvent.Type.QP_FATAL : AsyncEvent.Type.QP_ACCESS_ERR, message);
  }

  /** Raises the async event for the peer's Terminate, whose layer, type and code are given. */
  public void raisePeerTerminate(QueuePair qp, int code, String message) {
    qp.raise(AsyncEvent.Type.QP_REQ_ERR, message);
  }
}
