package dev.weft.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.weft.cli.commands.AdapterCommand;
import dev.weft.cli.commands.CaptureCommand;
import dev.weft.cli.commands.ConnectCommand;
import dev.weft.cli.commands.EventsCommand;
import dev.weft.cli.commands.FabricCommand;
import dev.weft.cli.commands.FaultCommand;
import dev.weft.cli.commands.TopCommand;
import dev.weft.cli.commands.TraceCommand;
import dev.weft.cli.commands.WorkerCommand;
import dev.weft.cli.host.JdbcUrls;
import dev.weft.cli.lab.LabCommand;
import dev.weft.cli.shell.Branching;
import dev.weft.cli.shell.ClientCommand;
import dev.weft.cli.shell.Exit;
import dev.weft.cli.shell.Terminal;
import dev.weft.cli.shell.Tty;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.security.Security;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point. */
@Command(
    name = "weft",
    description = "An RDMA fabric that runs on a laptop.",
    footer = {
      "  weft up --demo",
      "  weft fabric create fat-tree lab --hosts 128",
      "  weft trace lab host00001 host00127",
      "",
      "Exit codes: 0 done, 1 refused or failed, 2 wrong usage, 3 the check says no,",
      "4 not found, 5 Weft cannot be reached.",
      "",
      "In a checkout:",
      "  build  Builds Weft, without tests.",
      "  dist   Builds the archive that installs Weft.",
      "  test   Runs the tests. --interop adds those that need outside programs.",
      "  mvn    Runs Maven on a JDK 25.",
      "  bench  Times Weft beside ibsim, OpenSM and UCX. A NAME picks one benchmark."
    })
public final class Weft {
  private static final List<Class<?>> COMMANDS =
      List.of(
          UpCommand.class,
          ServeCommand.class,
          WarmCommand.class,
          FabricCommand.class,
          AdapterCommand.class,
          WorkerCommand.class,
          ConnectCommand.class,
          FaultCommand.class,
          TraceCommand.class,
          CaptureCommand.class,
          EventsCommand.class,
          TopCommand.class,
          LabCommand.ApplyCommand.class,
          LabCommand.DeleteCommand.class,
          SysfsCommand.class,
          RpingCommand.class);

  private static final Duration STOP_LIMIT = Duration.ofSeconds(60);

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      order = 103,
      description = "Shows this help.")
  boolean help;

  @Option(
      names = {"-V", "--version"},
      versionHelp = true,
      description = "Shows this command's version.")
  boolean version;

  private Weft() {}

  public static void main(String[] arguments) {
    // Services log while Spring starts, so Spring must not set logging up again.
    System.setProperty("org.springframework.boot.logging.LoggingSystem", "none");
    // A restarted container may have a new address, and gRPC keeps the old one for 30 seconds.
    System.setProperty("networkaddress.cache.ttl", "1");
    if (List.of(arguments).contains("serve")) {
      // The JVM keeps it as long, and a name that had no address for 10.
      Security.setProperty("networkaddress.cache.ttl", "1");
      Security.setProperty("networkaddress.cache.negative.ttl", "1");
    }
    var out = new FileOutputStream(FileDescriptor.out);
    var terminal = new Terminal(System.getenv(), System.in, out, System.err, Tty::is);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> awaitStop(terminal)));
    int code = run(terminal, arguments);
    if (terminal.requestStop()) {
      Runtime.getRuntime().halt(code); // After a signal, exit would wait for the hook.
    }
    System.exit(code);
  }

  private static void awaitStop(Terminal terminal) {
    if (terminal.requestStop()) {
      LockSupport.parkNanos(STOP_LIMIT.toNanos());
    }
  }

  /** Runs one command, and returns its exit code. */
  public static int run(Terminal terminal, String... arguments) {
    List<String> words = commandFirst(arguments);
    return commandLine(terminal, words::contains)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setExpandAtFiles(false)
        .setExecutionStrategy(parsed -> execute(parsed, terminal))
        .setParameterExceptionHandler((mistake, _) -> explain(mistake, terminal))
        .setExecutionExceptionHandler(
            (failure, _, _) -> {
              if (!terminal.variable("WEFT_LOG_LEVEL").isEmpty()) {
                LoggerFactory.getLogger(Weft.class).debug("The command failed", failure);
              }
              return Exit.report(failure, terminal);
            })
        .execute(words.toArray(String[]::new));
  }

  /** Reading a command's options takes time, so those that are not wanted have only a name. */
  static CommandLine commandLine(Terminal terminal, Predicate<String> wanted) {
    var weft = new CommandLine(new Weft());
    for (Class<?> type : COMMANDS) {
      Command about = type.getAnnotation(Command.class);
      if (wanted.test(about.name())) {
        var command = new CommandLine(type);
        if (command.getCommand() instanceof ClientCommand client) {
          client.attach(terminal);
        }
        if (command.getCommand() instanceof Branching branching) {
          branching.branch(command.getCommandSpec(), wanted);
        }
        weft.addSubcommand(command);
      } else {
        var outline = CommandSpec.create();
        outline.usageMessage().description(about.description());
        weft.addSubcommand(about.name(), outline);
      }
    }
    weft.addSubcommand(new CompletionCommand(terminal, () -> commandLine(terminal, _ -> true)));
    return weft;
  }

  /** Lets {@code weft --server URL fabric list} work, as an alias would have it. */
  private static List<String> commandFirst(String[] arguments) {
    var words = new ArrayList<>(List.of(arguments));
    int at = 0;
    while (at < words.size() && words.get(at).startsWith("--")) {
      at += List.of("--server", "--token-file", "--tls-ca").contains(words.get(at)) ? 2 : 1;
    }
    if (at < words.size()) {
      Collections.rotate(words.subList(0, at + 1), 1);
    }
    return words;
  }

  private static int execute(ParseResult parsed, Terminal terminal) {
    CommandLine last = parsed.asCommandLineList().getLast();
    boolean help = parsed.asCommandLineList().stream().anyMatch(CommandLine::isUsageHelpRequested);
    if (!help && !parsed.isVersionHelpRequested()) {
      return new CommandLine.RunLast().execute(parsed);
    }
    try {
      terminal.write((help ? usage(last) : version()).getBytes(UTF_8));
      return Exit.OK;
    } catch (RuntimeException e) {
      return Exit.report(e, terminal);
    }
  }

  /** The version is in the manifest of the jar. */
  private static String version() {
    String version = Weft.class.getPackage().getImplementationVersion();
    return "weft " + Objects.requireNonNullElse(version, "(not packaged)") + "\n";
  }

  private static String usage(CommandLine command) {
    var message = command.getCommandSpec().usageMessage();
    message.width(100).abbreviateSynopsis(true).sortOptions(false).longOptionsMaxWidth(30);
    message.footerHeading("%nExamples:%n").commandListHeading("%nCommands:%n");
    return command.getUsageMessage(Ansi.OFF);
  }

  private static int explain(ParameterException mistake, Terminal terminal) {
    CommandLine command = mistake.getCommandLine();
    if ("Missing required subcommand".equals(mistake.getMessage())) {
      terminal.note(usage(command));
      return Exit.USAGE;
    }
    terminal.note("weft: " + JdbcUrls.mask(String.valueOf(mistake.getMessage())));
    if (mistake instanceof UnmatchedArgumentException unknown
        && !unknown.getSuggestions().isEmpty()) {
      terminal.note("Did you mean " + unknown.getSuggestions().getFirst() + "?");
    }
    terminal.note("See `" + command.getCommandSpec().qualifiedName() + " --help`.");
    return Exit.USAGE;
  }
}
