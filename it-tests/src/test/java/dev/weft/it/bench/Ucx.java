package dev.weft.it.bench;

import dev.weft.it.rig.Program;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** {@code ucx_perftest} between two processes on this machine. */
record Ucx(Map<String, String> environment) {
  private static final String PERFTEST = "timeout 300 stdbuf -oL ucx_perftest";

  /** Uses only these transports, such as {@code tcp}, and no network but loopback. */
  static Ucx over(String transports) {
    return new Ucx(Map.of("UCX_TLS", transports, "UCX_NET_DEVICES", "lo"));
  }

  Ucx with(String variable, String value) {
    var more = new HashMap<>(environment);
    more.put(variable, value);
    return new Ucx(more);
  }

  /** Runs a test, such as {@code ucp_put_bw}, and returns its messages a second. */
  double rate(String test, int size, long count) {
    // Its server has no option to listen on loopback alone, so the two get a network of their own.
    try (var server = start("unshare -rn sh -c 'ip link set lo up && exec " + PERFTEST + "'")) {
      server.awaitOutput("Waiting for connection");
      String csv =
          start(
                  "nsenter -t %d -U -n --preserve-credentials %s 127.0.0.1 -t %s -s %d -n %d -w %d -f -v"
                      .formatted(
                          server.pid(), PERFTEST, test, size, count, Math.max(1, count / 10)))
              .succeeded();
      server.succeeded();
      // The last column is the rate of the whole run.
      String last = csv.lines().filter(line -> line.matches(" *[0-9.,]+")).toList().getLast();
      return Double.parseDouble(last.substring(last.lastIndexOf(',') + 1));
    }
  }

  private Program start(String command) {
    return new Program(Program.ROOT, environment, List.of("sh", "-c", "exec " + command));
  }
}
