package dev.weft.cm.connection;

import com.google.common.base.Enums;
import dev.weft.api.internal.v1.Cpl;
import dev.weft.cm.tid.Device;
import dev.weft.cm.tid.IdTable;
import dev.weft.kit.error.ApiException;
import java.time.Duration;

/** The ways in which a connect fails on either transport. A peer is an address and a port. */
public final class Failures {
  private Failures() {}

  public static Ending noListener(String peer) {
    return Reason.NO_LISTENER.because(
        "Nothing listens on " + peer + ". Create a listener there with POST /v1/listeners.");
  }

  public static Ending noAnswer(String peer) {
    return Reason.TIMED_OUT.because(peer + " did not answer. Check the route with :trace.");
  }

  /** A trace cannot follow a real socket. */
  public static Ending stalled(String peer) {
    return Reason.TIMED_OUT.because(
        peer
            + " stalled for 8 s: it read nothing, or did not send what was due. Check the peer, and this adapter's cable.");
  }

  public static Ending hungUp(String peer) {
    return Reason.RESET.because(peer + " closed the stream during the handshake.");
  }

  public static Ending unreachable(String peer) {
    return Reason.UNREACHABLE.because(
        "No route leads to " + peer + ". Check the address, and the fabric with :trace.");
  }

  /** Takes the rule that was broken, as a clause. */
  public static Ending pkeyViolation(String violation) {
    return Reason.PKEY_VIOLATION.because(
        "Its partition does not allow it: %s. Change the members, or use another pkey."
            .formatted(violation));
  }

  static Ending notAnswered(String peer, Duration timeout) {
    return Reason.TIMED_OUT.because(
        "%s did not answer within %d ms. Check its address, that it is running, and the faults on the way."
            .formatted(peer, timeout.toMillis()));
  }

  static Ending notAccepted(String peer, Duration timeout) {
    return Reason.TIMED_OUT.because(
        "%s did not accept within %d ms. Accept the request there, or listen with autoAccept."
            .formatted(peer, timeout.toMillis()));
  }

  /** Explains an ACT_OPEN_RPL. */
  static Ending ofOpen(Cpl.Status status, Device device, String peer) {
    return switch (status) {
      case CONN_RESET -> noListener(peer).with("errno", "ECONNRESET");
      case ARP_MISS -> unreachable(peer);
      case CONN_TIMEDOUT -> noAnswer(peer);
      case TCAM_FULL ->
          new Ending(Reason.NO_RESOURCES, tableFull(device, "TID", device.tids()), false);
      case CONN_EXIST ->
          Reason.NO_RESOURCES
              .because("The adapter has no free port. Close a connection first.")
              .with("errno", "EADDRINUSE");
      default -> Reason.ADAPTER_ERROR.because("The adapter could not open: " + status + ".");
    };
  }

  /** Takes the error of a real socket's connect, which has its own words and errno. */
  static Ending ofSocket(ApiException error) {
    Reason reason = Enums.getIfPresent(Reason.class, error.reason()).or(Reason.UNREACHABLE);
    return new Ending(reason, error, error.reason().equals("ADDRESS_NOT_ALLOWED"));
  }

  public static ApiException tableFull(Device device, String name, IdTable table) {
    return ApiException.resourceExhausted(
            name + "_TABLE_FULL",
            "All %d entries of the %s table of %s are taken. Close one first, or use another adapter."
                .formatted(table.size(), name, device.adapter().getName()))
        .withErrno("ENOMEM");
  }
}
