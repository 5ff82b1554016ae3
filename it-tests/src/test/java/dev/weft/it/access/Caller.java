package dev.weft.it.access;

import dev.weft.it.rig.Rest;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.Token;
import dev.weft.kit.rpc.Trust;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import tools.jackson.databind.JsonNode;

/** Calls over TLS with one token, or none, and keeps all that it was told. */
final class Caller implements AutoCloseable {
  /** Any request's fields may all be left out, and answers are not read. */
  private static final MethodDescriptor.Marshaller<String> EMPTY =
      new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(String unused) {
          return new ByteArrayInputStream(new byte[0]);
        }

        @Override
        public String parse(InputStream unused) {
          return "";
        }
      };

  final StringBuilder heard = new StringBuilder();
  private final Token token;
  private final int gatewayPort;
  private final HttpClient http;
  private final Channels toGateway;
  private final Channels toServices;

  Caller(String secret, int gatewayPort, Trust services) throws GeneralSecurityException {
    this.token = secret.isEmpty() ? Token.NONE : Token.of(secret);
    this.gatewayPort = gatewayPort;
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(null, new TrustManager[] {services.manager()}, null);
    http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).sslContext(tls).build();
    toGateway = new Channels(token, new Trust(services.manager(), null));
    toServices = new Channels(token, services);
  }

  JsonNode get(String name) {
    return send("GET", "/v1/" + name, "").ok();
  }

  /** Posts JSON that is written with single quotes. */
  JsonNode post(String name, String body, String... headers) {
    return send("POST", "/v1/" + name, body, headers).ok();
  }

  /** Of an event stream, it gives the status alone. */
  Rest.Answer send(String method, String path, String body, String... headers) {
    var request =
        HttpRequest.newBuilder(URI.create("https://127.0.0.1:" + gatewayPort + path))
            .timeout(Duration.ofMinutes(1))
            .method(method, HttpRequest.BodyPublishers.ofString(body.replace('\'', '"')));
    token.authorization().ifPresent(value -> request.header("Authorization", value));
    if (headers.length > 0) {
      request.headers(headers);
    }
    try {
      var answer = http.send(request.build(), HttpResponse.BodyHandlers.ofInputStream());
      try (InputStream in = answer.body()) {
        boolean endless = answer.headers().allValues("Content-Type").contains("text/event-stream");
        String text = endless ? "" : new String(in.readAllBytes(), StandardCharsets.UTF_8);
        heard.append(answer.headers().map()).append(text);
        return new Rest.Answer(answer.statusCode(), text);
      }
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Sends an empty request to the gRPC port after an HTTP port. Any answer counts as OK. */
  Status.Code grpc(int httpPort, String fullMethodName) {
    var method =
        MethodDescriptor.newBuilder(EMPTY, EMPTY)
            .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
            .setFullMethodName(fullMethodName)
            .build();
    ClientCall<String, String> call =
        (httpPort == gatewayPort ? toGateway : toServices)
            .to("127.0.0.1:" + (httpPort + 1))
            .newCall(method, CallOptions.DEFAULT.withDeadlineAfter(1, TimeUnit.MINUTES));
    var end = new CompletableFuture<Status>();
    call.start(
        new ClientCall.Listener<>() {
          @Override
          public void onMessage(String answer) {
            end.complete(Status.OK);
          }

          @Override
          public void onClose(Status status, Metadata trailers) {
            end.complete(status);
          }
        },
        new Metadata());
    call.request(1);
    call.sendMessage("");
    call.halfClose();
    heard.append(end.join());
    call.cancel("done", null);
    return end.join().getCode();
  }

  @Override
  public void close() {
    http.shutdownNow();
    toGateway.close();
    toServices.close();
  }
}
