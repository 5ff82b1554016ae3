package dev.weft.cm.connection;

import dev.weft.kit.error.ApiException;

/**
 * How a connection ended.
 *
 * @param error what a call that waited for the connection is told
 * @param badInput the request itself could not be served, so it should leave no record
 */
public record Ending(Reason reason, ApiException error, boolean badInput) {
  /** The service stopped, or lost its stream to the worker, while messages were under way. */
  public static final Ending INTERRUPTED =
      Reason.INTERRUPTED.because(
          "The connection manager was out of touch with the adapter while this connection opened"
              + " or closed. Connect again.");

  /** The other end is known to be gone, although no message from it said so. */
  public static final Ending PEER_LOST =
      Reason.PEER_LOST.because(
          "The other end is gone: its adapter was deleted, or its record says why. Connect again.");

  /** What librdmacm would report. */
  public Errno errno() {
    return Errno.named(error.metadata("errno"));
  }

  /** The same ending under another errno. */
  public Ending with(Errno errno) {
    return with("errno", errno.name());
  }

  /** Adds a fact to the error's metadata. */
  public Ending with(String key, String value) {
    return new Ending(reason, error.with(key, value), badInput);
  }
}
