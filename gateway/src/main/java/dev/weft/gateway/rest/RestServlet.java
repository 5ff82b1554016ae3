package dev.weft.gateway.rest;

import com.google.rpc.Code;
import dev.weft.gateway.api.Api;
import dev.weft.gateway.api.Endpoint;
import dev.weft.gateway.routing.Router;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Gate;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Admits, dispatches and times every HTTP request. */
@SuppressWarnings("serial") // It is never serialised.
public final class RestServlet extends HttpServlet {
  private static final String NO_RPC = "none";

  private final Map<Outcome, Timer> timers = new ConcurrentHashMap<>();
  private final Routes routes;
  private final Transcoder transcoder;
  private final Gate gate;
  private final Runnable checkReady;
  private final MeterRegistry meters;

  private record Outcome(String rpc, int status) {}

  public RestServlet(Api api, Router router, Gate gate, Runnable checkReady, MeterRegistry meters) {
    this.routes = new Routes(api.endpoints());
    this.transcoder = new Transcoder(router);
    this.gate = gate;
    this.checkReady = checkReady;
    this.meters = meters;
  }

  @Override
  protected void service(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    long start = System.nanoTime();
    var exchange = new Exchange(request, response);
    int status;
    try {
      exchange.serve();
      status = response.getStatus();
    } catch (IOException e) {
      status = Answers.status(Code.CANCELLED); // The client left during the answer.
    } catch (RuntimeException e) {
      ApiException refusal = ApiException.from(e);
      status = Answers.status(refusal.code());
      if (!response.isCommitted()) {
        Answers.error(response, status, refusal);
      }
    }
    timers
        .computeIfAbsent(new Outcome(exchange.rpc, status), this::timer)
        .record(System.nanoTime() - start, TimeUnit.NANOSECONDS);
  }

  private Timer timer(Outcome outcome) {
    return Timer.builder("weft.http.requests")
        .description("Time to serve an HTTP request")
        .tags("rpc", outcome.rpc(), "status", Integer.toString(outcome.status()))
        .register(meters);
  }

  /** One request and its answer. */
  private final class Exchange {
    private final HttpServletRequest request;
    private final HttpServletResponse response;
    private final String method;
    private final String path;
    private String rpc = NO_RPC;

    Exchange(HttpServletRequest request, HttpServletResponse response) {
      this.request = request;
      this.response = response;
      // Tomcat drops the body of the answer to a HEAD.
      method = request.getMethod().equals("HEAD") ? "GET" : request.getMethod();
      path = request.getRequestURI();
    }

    void serve() throws IOException {
      boolean open = Pages.has(path) || path.equals("/healthz");
      Gate.Right right = Access.admit(gate, request, open);
      if (right == Gate.Right.READ) {
        response.setHeader(Access.HEADER, "read-only");
      }
      if (!open) {
        call(right);
      } else if (!method.equals("GET")) {
        refuseMethod(List.of("GET"));
      } else if (Pages.has(path)) {
        Pages.serve(path, response);
      } else {
        checkReady.run();
        Answers.json(response, Map.of("status", "SERVING"));
      }
    }

    private void call(Gate.Right right) throws IOException {
      Routes.Match match = routes.match(method, path);
      for (Endpoint endpoint : match.endpoints()) {
        if (endpoint.method().equals(method)) {
          rpc = endpoint.rpc().name();
          right.require(endpoint.rpc().change() ? Gate.Right.CHANGE : Gate.Right.READ, rpc);
          transcoder.serve(endpoint, match.segments(), request, response);
          return;
        }
      }
      refuseMethod(match.endpoints().stream().map(Endpoint::method).toList());
    }

    private void refuseMethod(List<String> methods) throws IOException {
      Set<String> allowed = new TreeSet<>(methods);
      if (allowed.contains("GET")) {
        allowed.add("HEAD");
      }
      String allow = String.join(", ", allowed);
      response.setHeader("Allow", allow);
      Answers.error(
          response,
          HttpServletResponse.SC_METHOD_NOT_ALLOWED,
          ApiException.of(
              Code.UNIMPLEMENTED,
              "METHOD_NOT_ALLOWED",
              "%s does not take %s. It takes %s.".formatted(path, request.getMethod(), allow)));
    }
  }
}
