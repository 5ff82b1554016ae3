package dev.weft.device.amso1100;

import dev.weft.api.v1.Qp.State;

/** The firmware's numbers for a QP's states. */
final class QpStates {
  static final int IDLE = 0x01;
  static final int CONNECTING = 0x02;
  static final int RTS = 0x04;
  static final int CLOSING = 0x08;
  static final int TERMINATE = 0x10;
  static final int ERROR = 0x20;

  private QpStates() {}

  static int of(State state) {
    return switch (state) {
      case RTR -> CONNECTING;
      case RTS -> RTS;
      case SQD -> CLOSING;
      case SQE -> TERMINATE;
      case ERR -> ERROR;
      default -> IDLE;
    };
  }

  /** A user cannot ask for a Terminate: SQE means CLOSING too. */
  static State asked(State target) {
    return target == State.SQE ? State.SQD : target;
  }

  /** Says whether a user may ask for this change. Asking for CONNECTING changes nothing. */
  static boolean mayMove(int from, int to) {
    return to == from
        || switch (to) {
          case IDLE -> from == ERROR;
          case CONNECTING -> true;
          case CLOSING -> from == RTS;
          case ERROR -> from == IDLE || from == RTS;
          default -> false;
        };
  }
}
