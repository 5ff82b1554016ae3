package dev.weft.cli;

import dev.weft.cli.rping.Ends;
import dev.weft.cli.rping.Rping;
import dev.weft.cli.rping.Session;
import dev.weft.cli.shell.ClientCommand;
import dev.weft.cli.shell.Exit;
import dev.weft.wire.rping.PingText;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code weft rping}. */
@Command(
    name = "rping",
    description = "Plays rping's client or server on an adapter of a running Weft.",
    footer = {
      "  weft rping -s -v                  Serves one client on 127.0.0.1",
      "  weft rping -c -a 127.0.0.1 -C 3   Pings it three times"
    })
final class RpingCommand extends ClientCommand implements Callable<Integer> {
  /** What a shell shows for stock rping after Ctrl-C. */
  private static final int INTERRUPTED = 130;

  @Option(names = "-s", description = "Serves one client.")
  boolean serves;

  @Option(names = "-c", description = "Pings a server.")
  boolean pings;

  @Option(
      names = "-a",
      paramLabel = "ADDRESS",
      description = {
        "With -c, the server's IPv4 address, or its adapter's id.",
        "With -s, this machine's address to listen on. Default: 127.0.0.1."
      })
  String address = "";

  @Option(names = "-p", paramLabel = "PORT", description = "Default: ${DEFAULT-VALUE}.")
  int port = 7174;

  @Option(names = "-C", paramLabel = "COUNT", description = "How many pings. Default: no limit.")
  int count;

  @Option(
      names = "-S",
      paramLabel = "SIZE",
      description = "The bytes in a ping. A server takes any size. Default: ${DEFAULT-VALUE}.")
  int size = 64;

  @Option(names = "-v", description = "Prints each ping's data.")
  boolean verbose;

  @Option(names = "-V", description = "Checks each ping's data.")
  boolean validate;

  @Option(
      names = "--adapter",
      paramLabel = "ID",
      description = "The adapter to use. Default: one that is made for this run.")
  String adapter = "";

  @Option(
      names = "--model",
      paramLabel = "MODEL",
      description = "The model to make on a real address, such as roce. Default: ${DEFAULT-VALUE}.")
  String model = "iwarp";

  @Option(
      names = "-I",
      paramLabel = "ADDRESS",
      description = "With -c, this machine's address to ping from. Default: one that reaches -a.")
  String source = "";

  @Option(names = "--no-crc", description = "On iWARP, does not ask for CRCs. The peer still may.")
  boolean noCrc;

  @Override
  public Integer call() throws IOException {
    checkOptions();
    try (var client = client();
        var session = new Session(client, terminal())) {
      var rping = new Rping(session, port, count, verbose, validate, noCrc);
      var ends = new Ends(session, adapter, model, address, source);
      if (serves) {
        rping.serve(ends.server());
      } else {
        rping.ping(ends.client(), ends.target(), size);
      }
      return 0;
    } catch (Rping.Mismatch e) {
      terminal().note(String.valueOf(e.getMessage()));
      return Exit.NEGATIVE;
    } catch (CancellationException e) {
      return INTERRUPTED;
    }
  }

  private void checkOptions() {
    check(serves != pings, "Give either -s or -c.");
    check(serves || !address.isEmpty(), "-c needs the server's address in -a.");
    check(
        source.isEmpty() || (pings && adapter.isEmpty()),
        "-I goes with -c, and not with --adapter.");
    check(port >= 1 && port <= 65_535, "Invalid port " + port);
    check(count >= 0, "Invalid count " + count);
    check(
        size >= PingText.MIN_SIZE && size <= PingText.MAX_SIZE,
        "Invalid size %d (valid range is %d to %d)"
            .formatted(size, PingText.MIN_SIZE, PingText.MAX_SIZE));
  }
}
