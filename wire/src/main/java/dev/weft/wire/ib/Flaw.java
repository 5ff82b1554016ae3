package dev.weft.wire.ib;

/** Why bytes are not a packet. */
public enum Flaw {
  BAD_LENGTH,
  BAD_VCRC,
  BAD_ICRC,
  UNSUPPORTED
}
