package dev.weft.device.meters;

/** Why a packet was thrown away. */
public enum Drop {
  /** Its path does not end at an adapter. */
  NO_PATH,
  BAD_LENGTH,
  BAD_VCRC,
  BAD_ICRC,
  /** An Ethernet frame's check sequence is wrong. */
  BAD_FCS,
  /** A port or a QP refused its P_Key. */
  BAD_PKEY,
  /** A fault dropped it, or the host at one end hangs. */
  FAULT,
  /** It has a header or an opcode that the adapter does not serve. */
  UNSUPPORTED,
  /** No QP that is ready to receive has that number and that peer. */
  NO_QP,
  /** A UC or UD QP, which sends no NAK, could not carry it out. */
  REFUSED,
  /** No stream or listener has those ports. */
  NO_STREAM,
  /** It came to a real socket from outside the allowed networks. */
  NOT_ALLOWED,
  /** A datagram for QP 1 is not a MAD, or nobody can take it. */
  BAD_MAD,
  /** It is a repeat, or it follows a gap. */
  OUT_OF_SEQUENCE
}
