package dev.weft.cli;

import com.google.common.net.InetAddresses;
import com.google.common.net.InternetDomainName;
import dev.weft.kit.rpc.Token;
import dev.weft.kit.rpc.Trust;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How the services of a cluster know each other. */
final class ServiceAccessOptions {
  @Option(
      names = "--service-token-file",
      paramLabel = "FILE",
      description = "Holds the token that services show each other. Give all the same one.")
  @Nullable Path tokenFile;

  @Option(
      names = "--tls-ca",
      paramLabel = "FILE",
      description = "Calls other services over TLS, and trusts the authorities in this PEM file.")
  @Nullable Path authorities;

  @Option(
      names = "--tls-name",
      paramLabel = "NAME",
      description = "The name in the other services' certificates. Default: the host called.")
  @Nullable String name;

  Token token() throws IOException {
    return ListenOptions.readToken(tokenFile);
  }

  /** Returns null where other services speak in the clear. */
  @Nullable Trust trust() throws IOException {
    if (name != null && authorities == null) {
      throw new IllegalArgumentException("--tls-name needs --tls-ca");
    }
    if (name != null
        && !InternetDomainName.isValid(name)
        && !InetAddresses.isUriInetAddress(name)) {
      throw new IllegalArgumentException("--tls-name must be a host name, such as weft.internal");
    }
    return authorities == null ? null : Trust.read(authorities, name);
  }
}
