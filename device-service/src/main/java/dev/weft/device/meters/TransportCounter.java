package dev.weft.device.meters;

/** What an adapter counts. Each is a field of the API's TransportCounters, which describes it. */
public enum TransportCounter {
  OUT_OF_BUFFER,
  OUT_OF_SEQUENCE,
  PACKET_SEQ_ERR,
  DUPLICATE_REQUEST,
  RNR_NAK_RETRY_ERR,
  LOCAL_ACK_TIMEOUT_ERR,
  REQ_CQE_ERROR,
  RESP_CQE_ERROR,
  REQ_REMOTE_ACCESS_ERRORS,
  RESP_REMOTE_ACCESS_ERRORS,
  RX_READ_REQUESTS,
  RX_WRITE_REQUESTS
}
