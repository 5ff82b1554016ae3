package dev.weft.cli;

import dev.weft.cli.host.Endpoints;
import dev.weft.kit.rpc.Token;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a process listens, and who may call it. */
final class ListenOptions {
  @Option(
      names = "--port",
      paramLabel = "PORT",
      description =
          "The HTTP port. gRPC takes the next. 0 picks a free pair. Default: ${DEFAULT-VALUE}.")
  int port = 8470;

  @Option(
      names = "--bind",
      paramLabel = "ADDRESS",
      description = "The address to listen on. Any but loopback needs a token. Default: 127.0.0.1.")
  InetAddress bind = InetAddress.ofLiteral("127.0.0.1");

  @Option(
      names = "--token-file",
      paramLabel = "FILE",
      description = "Holds the bearer token that callers must send.")
  @Nullable Path tokenFile;

  /** Checks the options against each other. */
  Endpoints endpoints() throws IOException {
    return port == 0
        ? Endpoints.onFreePorts(bind, readToken(tokenFile))
        : new Endpoints(bind, port, readToken(tokenFile));
  }

  static Token readToken(@Nullable Path file) throws IOException {
    return file == null ? Token.NONE : Token.of(Files.readString(file));
  }
}
