package dev.weft.it.access;

import static io.grpc.Status.Code.OK;
import static io.grpc.Status.Code.PERMISSION_DENIED;
import static io.grpc.Status.Code.UNAUTHENTICATED;
import static io.grpc.Status.Code.UNIMPLEMENTED;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Maps;
import dev.weft.gateway.Gateway;
import dev.weft.gateway.api.Api;
import dev.weft.gateway.api.Endpoint;
import dev.weft.gateway.api.Rpc;
import dev.weft.it.cli.Run;
import dev.weft.it.rig.Cluster;
import dev.weft.it.rig.Program;
import dev.weft.it.rig.Prometheus;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.Gate;
import dev.weft.kit.rpc.Token;
import dev.weft.kit.rpc.Trust;
import dev.weft.testing.Weft;
import io.grpc.Status;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.Certificate;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Four processes with every token, and TLS on every port. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SecureClusterTest {
  private static final String READ_TOKEN = "a-token-that-only-reads";
  private static final String WRONG_TOKEN = "a-token-of-another-weft";
  private static final String UFM_PASSWORD = "theUfmPassword";
  private static final String SERVICES = "weft.internal";
  private static final Api API = Api.load();

  /** What a reader may call, told by name, and so not by the rule that Weft goes by. */
  private static final Pattern READ =
      Pattern.compile("(?!ListReceipts)(Get|List|Watch|Read|Download|Export|Trace|Analyze)[A-Z].*");

  /** Their answers hold the time, or count the calls. */
  private static final Pattern NEVER_THE_SAME =
      Pattern.compile("GetMetrics|GetCableActivity|GetTraffic");

  @TempDir static Path folder;
  private static Authority authority;
  private static Authority.Pair front;
  private static Authority.Pair back;
  private static Trust trust;
  private static Cluster cluster;
  private static Caller admin;
  private static Caller reader;
  private static Caller nobody;
  private static Caller stranger;
  private static Caller service;
  private static Scene scene;

  @BeforeAll
  @Timeout(value = 5, unit = TimeUnit.MINUTES)
  static void start() throws Exception {
    authority = new Authority(folder, "ca");
    front = authority.issue("front", "127.0.0.1", "EC");
    back = authority.issue("back", SERVICES, "EC");
    trust = Trust.read(authority.file, SERVICES);
    Path asNotepadSavesIt =
        Files.writeString(folder.resolve("reader"), "\uFEFF" + READ_TOKEN + "\r\n");
    cluster =
        Cluster.in(folder)
            .ownPostgres()
            .options("all", "--log-level=debug")
            .options("all", "--tls-ca=" + authority.file, "--tls-name=" + SERVICES)
            .options("fabric", back.options())
            .options("device", back.options())
            .options("cm", back.options())
            .options("gateway", front.options())
            .options("gateway", "--read-token-file=" + asNotepadSavesIt)
            .start();
    admin = new Caller(cluster.token(), cluster.port(), trust);
    reader = new Caller(READ_TOKEN, cluster.port(), trust);
    nobody = new Caller("", cluster.port(), trust);
    stranger = new Caller(WRONG_TOKEN, cluster.port(), trust);
    service = new Caller(Cluster.SERVICE_TOKEN, cluster.port(), trust);
    await()
        .atMost(Duration.ofMinutes(3))
        .ignoreException(IllegalStateException.class)
        .untilAsserted(() -> nobody.send("GET", "/healthz", "").ok());
    scene = new Scene(admin);
  }

  @AfterAll
  static void stop() {
    try (var _ = cluster) {
      callers().forEach(Caller::close);
    }
  }

  @Test
  void everyPublicRpcNeedsAUsersTokenAndEachChangeTheAdmins() {
    for (Endpoint endpoint : API.endpoints()) {
      String path = Scene.anyPath(endpoint);
      for (Caller caller : List.of(nobody, stranger, service)) {
        caller.send(endpoint.method(), path, "").refused(401, "token");
      }
      Rest.Answer answer = reader.send(endpoint.method(), path, "");
      if (READ.matcher(endpoint.rpc().name()).matches()) {
        assertThat(answer.status()).as(path).isIn(200, 400, 404);
      } else {
        answer.refused(403, "read-only", endpoint.rpc().name());
      }
    }
    for (Rpc rpc : API.rpcs()) {
      String name = rpc.grpc().getFullMethodName();
      for (Caller caller : List.of(nobody, stranger, service)) {
        assertThat(caller.grpc(cluster.port(), name)).as(name).isEqualTo(UNAUTHENTICATED);
      }
      Status.Code code = reader.grpc(cluster.port(), name);
      assertThat(code).as(name).isNotEqualTo(UNAUTHENTICATED);
      assertThat(code == PERMISSION_DENIED).as(name).isEqualTo(!READ.matcher(rpc.name()).matches());
    }
    for (String version : List.of("v1", "v1alpha")) {
      String name = "grpc.reflection." + version + ".ServerReflection/ServerReflectionInfo";
      assertThat(nobody.grpc(cluster.port(), name)).isEqualTo(UNAUTHENTICATED);
      assertThat(reader.grpc(cluster.port(), name)).isEqualTo(OK);
    }
  }

  @Test
  void noUsersTokenOpensAServiceOrAnInternalRpc() {
    List<String> all = new ArrayList<>();
    for (var file : API.files().getFileList()) {
      for (var each : file.getServiceList()) {
        each.getMethodList()
            .forEach(
                rpc -> all.add(file.getPackage() + "." + each.getName() + "/" + rpc.getName()));
      }
    }
    assertThat(all).contains("weft.internal.v1.WorkerService/Join", "weft.v1.QpService/StreamWork");
    for (String name : all) {
      List<Status.Code> codes = new ArrayList<>();
      for (String process : List.of("fabric", "device", "cm")) {
        Stream.of(nobody, admin, reader)
            .forEach(each -> codes.add(each.grpc(cluster.port(process), name)));
      }
      assertThat(codes).as(name).isSubsetOf(UNAUTHENTICATED, UNIMPLEMENTED);
      if (name.startsWith("weft.internal.")) {
        assertThat(codes).as(name).contains(UNAUTHENTICATED);
        assertThat(admin.grpc(cluster.port(), name)).as(name).isEqualTo(UNIMPLEMENTED);
      }
    }
    assertThat(service.grpc(cluster.port("cm"), "weft.internal.v1.TelemetryService/CheckReady"))
        .isEqualTo(OK);
  }

  @Test
  @Order(1)
  void whatAReaderIsLetToCallChangesNothing() throws SQLException {
    // The scene's last packets, and the workers' reports of them, may still be on their way.
    var stored = new AtomicReference<Map<String, String>>(Map.of());
    await()
        .atMost(Duration.ofMinutes(1))
        .during(Duration.ofSeconds(3))
        .until(() -> stored.getAndSet(steady(tables())).equals(stored.get()));

    List<Endpoint> allowed =
        API.endpoints().stream()
            .filter(each -> reader.send(each.method(), Scene.anyPath(each), "").status() != 403)
            .toList();
    Map<String, String> first = readAll(allowed);

    assertThat(allowed).hasSizeGreaterThan(60);
    assertThat(Maps.difference(first, readAll(allowed)).entriesDiffering()).isEmpty();
    assertThat(Maps.difference(stored.get(), steady(tables())).entriesDiffering()).isEmpty();
    scene.assertNothingWasUsedUp();
  }

  @Test
  void theClientsVerifyTheCertificateAndSayWhatIsWrong() throws Exception {
    String ca = " --tls-ca=" + authority.file;
    String asReader = " --token-file=" + folder.resolve("reader");
    String host = "127.0.0.1:" + cluster.port();
    assertThat(weft(host, "fabric list" + ca + asReader).ok()).contains("INFINIBAND");
    weft(host, "fabric delete a" + ca + asReader).fails(1, "read-only");
    weft(host, "fabric list").fails(5, "https://");
    weft("https://" + host, "fabric list").fails(5, "--tls-ca");
    weft(host, "fabric list --tls-ca=" + new Authority(folder, "other").file).fails(5, "--tls-ca");
    weft("localhost:" + cluster.port(), "fabric list" + ca).fails(5, "another name");
    weft("127.0.0.1:" + WeftUp.shared().port(), "fabric list" + ca).fails(5, "does not speak TLS");

    admin.post("listeners", "{'adapter': 'a', 'port': 7174, 'responder': 'RPING'}");
    weft(host, "rping -c -a a --adapter x-ib -C 2 -V --token-file=" + folder.resolve("token") + ca)
        .ok();

    Weft library =
        Weft.at(host, Files.readString(folder.resolve("reader"))).trusting(authority.file);
    assertThat(library.get("fabrics/a").get("name").getAsString()).isEqualTo("fabrics/a");
    assertThatThrownBy(() -> library.delete("fabrics/a")).hasMessageContaining("read-only");
  }

  @Test
  void aServiceThatIsCalledTheWrongWayIsNamedWithTheCause() throws Exception {
    Trust other = Trust.read(new Authority(folder, "unknown").file, SERVICES);
    assertGatewaySays(other, "no trusted authority");
    assertGatewaySays(new Trust(trust.manager(), null), "another name");
    assertGatewaySays(null, "its callers need --tls-ca");
  }

  @Test
  void aRenewedCertificateIsTakenUpOnBothPortsOnceItsKeyIsThere() throws Exception {
    Authority.Pair renewed = authority.issue("renewed", "127.0.0.1", "RSA");
    Certificate old = served(cluster.port());

    Files.write(front.certificate(), Files.readAllBytes(renewed.certificate()));
    cluster.program("gateway").awaitOutput("is not the key of");
    assertThat(List.of(served(cluster.port()), served(cluster.port() + 1))).containsOnly(old);

    Files.copy(front.key(), folder.resolve("old.key"));
    Files.write(front.key(), Files.readAllBytes(renewed.key()));
    cluster.program("gateway").awaitOutput("Took up a certificate");
    assertThat(List.of(served(cluster.port()), served(cluster.port() + 1)))
        .containsOnly(
            Trust.certificates(folder, Files.readString(renewed.certificate())).getFirst());
    admin.get("fabrics/a");
  }

  @Test
  @Tag("interop")
  void theHealthCheckAndPrometheusSpeakTls() throws Exception {
    for (int port : List.of(cluster.port(), cluster.port("cm"), WeftUp.shared().port())) {
      new Program(Program.ROOT, Map.of(), List.of("deploy/healthcheck", "" + port)).succeeded();
    }
    String access =
        "tls_config: {ca_file: %s}, authorization: {type: Bearer, credentials: %s}"
            .formatted(authority.file, READ_TOKEN);
    var prometheus = new Prometheus(Program.freePorts());
    String settings =
        """
        global: {scrape_interval: 2s}
        scrape_configs:
          - {job_name: weft, %s, http_sd_configs: [{url: "https://127.0.0.1:%d/v1/prometheus/targets", %s}]}
        """
            .formatted(access, cluster.port(), access);
    try (var _ = prometheus.startWith(settings, folder)) {
      await()
          .atMost(Duration.ofMinutes(1))
          .ignoreExceptions()
          .untilAsserted(() -> assertThat(prometheus.query("up", "fabric")).containsEntry("a", 1L));
    }
  }

  /** Last, so that it sees what all the others have caused. */
  @Test
  @Order(Integer.MAX_VALUE)
  void noSecretShowsAnywhere() throws Exception {
    List<String> secrets = new ArrayList<>(useUfm());
    String databasePassword = cluster.jdbcUrl().replaceFirst(".*password=([^&]*).*", "$1");
    secrets.addAll(
        List.of(cluster.token(), READ_TOKEN, WRONG_TOKEN, Cluster.SERVICE_TOKEN, databasePassword));
    try (Stream<Path> files = Files.list(folder)) {
      for (Path key : files.filter(file -> file.toString().endsWith(".key")).toList()) {
        String line = Files.readAllLines(key).get(1);
        secrets.add(line.substring(line.length() - 24));
      }
    }
    API.endpoints().stream()
        .filter(each -> READ.matcher(each.rpc().name()).matches())
        .forEach(each -> scene.call(admin, each));

    Map<String, String> places = tables();
    assertThat(places.get("fabric.receipts")).contains("ufm.password: hash");
    // Its own table must hold a UFM endpoint's key, and no other place may.
    var stored =
        Pattern.compile("\\\\x(30\\p{XDigit}{100,})").matcher(places.remove("fabric.endpoints"));
    assertThat(stored.find()).isTrue();
    secrets.add(stored.group(1).substring(stored.group(1).length() - 40));
    secrets.add(
        Base64.getEncoder()
            .encodeToString(HexFormat.of().parseHex(stored.group(1)))
            .substring(48, 72));

    List<ProcessHandle> processes =
        new ArrayList<>(WeftUp.shared().program().handle().descendants().toList());
    secrets.add(embeddedPassword(processes));
    ProcessHandle.current().descendants().forEach(processes::add);
    for (Path server : List.of(folder.resolve("postgres/data"), embeddedData(processes))) {
      long pid = Long.parseLong(Files.readAllLines(server.resolve("postmaster.pid")).getFirst());
      ProcessHandle postmaster = ProcessHandle.of(pid).orElseThrow();
      processes.addAll(Stream.concat(Stream.of(postmaster), postmaster.children()).toList());
    }
    processes.forEach(process -> places.put("process " + process, arguments(process)));
    assertThat(arguments(cluster.program("cm").handle())).contains("password=****");

    places.put("the first cm's log", cluster.program("cm").output());
    cluster.kill(Cluster.POSTGRES);
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> admin.send("POST", "/v1/fabrics", "{'torus': {}}").status() == 503);
    nobody.send("GET", "/healthz", "");
    cluster.kill("cm");
    cluster.start("cm");
    await()
        .atMost(Duration.ofMinutes(2))
        .until(() -> cluster.program("cm").output().contains("refused"));
    cluster.names().forEach(name -> places.put(name + "'s log", cluster.program(name).output()));
    assertThat(places.get("gateway's log").contains("CreateEndpoint INVALID_ARGUMENT"))
        .as("logged at DEBUG")
        .isTrue();
    places.put("PostgreSQL's log", Files.readString(folder.resolve("postgres/server.log")));
    places.put("an answer", callers().map(caller -> caller.heard).collect(joining()));

    for (String secret : secrets) {
      String hex = HexFormat.of().formatHex(secret.getBytes(UTF_8));
      places.forEach(
          (place, text) ->
              assertThat(text.contains(secret) || text.contains(hex))
                  .as("%s in %s", secret, place)
                  .isFalse());
    }
  }

  /** Sends a password by every way that one can take, and returns the secrets that came of it. */
  private static List<String> useUfm() throws IOException {
    int port = Program.freePorts();
    String door = "{'ufm': {'port': %d, 'username': 'u', 'password': %s}}";
    String quoted = "'" + UFM_PASSWORD + "'";
    for (int repeat = 0; repeat < 2; repeat++) {
      admin.post("fabrics/a/endpoints", door.formatted(port, quoted), "Idempotency-Key", "door");
    }
    for (String wrong :
        List.of(
            door.formatted(port, quoted),
            door.formatted(0, quoted),
            door.formatted(port, UFM_PASSWORD),
            door.formatted(port, "[" + quoted + "]"),
            door.formatted(port, "'" + UFM_PASSWORD.repeat(20) + "'"))) {
      assertThat(admin.send("POST", "/v1/fabrics/a/endpoints", wrong).status()).isBetween(400, 409);
    }
    Path lab =
        Files.writeString(
            folder.resolve("lab.yaml"),
            "endpoints: [{parent: a, id: lab, ufm: {port: %d, username: u, password: %s, tls: true}}]"
                .formatted(Program.freePorts(), UFM_PASSWORD));
    String options =
        " --tls-ca=%s --token-file=%s".formatted(authority.file, folder.resolve("token"));
    admin.heard.append(weft("127.0.0.1:" + cluster.port(), "apply " + lab + options).ok());

    String login = Base64.getEncoder().encodeToString(("u:" + UFM_PASSWORD).getBytes(UTF_8));
    var ufm = new Rest("http://127.0.0.1:" + port, Map.of("Authorization", "Basic " + login));
    String token = ufm.tryPost("/ufmRest/app/tokens", "").json().get("access_token").asString();
    ufm.with("Authorization", "Basic " + token).get("/ufmRestV3/resources/systems");
    for (String header : List.of("Bearer " + cluster.token(), "Basic " + cluster.token(), "")) {
      assertThat(ufm.with("Authorization", header).tryGet("/ufmRestV3/resources/systems").status())
          .isEqualTo(401);
    }
    return List.of(UFM_PASSWORD, login, token);
  }

  private static void assertGatewaySays(@Nullable Trust its, String words) {
    var settings =
        new Gateway.Settings(
            Channels.ACTIVE + cluster.address("fabric"),
            Channels.ACTIVE + cluster.address("cm"),
            new Gate(Token.NONE),
            InetAddress.getLoopbackAddress(),
            false);
    try (var channels = new Channels(Token.of(Cluster.SERVICE_TOKEN), its);
        var gateway = Gateway.start(channels, settings)) {
      await()
          .atMost(Duration.ofSeconds(20))
          .untilAsserted(() -> assertThatThrownBy(gateway::checkReady).hasMessageContaining(words));
    }
  }

  private static Map<String, String> readAll(List<Endpoint> endpoints) {
    Map<String, String> answers = new TreeMap<>();
    for (Endpoint endpoint : endpoints) {
      String name = endpoint.rpc().name();
      Rest.Answer answer = scene.call(reader, endpoint);
      assertThat(answer.status())
          .as("%s needs a resource in the scene: %s", name, answer)
          .isEqualTo(200);
      answers.put(
          name,
          NEVER_THE_SAME.matcher(name).matches()
              ? ""
              : answer.body().replaceAll(".*_collector_duration_seconds.*", ""));
    }
    return answers;
  }

  /** All that PostgreSQL holds, as text. */
  private static Map<String, String> tables() throws SQLException {
    String sql =
        """
        select table_schema || '.' || table_name,
          query_to_xml(format('select t::text from %I.%I t order by 1', table_schema, table_name), true, false, '')
        from information_schema.tables where table_schema in ('fabric', 'device', 'cm')""";
    Map<String, String> tables = new TreeMap<>();
    try (var connection = DriverManager.getConnection(cluster.jdbcUrl());
        var statement = connection.createStatement();
        var rows = statement.executeQuery(sql)) {
      while (rows.next()) {
        tables.put(rows.getString(1), rows.getString(2));
      }
    }
    return tables;
  }

  /** Leaves out what time alone changes. */
  private static Map<String, String> steady(Map<String, String> tables) {
    tables.keySet().removeIf(name -> name.matches(".*\\.lease"));
    return tables;
  }

  private static Path embeddedData(List<ProcessHandle> processes) {
    return processes.stream()
        .map(process -> Path.of("/proc/" + process.pid() + "/cwd"))
        .flatMap(cwd -> Stream.of(cwd, cwd.resolve("data")))
        .filter(data -> Files.exists(data.resolve("postmaster.pid")))
        .findFirst()
        .orElseThrow();
  }

  private static String embeddedPassword(List<ProcessHandle> processes) throws IOException {
    return Files.readString(embeddedData(processes).toRealPath().resolveSibling("password"));
  }

  private static String arguments(ProcessHandle process) {
    try {
      return Files.readString(Path.of("/proc/" + process.pid() + "/cmdline"), ISO_8859_1);
    } catch (IOException ended) {
      return "";
    }
  }

  private static Certificate served(int port) throws IOException {
    try (var socket = (SSLSocket) trust.sockets().createSocket("127.0.0.1", port)) {
      var parameters = socket.getSSLParameters();
      parameters.setApplicationProtocols(new String[] {"h2", "http/1.1"});
      socket.setSSLParameters(parameters);
      return socket.getSession().getPeerCertificates()[0];
    }
  }

  private static Run weft(String server, String line) {
    return Run.against(new Rest(server, Map.of()), line);
  }

  private static Stream<Caller> callers() {
    return Stream.of(admin, reader, nobody, stranger, service);
  }
}
