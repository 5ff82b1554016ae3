package dev.weft.cli.host;

import dev.weft.kit.rpc.SecretFiles;
import dev.weft.kit.rpc.Trust;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.springframework.boot.ssl.pem.PemContent;

/** A certificate, the chain behind it, and the key that is known to belong to it. */
record Identity(List<X509Certificate> chain, PrivateKey key) {
  static Identity read(Path certificateFile, Path keyFile) throws IOException {
    var chain = Trust.certificates(certificateFile, SecretFiles.text(certificateFile));
    var identity = new Identity(chain, key(keyFile));
    if (!identity.keyFits()) {
      throw new IllegalArgumentException(
          "%s: is not the key of the first certificate in %s".formatted(keyFile, certificateFile));
    }
    if (identity.expiry().isBefore(Instant.now())) {
      throw new IllegalArgumentException(
          "%s: the certificate expired at %s; renew it"
              .formatted(certificateFile, identity.expiry()));
    }
    return identity;
  }

  Instant expiry() {
    return chain.getFirst().getNotAfter().toInstant();
  }

  /** The default would print the key. */
  @Override
  public String toString() {
    return chain.getFirst().getSubjectX500Principal().getName();
  }

  private static PrivateKey key(Path file) throws IOException {
    String pem = SecretFiles.text(file);
    if (pem.contains("BEGIN ENCRYPTED") || pem.contains("4,ENCRYPTED")) {
      throw new IllegalArgumentException(
          "%s: the key is encrypted. Decrypt it with `openssl pkey -in %s -out plain.key`"
              .formatted(file, file));
    }
    try {
      return Objects.requireNonNull(Objects.requireNonNull(PemContent.of(pem)).getPrivateKey());
    } catch (RuntimeException mayQuoteTheKey) {
      throw new IllegalArgumentException(
          file + ": holds no private key. It must be PEM, with a BEGIN PRIVATE KEY line");
    }
  }

  private boolean keyFits() {
    String algorithm =
        switch (key.getAlgorithm()) {
          case "RSA", "RSASSA-PSS" -> "SHA256withRSA";
          case "EC" -> "SHA256withECDSA";
          default -> key.getAlgorithm();
        };
    try {
      Signature signature = Signature.getInstance(algorithm);
      signature.initSign(key);
      byte[] signed = signature.sign();
      signature.initVerify(chain.getFirst().getPublicKey());
      return signature.verify(signed);
    } catch (GeneralSecurityException ofAnotherKind) {
      return false;
    }
  }
}
