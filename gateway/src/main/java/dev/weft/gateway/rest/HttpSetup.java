package dev.weft.gateway.rest;

import org.apache.catalina.connector.Connector;
import org.apache.coyote.http11.AbstractHttp11Protocol;

/** How each of the gateway's ports reads HTTP. */
public final class HttpSetup {
  private static final String UNENCODED_CHARACTERS = "\"<>[]^`{|}";
  private static final int MAX_SWALLOWED_BYTES = 256 << 20;

  private HttpSetup() {}

  public static void configure(Connector connector) {
    var http = (AbstractHttp11Protocol<?>) connector.getProtocolHandler();
    // A node's description may hold any character. No path names a file.
    connector.setEncodedSolidusHandling("passthrough");
    connector.setEncodedReverseSolidusHandling("passthrough");
    http.setRelaxedPathChars(UNENCODED_CHARACTERS);
    http.setRelaxedQueryChars(UNENCODED_CHARACTERS);
    // The servlet refuses TRACE like any other method, with the right Allow header.
    connector.setAllowTrace(true);
    // A client that asks first is refused before it sends a body; one that does not can finish
    // sending, and so gets to read the refusal.
    http.setContinueResponseTiming("onRead");
    http.setMaxSwallowSize(MAX_SWALLOWED_BYTES);
    http.setMaxKeepAliveRequests(-1);
  }
}
