package dev.weft.kit;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.weft.api.internal.v1.GetTermRequest;
import dev.weft.api.internal.v1.GetTermResponse;
import dev.weft.api.internal.v1.LeaseServiceGrpc;
import dev.weft.api.internal.v1.TelemetryServiceGrpc;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.rpc.Terms;
import dev.weft.kit.store.Lease;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One of several processes of a service. It stands by until it has the lease, then loads the
 * service and serves it, and stands by again if it is deposed. Each term gets a new kit and a new
 * service, so nothing of an old term's memory is ever served in a later one.
 */
public final class Instance implements Service {
  private static final Logger LOG = LoggerFactory.getLogger(Instance.class);
  private static final Duration LONGEST_POLL = Duration.ofSeconds(1);
  private static final Duration RETRY_INTERVAL = Duration.ofSeconds(1);

  private record Active(ServiceKit kit, Map<String, ServerCallHandler<?, ?>> handlers) {}

  private final String name;
  private final List<ServiceDescriptor> api;
  private final Supplier<ServiceKit> kits;
  private final Function<ServiceKit, Service> load;
  private final CompletableFuture<Void> closed = new CompletableFuture<>();
  private final Thread thread;
  private volatile ServiceKit kit;
  private volatile @Nullable Active active;
  private volatile CompletableFuture<Void> changed = new CompletableFuture<>();
  private volatile Supplier<String> whyNot = () -> "it is starting";
  private volatile boolean sound;
  private String lastFailure = "";

  /**
   * Opens the first kit, and so fails if the database cannot be used.
   *
   * @param api the gRPC services that {@code load} will give, besides the telemetry
   */
  public Instance(
      String name,
      List<ServiceDescriptor> api,
      Supplier<ServiceKit> kits,
      Function<ServiceKit, Service> load) {
    this.name = name;
    this.api = new ArrayList<>(api);
    this.api.add(TelemetryServiceGrpc.getServiceDescriptor());
    this.kits = kits;
    this.load = load;
    kit = kits.get();
    thread = Thread.ofPlatform().name("instance").daemon().unstarted(this::run);
  }

  /** Begins to contend for the lease. Call it once callers can reach the definitions. */
  public void start() {
    thread.start();
  }

  @Override
  public List<ServerServiceDefinition> definitions() {
    List<ServerServiceDefinition> definitions = new ArrayList<>();
    for (ServiceDescriptor descriptor : api) {
      var definition = ServerServiceDefinition.builder(descriptor);
      descriptor.getMethods().forEach(method -> definition.addMethod(forward(method)));
      definitions.add(definition.build());
    }
    definitions.add(new TermPolls().bindService());
    return definitions;
  }

  /** Throws UNAVAILABLE, saying why, unless this instance is active and can take calls. */
  public void checkReady() {
    Active now = active;
    if (now == null) {
      throw standby();
    }
    now.kit.checkReady();
  }

  /** Stops the service, commits what it has queued, and only then gives up the lease. */
  @Override
  public void close() {
    closed.complete(null);
    if (thread.getState() == Thread.State.NEW) {
      kit.close();
    }
    Uninterruptibles.joinUninterruptibly(thread);
  }

  private void run() {
    do {
      try (ServiceKit current = kit) {
        if (standBy(current.lease())) {
          serve(current);
        }
      } catch (RuntimeException e) {
        failed(e);
      }
    } while (reopen());
  }

  private boolean standBy(Lease lease) {
    sound = true;
    whyNot = lease::obstacle;
    for (boolean first = true; !lease.tryTake(); first = false) {
      if (first) {
        LOG.info("The {} service stands by: {}", name, lease.obstacle());
      }
      if (Waits.within(closed, Lease.POLL_INTERVAL)) {
        return false;
      }
    }
    return true;
  }

  private void serve(ServiceKit current) {
    Lease lease = current.lease();
    whyNot = () -> "it has the lease, and is loading its state";
    try (Service service = load.apply(current)) {
      become(new Active(current, handlers(service)));
      lastFailure = "";
      LOG.info("The {} service is active, in term {}", name, lease.term());
      CompletableFuture.anyOf(closed, lease.lost().toCompletableFuture()).join();
      whyNot = () -> closed.isDone() ? "it is stopping" : "another instance has taken over";
      become(null);
      if (lease.isDenied()) {
        LOG.warn("Another instance of the {} service has ended term {}", name, lease.term());
      }
    }
  }

  private boolean reopen() {
    while (!closed.isDone()) {
      try {
        kit = kits.get();
        return true;
      } catch (RuntimeException e) {
        failed(e);
      }
    }
    return false;
  }

  /** Pauses, so that another instance gets the first try at the lease. */
  private void failed(RuntimeException failure) {
    String why = "it could not start: " + failure.getMessage();
    sound = false;
    if (!why.equals(lastFailure)) {
      lastFailure = why;
      LOG.error("The {} service could not start, and will try again", name, failure);
    }
    whyNot = () -> why;
    var _ = Waits.within(closed, RETRY_INTERVAL);
  }

  private void become(@Nullable Active next) {
    active = next;
    CompletableFuture<Void> polls = changed;
    changed = new CompletableFuture<>();
    polls.complete(null);
  }

  private Map<String, ServerCallHandler<?, ?>> handlers(Service service) {
    Map<String, ServerCallHandler<?, ?>> handlers = new HashMap<>();
    for (ServerServiceDefinition definition : service.definitions()) {
      String served = definition.getServiceDescriptor().getName();
      checkState(
          api.stream().anyMatch(listed -> listed.getName().equals(served)),
          "%s is missing from the service's list of APIs",
          served);
      for (ServerMethodDefinition<?, ?> method : definition.getMethods()) {
        handlers.put(
            method.getMethodDescriptor().getFullMethodName(), method.getServerCallHandler());
      }
    }
    return handlers;
  }

  private <Q, R> ServerMethodDefinition<Q, R> forward(MethodDescriptor<Q, R> method) {
    return ServerMethodDefinition.create(
        method,
        (call, headers) -> {
          Active now = active;
          if (now == null) {
            return standby().refuse(call);
          }
          Lease lease = now.kit.lease();
          long wanted = Terms.of(headers);
          if (lease.isDenied() || (wanted != 0 && wanted != lease.term())) {
            return ApiException.unavailable(
                    "FAILING_OVER",
                    "The " + name + " service is failing over, so nothing was changed. Try again.")
                .refuse(call);
          }
          @SuppressWarnings("unchecked") // It was bound to the same method.
          var handler =
              (ServerCallHandler<Q, R>)
                  requireNonNull(now.handlers.get(method.getFullMethodName()));
          return handler.startCall(new CallInTerm<>(call, lease), headers);
        });
  }

  private ApiException standby() {
    return ApiException.unavailable(
        sound ? "STANDBY" : "NOT_STARTED",
        "This instance of the " + name + " service is a standby: " + whyNot.get() + ".");
  }

  private long term() {
    Active now = active;
    return now == null ? 0 : now.kit.lease().term();
  }

  /** Whatever a deposed service fails a call with, it cannot know what became of the change. */
  private static final class CallInTerm<Q, R> extends SimpleForwardingServerCall<Q, R> {
    private final Lease lease;

    CallInTerm(ServerCall<Q, R> call, Lease lease) {
      super(call);
      this.lease = lease;
    }

    @Override
    public void close(Status status, Metadata trailers) {
      if (status.isOk() || !lease.isDenied()) {
        super.close(status, trailers);
      } else {
        Terms.outcomeUnknown().passTo(super::close);
      }
    }
  }

  private final class TermPolls extends LeaseServiceGrpc.LeaseServiceImplBase {
    @Override
    public void getTerm(GetTermRequest request, StreamObserver<GetTermResponse> answer) {
      CompletableFuture<Void> next = changed;
      kit.lease().hearOf(request.getNewestTerm());
      if (term() == request.getKnownTerm()) {
        var _ = Waits.within(next, LONGEST_POLL);
      }
      long term = term();
      boolean inDoubt = term != 0 && !kit.lease().isConfirmed();
      answer.onNext(GetTermResponse.newBuilder().setTerm(term).setInDoubt(inDoubt).build());
      answer.onCompleted();
    }
  }
}
