package dev.weft.fabric.endpoints;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class SecretsTest {
  @Test
  void storedHashRecognisesOnlyItsPassword() {
    byte[] stored = Password.of("sésame").stored();
    var loaded = new Password(stored);

    assertThat(loaded.matches("sesame")).isFalse();
    assertThat(loaded.matches("sésame")).isTrue();
    assertThat(loaded.matches("")).isFalse();
    assertThat(Password.of("sésame").stored()).as("another salt").isNotEqualTo(stored);
  }

  @Test
  void certificateIsValidForLoopbackAndSignsItself() throws Exception {
    byte[] pem = SelfSigned.make(Instant.now()).certificate().getBytes(UTF_8);
    var certificate =
        (X509Certificate)
            CertificateFactory.getInstance("X.509")
                .generateCertificate(new ByteArrayInputStream(pem));

    certificate.checkValidity();
    certificate.verify(certificate.getPublicKey());
    assertThat(certificate.getSubjectAlternativeNames().toString())
        .contains("localhost", "127.0.0.1");
  }
}
