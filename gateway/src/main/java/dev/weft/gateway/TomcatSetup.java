package dev.weft.gateway;

import dev.weft.gateway.rest.GatewayValve;
import org.apache.catalina.Container;
import org.apache.catalina.Lifecycle;
import org.apache.catalina.Valve;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.core.StandardHost;
import org.apache.catalina.valves.ErrorReportValve;
import org.apache.coyote.http11.AbstractHttp11Protocol;

/** What the gateway's servlet needs of Tomcat. */
public final class TomcatSetup {
  private static final String UNENCODED_CHARACTERS = "\"<>[]^`{|}";
  private static final int MAX_SWALLOWED_BYTES = 256 << 20;

  private TomcatSetup() {}

  /** Sets up a connector, and the host behind it. Call it before Tomcat starts. */
  public static void configure(Connector connector) {
    // By then the host exists, and Spring Boot has applied its own defaults.
    connector.addLifecycleListener(
        event -> {
          if (event.getType().equals(Lifecycle.BEFORE_INIT_EVENT)) {
            configureProtocol(connector);
            for (Container host : connector.getService().getContainer().findChildren()) {
              installValve((StandardHost) host);
            }
          }
        });
  }

  private static void configureProtocol(Connector connector) {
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

  private static void installValve(StandardHost host) {
    for (Valve valve : host.getPipeline().getValves()) {
      if (valve instanceof ErrorReportValve) {
        host.getPipeline().removeValve(valve);
      }
    }
    host.setErrorReportValveClass(GatewayValve.class.getName());
    host.getPipeline().addValve(new GatewayValve());
  }
}
