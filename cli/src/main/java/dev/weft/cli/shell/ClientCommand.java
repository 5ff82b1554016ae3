package dev.weft.cli.shell;

import dev.weft.cli.client.Api;
import dev.weft.cli.client.Client;
import dev.weft.cli.client.RestClient;
import dev.weft.kit.rpc.Token;
import dev.weft.kit.rpc.Trust;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.Spec;

/** A command that calls a running Weft. Its subcommands inherit its options. */
public abstract class ClientCommand {
  @Option(
      names = "--server",
      paramLabel = "URL",
      scope = ScopeType.INHERIT,
      order = 101,
      description = "A URL, HOST or HOST:PORT. Default: WEFT_SERVER, or 127.0.0.1:8470.")
  @Nullable String server;

  @Option(
      names = "--token-file",
      paramLabel = "FILE",
      scope = ScopeType.INHERIT,
      order = 102,
      description = "Holds the bearer token. Default: WEFT_TOKEN_FILE, or WEFT_TOKEN itself.")
  @Nullable Path tokenFile;

  @Option(
      names = "--tls-ca",
      paramLabel = "FILE",
      scope = ScopeType.INHERIT,
      order = 102,
      description =
          "The authorities to trust, in PEM. Makes HOST mean https. Default: WEFT_TLS_CA.")
  @Nullable Path authorities;

  @Spec @Nullable CommandSpec spec;

  private @Nullable Terminal terminal;

  public final void attach(Terminal surroundings) {
    terminal = surroundings;
  }

  protected final Terminal terminal() {
    return Objects.requireNonNull(terminal);
  }

  /** The API as JSON, which starts quickly. */
  protected final Api api() {
    String file = authorities != null ? authorities.toString() : terminal().variable("WEFT_TLS_CA");
    try {
      return new Api(
          url(!file.isEmpty()), token(), file.isEmpty() ? null : Trust.read(Path.of(file), null));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The API as messages. */
  protected final Client client() {
    return new RestClient(api());
  }

  /** Ends the command as a usage error, unless this holds. */
  protected final void check(boolean holds, String otherwise) {
    if (!holds) {
      throw usage(otherwise);
    }
  }

  protected final ParameterException usage(String problem) {
    return new ParameterException(parsed().commandSpec().commandLine(), problem);
  }

  /** The arguments of the subcommand that runs. */
  protected final ParseResult parsed() {
    return Objects.requireNonNull(spec)
        .commandLine()
        .getParseResult()
        .asCommandLineList()
        .getLast()
        .getParseResult();
  }

  private String url(boolean tls) {
    String given = server != null ? server : terminal().variable("WEFT_SERVER");
    return ServerAddress.url(server == null && given.isEmpty() ? "127.0.0.1" : given)
        .map(url -> tls && !given.contains("://") ? url.replaceFirst("http", "https") : url)
        .orElseThrow(
            () ->
                usage(
                    (server != null ? "--server" : "WEFT_SERVER")
                        + " must be a URL, HOST or HOST:PORT, such as http://127.0.0.1:8470."));
  }

  private Token token() throws IOException {
    String file = tokenFile != null ? tokenFile.toString() : terminal().variable("WEFT_TOKEN_FILE");
    String secret = terminal().variable("WEFT_TOKEN");
    if (!file.isEmpty()) {
      return Token.read(Path.of(file));
    }
    return secret.isEmpty() ? Token.NONE : Token.of(secret);
  }
}
