package dev.weft.it.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Metadata;
import io.grpc.stub.MetadataUtils;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** An HTTP call on a socket of its own, whose caller may stall or leave at any point. */
public final class OpenCall implements AutoCloseable {
  private final Socket socket;
  private final BufferedReader answer;

  public OpenCall(Deployment weft, String method, String path, String body) {
    this(weft, method, path, body, body.length());
  }

  /** Sends only the start of a body of this length. A path with no first slash is a name. */
  public OpenCall(Deployment weft, String method, String path, String start, int length) {
    String request =
        "%s %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s"
            .formatted(
                method, path.startsWith("/") ? path : "/v1/" + path, weft.token(), length, start);
    try {
      socket = new Socket(InetAddress.getLoopbackAddress(), weft.port());
      socket.setSoTimeout(90_000);
      socket.getOutputStream().write(request.getBytes(UTF_8));
      answer = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A stock gRPC client's connection to the gateway, with the token. */
  public static ManagedChannel channel(Deployment weft) {
    var headers = new Metadata();
    headers.put(
        Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER),
        "Bearer " + weft.token());
    return ManagedChannelBuilder.forAddress("127.0.0.1", weft.port() + 1)
        .usePlaintext()
        .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
        .build();
  }

  /** Waits for the status line and the headers. */
  public String head() {
    return lines().takeWhile(line -> !line.isEmpty()).collect(Collectors.joining("\n"));
  }

  /** What has not been read yet, as it arrives. */
  public Stream<String> lines() {
    return answer.lines();
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
