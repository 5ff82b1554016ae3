package dev.weft.wire.mad;

/** What a SIDR_REP says, under Linux's names and in the order of the codes. */
@SuppressWarnings("EnumOrdinal")
public enum SidrStatus {
  SUCCESS,
  UNSUPPORTED,
  REJECT,
  NO_QP,
  REDIRECT,
  UNSUPPORTED_VERSION;

  public int code() {
    return ordinal();
  }

  /** A peer may send any code. */
  public static String nameOf(int code) {
    return code >= 0 && code < values().length ? values()[code].name() : "UNKNOWN";
  }
}
