package dev.weft.cli;

import com.google.common.base.Throwables;
import org.slf4j.LoggerFactory;
import org.slf4j.bridge.SLF4JBridgeHandler;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The entry point. */
@Command(
    name = "weft",
    description = "An RDMA fabric that runs on a laptop.",
    subcommands = {UpCommand.class, ServeCommand.class, SysfsCommand.class, RpingCommand.class},
    footer = {
      "In a checkout:",
      "  build  Builds Weft, without tests.",
      "  test   Runs the tests. --interop adds those that need outside programs.",
      "  mvn    Runs Maven on a JDK 25.",
      "  bench  Times Weft beside ibsim, OpenSM and UCX. A NAME picks one benchmark."
    })
public final class Weft {
  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Shows this help.")
  boolean help;

  private Weft() {}

  public static void main(String[] arguments) {
    // Services log while Spring starts, so Spring must not set logging up again.
    System.setProperty("org.springframework.boot.logging.LoggingSystem", "none");
    SLF4JBridgeHandler.removeHandlersForRootLogger();
    SLF4JBridgeHandler.install();
    // A restarted container may have a new address, and gRPC keeps the old one for 30 seconds.
    System.setProperty("networkaddress.cache.ttl", "1");
    System.exit(commandLine().execute(arguments));
  }

  static CommandLine commandLine() {
    return new CommandLine(new Weft())
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setExecutionExceptionHandler(
            (failure, command, _) -> {
              LoggerFactory.getLogger(Weft.class).debug("The command failed", failure);
              command.getErr().println("weft: " + describe(failure));
              return 1;
            });
  }

  private static String describe(Exception failure) {
    Throwable shown =
        Throwables.getCausalChain(failure).stream()
            .filter(cause -> cause.getCause() == null || !isWrapper(cause))
            .findFirst()
            .orElse(failure);
    return shown instanceof java.nio.file.FileSystemException || shown.getMessage() == null
        ? shown.toString()
        : shown.getMessage();
  }

  private static boolean isWrapper(Throwable failure) {
    return String.valueOf(failure.getCause()).equals(failure.getMessage());
  }
}
