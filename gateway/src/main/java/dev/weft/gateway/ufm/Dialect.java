package dev.weft.gateway.ufm;

import static dev.weft.gateway.json.JsonWriter.object;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.rpc.Code;
import dev.weft.api.internal.v1.UfmAdmission;
import dev.weft.api.internal.v1.UfmCredentials;
import dev.weft.api.internal.v1.UfmDoorList;
import dev.weft.gateway.json.JsonWriter;
import dev.weft.gateway.rest.Answers;
import dev.weft.gateway.rest.HttpCall;
import dev.weft.kit.call.Drain;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.limit.Admission;
import io.grpc.Channel;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.util.Base64;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ValveBase;
import org.apache.coyote.ActionCode;
import tools.jackson.core.exc.JacksonIOException;

/** Takes each request of one endpoint through its faults and its login to its answer. */
final class Dialect extends ValveBase {
  private static final String SCHEME = "Basic ";

  private final UfmDoorList.Door door;
  private final Channel fabricService;
  private final Drain drain;
  private final MeterRegistry meters;

  Dialect(UfmDoorList.Door door, Channel fabricService, Drain drain, MeterRegistry meters) {
    this.drain = drain;
    this.door = door;
    this.fabricService = fabricService;
    this.meters = meters;
  }

  @Override
  public void invoke(Request request, Response response) throws IOException {
    // Closing the call ends a stream that the client did not read to its end.
    try (var call = new HttpCall(request, response, drain)) {
      answer(call, request, response);
    }
  }

  private void answer(HttpCall call, Request request, Response response) {
    try (var room = new Admission()) {
      var _ = call.admit();
      serve(request, response, room);
    } catch (JacksonIOException clientGone) {
      response.getCoyoteResponse().action(ActionCode.CLOSE_NOW, null);
    } catch (RuntimeException e) {
      ApiException refusal = ApiException.from(e);
      if (response.isCommitted()) {
        // Half a list must not look like a whole one.
        response.getCoyoteResponse().action(ActionCode.CLOSE_NOW, null);
      } else {
        response.resetBuffer();
        Answers.advise(response, refusal);
        refuse(response, Answers.status(refusal.code()), refusal.getMessage());
      }
    } finally {
      Counter.builder("weft.ufm.requests")
          .description("Requests to UFM endpoints")
          .tag("status", Integer.toString(response.getStatus()))
          .register(meters)
          .increment();
    }
  }

  private void serve(Request request, Response response, Admission room) {
    if (response.isError()) {
      response.setSuspended(false);
      refuse(response, response.getStatus(), "The request is not well-formed HTTP/1.1.");
      return;
    }
    var call = new Call(request, response, door, fabricService, room);
    if (request.getHeader("Origin") != null) {
      // A browser would add the credentials that it remembers.
      throw ApiException.of(
          Code.PERMISSION_DENIED, "FOREIGN_ORIGIN", "Web pages may not call this endpoint.");
    }
    UfmAdmission admission = call.fabric().admit(credentials(request, call.isByToken()));
    if (admission.getDelayMillis() > 0) {
      room.stay();
    }
    pause(admission.getDelayMillis());
    if (admission.getErrorStatus() != 0) {
      refuse(response, admission.getErrorStatus(), admission.getFault() + " failed this request.");
    } else if (admission.getAccepted()) {
      send(response, Operations.run(call));
    } else {
      response.setHeader("WWW-Authenticate", "Basic realm=\"ufm\"");
      refuse(
          response,
          401,
          "The credentials are missing or wrong. /ufmRest takes the user and password, and"
              + " /ufmRestV3 takes \"Authorization: Basic TOKEN\".");
    }
  }

  private UfmCredentials credentials(Request request, boolean byToken) {
    var shown = UfmCredentials.newBuilder().setDoor(door.getUid());
    String header = request.getHeader("Authorization");
    if (header == null || !header.regionMatches(true, 0, SCHEME, 0, SCHEME.length())) {
      return shown.build();
    }
    String secret = header.substring(SCHEME.length()).strip();
    if (byToken) {
      return shown.setToken(secret).build();
    }
    try {
      String[] login = new String(Base64.getDecoder().decode(secret), UTF_8).split(":", 2);
      return shown.setUsername(login[0]).setPassword(login.length < 2 ? "" : login[1]).build();
    } catch (IllegalArgumentException notBase64) {
      return shown.build();
    }
  }

  private static void pause(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      throw Waits.interrupted();
    }
  }

  private static void refuse(Response response, int status, String message) {
    response.setStatus(status);
    send(response, object("error", message));
  }

  private static void send(Response response, Object answer) {
    Answers.setType(response, "application/json");
    try {
      JsonWriter.stream(answer, response.getOutputStream());
    } catch (IOException e) {
      throw JacksonIOException.construct(e);
    }
  }
}
