package dev.weft.kit.rpc;

import com.google.api.HttpBody;
import com.google.protobuf.Empty;
import com.google.protobuf.Message;
import com.google.rpc.Code;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.limit.Heap;
import dev.weft.kit.store.Journal;
import io.grpc.Context;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCallHandler;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Binds plain handlers to a gRPC service, adding validation, idempotency keys, errors and timing. A
 * handler runs on a virtual thread, may block, and refuses by throwing {@link ApiException}.
 */
public final class Rpcs {
  /** The changes that leave more in the heap. All others, and so deletes, go on when it is full. */
  private static final Pattern ADDING =
      Pattern.compile("Create|BatchCreate|Import|Add|Join|Attach|SetPartitionMembers");

  private final ServiceDescriptor descriptor;
  private final ServerServiceDefinition.Builder service;
  private final Journal journal;
  private final IdempotencyKeys keys;
  private final MeterRegistry meters;

  @FunctionalInterface
  private interface Work {
    void run() throws IOException;
  }

  /** Sends the answers to one request, and returns after the last. */
  @FunctionalInterface
  public interface Feed<Q, R> {
    void serve(Q request, Outflow<R> answers) throws IOException;
  }

  public Rpcs(
      ServiceDescriptor descriptor, Journal journal, IdempotencyKeys keys, MeterRegistry meters) {
    this.descriptor = descriptor;
    this.service = ServerServiceDefinition.builder(descriptor);
    this.journal = journal;
    this.keys = keys;
    this.meters = meters;
  }

  /** Binds a call that changes nothing. */
  public <Q extends Message, R extends Message> Rpcs query(
      MethodDescriptor<Q, R> method, Function<Q, R> handler) {
    var calls = new Calls(method);
    return bind(
        method,
        ServerCalls.asyncUnaryCall(
            (request, out) -> calls.serve(request, out, () -> out.onNext(handler.apply(request)))));
  }

  /** Binds a change to what PostgreSQL holds. It is refused while PostgreSQL is away. */
  public <Q extends Message, R extends Message> Rpcs change(
      MethodDescriptor<Q, R> method, BiFunction<Q, Change<R>, R> handler) {
    return keyed(method, admitted(method, handler));
  }

  /** Binds traffic, such as a post or a poll. It needs PostgreSQL only for an idempotency key. */
  public <Q extends Message, R extends Message> Rpcs action(
      MethodDescriptor<Q, R> method, Function<Q, R> handler) {
    return keyed(method, (request, _) -> handler.apply(request));
  }

  /** Binds a change that streams a file in. The handler gets one request with the whole file. */
  public <Q extends Message, R extends Message> Rpcs upload(
      MethodDescriptor<Q, R> method, int maxBytes, BiFunction<Q, Change<R>, R> handler) {
    var calls = new Calls(method);
    return bind(
        method,
        (call, headers) -> {
          String key = headers.get(IdempotencyKeys.HEADER);
          return ServerCalls.<Q, R>asyncClientStreamingCall(
                  out ->
                      new Upload<Q>(
                          maxBytes,
                          request ->
                              calls.serve(key, method, request, admitted(method, handler), out),
                          out))
              .startCall(call, headers);
        });
  }

  /** Binds a call that streams a file out. */
  public <Q extends Message> Rpcs download(
      MethodDescriptor<Q, HttpBody> method, Download.Handler<Q> handler) {
    return feed(
        method,
        (request, answers) -> {
          var download = new Download(answers);
          handler.write(request, download);
          download.finish();
        });
  }

  /** Binds a call that streams its answers. */
  public <Q extends Message, R> Rpcs feed(MethodDescriptor<Q, R> method, Feed<Q, R> handler) {
    var calls = new Calls(method);
    return bind(
        method,
        ServerCalls.asyncServerStreamingCall(
            (request, out) -> {
              var answers = new Outflow<>(out);
              aside(() -> calls.serve(request, out, () -> handler.serve(request, answers)));
            }));
  }

  /** Binds a user's two-way stream. For speed, its handler checks the requests itself. */
  public <Q, R> Rpcs exchange(MethodDescriptor<Q, R> method, Feed<Inflow<Q>, R> handler) {
    var calls = new Calls(method);
    return bind(
        method,
        ServerCalls.asyncBidiStreamingCall(
            out -> {
              var answers = new Outflow<>(out);
              var requests = new Inflow<Q>(out);
              aside(
                  () -> {
                    calls.serve(
                        Empty.getDefaultInstance(), out, () -> handler.serve(requests, answers));
                    requests.end();
                  });
              return requests;
            }));
  }

  /** Binds a two-way stream that another service keeps open with a {@link Reconnector}. */
  public <Q extends Message, R extends Message> Rpcs stream(
      MethodDescriptor<Q, R> method, Function<Sender<R>, Receiver<Q>> onOpen) {
    return bind(
        method,
        ServerCalls.asyncBidiStreamingCall(
            out -> {
              // With a handler set, sending after a cancel drops the message and does not throw.
              ((ServerCallStreamObserver<R>) out).setOnCancelHandler(() -> {});
              var sender = new Sender<>(out);
              return new Inbound<>(onOpen.apply(sender), sender);
            }));
  }

  /** Fails unless every method of the service is bound. */
  public ServerServiceDefinition build() {
    Thread.startVirtualThread(
        () -> {
          for (MethodDescriptor<?, ?> method : descriptor.getMethods()) {
            if (method.getRequestMarshaller() instanceof MethodDescriptor.PrototypeMarshaller<?> in
                && in.getMessagePrototype() instanceof Message prototype) {
              Validation.warm(prototype);
            }
          }
        });
    return service.build();
  }

  private <Q extends Message, R extends Message> Rpcs keyed(
      MethodDescriptor<Q, R> method, BiFunction<Q, Change<R>, R> handler) {
    if (!Effects.isChange(method)) {
      // The read-only token could then store answers, and take up the admin's keys.
      throw new IllegalArgumentException(method.getFullMethodName() + " is a read; use query");
    }
    var calls = new Calls(method);
    return bind(
        method,
        (call, headers) -> {
          String key = headers.get(IdempotencyKeys.HEADER);
          return ServerCalls.<Q, R>asyncUnaryCall(
                  (request, out) -> calls.serve(key, method, request, handler, out))
              .startCall(call, headers);
        });
  }

  private <Q, R extends Message> BiFunction<Q, Change<R>, R> admitted(
      MethodDescriptor<Q, R> method, BiFunction<Q, Change<R>, R> handler) {
    boolean adds = ADDING.matcher(String.valueOf(method.getBareMethodName())).lookingAt();
    return (request, change) -> {
      journal.admit();
      if (adds) {
        Heap.checkNotFull();
      }
      return handler.apply(request, change);
    };
  }

  /** The call's own thread must stay free to say when the caller is ready for more. */
  private static void aside(Runnable work) {
    Thread.startVirtualThread(Context.current().wrap(work));
  }

  private <Q, R> Rpcs bind(MethodDescriptor<Q, R> method, ServerCallHandler<Q, R> handler) {
    service.addMethod(method, handler);
    return this;
  }

  /** Runs and times the calls of one method. */
  private final class Calls {
    private final String name;
    private final Map<Code, Timer> timers = new ConcurrentHashMap<>();

    Calls(MethodDescriptor<?, ?> method) {
      name = String.valueOf(method.getBareMethodName());
    }

    <Q extends Message, R extends Message> void serve(
        @Nullable String key,
        MethodDescriptor<Q, R> method,
        Q request,
        BiFunction<Q, Change<R>, R> handler,
        StreamObserver<R> out) {
      serve(request, out, () -> out.onNext(keys.run(key, method, request, handler)));
    }

    void serve(Message request, StreamObserver<?> out, Work work) {
      long start = System.nanoTime();
      ApiException refusal = null;
      try {
        Validation.check(request);
        work.run();
      } catch (IOException | RuntimeException e) {
        refusal =
            e instanceof IOException && Context.current().isCancelled()
                ? ApiException.callerGone()
                : ApiException.from(e);
      }
      timers
          .computeIfAbsent(refusal == null ? Code.OK : refusal.code(), this::timer)
          .record(System.nanoTime() - start, TimeUnit.NANOSECONDS);
      if (refusal == null) {
        out.onCompleted();
      } else {
        out.onError(refusal.toGrpc());
      }
    }

    private Timer timer(Code code) {
      return Timer.builder("weft.rpc")
          .description("Time to serve a call")
          .tags("method", name, "code", code.name())
          .register(meters);
    }
  }
}
