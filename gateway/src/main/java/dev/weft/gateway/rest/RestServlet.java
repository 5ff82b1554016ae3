package dev.weft.gateway.rest;

import com.google.rpc.Code;
import dev.weft.gateway.api.Api;
import dev.weft.gateway.api.Endpoint;
import dev.weft.gateway.routing.Router;
import dev.weft.gateway.system.Health;
import dev.weft.kit.call.CallLog;
import dev.weft.kit.call.Drain;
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
  private final Health health;
  private final Drain drain;
  private final CallLog log;
  private final MeterRegistry meters;

  private record Outcome(String rpc, int status) {}

  public RestServlet(
      Api api,
      Router router,
      Gate gate,
      Health health,
      Drain drain,
      CallLog log,
      MeterRegistry meters) {
    this.routes = new Routes(api.endpoints());
    this.transcoder = new Transcoder(router);
    this.gate = gate;
    this.health = health;
    this.drain = drain;
    this.log = log;
    this.meters = meters;
  }

  @Override
  protected void service(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    try (var call = new HttpCall(request, response, drain)) {
      answer(new Exchange(request, response, call), response);
    }
  }

  private void answer(Exchange exchange, HttpServletResponse response) throws IOException {
    long start = System.nanoTime();
    int status;
    try {
      exchange.serve();
      status = response.getStatus();
      exchange.ended(exchange.code, "", start);
    } catch (IOException e) {
      status = Answers.status(Code.CANCELLED);
      exchange.ended(Code.CANCELLED, "The client left during the answer.", start);
    } catch (RuntimeException e) {
      ApiException refusal = ApiException.from(e);
      status = Answers.status(refusal.code());
      exchange.ended(refusal.code(), refusal.getMessage(), start);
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
    private final HttpCall http;
    private final String method;
    private final String path;
    private String rpc = NO_RPC;
    private Code code = Code.OK;

    Exchange(HttpServletRequest request, HttpServletResponse response, HttpCall http) {
      this.http = http;
      this.request = request;
      this.response = response;
      // Tomcat drops the body of the answer to a HEAD.
      method = request.getMethod().equals("HEAD") ? "GET" : request.getMethod();
      path = request.getRequestURI();
    }

    void serve() throws IOException {
      boolean open = Pages.has(path) || Probes.has(path);
      Gate.Right right = Access.admit(gate, request, open);
      if (right == Gate.Right.READ) {
        response.setHeader(Access.HEADER, "read-only");
      }
      if (!open) {
        call(right);
      } else if (!method.equals("GET")) {
        refuseMethod(List.of("GET"));
      } else if (Pages.has(path)) {
        Pages.serve(path, request, response);
      } else {
        Probes.serve(path, health, response);
      }
    }

    void ended(Code end, String message, long startNanos) {
      boolean noRpc = rpc.equals(NO_RPC);
      log.ended(
          noRpc ? method + " " + path : rpc, noRpc && Probes.has(path), end, message, startNanos);
    }

    private void call(Gate.Right right) throws IOException {
      Routes.Match match = routes.match(method, path);
      for (Endpoint endpoint : match.endpoints()) {
        if (endpoint.method().equals(method)) {
          rpc = endpoint.rpc().name();
          right.require(endpoint.rpc().needsAdmin() ? Gate.Right.CHANGE : Gate.Right.READ, rpc);
          http.admit().calls(endpoint.rpc().grpc());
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
      code = Code.UNIMPLEMENTED;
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
