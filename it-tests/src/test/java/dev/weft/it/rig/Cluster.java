package dev.weft.it.rig;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.testkit.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * {@code ./weft serve} processes on loopback, with a token. The first of a role has its name
 * ({@code fabric}, {@code device}, {@code cm}, {@code gateway}), and the next are {@code device-2}
 * and so on. Workers share one data folder, and instances of a service race to be the active one.
 */
public final class Cluster implements Deployment {
  /** The name of the cluster's own database server. */
  public static final String POSTGRES = "postgres";

  /** What its processes show each other. */
  public static final String SERVICE_TOKEN = "the-services-own-token";

  private static final List<String> ROLES = List.of("fabric", "device", "cm", "gateway");

  private final Map<String, Served> services = new LinkedHashMap<>();
  private final Map<String, Member> members = new HashMap<>();
  private final Map<String, Proxy> proxies = new HashMap<>();
  private final String jdbcUrl;
  private final String token;

  /** What a cluster is made of. Unless told otherwise, one process of each role. */
  public static final class Plan {
    private final Path folder;
    private final Map<String, Integer> counts = new HashMap<>();
    private final Map<String, List<String>> options = new HashMap<>();
    private final List<String> later = new ArrayList<>();
    private String javaOptions = Program.QUICK_START;
    private boolean ownPostgres;
    private boolean proxied;
    private String token = "a-token-for-this-test";

    private Plan(Path folder) {
      this.folder = folder;
    }

    /** Sets the number of workers, or of instances of a service, standbys included. */
    public Plan with(int count, String role) {
      counts.put(role, count);
      return this;
    }

    /** Leaves these processes for the test to start. */
    public Plan later(String... names) {
      later.addAll(List.of(names));
      return this;
    }

    /** Adds options for a role, for one process, or for {@code all}. */
    public Plan options(String whom, String... more) {
      options.computeIfAbsent(whom, _ -> new ArrayList<>()).addAll(List.of(more));
      return this;
    }

    public Plan javaOptions(String more) {
      javaOptions += " " + more;
      return this;
    }

    /** Gives it a database server that can be killed and paused. */
    public Plan ownPostgres() {
      ownPostgres = true;
      return this;
    }

    /** Leads each connection between its processes through a {@link Link}. */
    public Plan proxied() {
      proxied = true;
      return this;
    }

    /** Has the gateway ask for no token. */
    public Plan withoutApiToken() {
      token = "";
      return this;
    }

    /** Does not wait until it is ready. */
    public Cluster start() throws IOException {
      return new Cluster(this);
    }
  }

  public static Plan in(Path folder) {
    return new Plan(folder);
  }

  public Cluster(Path folder) throws IOException {
    this(in(folder));
  }

  private Cluster(Plan plan) throws IOException {
    token = plan.token;
    if (plan.ownPostgres) {
      var postgres = new OwnPostgres(plan.folder.resolve(POSTGRES));
      members.put(POSTGRES, postgres);
      jdbcUrl = postgres.jdbcUrl();
    } else {
      jdbcUrl = TestDatabase.create();
    }
    for (String role : ROLES) {
      for (int n = 1; n <= plan.counts.getOrDefault(role, 1); n++) {
        services.put(n == 1 ? role : role + "-" + n, new Served(role, plan.javaOptions));
      }
    }
    members.putAll(services);
    String database = jdbcUrl;
    if (plan.proxied) {
      for (String name : names()) {
        proxies.put(name, new Proxy(port(name) + 1, this::pids));
      }
      int port = OwnPostgres.portOf(jdbcUrl);
      proxies.put(POSTGRES, new Proxy(port, this::pids));
      database = jdbcUrl.replace(":" + port + "/", ":" + proxies.get(POSTGRES).port() + "/");
    }
    List<String> common =
        List.of(
            "--service-token-file="
                + Files.writeString(plan.folder.resolve("service-token"), SERVICE_TOKEN),
            "--database=" + database,
            "--data=" + plan.folder,
            "--fabric=" + addresses("fabric"),
            "--cm=" + addresses("cm"));
    Path tokenFile = Files.writeString(plan.folder.resolve("token"), token() + "\n");
    services.forEach(
        (name, service) -> {
          service.options.addAll(common);
          if (roleOf(name).equals("gateway") && !token.isEmpty()) {
            service.options.add("--token-file=" + tokenFile);
          }
          if (plan.proxied) {
            service.options.add("--advertise=" + address(name));
          }
          plan.options.forEach(
              (whom, more) -> {
                if (List.of("all", roleOf(name), name).contains(whom)) {
                  service.options.addAll(more);
                }
              });
        });
    names().stream().filter(name -> !plan.later.contains(name)).forEach(this::start);
  }

  /** Waits until it is ready, with so many workers, each of which has a stream to each other. */
  public void awaitWorkers(int count) {
    awaitReady();
    await()
        .atMost(Duration.ofMinutes(2))
        .untilAsserted(
            () ->
                assertThat(
                        Series.scrape(rest(), "/metrics")
                            .with("weft_device_peer_streams{")
                            .values())
                    .hasSize(count)
                    .containsOnly(count - 1.0));
    awaitReady();
  }

  public static String roleOf(String name) {
    return name.replaceFirst("-.*", "");
  }

  /** Weft's processes. */
  public List<String> names() {
    return List.copyOf(services.keySet());
  }

  public List<String> names(String role) {
    return names().stream().filter(name -> roleOf(name).equals(role)).toList();
  }

  /** A process's HTTP port. gRPC is on the next. */
  public int port(String name) {
    return services.get(name).port;
  }

  /** The gRPC address by which the others know a process. */
  public String address(String name) {
    return "127.0.0.1:" + (proxies.isEmpty() ? port(name) + 1 : proxies.get(name).port());
  }

  /** The name of the worker that a process is. */
  public String workerOf(String name) {
    return rest().list("workers").stream()
        .filter(worker -> worker.get("address").asString().equals(address(name)))
        .map(End::name)
        .findAny()
        .orElseThrow();
  }

  /** A process's own HTTP port, such as for its health check. */
  public Rest rest(String name) {
    return new Rest("http://127.0.0.1:" + port(name), rest().headers());
  }

  /** The latest run of a process, with its log. */
  public Program program(String name) {
    return services.get(name).program();
  }

  /** The database, by a way that no link can cut. */
  public String jdbcUrl() {
    return jdbcUrl;
  }

  /** The connections that one process opens to another, or to {@link #POSTGRES}. */
  public Link link(String from, String to) {
    return proxies.get(to).from(from);
  }

  /** Starts a process that is not running. */
  public void start(String name) {
    members.get(name).start();
  }

  /** Sends SIGKILL, and waits for the end. */
  public void kill(String name) {
    members.get(name).kill();
  }

  /** Sends SIGTERM, and waits for the end. */
  public void stop(String name) {
    members.get(name).close();
  }

  public void pause(String name) {
    members.get(name).signal("STOP");
  }

  public void resume(String name) {
    members.get(name).signal("CONT");
  }

  @Override
  public int port() {
    return port("gateway");
  }

  @Override
  public String token() {
    return token;
  }

  @Override
  public void killAndRestart() {
    names().forEach(this::kill);
    names().forEach(this::start);
    awaitReady();
  }

  @Override
  public void close() {
    try {
      services.values().parallelStream().forEach(Served::close);
    } finally {
      proxies.values().forEach(Proxy::close);
      if (members.containsKey(POSTGRES)) {
        stop(POSTGRES);
      }
    }
  }

  private String addresses(String role) {
    return names(role).stream().map(this::address).collect(joining(","));
  }

  private Map<String, Long> pids() {
    Map<String, Long> pids = new HashMap<>();
    names().stream()
        .filter(name -> program(name) != null)
        .forEach(name -> pids.put(name, program(name).pid()));
    return pids;
  }
}
