package dev.weft.cli;

import dev.weft.cli.client.RestClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Which running Weft a command calls. */
final class ServerOptions {
  @Option(names = "--server", paramLabel = "URL", description = "Default: ${DEFAULT-VALUE}.")
  URI server = URI.create("http://127.0.0.1:8470");

  @Option(names = "--token-file", paramLabel = "FILE", description = "Holds Weft's bearer token.")
  @Nullable Path tokenFile;

  RestClient client() throws IOException {
    if (server.getHost() == null || !String.valueOf(server.getScheme()).matches("https?")) {
      throw new IllegalArgumentException("--server must be a URL, such as http://127.0.0.1:8470.");
    }
    return new RestClient(url(), ListenOptions.readToken(tokenFile));
  }

  IOException noAnswer(UncheckedIOException cause) {
    return new IOException("no Weft answers at " + url() + ". Start one, or give --server.", cause);
  }

  private String url() {
    return server.toString().replaceFirst("/+$", "");
  }
}
