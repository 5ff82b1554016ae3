package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.Program;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.Ufm;
import dev.weft.it.rig.WeftUp;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** An endpoint's life, and who a UFM endpoint lets in. */
class EndpointsTest {
  private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");
  private static final String VERSION = "/app/ufm_version";
  private static final String SMALL = "{'fatTree': {'radix': 4, 'hosts': 4}}";
  private static final String ON_PORT =
      "{'id': '%s', 'ufm': {'port': %d, 'username': 'u', 'password': 'p'}}";

  @Test
  void aTakenPortOrIdLeavesNothingAndADeleteFreesThePort() throws IOException {
    Rest rest = WeftUp.shared().rest();
    String fabric = name(rest.post("fabrics", SMALL));
    String endpoints = fabric + "/endpoints";
    int port = Program.freePorts();
    try (var _ = new ServerSocket(port, 1, LOOPBACK)) {
      rest.tryPost(endpoints, ON_PORT, "a", port).refused(409, "TCP port " + port);
    }
    rest.tryPost(endpoints, "{'ufm': {'port': %d, 'username': 'u'}}", port)
        .refused(400, "password");
    String unquoted = "{'ufm': {'port': %d, 'username': 'u', 'password': 123456}}";
    assertThat(rest.tryPost(endpoints, unquoted, port).refused(400, "string").toString())
        .doesNotContain("123456");
    assertThat(rest.list(endpoints)).isEmpty();

    JsonNode made = rest.post(endpoints, ON_PORT, "a", port);
    assertThat(made.get("state").asString()).isEqualTo("LISTENING");
    assertThat(made.at("/ufm/password").asString()).isEmpty();
    rest.tryPost(endpoints, ON_PORT, "b", port).refused(409, name(made));
    rest.tryPost(endpoints, ON_PORT, "a", port + 1).refused(409, "already exists");
    assertThat(rest.list(endpoints)).containsExactly(made);

    rest.delete(name(made));
    assertThatThrownBy(() -> new Socket(LOOPBACK, port)).isInstanceOf(ConnectException.class);
    rest.post(endpoints, ON_PORT, "a", port);
    rest.delete(fabric);
    String next = name(rest.post("fabrics", SMALL));
    rest.post(next + "/endpoints", ON_PORT, "a", port);
    rest.delete(next);
  }

  @Test
  void eachPrefixTakesOnlyItsOwnCredentials() throws IOException {
    Rest rest = WeftUp.shared().rest();
    String fabric = name(rest.post("fabrics", SMALL));
    Ufm ufm = Ufm.open(rest, fabric, "");
    String token = ufm.withNewToken().http().headers().get("Authorization");
    ufm.as("ufmRestV3", token).get(VERSION);

    for (Ufm stranger :
        List.of(
            ufm.as("ufmRest", ""),
            ufm.as("ufmRest", "Basic !"),
            ufm.as("ufmRest", Ufm.basic("admin:wrong")),
            ufm.as("ufmRest", Ufm.basic("root:" + Ufm.PASSWORD)),
            ufm.as("ufmRest", token),
            ufm.as("ufmRestV3", Ufm.LOGIN),
            ufm.as("ufmRestV3", token.replace("Basic", "Bearer")),
            Ufm.open(rest, fabric, "").as("ufmRestV3", token))) {
      assertThat(stranger.http().tryGet(VERSION).status()).isEqualTo(401);
    }
    assertThat(ufm.http().with("Origin", "http://a.example").tryGet(VERSION).status())
        .isEqualTo(403);
    for (String garbage : List.of("\1\2 nonsense\r\n\r\n", "GET /ufmRest/%zz HTTP/1.0\r\n\r\n")) {
      try (var socket = new Socket(LOOPBACK, ufm.port())) {
        socket.setSoTimeout(30_000);
        socket.getOutputStream().write(garbage.getBytes(UTF_8));
        assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
            .startsWith("HTTP/1.1 400");
      }
    }
    ufm.get(VERSION);
    assertThat(rest.tryGet("/metrics").body()).containsPattern("weft_ufm_requests_total.*\"400\"");
    rest.delete(fabric);
  }

  @Test
  void endpointsOutliveAKillAndWaitForAPortThatWasTakenMeanwhile(@TempDir Path data)
      throws Exception {
    try (var weft = new WeftUp("--data", data.toString())) {
      Rest rest = weft.rest();
      String fabric = name(rest.post("fabrics", SMALL));
      Ufm secure = Ufm.open(rest, fabric, "'tls': true,");
      Ufm blocked = Ufm.open(rest, fabric, "");
      Ufm plain = Ufm.open(rest, fabric, "");
      Ufm byToken = plain.withNewToken();
      String certificate = rest.get(secure.endpoint()).get("certificate").asString();
      String job = startJobOverTls(secure, certificate);
      assertThat(job).matches("/ufmRest/jobs/\\d+");
      plain.call("POST", "/resources/pkeys/add", "{'pkey': '0x5', 'ip_over_ib': false}");
      plain.call("DELETE", "/app/events/" + plain.get("/app/events").at("/0/id"), "");
      rest.post(
          fabric + "/faults",
          "{'endpoint': '%s', 'apiError': {'status': 418}}",
          blocked.endpoint());
      JsonNode events = plain.get("/app/events");

      weft.program().kill();
      try (var _ = new ServerSocket(blocked.port(), 1, LOOPBACK)) {
        weft.killAndRestart();
        assertThat(byToken.get("/resources/pkeys/0x5").get("ip_over_ib").asBoolean()).isFalse();
        assertThat((Object) plain.get("/app/events")).isEqualTo(events);
        assertThat(overTls(secure, certificate, job, null).body()).contains("Completed");
        await()
            .untilAsserted(
                () ->
                    assertThat(rest.get(blocked.endpoint()).toString())
                        .contains("RETRYING", "TCP port " + blocked.port()));
      }
      await()
          .atMost(Duration.ofSeconds(60))
          .until(() -> rest.get(blocked.endpoint()).get("state").asString().equals("LISTENING"));
      assertThat(blocked.http().tryGet(VERSION).status()).isEqualTo(418);

      String token = byToken.http().headers().get("Authorization").replace("Basic ", "");
      assertThat(weft.program().output()).doesNotContain(Ufm.PASSWORD, token);
      assertThat(isOnDisk(data, certificate.lines().toList().get(1))).isTrue();
      assertThat(isOnDisk(data, Ufm.PASSWORD) || isOnDisk(data, token)).isFalse();
    }
  }

  private static String startJobOverTls(Ufm ufm, String certificate) throws Exception {
    String action = "{\"action\": \"mark_device_healthy\", \"object_ids\": [\"host00001\"]}";
    HttpResponse<String> answer = overTls(ufm, certificate, "/ufmRest/actions", action);
    assertThat(answer.statusCode()).as(answer.body()).isEqualTo(202);
    return answer.headers().firstValue("Location").orElseThrow();
  }

  /** Trusts only the given certificate. Posts the body, if there is one. */
  private static HttpResponse<String> overTls(Ufm ufm, String certificate, String path, String body)
      throws Exception {
    KeyStore trusted = KeyStore.getInstance("PKCS12");
    trusted.load(null, null);
    trusted.setCertificateEntry(
        "ufm",
        CertificateFactory.getInstance("X.509")
            .generateCertificate(new ByteArrayInputStream(certificate.getBytes(UTF_8))));
    var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(trusted);
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(null, trust.getTrustManagers(), null);
    var request =
        HttpRequest.newBuilder(URI.create("https://127.0.0.1:" + ufm.port() + path))
            .timeout(Duration.ofSeconds(60))
            .header("Authorization", Ufm.LOGIN);
    if (body != null) {
      request.POST(HttpRequest.BodyPublishers.ofString(body));
    }
    try (HttpClient client = HttpClient.newBuilder().sslContext(tls).build()) {
      return client.send(request.build(), HttpResponse.BodyHandlers.ofString());
    }
  }

  /** Searches PostgreSQL's write-ahead log, which has every row that was committed. */
  private static boolean isOnDisk(Path data, String text) throws IOException {
    try (Stream<Path> files =
        Files.find(
            data, 5, (file, kind) -> kind.isRegularFile() && file.getParent().endsWith("pg_wal"))) {
      for (Path file : files.toList()) {
        if (Files.readString(file, StandardCharsets.ISO_8859_1).contains(text)) {
          return true;
        }
      }
      return false;
    }
  }
}
