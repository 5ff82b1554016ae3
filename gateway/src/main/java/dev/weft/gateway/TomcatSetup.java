package dev.weft.gateway;

import dev.weft.gateway.rest.GatewayValve;
import dev.weft.gateway.rest.HttpSetup;
import org.apache.catalina.Container;
import org.apache.catalina.Lifecycle;
import org.apache.catalina.Valve;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.core.StandardHost;
import org.apache.catalina.valves.ErrorReportValve;

/** What the gateway's servlet needs of Tomcat. */
public final class TomcatSetup {
  private TomcatSetup() {}

  /** Sets up a connector, and the host behind it. Call it before Tomcat starts. */
  public static void configure(Connector connector) {
    // By then the host exists, and Spring Boot has applied its own defaults.
    connector.addLifecycleListener(
        event -> {
          if (event.getType().equals(Lifecycle.BEFORE_INIT_EVENT)) {
            HttpSetup.configure(connector);
            for (Container host : connector.getService().getContainer().findChildren()) {
              installValve((StandardHost) host);
            }
          }
        });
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
