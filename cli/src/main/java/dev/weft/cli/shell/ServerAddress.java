package dev.weft.cli.shell;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.Optional;

/** Reads a server's address as people type it. */
final class ServerAddress {
  private static final int PORT = 8470;

  private ServerAddress() {}

  /** A bare host has Weft's port; a URL has its scheme's. */
  static Optional<String> url(String given) {
    String text = given.strip();
    boolean bare = !text.contains("://");
    URI uri;
    try {
      uri = new URI(bare ? "http://" + (text.startsWith(":") ? "127.0.0.1" : "") + text : text);
    } catch (URISyntaxException e) {
      return Optional.empty();
    }
    if (uri.getHost() == null
        || !String.valueOf(uri.getScheme()).matches("(?i)https?")
        || uri.getPort() > 0xFFFF
        || uri.getUserInfo() != null
        || uri.getQuery() != null) {
      return Optional.empty();
    }
    int port = bare && uri.getPort() < 0 ? PORT : uri.getPort();
    return Optional.of(
        uri.getScheme()
            + "://"
            + uri.getHost()
            + (port < 0 ? "" : ":" + port)
            + uri.getRawPath().replaceFirst("(/v1)?/*$", ""));
  }
}
