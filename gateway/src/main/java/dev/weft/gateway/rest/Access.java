package dev.weft.gateway.rest;

import dev.weft.kit.rpc.Gate;
import jakarta.servlet.http.HttpServletRequest;

/** Takes an HTTP request through a {@link Gate}. */
public final class Access {
  /** Marks each answer to a read-only token, so that a client need not try a change to find out. */
  static final String HEADER = "Weft-Access";

  private Access() {}

  /**
   * Throws unless a request may be served.
   *
   * @param open whether what it asks for needs no token
   */
  public static Gate.Right admit(Gate gate, HttpServletRequest request, boolean open) {
    return gate.admit(
        request.getHeader("Authorization"),
        request.getHeader("Host"),
        request.getHeader("Origin"),
        open);
  }
}
