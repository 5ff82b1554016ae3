package dev.weft.kit.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.ClientInterceptor;
import io.grpc.Metadata;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

/** A bearer token. A {@link Gate} says what it opens. */
public final class Token {
  /** No token. */
  public static final Token NONE = new Token("");

  static final String SCHEME = "Bearer ";

  private final String secret;

  private Token(String secret) {
    this.secret = secret;
  }

  /** Takes a secret with or without a line end. */
  public static Token of(String secret) {
    String stripped = secret.strip();
    if (!stripped.matches("[!-~]{16,1024}")) {
      throw new IllegalArgumentException(
          "a token is one word of 16 to 1,024 ASCII characters; try `openssl rand -hex 32`");
    }
    return new Token(stripped);
  }

  public static Token read(Path file) throws IOException {
    try {
      return of(SecretFiles.text(file));
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(file + ": " + e.getMessage(), e);
    }
  }

  public boolean isSet() {
    return !secret.isEmpty();
  }

  /** Whether both are set, to one secret. */
  public boolean sameAs(Token other) {
    return isSet() && secret.equals(other.secret);
  }

  /** The value of the Authorization header that carries this token. */
  public Optional<String> authorization() {
    return isSet() ? Optional.of(SCHEME + secret) : Optional.empty();
  }

  /** Adds this token to a channel's calls. */
  public ClientInterceptor attach() {
    var headers = new Metadata();
    authorization().ifPresent(value -> headers.put(Gate.AUTHORIZATION, value));
    return MetadataUtils.newAttachHeadersInterceptor(headers);
  }

  byte[] bytes() {
    return secret.getBytes(UTF_8);
  }
}
