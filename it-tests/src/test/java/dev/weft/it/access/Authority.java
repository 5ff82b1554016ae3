package dev.weft.it.access;

import com.google.common.net.InetAddresses;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A certificate authority that keeps its files in a folder. */
final class Authority {
  final Path file;
  private final Path folder;
  private final X500Name subject;
  private final KeyPair keys = KeyPairGenerator.getInstance("EC").generateKeyPair();

  /** A certificate and its key. */
  record Pair(Path certificate, Path key) {
    String[] options() {
      return new String[] {"--tls-cert=" + certificate, "--tls-key=" + key};
    }
  }

  Authority(Path folder, String name) throws Exception {
    this.folder = folder;
    subject = new X500Name("CN=" + name);
    var builder = builder(subject, keys, Duration.ofDays(1));
    builder.addExtension(Extension.basicConstraints, true, new BasicConstraints(true));
    file = write(name + ".crt", "CERTIFICATE", sign(builder));
  }

  /** Writes NAME.crt and NAME.key, over any that are there. */
  Pair issue(String name, String host, String algorithm) throws Exception {
    return issue(name, host, algorithm, Duration.ofDays(1));
  }

  Pair issue(String name, String host, String algorithm, Duration life) throws Exception {
    KeyPair own = KeyPairGenerator.getInstance(algorithm).generateKeyPair();
    var builder = builder(new X500Name("CN=" + name), own, life);
    int kind = InetAddresses.isInetAddress(host) ? GeneralName.iPAddress : GeneralName.dNSName;
    builder.addExtension(
        Extension.subjectAlternativeName, false, new GeneralNames(new GeneralName(kind, host)));
    return new Pair(
        write(name + ".crt", "CERTIFICATE", sign(builder)),
        write(name + ".key", "PRIVATE KEY", own.getPrivate().getEncoded()));
  }

  @SuppressWarnings("JavaUtilDate") // Bouncy Castle takes nothing else.
  private JcaX509v3CertificateBuilder builder(X500Name name, KeyPair own, Duration life) {
    Instant now = Instant.now();
    return new JcaX509v3CertificateBuilder(
        subject,
        BigInteger.valueOf(System.nanoTime()).abs(),
        Date.from(now.minus(Duration.ofDays(2))),
        Date.from(now.plus(life)),
        name,
        own.getPublic());
  }

  private byte[] sign(JcaX509v3CertificateBuilder builder) throws Exception {
    return builder
        .build(new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate()))
        .getEncoded();
  }

  private Path write(String name, String label, byte[] der) throws IOException {
    String text = Base64.getMimeEncoder().encodeToString(der);
    return Files.writeString(
        folder.resolve(name),
        "-----BEGIN %s-----\r\n%s\r\n-----END %s-----\r\n".formatted(label, text, label));
  }
}
