package dev.weft.cm.ib;

import dev.weft.cm.connection.Ending;
import dev.weft.cm.connection.Failures;
import dev.weft.cm.connection.Reason;
import dev.weft.wire.mad.RejectReason;
import dev.weft.wire.mad.SidrStatus;

/** Puts a peer's refusals into words. */
final class Refusals {
  private static final String USER = ": its user said no";
  private static final String NO_ROOM = ": its backlog is full, or it has no QP or heap left";

  private Refusals() {}

  /** Explains a REJ, which answers this end's REQ or else breaks off a later step. */
  static Ending ofRej(String peer, int code, boolean answersReq) {
    String name = RejectReason.nameOf(code);
    String cited = "REJ " + code + ", " + name;
    Ending ending;
    if (!answersReq) {
      ending = Reason.RESET.because("%s gave up the handshake (%s).".formatted(peer, cited));
    } else if (code == RejectReason.INVALID_SERVICE_ID.code()) {
      ending = Failures.noListener(peer);
    } else {
      String why =
          switch (name) {
            case "CONSUMER_DEFINED" -> USER;
            case "NO_RESOURCES" -> NO_ROOM;
            case "STALE_CONN" -> ": it had an old connection to this QP, so connect again";
            case "INVALID_TRANSPORT_TYPE" -> ": its listener takes another ib.qpType";
            case "INVALID_MTU" -> ": its MTU is smaller than this adapter's";
            default -> "";
          };
      ending = rejected(peer, why, cited);
    }
    return ending.with("rejectCode", String.valueOf(code)).with("rejectReason", name);
  }

  static Ending ofSidr(String peer, int status) {
    String name = SidrStatus.nameOf(status);
    String cited = "SIDR_REP " + status + ", " + name;
    Ending ending =
        switch (name) {
          case "UNSUPPORTED" ->
              Reason.NO_LISTENER.because(
                  "No UD service is at %s. Create a listener there with a UD qp.".formatted(peer));
          case "REJECT" -> rejected(peer, USER, cited);
          case "NO_QP" -> rejected(peer, NO_ROOM, cited);
          default -> rejected(peer, "", cited);
        };
    return ending.with("sidrStatus", String.valueOf(status)).with("rejectReason", name);
  }

  private static Ending rejected(String peer, String why, String cited) {
    return Reason.REJECTED.because("%s rejected the request%s (%s).".formatted(peer, why, cited));
  }
}
