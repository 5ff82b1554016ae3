package dev.weft.gateway.events;

import dev.weft.api.v1.Event;
import dev.weft.api.v1.EventServiceGrpc;
import dev.weft.api.v1.ListEventsRequest;
import dev.weft.api.v1.ListEventsResponse;
import dev.weft.api.v1.WatchEventsRequest;
import dev.weft.gateway.routing.Router;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Outflow;
import dev.weft.kit.rpc.Validation;
import io.grpc.Context;
import io.grpc.stub.StreamObserver;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;

/** Serves every service's events. The gateway keeps none: a reader's place is in its cursor. */
public final class EventService extends EventServiceGrpc.EventServiceImplBase {
  private final Sources sources;
  private final AtomicInteger subscribers = new AtomicInteger();

  public EventService(Router router, DirectoryCache directory, MeterRegistry meters) {
    sources = new Sources(router, directory);
    Gauge.builder("weft.event.subscribers", subscribers, AtomicInteger::get)
        .description("Event streams that are open")
        .register(meters);
  }

  @Override
  public void watchEvents(WatchEventsRequest request, StreamObserver<Event> out) {
    var outflow = new Outflow<>(out);
    Runnable stream =
        () -> {
          subscribers.incrementAndGet();
          try {
            Validation.check(request);
            new Subscription(sources, request, outflow).run();
          } catch (IOException | InterruptedException | RuntimeException e) {
            if (!Context.current().isCancelled()) {
              out.onError(ApiException.from(e).toGrpc());
            }
          } finally {
            subscribers.decrementAndGet();
          }
        };
    Thread.startVirtualThread(Context.current().wrap(stream));
  }

  @Override
  public void listEvents(ListEventsRequest request, StreamObserver<ListEventsResponse> out) {
    try {
      Validation.check(request);
      out.onNext(Listing.page(sources, request));
      out.onCompleted();
    } catch (RuntimeException e) {
      out.onError(ApiException.from(e).toGrpc());
    }
  }
}
