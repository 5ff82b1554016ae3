package dev.weft.kit.call;

import dev.weft.api.internal.v1.RecallRequest;
import dev.weft.api.internal.v1.RecallServiceGrpc;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/** Has owners end the long polls and streams that were relayed to them. See {@link Recallable}. */
public final class Recaller {
  private final String id = UUID.randomUUID().toString();
  private final Map<ClientCall<?, ?>, Channel> owners = new ConcurrentHashMap<>();

  /** Keeps track of a call until its listener has had all of it. */
  public <Q, R> ClientCall<Q, R> track(ClientCall<Q, R> call, Channel owner) {
    return new SimpleForwardingClientCall<>(call) {
      @Override
      public void start(Listener<R> listener, Metadata headers) {
        headers.put(Recallable.CALLER, id);
        owners.put(call, owner);
        super.start(
            new SimpleForwardingClientCallListener<>(listener) {
              @Override
              public void onClose(Status status, Metadata trailers) {
                try {
                  super.onClose(status, trailers);
                } finally {
                  owners.remove(call);
                }
              }
            },
            headers);
      }
    };
  }

  /**
   * Asks, without waiting, and says whether any call is still open. Repeat it until none is, as a
   * recall can overtake a call.
   */
  public boolean recall() {
    var request = RecallRequest.newBuilder().setCaller(id).build();
    for (Channel owner : Set.copyOf(owners.values())) {
      var _ = RecallServiceGrpc.newFutureStub(owner).recall(request);
    }
    return !owners.isEmpty();
  }
}
