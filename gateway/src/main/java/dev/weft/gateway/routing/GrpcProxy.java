package dev.weft.gateway.routing;

import com.google.protobuf.Message;
import dev.weft.gateway.api.Api;
import dev.weft.gateway.api.Rpc;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.IdempotencyKeys;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Relays one gRPC call to its owner. Neither side is read faster than the other takes. */
public final class GrpcProxy extends ServerCall.Listener<Message> {
  private final Router router;
  private final Rpc rpc;
  private final ServerCall<Message, Message> caller;
  private final Metadata forwarded = new Metadata();
  private @Nullable Relay relay;
  private boolean refused;

  private GrpcProxy(Router router, Rpc rpc, ServerCall<Message, Message> caller, Metadata headers) {
    this.router = router;
    this.rpc = rpc;
    this.caller = caller;
    forwarded.merge(headers, Set.of(IdempotencyKeys.HEADER));
    // The owner refuses a second request where one is due.
    caller.request(rpc.proto().isClientStreaming() ? 1 : 2);
  }

  /** Serves a service by relaying each of its calls. */
  public static ServerServiceDefinition of(Api.Service service, Router router) {
    var definition = ServerServiceDefinition.builder(service.grpc());
    for (Rpc rpc : service.rpcs()) {
      definition.addMethod(
          rpc.grpc(), (call, headers) -> new GrpcProxy(router, rpc, call, headers));
    }
    return definition.build();
  }

  @Override
  public void onMessage(Message request) {
    Relay open = open(request);
    if (open != null) {
      open.owner.sendMessage(request);
      if (rpc.proto().isClientStreaming()) {
        open.requests.sent();
      }
    }
  }

  @Override
  public void onHalfClose() {
    Relay open = open(rpc.request());
    if (open != null) {
      open.owner.halfClose();
    }
  }

  @Override
  public void onReady() {
    if (relay != null) {
      relay.answers.resume();
    }
  }

  /** The first message decides who the owner is. Returns null once the call has been refused. */
  private @Nullable Relay open(Message first) {
    if (relay == null && !refused) {
      try {
        relay = new Relay(router.newCall(rpc, first));
        relay.owner.start(relay, forwarded);
        relay.owner.request(rpc.proto().isServerStreaming() ? 1 : 2);
      } catch (ApiException e) {
        refused = true;
        e.passTo(caller::close);
      }
    }
    return relay;
  }

  /** The call to the owner. It ends with the caller's context, so a cancel needs no code. */
  private final class Relay extends ClientCall.Listener<Message> {
    final ClientCall<Message, Message> owner;
    final Flow requests;
    final Flow answers;

    Relay(ClientCall<Message, Message> owner) {
      this.owner = owner;
      requests = new Flow(owner::isReady, () -> caller.request(1));
      answers = new Flow(caller::isReady, () -> owner.request(1));
    }

    @Override
    public void onHeaders(Metadata headers) {
      caller.sendHeaders(new Metadata());
    }

    @Override
    public void onMessage(Message answer) {
      caller.sendMessage(answer);
      if (rpc.proto().isServerStreaming()) {
        answers.sent();
      }
    }

    @Override
    public void onReady() {
      requests.resume();
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
      caller.close(status, trailers);
    }
  }

  /** One direction of a stream: asks for the next message once the last one has found room. */
  private static final class Flow {
    private final BooleanSupplier hasRoom;
    private final Runnable askForNext;
    private final AtomicBoolean owed = new AtomicBoolean();

    Flow(BooleanSupplier hasRoom, Runnable askForNext) {
      this.hasRoom = hasRoom;
      this.askForNext = askForNext;
    }

    void sent() {
      owed.set(true);
      resume();
    }

    void resume() {
      if (hasRoom.getAsBoolean() && owed.getAndSet(false)) {
        askForNext.run();
      }
    }
  }
}
