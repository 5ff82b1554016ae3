package dev.weft.kit.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.rpc.Code;
import dev.weft.kit.error.ApiException;
import io.grpc.Metadata;
import io.grpc.ServerCallHandler;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import java.security.MessageDigest;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Decides who may call a process, over HTTP and gRPC alike: those who hold a token, or where there
 * is none, this machine's own programs.
 */
public final class Gate {
  static final Metadata.Key<String> AUTHORIZATION =
      Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
  private static final Metadata.Key<String> ORIGIN =
      Metadata.Key.of("origin", Metadata.ASCII_STRING_MARSHALLER);
  private static final Pattern LOOPBACK =
      Pattern.compile(
          "(?i)(localhost|127(\\.(25[0-5]|2[0-4]\\d|1?\\d?\\d)){3}|\\[(::|(0:){7})1])(:\\d+)?");

  private final byte[] admin;
  private final byte[] reader;
  // Spares most calls the pattern. Any thread may write it, as each value is one that passed.
  private String knownHost = "localhost";

  /** What a caller may do. Each allows all that those before it do. */
  public enum Right {
    PROBE,
    READ,
    CHANGE;

    /** Throws PERMISSION_DENIED unless a caller with this right may make a call. */
    public void require(Right needed, String call) {
      if (compareTo(needed) < 0) {
        throw ApiException.of(
            Code.PERMISSION_DENIED,
            "READ_ONLY",
            "The token is read-only, and %s needs the admin token.".formatted(call));
      }
    }
  }

  /** A gate with one token, which opens everything. */
  public Gate(Token token) {
    this(token, Token.NONE);
  }

  public Gate(Token admin, Token reader) {
    if (reader.isSet() && !admin.isSet()) {
      throw new IllegalArgumentException(
          "--read-token-file needs --token-file, or anyone could make changes");
    }
    if (reader.sameAs(admin)) {
      throw new IllegalArgumentException(
          "--token-file and --read-token-file hold the same secret; give each its own");
    }
    this.admin = admin.bytes();
    this.reader = reader.bytes();
  }

  /**
   * Admits a request by its headers, or throws.
   *
   * @param open whether it asks for something that needs no token
   */
  public Right admit(
      @Nullable String authorization,
      @Nullable String host,
      @Nullable String origin,
      boolean open) {
    if (admin.length == 0) {
      checkLocal(host, origin);
      return Right.CHANGE;
    }
    return open ? Right.PROBE : identify(authorization);
  }

  /** Puts each method of a service behind this gate. Health checks need no token. */
  public ServerServiceDefinition guard(ServerServiceDefinition service) {
    var guarded = ServerServiceDefinition.builder(service.getServiceDescriptor());
    service.getMethods().forEach(method -> guarded.addMethod(guard(method)));
    return guarded.build();
  }

  private <Q, R> ServerMethodDefinition<Q, R> guard(ServerMethodDefinition<Q, R> method) {
    String name = String.valueOf(method.getMethodDescriptor().getBareMethodName());
    Right needed =
        switch (String.valueOf(method.getMethodDescriptor().getServiceName())) {
          case "grpc.health.v1.Health" -> Right.PROBE;
          case "grpc.reflection.v1.ServerReflection", "grpc.reflection.v1alpha.ServerReflection" ->
              Right.READ;
          default -> Effects.needsAdmin(method.getMethodDescriptor()) ? Right.CHANGE : Right.READ;
        };
    ServerCallHandler<Q, R> next = method.getServerCallHandler();
    return method.withServerCallHandler(
        (call, headers) -> {
          try {
            admit(
                    headers.get(AUTHORIZATION),
                    call.getAuthority(),
                    headers.get(ORIGIN),
                    needed == Right.PROBE)
                .require(needed, name);
          } catch (ApiException e) {
            return e.refuse(call);
          }
          return next.startCall(call, headers);
        });
  }

  private Right identify(@Nullable String authorization) {
    int start = Token.SCHEME.length();
    if (authorization != null && authorization.regionMatches(true, 0, Token.SCHEME, 0, start)) {
      byte[] shown = authorization.substring(start).strip().getBytes(UTF_8);
      if (MessageDigest.isEqual(shown, admin)) {
        return Right.CHANGE;
      }
      if (reader.length > 0 && MessageDigest.isEqual(shown, reader)) {
        return Right.READ;
      }
    }
    throw ApiException.of(
        Code.UNAUTHENTICATED,
        "TOKEN_REQUIRED",
        "The token is missing or wrong. Send it as \"Authorization: Bearer TOKEN\".");
  }

  /**
   * A web page can reach loopback in two ways. If it rebinds its own name to 127.0.0.1, the Host
   * gives it away; if it calls localhost, the Origin does. Browsers always send a Host.
   */
  private void checkLocal(@Nullable String host, @Nullable String origin) {
    if (host != null && !host.equals(knownHost)) {
      if (!LOOPBACK.matcher(host).matches()) {
        throw ApiException.of(
            Code.PERMISSION_DENIED,
            "FOREIGN_HOST",
            "This Weft has no token, so it does not answer to the Host \"%s\". Call it as localhost, or give it a token."
                .formatted(host));
      }
      knownHost = host;
    }
    if (origin != null
        && !origin.equalsIgnoreCase("http://" + host)
        && !origin.equalsIgnoreCase("https://" + host)) {
      throw ApiException.of(
          Code.PERMISSION_DENIED,
          "FOREIGN_ORIGIN",
          "This Weft has no token, so it refuses calls from the Origin \"%s\". Use its own pages, or give it a token."
              .formatted(origin));
    }
  }
}
