package dev.weft.gateway.rest;

import jakarta.servlet.ServletRequest;
import java.util.Objects;
import org.apache.coyote.ActionCode;
import org.apache.coyote.Request;

/** The two things about a client's connection that the servlet API leaves out. */
final class ClientSocket {
  static final String ATTRIBUTE = ClientSocket.class.getName();

  private final Request tomcat;

  ClientSocket(Request tomcat) {
    this.tomcat = tomcat;
  }

  static ClientSocket of(ServletRequest request) {
    return (ClientSocket)
        Objects.requireNonNull(
            request.getAttribute(ATTRIBUTE), "TomcatSetup.configure was not called");
  }

  /**
   * Says whether the client has closed its end. Without this, an abandoned poll would go on to take
   * completions that nobody reads.
   */
  boolean hasLeft() {
    // Tomcat reports a closed socket as input. Unlike a pipelined request, that input is never
    // buffered, and each read finds it anew.
    return hasInput(true) && !hasInput(false) && hasInput(true);
  }

  /** Closes the connection without the last chunk, so that the client sees a broken answer. */
  void abort() {
    tomcat.action(ActionCode.CLOSE_NOW, null);
  }

  private boolean hasInput(boolean readSocket) {
    tomcat.action(ActionCode.AVAILABLE, readSocket);
    return tomcat.getAvailable() > 0;
  }
}
