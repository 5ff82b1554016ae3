package dev.weft.device.amso1100;

import dev.weft.api.v1.AsyncEvent;
import org.jspecify.annotations.Nullable;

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

  /** The event for a fault that this end found, by its Terminate's layer, type and code. */
  static Event ofTerminate(int cause) {
    return switch (cause) {
      case 0x0100 -> IRRQ_INVALID_STAG;
      case 0x0101 -> IRRQ_BASE_BOUNDS_VIOLATION;
      case 0x0102 -> TAGGED_ACCESS_RIGHTS_VIOLATION;
      case 0x0103 -> IRRQ_INVALID_PD;
      case 0x0104 -> IRRQ_WRAP_ERROR;
      case 0x0109, 0x0209, 0x1100 -> TAGGED_INVALID_STAG;
      case 0x1101 -> TAGGED_BASE_BOUNDS_VIOLATION;
      case 0x1102 -> TAGGED_INVALID_PD;
      case 0x1103 -> WRAP_ERROR;
      case 0x0205 -> INVALID_RDMA_VERSION;
      case 0x0206 -> UNEXPECTED_OPCODE;
      case 0x1104, 0x1206 -> INVALID_DDP_VERSION;
      case 0x1201 -> INVALID_DDP_QUEUE_NUMBER;
      case 0x1202, 0x1203 -> INVALID_MSN_RANGE;
      case 0x1205 -> CQ_RQ_COMPLETION_ERROR;
      case 0x2002 -> LLP_INVALID_CRC;
      case 0x02FF, 0x1204, 0x2003 -> LLP_BAD_FPDU;
      default -> QP_LOCAL_CATASTROPHIC_ERROR;
    };
  }

  /** What the user of a connected QP gets. Null stands for news that the connection gives. */
  AsyncEvent.@Nullable Type forQp() {
    return switch (this) {
      case ACTIVE_CONNECT_RESULTS,
          CONNECTION_REQUEST,
          LLP_CLOSE_COMPLETE,
          LLP_CONNECTION_RESET,
          LLP_CONNECTION_LOST,
          BAD_CLOSE ->
          null;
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
