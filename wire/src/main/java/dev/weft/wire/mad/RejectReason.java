package dev.weft.wire.mad;

/** Why a REJ was sent, under Linux's names and in the order of the codes, which start at 1. */
@SuppressWarnings("EnumOrdinal")
public enum RejectReason {
  NO_QP,
  NO_EEC,
  NO_RESOURCES,
  TIMEOUT,
  UNSUPPORTED,
  INVALID_COMM_ID,
  INVALID_COMM_INSTANCE,
  INVALID_SERVICE_ID,
  INVALID_TRANSPORT_TYPE,
  STALE_CONN,
  RDC_NOT_EXIST,
  INVALID_GID,
  INVALID_LID,
  INVALID_SL,
  INVALID_TRAFFIC_CLASS,
  INVALID_HOP_LIMIT,
  INVALID_PACKET_RATE,
  INVALID_ALT_GID,
  INVALID_ALT_LID,
  INVALID_ALT_SL,
  INVALID_ALT_TRAFFIC_CLASS,
  INVALID_ALT_HOP_LIMIT,
  INVALID_ALT_PACKET_RATE,
  PORT_CM_REDIRECT,
  PORT_REDIRECT,
  INVALID_MTU,
  INSUFFICIENT_RESP_RESOURCES,
  CONSUMER_DEFINED,
  INVALID_RNR_RETRY,
  DUPLICATE_LOCAL_COMM_ID,
  INVALID_CLASS_VERSION,
  INVALID_FLOW_LABEL,
  INVALID_ALT_FLOW_LABEL;

  public int code() {
    return ordinal() + 1;
  }

  /** A peer may send any code. */
  public static String nameOf(int code) {
    return code >= 1 && code <= values().length ? values()[code - 1].name() : "UNKNOWN";
  }
}
