package dev.weft.gateway.rest;

import dev.weft.kit.limit.Heap;
import org.apache.catalina.connector.Connector;
import org.apache.coyote.http11.AbstractHttp11Protocol;

/** How each of the gateway's ports reads HTTP. */
public final class HttpSetup {
  private static final String UNENCODED_CHARACTERS = "\"<>[]^`{|}";
  private static final int MAX_SWALLOWED_BYTES = 256 << 20;
  private static final int MAX_CONNECTIONS = 16_384;
  private static final int CONNECTION_BYTES = 18_000;
  private static final int BACKLOG = 4_096;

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
    // More than the calls and streams that are admitted, so that the rest can be told why not.
    http.setMaxConnections(Heap.fit(MAX_CONNECTIONS, CONNECTION_BYTES, 3));
    http.setAcceptCount(BACKLOG);
  }
}
