package dev.weft.kit.rpc;

import com.google.common.base.Throwables;
import io.grpc.Status;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertificateExpiredException;
import java.util.Optional;
import javax.net.ssl.SSLException;

/** Puts a failed handshake in words that say what to do. */
public final class TlsFailures {
  private static final String HANGS_UP =
      "it hangs up without an answer; if it runs with --tls-cert, its callers need --tls-ca";

  private TlsFailures() {}

  /** For a call on a connection that has never answered: a TLS port just drops a plain client. */
  static Status ofFirstCall(Status status) {
    return "Network closed for unknown reason".equals(status.getDescription())
        ? status.withDescription(HANGS_UP)
        : status;
  }

  /** Whether the description hints at TLS. A proxy with nothing behind it looks the same. */
  public static boolean isSuspected(Status status) {
    return HANGS_UP.equals(status.getDescription());
  }

  /** Why a gRPC call could not be made, if TLS is the reason. */
  public static Optional<String> explain(Status status) {
    return status.getCause() instanceof SSLException failure
        ? Optional.of(explain(failure))
        : Optional.empty();
  }

  public static String explain(SSLException failure) {
    Throwable root = Throwables.getRootCause(failure);
    String text = String.valueOf(root.getMessage());
    if (root instanceof CertPathBuilderException
        || text.contains("signature check")
        || text.contains("Signature does not match")
        || text.contains("trust anchors")) {
      return "no trusted authority signed its certificate; give the right one with --tls-ca";
    }
    if (root instanceof CertificateExpiredException) {
      return "its certificate has expired (" + text + ")";
    }
    if (text.contains("matching")) {
      return "its certificate is for another name (" + text + ")";
    }
    if (text.contains("unrecognized SSL message") || text.contains("not an SSL/TLS record")) {
      return "the port does not speak TLS; call it without, or start it with --tls-cert";
    }
    return text;
  }
}
