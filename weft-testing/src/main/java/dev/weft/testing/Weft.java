package dev.weft.testing;

import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/**
 * A running Weft, which any number of threads may call.
 *
 * <p>A path is a resource's name, such as {@code adapters/a}, or starts with a slash, such as
 * {@code /metrics}. JSON may be written with single quotes. A refusal throws {@link WeftException}.
 */
public final class Weft {
  private static final HttpClient HTTP = client().build();

  private static final Pattern SERVER =
      Pattern.compile("(https?://)?([A-Za-z0-9.-]+|\\[[0-9A-Fa-f:]+])(?::(\\d{1,5}))?/?");

  private final HttpClient http;
  private final URI url;
  private final String token;
  private final String grpcTarget;
  private final UfmPorts ufmPorts;

  Weft(URI url, String token, int grpcPort, UfmPorts ufmPorts) {
    this(HTTP, url, token, grpcPort, ufmPorts);
  }

  private Weft(HttpClient http, URI url, String token, int grpcPort, UfmPorts ufmPorts) {
    this.http = http;
    this.url = url;
    this.token = token;
    this.grpcTarget = url.getHost() + ":" + grpcPort;
    this.ufmPorts = ufmPorts;
  }

  /**
   * The one Weft of this JVM. The first call takes the first of these that the environment, or a
   * system property of the same name, has:
   *
   * <ol>
   *   <li>{@code WEFT_SERVER}: the URL of one that runs, with {@code WEFT_TOKEN} or {@code
   *       WEFT_TOKEN_FILE}, and for HTTPS perhaps {@code WEFT_TLS_CA}
   *   <li>{@code WEFT_PROGRAM}: a {@code weft} program to start
   *   <li>{@code WEFT_IMAGE}: an image to start
   *   <li>{@code weft} on the {@code PATH}
   *   <li>the image {@code weft:latest}
   * </ol>
   *
   * What it starts ends with the JVM.
   */
  public static Weft shared() {
    return SharedWeft.get();
  }

  /**
   * A Weft that runs already, and has gRPC on the port after its URL's.
   *
   * @param server a URL or a host. The port is 8470 unless given
   * @param token as a file holds it, or empty if it asks for none
   */
  public static Weft at(String server, String token) {
    Matcher parts = SERVER.matcher(server);
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "\"" + server + "\" is not a Weft's URL, such as http://127.0.0.1:8470.");
    }
    // The HTTP client would refuse it too, but with the token in its message.
    String secret = token.replaceFirst("^\uFEFF", "").strip();
    if (!secret.matches("[!-~]*")) {
      throw new IllegalArgumentException("A token is one word of ASCII characters.");
    }
    String scheme = Objects.requireNonNullElse(parts.group(1), "http://");
    int port = Integer.parseInt(Objects.requireNonNullElse(parts.group(3), "8470"));
    return new Weft(
        URI.create(scheme + parts.group(2) + ":" + port), secret, port + 1, UfmPorts.DIRECT);
  }

  /** The same Weft over HTTPS, with a certificate that an authority in this PEM file has signed. */
  public Weft trusting(Path authorities) {
    try (InputStream in = Files.newInputStream(authorities)) {
      KeyStore store = KeyStore.getInstance("PKCS12");
      store.load(null, null);
      for (Certificate each : CertificateFactory.getInstance("X.509").generateCertificates(in)) {
        store.setCertificateEntry("authority-" + store.size(), each);
      }
      var trust = TrustManagerFactory.getInstance("PKIX");
      trust.init(store);
      SSLContext tls = SSLContext.getInstance("TLS");
      tls.init(null, trust.getTrustManagers(), null);
      URI https = URI.create("https://" + url.getRawAuthority());
      return new Weft(client().sslContext(tls).build(), https, token, url.getPort() + 1, ufmPorts);
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalArgumentException(
          authorities + " is not a PEM file of certificates: " + e, e);
    }
  }

  /** Such as {@code http://127.0.0.1:8470}, with no slash at the end. */
  public URI url() {
    return url;
  }

  /** The bearer token for REST, gRPC and metrics. Empty if this Weft asks for none. */
  public String token() {
    return token;
  }

  /** The host and port of gRPC, which has TLS if {@link #url} has. */
  public String grpcTarget() {
    return grpcTarget;
  }

  /** Makes a fabric from the body of {@code POST /v1/fabrics}: {@code {'torus': {}}}. */
  public Fabric generate(String json) {
    JsonObject request = parse(json);
    if (!request.has("id")) {
      request.addProperty("id", newId());
    }
    return new Fabric(this, post("fabrics", request));
  }

  /** Makes a fabric from the output of {@code ibnetdiscover}, or another form that Weft reads. */
  public Fabric importTopology(byte[] file) {
    String answer = send("POST", "fabrics:import?id=" + newId(), BodyPublishers.ofByteArray(file));
    return new Fabric(this, parse(answer));
  }

  public JsonObject get(String path) {
    return parse(text(path));
  }

  /** Gets what is not JSON, such as metrics or an export. */
  public String text(String path) {
    return send("GET", path, BodyPublishers.noBody());
  }

  public JsonObject post(String path, String json) {
    return post(path, parse(json));
  }

  public JsonObject post(String path, JsonObject body) {
    return parse(send("POST", path, BodyPublishers.ofString(body.toString())));
  }

  public void delete(String path) {
    send("DELETE", path, BodyPublishers.noBody());
  }

  void deleteIfThere(String path) {
    try {
      delete(path);
    } catch (WeftException e) {
      if (e.status() != 404) {
        throw e;
      }
    }
  }

  URI urlOf(String path) {
    return URI.create(url + (path.startsWith("/") ? "" : "/v1/") + path.replace(" ", "%20"));
  }

  UfmPorts ufmPorts() {
    return ufmPorts;
  }

  /** Unique among all runs that share a server. */
  static String newId() {
    return "test-" + UUID.randomUUID();
  }

  private static HttpClient.Builder client() {
    return HttpClient.newBuilder()
        .version(HttpClient.Version.HTTP_1_1)
        .proxy(HttpClient.Builder.NO_PROXY)
        .connectTimeout(Duration.ofSeconds(10));
  }

  private static JsonObject parse(String json) {
    try {
      return JsonParser.parseString(json).getAsJsonObject();
    } catch (JsonParseException | IllegalStateException e) {
      throw new IllegalArgumentException("This is not a JSON object: %.200s".formatted(json), e);
    }
  }

  private String send(String method, String path, BodyPublisher body) {
    URI target = urlOf(path);
    var request =
        HttpRequest.newBuilder(target).timeout(Duration.ofMinutes(5)).method(method, body);
    if (!token.isEmpty()) {
      request.header("Authorization", "Bearer " + token);
    }
    try {
      var answer = http.send(request.build(), HttpResponse.BodyHandlers.ofString());
      if (answer.statusCode() != 200) {
        throw WeftException.of(method + " " + target, answer.statusCode(), answer.body());
      }
      return answer.body();
    } catch (IOException e) {
      throw new UncheckedIOException("No Weft answers at " + url + ": " + e, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted in " + method + " " + target, e);
    }
  }
}
