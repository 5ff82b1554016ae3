package dev.weft.cli.host;

import dev.weft.gateway.rest.Access;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Gate;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** All the HTTP that a lone service speaks: {@code /healthz}, for its container's health check. */
final class HealthServlet extends HttpServlet {
  private static final long serialVersionUID = 1;

  private final transient Gate gate;
  private final transient Runnable checkReady;

  HealthServlet(Gate gate, Runnable checkReady) {
    this.gate = gate;
    this.checkReady = checkReady;
  }

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    response.setContentType("text/plain; charset=utf-8");
    try {
      var _ = Access.admit(gate, request, true);
    } catch (ApiException e) {
      response.setStatus(HttpServletResponse.SC_FORBIDDEN);
      response.getWriter().println(e.getMessage());
      return;
    }
    if (!request.getRequestURI().equals("/healthz")) {
      response.setStatus(HttpServletResponse.SC_NOT_FOUND);
      response.getWriter().println("This service has only /healthz. The gateway has the API.");
      return;
    }
    try {
      checkReady.run();
      response.getWriter().println("ok");
    } catch (ApiException e) {
      response.setStatus(HttpServletResponse.SC_SERVICE_UNAVAILABLE);
      response.getWriter().println(e.getMessage());
    }
  }
}
