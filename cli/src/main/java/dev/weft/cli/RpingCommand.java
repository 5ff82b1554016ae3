package dev.weft.cli;

import dev.weft.cli.rping.Ends;
import dev.weft.cli.rping.Rping;
import dev.weft.cli.rping.Session;
import dev.weft.wire.rping.PingText;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** {@code weft rping}. */
@Command(
    name = "rping",
    description = "Plays rping's client or server on an adapter of a running Weft.",
    exitCodeListHeading = "Exit codes:%n",
    exitCodeList = {
      "0:Every ping was answered.",
      "1:Weft, the connection or the peer failed.",
      "2:The options are wrong.",
      "3:-V found wrong data."
    })
final class RpingCommand implements Callable<Integer> {
  private static final int MISMATCH = 3;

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

  @Mixin ServerOptions weft = new ServerOptions();

  @Spec @Nullable CommandSpec spec;

  @Override
  public Integer call() throws IOException {
    checkOptions();
    try (var client = weft.client();
        var session = new Session(client)) {
      var rping = new Rping(session, port, count, verbose, validate, noCrc);
      var ends = new Ends(session, adapter, model, address, source);
      if (serves) {
        rping.serve(ends.server());
      } else {
        rping.ping(ends.client(), ends.target(), size);
      }
      return 0;
    } catch (Rping.Mismatch e) {
      System.err.println(e.getMessage());
      return MISMATCH;
    } catch (CancellationException e) {
      return 1; // The signal's own exit code stands.
    } catch (UncheckedIOException e) {
      throw weft.noAnswer(e);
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

  private void check(boolean holds, String otherwise) {
    if (!holds) {
      throw new ParameterException(Objects.requireNonNull(spec).commandLine(), otherwise);
    }
  }
}
