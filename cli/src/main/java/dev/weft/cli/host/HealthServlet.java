package dev.weft.cli.host;

import dev.weft.gateway.rest.Access;
import dev.weft.gateway.rest.Answers;
import dev.weft.gateway.rest.Probes;
import dev.weft.gateway.system.Health;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Gate;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** All the HTTP that a lone service speaks: the probes. */
final class HealthServlet extends HttpServlet {
  private static final long serialVersionUID = 1;

  private final transient Gate gate;
  private final transient Health health;

  HealthServlet(Gate gate, Health health) {
    this.gate = gate;
    this.health = health;
  }

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    try {
      var _ = Access.admit(gate, request, true);
      if (!Probes.has(request.getRequestURI())) {
        throw ApiException.notFound(
            "NO_SUCH_PATH",
            "This service has only /healthz, /readyz and /livez. The gateway has the API.");
      }
      Probes.serve(request.getRequestURI(), health, response);
    } catch (ApiException e) {
      Answers.error(response, Answers.status(e.code()), e);
    }
  }
}
