package dev.weft.cli.client;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.UnknownHostException;
import java.util.Objects;

/** Nothing answered, what answered is not Weft, or the answer broke off. */
public final class Unreachable extends UncheckedIOException {
  private static final long serialVersionUID = 1;

  Unreachable(String server, IOException cause) {
    super(
        "no Weft answers at %s (%s). Start one with `weft up`, or give --server."
            .formatted(
                server,
                cause instanceof UnknownHostException
                    ? "unknown host"
                    : Objects.requireNonNullElse(cause.getMessage(), "the connection broke")),
        cause);
  }
}
