package dev.weft.device.net;

import com.google.rpc.Code;
import dev.weft.kit.error.ApiException;
import java.io.IOException;
import java.util.Arrays;

/** The ways in which a socket call fails. Java gives only the text of each errno. */
public enum SocketErrors {
  EADDRINUSE(
      "Address already in use",
      Code.ALREADY_EXISTS,
      "PORT_IN_USE",
      "Choose another port, or 0 for a free one."),
  EADDRNOTAVAIL(
      "assign requested address",
      Code.FAILED_PRECONDITION,
      "ADDRESS_NOT_LOCAL",
      "A hostAddress must be an address of the worker's machine."),
  EACCES(
      "Permission denied",
      Code.FAILED_PRECONDITION,
      "NOT_PERMITTED",
      "A port below 1024 needs privileges."),
  ECONNREFUSED(
      "Connection refused", Code.FAILED_PRECONDITION, "NO_LISTENER", "Nothing listens there."),
  ECONNRESET("Connection reset", Code.FAILED_PRECONDITION, "RESET", "The peer hung up."),
  ETIMEDOUT("timed out", Code.DEADLINE_EXCEEDED, "TIMED_OUT", "The peer did not answer."),
  EHOSTUNREACH("No route to host", Code.FAILED_PRECONDITION, "UNREACHABLE", "Check the address."),
  ENETUNREACH(
      "Network is unreachable", Code.FAILED_PRECONDITION, "UNREACHABLE", "Check the address."),
  EINVAL(
      "Invalid argument",
      Code.FAILED_PRECONDITION,
      "UNREACHABLE",
      "A loopback hostAddress reaches only loopback."),
  EMFILE(
      "Too many open files",
      Code.RESOURCE_EXHAUSTED,
      "NO_RESOURCES",
      "Close a connection, or raise ulimit -n."),
  EIO("", Code.FAILED_PRECONDITION, "ADAPTER_ERROR", "Check the machine's network.");

  private final String text;
  private final Code code;
  private final String reason;
  private final String wayOut;

  SocketErrors(String text, Code code, String reason, String wayOut) {
    this.text = text;
    this.code = code;
    this.reason = reason;
    this.wayOut = wayOut;
  }

  /** Explains the failure of an action, such as "listen on 127.0.0.1:7471". */
  public static ApiException explain(String action, IOException failure) {
    String text = String.valueOf(failure.getMessage());
    return Arrays.stream(values())
        .filter(errno -> text.contains(errno.text))
        .findFirst()
        .orElseThrow()
        .refusal(action, text);
  }

  ApiException refusal(String action, String cause) {
    return ApiException.of(
            code, reason, "Cannot %s: %s (%s). %s".formatted(action, cause, this, wayOut))
        .withErrno(name());
  }
}
