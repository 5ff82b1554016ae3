package dev.weft.device.packet;

import dev.weft.device.memory.MemoryFault;

/**
 * Why a request packet was not carried out.
 *
 * @param endedReceive whether a receive has completed with an error for it
 * @param why a clause for the user
 */
public record Refusal(Kind kind, boolean endedReceive, String why) {
  /** Its classes are those of RC's NAKs. */
  public enum Kind {
    NOT_READY,
    INVALID_REQUEST,
    ACCESS,
    OPERATION
  }

  public static final Refusal NOT_READY =
      new Refusal(Kind.NOT_READY, false, "no receive is posted");

  public static Refusal invalid(String why) {
    return new Refusal(Kind.INVALID_REQUEST, false, why);
  }

  /** For a fault in the memory that a peer named. */
  public static Refusal of(MemoryFault fault) {
    Kind kind = fault == MemoryFault.NO_BACKING ? Kind.OPERATION : Kind.ACCESS;
    return new Refusal(kind, false, fault.words());
  }

  /** Words it as a QP's {@code stateReason}. */
  public String sentence() {
    return "It refused a request from its peer: " + why + ".";
  }
}
