package dev.weft.device.amso1100;

import dev.weft.api.v1.AsyncEvent;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.rdmap.Fault;

/** The firmware's async events, in the order of their ids. */
enum Event {
  REMOTE_SHUTDOWN,
  ACTIVE_CONNECT_RESULTS,
  CONNECTION_REQUEST,
  LLP_CLOSE_COMPLETE,
  TERMINATE_MESSAGE_RECEIVED,
  LLP_CONNECTION_RESET,
  LLP_CONNECTION_LOST,
  LLP_SEGMENT_SIZE_INVALID,
  LLP_INVALID_CRC,
  LLP_BAD_FPDU,
  INVALID_DDP_VERSION,
  INVALID_RDMA_VERSION,
  UNEXPECTED_OPCODE,
  INVALID_DDP_QUEUE_NUMBER,
  RDMA_READ_NOT_ENABLED,
  RDMA_WRITE_NOT_ENABLED,
  RDMA_READ_TOO_SMALL,
  NO_L_BIT,
  TAGGED_INVALID_STAG,
  TAGGED_BASE_BOUNDS_VIOLATION,
  TAGGED_ACCESS_RIGHTS_VIOLATION,
  TAGGED_INVALID_PD,
  WRAP_ERROR,
  BAD_CLOSE,
  BAD_LLP_CLOSE,
  INVALID_MSN_RANGE,
  INVALID_MSN_GAP,
  IRRQ_OVERFLOW,
  IRRQ_MSN_GAP,
  IRRQ_MSN_RANGE,
  IRRQ_INVALID_STAG,
  IRRQ_BASE_BOUNDS_VIOLATION,
  IRRQ_ACCESS_RIGHTS_VIOLATION,
  IRRQ_INVALID_PD,
  IRRQ_WRAP_ERROR,
  CQ_SQ_COMPLETION_OVERFLOW,
  CQ_RQ_COMPLETION_ERROR,
  QP_SRQ_WQE_ERROR,
  QP_LOCAL_CATASTROPHIC_ERROR,
  CQ_OVERFLOW,
  CQ_OPERATION_ERROR,
  SRQ_LIMIT_REACHED,
  QP_RQ_LIMIT_REACHED,
  SRQ_CATASTROPHIC_ERROR,
  RNIC_CATASTROPHIC_ERROR;

  private static final int FIRST_ID = 0x80;

  @SuppressWarnings("EnumOrdinal") // The firmware numbers them consecutively.
  int id() {
    return FIRST_ID + ordinal();
  }

  @SuppressWarnings("EnumOrdinal")
  static Event of(int id) {
    return values()[id - FIRST_ID];
  }

  /** The event for a fault that this end found. IRRQ is the queue of inbound reads. */
  static Event of(Fault fault) {
    MemoryFault memory = fault.memory();
    if (memory != null) {
      boolean read = fault.site() == Fault.Site.READ;
      return switch (memory) {
        case OUT_OF_BOUNDS -> read ? IRRQ_BASE_BOUNDS_VIOLATION : TAGGED_BASE_BOUNDS_VIOLATION;
        case NO_RIGHT -> read ? IRRQ_ACCESS_RIGHTS_VIOLATION : TAGGED_ACCESS_RIGHTS_VIOLATION;
        case OTHER_PD -> read ? IRRQ_INVALID_PD : TAGGED_INVALID_PD;
        case WRAPS -> read ? IRRQ_WRAP_ERROR : WRAP_ERROR;
        default -> read ? IRRQ_INVALID_STAG : TAGGED_INVALID_STAG;
      };
    }
    return switch (fault.cause()) {
      case RDMAP_VERSION -> INVALID_RDMA_VERSION;
      case TAGGED_VERSION, UNTAGGED_VERSION -> INVALID_DDP_VERSION;
      case UNEXPECTED_OPCODE -> UNEXPECTED_OPCODE;
      case BAD_QUEUE -> INVALID_DDP_QUEUE_NUMBER;
      case NO_BUFFER -> fault.site() == Fault.Site.READ ? IRRQ_OVERFLOW : INVALID_MSN_RANGE;
      case BAD_MSN -> fault.site() == Fault.Site.READ ? IRRQ_MSN_RANGE : INVALID_MSN_RANGE;
      case TOO_LONG -> CQ_RQ_COMPLETION_ERROR;
      case BAD_CRC -> LLP_INVALID_CRC;
      case LOCAL_CATASTROPHIC -> QP_LOCAL_CATASTROPHIC_ERROR;
      default -> LLP_BAD_FPDU;
    };
  }

  /** What the user of a connected QP gets for an event that is not news of its connection. */
  AsyncEvent.Type forQp() {
    return switch (this) {
      case TERMINATE_MESSAGE_RECEIVED, CQ_SQ_COMPLETION_OVERFLOW -> AsyncEvent.Type.QP_REQ_ERR;
      case TAGGED_INVALID_STAG,
          TAGGED_BASE_BOUNDS_VIOLATION,
          TAGGED_ACCESS_RIGHTS_VIOLATION,
          TAGGED_INVALID_PD,
          WRAP_ERROR,
          IRRQ_INVALID_STAG,
          IRRQ_BASE_BOUNDS_VIOLATION,
          IRRQ_ACCESS_RIGHTS_VIOLATION,
          IRRQ_INVALID_PD,
          IRRQ_WRAP_ERROR ->
          AsyncEvent.Type.QP_ACCESS_ERR;
      default -> AsyncEvent.Type.QP_FATAL;
    };
  }
}
