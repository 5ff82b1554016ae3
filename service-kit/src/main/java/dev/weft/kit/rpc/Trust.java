package dev.weft.kit.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * Whose certificates a TLS client accepts.
 *
 * @param name what a gRPC server's certificate must name, if not the host that is dialled
 */
public record Trust(TrustManager manager, @Nullable String name) {
  private static final Pattern CERTIFICATE =
      Pattern.compile("-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----");

  /** Trusts what the authorities in a PEM file have signed, and nothing else. */
  public static Trust read(Path authorities, @Nullable String name) throws IOException {
    try {
      KeyStore store = KeyStore.getInstance("PKCS12");
      store.load(null, null);
      for (X509Certificate each : certificates(authorities, SecretFiles.text(authorities))) {
        store.setCertificateEntry("ca" + store.size(), each);
      }
      var factory = TrustManagerFactory.getInstance("PKIX");
      factory.init(store);
      return new Trust(factory.getTrustManagers()[0], name);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  /** The certificates in a file's text, which may hold a key too. There is at least one. */
  public static List<X509Certificate> certificates(Path file, String pem) {
    List<X509Certificate> found =
        CERTIFICATE.matcher(pem).results().map(block -> parse(file, block.group())).toList();
    if (found.isEmpty()) {
      throw new IllegalArgumentException(
          file + ": holds no certificate. It must be PEM, with a BEGIN CERTIFICATE line");
    }
    return found;
  }

  public SSLSocketFactory sockets() {
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, new TrustManager[] {manager}, null);
      return context.getSocketFactory();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private static X509Certificate parse(Path file, String block) {
    try {
      return (X509Certificate)
          CertificateFactory.getInstance("X.509")
              .generateCertificate(new ByteArrayInputStream(block.getBytes(UTF_8)));
    } catch (CertificateException e) {
      throw new IllegalArgumentException(file + ": holds a damaged certificate", e);
    }
  }
}
