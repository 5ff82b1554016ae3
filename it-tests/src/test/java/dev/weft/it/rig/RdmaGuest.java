package dev.weft.it.rig;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.testkit.SharedFiles;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Linux's own RDMA stack in QEMU, and a Weft beside it, in a network namespace with no way out. */
public final class RdmaGuest implements AutoCloseable {
  public static final String HOST_ADDRESS = "192.0.2.1";
  public static final String ADDRESS = "192.0.2.11";

  private final String namespace = "weft-" + UUID.randomUUID();
  private final List<String> inNamespace = List.of("ip", "netns", "exec", namespace);
  private WeftUp weft;
  private Relay relay;

  /** Boots with the driver {@code siw} or {@code rxe}. */
  public RdmaGuest(String driver) {
    try {
      tool("up", driver).succeeded();
      weft = new WeftUp(inNamespace, "--ephemeral", "--allow-network", "192.0.2.0/24");
      relay = new Relay(inNamespace, weft.port());
    } catch (RuntimeException | AssertionError e) {
      close();
      throw e;
    }
  }

  /** The API of the Weft that the guest can reach. */
  public Rest rest() {
    return weft.rest();
  }

  /** Starts a shell command in the guest, which ends it after a minute. */
  public Program start(String command) {
    return tool("exec", command);
  }

  /** Starts a server, and waits until the kernel listens on its TCP port. */
  public Program serve(int port, String command) {
    return serve(port, command, "netstat -ltn");
  }

  /** Starts a server, and waits until the RDMA CM listens on its port. */
  public Program serveRdma(int port, String command) {
    return serve(port, command, "rdma resource show cm_id");
  }

  /**
   * Waits for stock rping to end well, and returns its output. When it has finished, it closes its
   * event channel under its own CM thread, which now and then sees that first and exits with 255.
   */
  public static String rpingOutput(Program rping) {
    int code = rping.exitCode();
    String output = rping.output();
    boolean raced = output.contains("rdma_get_cm_event: Bad file descriptor");
    assertThat(code).as(output).isIn(0, raced ? 255 : 0);
    return output;
  }

  /** Checks the output of {@code rping -v -C 3}. */
  public static void assertPings(String output, String label, int size) {
    // Each text fills the buffer but for its NUL, and begins one character later than the last.
    List<String> expected =
        IntStream.range(0, 3)
            .mapToObj(
                ping -> {
                  var text = new StringBuilder("rdma-ping-" + ping + ": ");
                  for (int i = ping; text.length() < size - 1; i++) {
                    text.append((char) ('A' + i % ('z' - 'A' + 1)));
                  }
                  return label + text;
                })
            .toList();
    assertThat(output.lines().filter(line -> line.contains("ping data"))).isEqualTo(expected);
    assertThat(output).doesNotContain("mismatch", "error", "failed");
  }

  public static void assertUcmatose(Program program) {
    assertThat(program.succeeded())
        .contains("data transfers complete", "test complete", "return status 0")
        .doesNotContain("error", "fail");
  }

  private Program serve(int port, String command, String listPorts) {
    Program server = start(command);
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> start(listPorts).succeeded().contains(":" + port + " "));
    return server;
  }

  @Override
  public void close() {
    try (var _ = weft;
        var _ = relay) {
      tool("down").succeeded();
    }
  }

  private Program tool(String... arguments) {
    String script = SharedFiles.get("tools/rdma-guest").toString();
    return new Program(
        Program.ROOT,
        Map.of("RDMA_GUEST_NS", namespace),
        Stream.concat(Stream.of("bash", script), Stream.of(arguments)).toList());
  }
}
