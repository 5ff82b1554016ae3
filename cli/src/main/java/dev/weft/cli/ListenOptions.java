package dev.weft.cli;

import dev.weft.cli.host.Endpoints;
import dev.weft.cli.host.Tls;
import dev.weft.kit.rpc.Gate;
import dev.weft.kit.rpc.Token;
import java.io.IOException;
import java.net.InetAddress;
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
      description = "Holds the admin token, which callers must then send.")
  @Nullable Path tokenFile;

  @Option(
      names = "--read-token-file",
      paramLabel = "FILE",
      description = "Holds a second token, which can read everything and change nothing.")
  @Nullable Path readTokenFile;

  @Option(
      names = "--tls-cert",
      paramLabel = "FILE",
      description = "Turns TLS on for both ports: a PEM certificate, followed by its chain.")
  @Nullable Path certificateFile;

  @Option(
      names = "--tls-key",
      paramLabel = "FILE",
      description = "The certificate's private key, in PEM and not encrypted.")
  @Nullable Path keyFile;

  /** The ports that users call, with tokens that differ from the one between services. */
  Endpoints forUsers(Token serviceToken) throws IOException {
    Token admin = readToken(tokenFile);
    Token reader = readToken(readTokenFile);
    if (serviceToken.sameAs(admin) || serviceToken.sameAs(reader)) {
      throw new IllegalArgumentException(
          "--service-token-file holds a secret that users have too; give it one of its own");
    }
    return endpoints(admin, new Gate(admin, reader), "--token-file");
  }

  /** The ports that only other services call. */
  Endpoints forServices(Token serviceToken) throws IOException {
    if (tokenFile != null || readTokenFile != null) {
      throw new IllegalArgumentException(
          "only the gateway takes users' tokens; give this service --service-token-file");
    }
    return endpoints(serviceToken, new Gate(serviceToken), "--service-token-file");
  }

  static Token readToken(@Nullable Path file) throws IOException {
    return file == null ? Token.NONE : Token.read(file);
  }

  private Endpoints endpoints(Token token, Gate gate, String tokenOption) throws IOException {
    if (!bind.isLoopbackAddress() && !token.isSet()) {
      throw new IllegalArgumentException(
          "listening on %s would let anyone on the network in; give %s, or bind to loopback"
              .formatted(bind.getHostAddress(), tokenOption));
    }
    var security = new Endpoints.Security(token, gate, tls());
    return port == 0 ? Endpoints.onFreePorts(bind, security) : new Endpoints(bind, port, security);
  }

  private @Nullable Tls tls() throws IOException {
    if (certificateFile != null && keyFile != null) {
      return new Tls(certificateFile, keyFile);
    }
    if (certificateFile != null || keyFile != null) {
      throw new IllegalArgumentException("--tls-cert and --tls-key go together");
    }
    return null;
  }
}
