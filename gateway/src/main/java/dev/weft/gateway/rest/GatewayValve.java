package dev.weft.gateway.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.rpc.Code;
import dev.weft.kit.error.ApiException;
import jakarta.servlet.ServletException;
import java.io.IOException;
import java.io.Writer;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ErrorReportValve;
import org.jspecify.annotations.Nullable;

/** Gives the servlet its {@link ClientSocket}, and Tomcat's own errors the API's shape. */
public final class GatewayValve extends ErrorReportValve {
  @Override
  public void invoke(Request request, Response response) throws IOException, ServletException {
    request.setAttribute(ClientSocket.ATTRIBUTE, new ClientSocket(request.getCoyoteRequest()));
    super.invoke(request, response);
  }

  @Override
  protected void report(Request request, Response response, @Nullable Throwable failure) {
    int status = response.getStatus();
    if (status < 400 || response.getContentWritten() > 0 || !response.setErrorReported()) {
      return;
    }
    try {
      response.setContentType(Answers.JSON);
      response.setCharacterEncoding(UTF_8);
      Writer body = response.getReporter();
      if (body != null) {
        body.write(new String(Answers.errorBody(response, status, explain(status)), UTF_8));
        response.finishResponse();
      }
    } catch (IOException e) {
      getContainer().getLogger().debug("The client left before its error was sent", e);
    }
  }

  private static ApiException explain(int status) {
    return switch (status) {
      case 404 -> Routes.noSuchPath("this path");
      case 500 ->
          ApiException.of(Code.INTERNAL, "INTERNAL", "The HTTP server failed; see its log.");
      case 503 -> ApiException.unavailable("NOT_SERVING", "Weft is starting or shutting down.");
      case 417, 501, 505 ->
          ApiException.of(
              Code.UNIMPLEMENTED,
              "UNSUPPORTED_HTTP",
              "This port speaks plain HTTP/1.1. gRPC has a port of its own.");
      default ->
          ApiException.invalidArgument(
              "MALFORMED_HTTP",
              "The request is not well-formed HTTP. Percent-encode the URL, keep it and the"
                  + " headers under 8 KiB, and send the whole body.");
    };
  }
}
