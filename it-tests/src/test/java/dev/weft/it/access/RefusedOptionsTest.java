package dev.weft.it.access;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.cli.host.JdbcUrls;
import dev.weft.it.cli.Run;
import dev.weft.it.rig.Rest;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each of these is refused before anything starts, so the command can run in this JVM. */
class RefusedOptionsTest {
  private static final String SECRET = "0123456789abcdef";

  @TempDir Path folder;

  @Test
  void tokensThatWouldNotProtect() throws Exception {
    Files.writeString(folder.resolve("one"), SECRET);
    Files.writeString(folder.resolve("same"), "\uFEFF" + SECRET + "\r\n");
    Files.writeString(folder.resolve("two"), SECRET + "2");
    Files.writeString(folder.resolve("wide"), SECRET, StandardCharsets.UTF_16);
    Files.writeString(folder.resolve("empty"), "");

    refused("up --token-file @one --read-token-file @same", "the same secret");
    refused("up --read-token-file @one", "needs --token-file");
    refused("up --token-file @wide", "wide: a token is");
    refused("up --token-file @empty", "empty: a token is");
    refused("up --token-file @", "is a folder");
    refused("serve gateway --token-file @one --service-token-file @same", "of its own");
    refused(
        "serve gateway --token-file @two --read-token-file @one --service-token-file @same",
        "of its own");
    refused("serve gateway --bind 0.0.0.0 --service-token-file @one", "give --token-file");
    for (String role : List.of("fabric", "device", "cm")) {
      refused("serve " + role + " --token-file @one", "only the gateway");
      refused("serve " + role + " --bind 0.0.0.0", "give --service-token-file");
    }
  }

  @Test
  void certificatesThatWouldNotWork() throws Exception {
    var authority = new Authority(folder, "ca");
    authority.issue("a", "localhost", "EC");
    authority.issue("b", "localhost", "EC");
    authority.issue("ed", "localhost", "Ed25519");
    authority.issue("old", "localhost", "EC", Duration.ofDays(-1));
    String key = Files.readString(folder.resolve("a.key"));
    Files.writeString(folder.resolve("locked.key"), key.replace("PRIVATE", "ENCRYPTED PRIVATE"));
    Files.writeString(folder.resolve("cut.key"), key.substring(0, 60));
    String certificate = Files.readString(folder.resolve("a.crt"));
    Files.writeString(folder.resolve("cut.crt"), certificate.replaceFirst("\n.{8}", "\n"));

    refused("up --tls-cert @a.crt", "go together");
    refused("up --tls-cert @none --tls-key @a.key", "none: no such file");
    refused("up --tls-cert @a.key --tls-key @a.crt", "a.key: holds no certificate");
    refused("up --tls-cert @cut.crt --tls-key @a.key", "damaged certificate");
    refused("up --tls-cert @a.crt --tls-key @a.crt", "a.crt: holds no private key");
    refused("up --tls-cert @a.crt --tls-key @cut.key", "holds no private key");
    refused("up --tls-cert @a.crt --tls-key @b.key", "b.key: is not the key of");
    refused("up --tls-cert @a.crt --tls-key @ed.key", "is not the key of");
    refused("up --tls-cert @a.crt --tls-key @locked.key", "encrypted", "openssl pkey");
    refused("up --tls-cert @old.crt --tls-key @old.key", "expired");
    refused("serve cm --port 0 --tls-cert @a.crt --tls-key @a.key", "needs --tls-ca");
    refused("serve gateway --port 0 --tls-ca @a.key", "holds no certificate");
    refused("serve gateway --port 0 --tls-name weft", "needs --tls-ca");
  }

  @Test
  void aMistypedOptionDoesNotEchoThePassword() {
    run("up --databse postgresql://u:" + SECRET + "@h/d").fails(2, "u:****************@h");
    assertThat(JdbcUrls.mask("jdbc:postgresql://h:1/d?password=a$1&sslpassword=bc&user=u\0--x=a@b"))
        .isEqualTo("jdbc:postgresql://h:1/d?password=***&sslpassword=**&user=u\0--x=a@b");
    assertThat(JdbcUrls.mask("jdbc:postgresql://h:1/d?password=one@two&user=u"))
        .doesNotContain("one", "two");
    assertThat(JdbcUrls.mask("postgresql://me@corp:one@h/d"))
        .isEqualTo("postgresql://me@corp:***@h/d");
    assertThat(JdbcUrls.mask("postgresql://u@h:1/d")).isEqualTo("postgresql://u@h:1/d");
  }

  private void refused(String line, String... words) {
    run(line.replace("@", folder + "/")).fails(1, words);
  }

  private static Run run(String line) {
    return Run.against(new Rest("", Map.of()), line);
  }
}
