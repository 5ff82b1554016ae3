package dev.weft.kit.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.rpc.Code;
import dev.weft.kit.error.ApiException;
import io.grpc.ClientInterceptor;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.MetadataUtils;
import java.security.MessageDigest;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A bearer token. As an interceptor, it refuses every gRPC call without it but health checks. */
public final class Token implements ServerInterceptor {
  /** No token: every caller is let in. */
  public static final Token NONE = new Token("");

  private static final Metadata.Key<String> HEADER =
      Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
  private static final String SCHEME = "Bearer ";

  private final String secret;

  private Token(String secret) {
    this.secret = secret;
  }

  /** Takes a secret as a file holds it, with or without a line end. */
  public static Token of(String secret) {
    String stripped = secret.strip();
    if (!stripped.matches("[!-~]{16,}")) {
      throw new IllegalArgumentException(
          "a token is one word of 16 or more ASCII characters; try `openssl rand -hex 32`");
    }
    return new Token(stripped);
  }

  public boolean isSet() {
    return !secret.isEmpty();
  }

  /** Throws UNAUTHENTICATED unless this value of the Authorization header lets a caller in. */
  public void check(@Nullable String authorization) {
    if (!isSet()) {
      return;
    }
    if (authorization == null
        || !authorization.regionMatches(true, 0, SCHEME, 0, SCHEME.length())
        || !MessageDigest.isEqual(
            authorization.substring(SCHEME.length()).strip().getBytes(UTF_8),
            secret.getBytes(UTF_8))) {
      throw ApiException.of(
          Code.UNAUTHENTICATED,
          "TOKEN_REQUIRED",
          "The token is missing or wrong. Send it as \"Authorization: Bearer TOKEN\".");
    }
  }

  /** The value of the Authorization header that carries this token. */
  public Optional<String> authorization() {
    return isSet() ? Optional.of(SCHEME + secret) : Optional.empty();
  }

  /** Adds this token to a channel's calls. */
  public ClientInterceptor attach() {
    var headers = new Metadata();
    authorization().ifPresent(value -> headers.put(HEADER, value));
    return MetadataUtils.newAttachHeadersInterceptor(headers);
  }

  @Override
  public <Q, R> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
    if (!"grpc.health.v1.Health".equals(call.getMethodDescriptor().getServiceName())) {
      try {
        check(headers.get(HEADER));
      } catch (ApiException e) {
        StatusRuntimeException refusal = e.toGrpc();
        call.close(refusal.getStatus(), refusal.getTrailers());
        return new ServerCall.Listener<>() {};
      }
    }
    return next.startCall(call, headers);
  }
}
