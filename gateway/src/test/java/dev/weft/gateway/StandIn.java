package dev.weft.gateway;

import com.google.api.HttpBody;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import dev.weft.api.internal.v1.CheckReadyRequest;
import dev.weft.api.internal.v1.CheckReadyResponse;
import dev.weft.api.internal.v1.ReadEventsRequest;
import dev.weft.api.internal.v1.ReadEventsResponse;
import dev.weft.api.internal.v1.ScrapeRequest;
import dev.weft.api.internal.v1.TelemetryServiceGrpc;
import dev.weft.api.v1.Owner;
import dev.weft.gateway.api.Api;
import dev.weft.gateway.api.Rpc;
import dev.weft.kit.call.Recallable;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.event.EventLog;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.Gate;
import dev.weft.kit.rpc.Token;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** Stands in for a service: records its calls, and answers as a test says. */
final class StandIn extends TelemetryServiceGrpc.TelemetryServiceImplBase {
  static final Api API = Api.load();

  /** One call that arrived. */
  record Call(
      Rpc rpc,
      List<Message> requests,
      Metadata headers,
      ServerCall<Message, Message> grpc,
      Context context) {

    Message request() {
      return requests.getFirst();
    }

    void answer(Message answer) {
      grpc.sendMessage(answer);
      grpc.close(Status.OK, new Metadata());
    }

    void refuse(ApiException why) {
      grpc.close(why.toGrpc().getStatus(), why.toGrpc().getTrailers());
    }
  }

  final List<Call> calls = new CopyOnWriteArrayList<>();
  volatile Consumer<Call> onStart = call -> call.grpc().request(Integer.MAX_VALUE);
  volatile Consumer<Call> onRequest = call -> call.answer(emptyAnswer(call.rpc()));
  final AtomicInteger reads = new AtomicInteger();
  volatile String metrics = "";
  volatile ApiException notReady;
  volatile boolean silent;
  volatile EventLog events;

  private final List<ServerServiceDefinition> services = new ArrayList<>();
  private Server server;
  private int port;
  private String target;

  StandIn(Owner.Kind kind, ServerServiceDefinition... others) {
    services.addAll(List.of(others));
    services.add(bindService());
    List<ServerServiceDefinition> owned = new ArrayList<>();
    for (Api.Service service : API.services()) {
      if (service.rpcs().getFirst().owner() == kind) {
        var definition = ServerServiceDefinition.builder(service.grpc());
        for (Rpc rpc : service.rpcs()) {
          definition.addMethod(rpc.grpc(), (call, headers) -> take(rpc, call, headers));
        }
        owned.add(definition.build());
      }
    }
    services.addAll(Recallable.services(owned.toArray(ServerServiceDefinition[]::new)));
  }

  static Server serve(int port, List<ServerServiceDefinition> services, Token token) {
    try {
      return NettyServerBuilder.forAddress(
              new InetSocketAddress(InetAddress.getLoopbackAddress(), port))
          .executor(Channels.VIRTUAL_THREADS)
          .maxInboundMessageSize(Channels.MAX_MESSAGE_BYTES)
          .addServices(services.stream().map(new Gate(token)::guard).toList())
          .build()
          .start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Message emptyAnswer(Rpc rpc) {
    return ((MethodDescriptor.PrototypeMarshaller<Message>) rpc.grpc().getResponseMarshaller())
        .getMessagePrototype();
  }

  static HttpBody chunk(ByteString data) {
    return HttpBody.newBuilder().setContentType("text/plain").setData(data).build();
  }

  /** Starts serving, on the same port as before if there was one. */
  void start(Token token) {
    server = serve(port, services, token);
    port = server.getPort();
    target = "127.0.0.1:" + port;
  }

  void startInProcess() {
    target = Channels.IN_PROCESS + UUID.randomUUID();
    server = Channels.serveInProcess(target, services);
  }

  void stop() throws InterruptedException {
    server.shutdownNow().awaitTermination();
  }

  String target() {
    return target;
  }

  @Override
  public void scrape(ScrapeRequest request, StreamObserver<HttpBody> out) {
    if (!silent) {
      // Cut anywhere, even inside a character.
      ByteString text = ByteString.copyFromUtf8(metrics);
      for (int i = 0; i < text.size(); i += 7) {
        out.onNext(chunk(text.substring(i, Math.min(i + 7, text.size()))));
      }
      out.onCompleted();
    }
  }

  @Override
  public void checkReady(CheckReadyRequest request, StreamObserver<CheckReadyResponse> out) {
    if (notReady != null) {
      out.onError(notReady.toGrpc());
    } else if (!silent) {
      out.onNext(CheckReadyResponse.getDefaultInstance());
      out.onCompleted();
    }
  }

  @Override
  public void readEvents(ReadEventsRequest request, StreamObserver<ReadEventsResponse> out) {
    ((ServerCallStreamObserver<?>) out).setOnCancelHandler(() -> {});
    reads.incrementAndGet();
    if (events != null) {
      out.onNext(events.read(request));
    } else if (request.hasWait()) {
      return; // With no log, there is never an event.
    } else {
      out.onNext(ReadEventsResponse.getDefaultInstance());
    }
    out.onCompleted();
    reads.decrementAndGet();
  }

  private ServerCall.Listener<Message> take(
      Rpc rpc, ServerCall<Message, Message> grpc, Metadata headers) {
    var call = new Call(rpc, new CopyOnWriteArrayList<>(), headers, grpc, Context.current());
    grpc.sendHeaders(new Metadata());
    calls.add(call);
    onStart.accept(call);
    return new ServerCall.Listener<>() {
      @Override
      public void onMessage(Message request) {
        call.requests().add(request);
      }

      @Override
      public void onHalfClose() {
        onRequest.accept(call);
      }
    };
  }
}
