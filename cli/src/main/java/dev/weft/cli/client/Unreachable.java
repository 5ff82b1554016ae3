package dev.weft.cli.client;

import dev.weft.kit.rpc.TlsFailures;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.UnknownHostException;
import java.util.Objects;
import javax.net.ssl.SSLException;

/** Nothing answered, what answered is not Weft, or the answer broke off. */
public final class Unreachable extends UncheckedIOException {
  private static final long serialVersionUID = 1;

  Unreachable(String server, IOException cause) {
    super(cause instanceof SSLException tls ? noTls(server, tls) : noAnswer(server, cause), cause);
  }

  private static String noAnswer(String server, IOException cause) {
    return "no Weft answers at %s (%s). Start one with `weft up`, or give --server."
        .formatted(
            server,
            cause instanceof UnknownHostException
                ? "unknown host"
                : Objects.requireNonNullElse(cause.getMessage(), "the connection broke"));
  }

  private static String noTls(String server, SSLException cause) {
    return "cannot talk to %s: %s.".formatted(server, TlsFailures.explain(cause));
  }
}
