package dev.weft.cli.host;

import dev.weft.kit.error.ApiException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** All the HTTP that a lone service speaks: {@code /healthz}, for its container's health check. */
final class HealthServlet extends HttpServlet {
  private static final long serialVersionUID = 1;

  private final transient Runnable checkReady;

  HealthServlet(Runnable checkReady) {
    this.checkReady = checkReady;
  }

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    response.setContentType("text/plain; charset=utf-8");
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
