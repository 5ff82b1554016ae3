package dev.weft.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import java.net.URI;
import java.util.Base64;
import java.util.UUID;

/**
 * UFM's REST API for one fabric, over plain HTTP.
 *
 * @param url as the test reaches it, without {@code /ufmRest}
 */
public record Ufm(URI url, String username, String password) {
  /** The value of the {@code Authorization} header. */
  public String authorization() {
    return "Basic "
        + Base64.getEncoder().encodeToString((username + ":" + password).getBytes(UTF_8));
  }

  /** Takes the first port that Weft can listen on, so other JVMs may be doing the same. */
  static Ufm open(Fabric fabric) {
    String username = "test";
    String password = UUID.randomUUID().toString();
    var door = new JsonObject();
    door.addProperty("username", username);
    door.addProperty("password", password);
    var request = new JsonObject();
    request.addProperty("id", "ufm");
    request.add("ufm", door);
    Weft weft = fabric.weft();
    UfmPorts ports = weft.ufmPorts();
    for (int port = UfmPorts.FIRST; port <= ports.last(); port++) {
      door.addProperty("port", port);
      try {
        weft.post(fabric.name() + "/endpoints", request);
        String address = weft.url().getHost() + ":" + ports.published().applyAsInt(port);
        return new Ufm(URI.create("http://" + address), username, password);
      } catch (WeftException e) {
        if (!e.reason().equals("ADDRESS_IN_USE")) {
          throw e;
        }
      }
    }
    throw new IllegalStateException(
        "The ports for UFM endpoints, %d to %d, are all taken. Run fewer such tests at once."
            .formatted(UfmPorts.FIRST, ports.last()));
  }
}
