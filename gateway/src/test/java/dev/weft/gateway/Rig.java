package dev.weft.gateway;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DirectoryAck;
import dev.weft.api.internal.v1.DirectoryServiceGrpc;
import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.api.internal.v1.FabricEntry;
import dev.weft.api.internal.v1.WorkerEntry;
import dev.weft.api.v1.Owner;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.Gate;
import dev.weft.kit.rpc.Token;
import io.grpc.Channel;
import io.grpc.Server;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.WebServer;

/**
 * A gateway on a real Tomcat and a real gRPC port, before stand-ins. Adapter {@code a} is on a live
 * worker, and {@code stranded} on an absent one.
 */
final class Rig implements AfterEachCallback {
  final StandIn fabric = new StandIn(Owner.Kind.FABRIC, new Directory().bindService());
  final StandIn cm = new StandIn(Owner.Kind.CM);
  final StandIn worker = new StandIn(Owner.Kind.WORKER);
  final HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  final Gateway gateway;
  volatile boolean workerLive = true;

  private volatile StreamObserver<DirectoryUpdate> watcher;
  private final Channels inner;
  private final Channels outer = new Channels(Token.NONE);
  private final WebServer tomcat;
  private final Server grpc;

  /** An HTTP answer. */
  record Answer(int status, String headers, String body) {
    JsonNode json() {
      try {
        return new ObjectMapper().readTree(body);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    /** Checks the error's whole shape, and returns its message. */
    String refusal(int code, String reason) {
      assertThat(status).as(body).isEqualTo(code);
      assertThat(headers).containsIgnoringCase("application/json");
      JsonNode error = json().get("error");
      assertThat(error.get("code").intValue()).isEqualTo(code);
      assertThat(error.get("status").textValue()).matches("[A-Z_]+");
      assertThat(error.at("/details/0/@type").textValue()).endsWith("/google.rpc.ErrorInfo");
      assertThat(error.at("/details/0/reason").textValue()).as(body).isEqualTo(reason);
      return error.get("message").textValue();
    }
  }

  Rig() {
    this(Token.NONE);
  }

  Rig(Token token) {
    this(token, service -> service.start(token));
  }

  Rig(Token token, Consumer<StandIn> start) {
    this(token, new Gate(token), start);
  }

  Rig(Token token, Gate gate, Consumer<StandIn> start) {
    List.of(worker, cm, fabric).forEach(start);
    inner = new Channels(token);
    gateway =
        Gateway.start(
            inner,
            new Gateway.Settings(
                fabric.target(), cm.target(), gate, InetAddress.getLoopbackAddress(), false));
    var factory = new TomcatServletWebServerFactory(0);
    factory.setAddress(InetAddress.getLoopbackAddress());
    factory.addConnectorCustomizers(
        TomcatSetup::configure,
        connector -> connector.getProtocolHandler().setExecutor(Channels.VIRTUAL_THREADS));
    tomcat =
        factory.getWebServer(
            context -> context.addServlet("gateway", gateway.servlet()).addMapping("/*"));
    tomcat.start();
    grpc = StandIn.serve(0, gateway.grpcServices(), Token.NONE);
    await()
        .pollDelay(Duration.ZERO)
        .atMost(Duration.ofMinutes(1))
        .ignoreExceptions()
        .untilAsserted(gateway::checkReady);
  }

  /** Tells the gateway of a live worker. */
  void announce(String name, StandIn service) {
    var entry = WorkerEntry.newBuilder().setName(name).setAddress(service.target()).setLive(true);
    watcher.onNext(DirectoryUpdate.newBuilder().addWorkers(entry).build());
  }

  int port() {
    return tomcat.getPort();
  }

  Channel channel() {
    return outer.to("127.0.0.1:" + grpc.getPort());
  }

  HttpRequest.Builder request(String path) {
    return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port() + path));
  }

  Answer get(String path) throws Exception {
    return send(request(path));
  }

  Answer post(String path, String body) throws Exception {
    return send(request(path).POST(BodyPublishers.ofString(body)));
  }

  Answer send(HttpRequest.Builder request) throws Exception {
    HttpResponse<String> answer = http.send(request.build(), BodyHandlers.ofString());
    return new Answer(answer.statusCode(), answer.headers().map().toString(), answer.body());
  }

  /** Opens a connection and sends these characters as bytes. */
  Socket open(String text) throws IOException {
    var socket = new Socket(InetAddress.getLoopbackAddress(), port());
    socket.setSoTimeout(30_000);
    socket.getOutputStream().write(text.getBytes(ISO_8859_1));
    return socket;
  }

  /** Sends what an HTTP client would refuse to. */
  Answer raw(String methodAndPath, String headers, String body) throws IOException {
    String head =
        "%s HTTP/1.1\r\n%s\r\nConnection: close\r\n\r\n".formatted(methodAndPath, headers);
    try (Socket socket = open(head + body)) {
      if (!body.isEmpty()) {
        socket.shutdownOutput(); // The body may be shorter than its headers say.
      }
      String[] parts =
          new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
      return new Answer(Integer.parseInt(parts[0].substring(9, 12)), parts[0], parts[1]);
    }
  }

  @Override
  public void afterEach(ExtensionContext context) throws InterruptedException {
    http.shutdownNow();
    outer.close();
    grpc.shutdownNow();
    gateway.close();
    inner.close();
    tomcat.stop();
    tomcat.destroy();
    for (StandIn service : List.of(worker, cm, fabric)) {
      service.stop();
    }
  }

  private final class Directory extends DirectoryServiceGrpc.DirectoryServiceImplBase {
    @Override
    public StreamObserver<DirectoryAck> watch(StreamObserver<DirectoryUpdate> out) {
      watcher = out;
      var live = WorkerEntry.newBuilder().setName("workers/w0").setAddress(worker.target());
      var adapter = AdapterEntry.newBuilder().setName("adapters/a").setWorker("workers/w0");
      out.onNext(
          DirectoryUpdate.newBuilder()
              .setSnapshot(true)
              .addWorkers(live.setLive(workerLive))
              .addWorkers(live.setName("workers/w1").setLive(false))
              .addFabrics(FabricEntry.newBuilder().setUid(1).setName("fabrics/lab"))
              .addAdapters(adapter.setUid(1))
              .addAdapters(adapter.setUid(2).setName("adapters/stranded").setWorker("workers/w1"))
              .build());
      return new StreamObserver<>() {
        @Override
        public void onNext(DirectoryAck ack) {
          if (ack.getPing()) {
            out.onNext(DirectoryUpdate.newBuilder().setPong(true).build());
          }
        }

        @Override
        public void onError(Throwable failure) {}

        @Override
        public void onCompleted() {}
      };
    }
  }
}
