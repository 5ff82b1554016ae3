package dev.weft.kit.call;

import com.google.common.base.CharMatcher;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.Context;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import java.util.HexFormat;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** The name that one user's call has in every service. It travels in gRPC's {@link Context}. */
public final class RequestId {
  public static final String HTTP_HEADER = "X-Request-Id";
  public static final Metadata.Key<String> HEADER =
      Metadata.Key.of(HTTP_HEADER, Metadata.ASCII_STRING_MARSHALLER);

  /** Adds the current id to a channel's calls. */
  public static final ClientInterceptor FORWARD = new Forward();

  private static final Context.Key<String> KEY = Context.keyWithDefault("request id", "");
  private static final int MAX_LENGTH = 128;
  private static final CharMatcher ALLOWED =
      CharMatcher.inRange('a', 'z')
          .or(CharMatcher.inRange('A', 'Z'))
          .or(CharMatcher.inRange('0', '9'))
          .or(CharMatcher.anyOf("-_.:+/="))
          .precomputed();

  private RequestId() {}

  /** The caller's id if it is well formed, and otherwise a new one. */
  public static String givenOrNew(@Nullable String given) {
    return given != null
            && !given.isEmpty()
            && given.length() <= MAX_LENGTH
            && ALLOWED.matchesAllOf(given)
        ? given
        : HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
  }

  /** The id of the call that this thread works for, or an empty string. */
  public static String current() {
    return KEY.get();
  }

  /** The current context, with an id. */
  public static Context context(String id) {
    return Context.current().withValue(KEY, id);
  }

  /** Hands the current id to another thread, without the call's deadline or cancellation. */
  public static Executor carriedTo(Executor executor) {
    return Context.ROOT.withValue(KEY, current()).fixedContextExecutor(executor);
  }

  private static final class Forward implements ClientInterceptor {
    @Override
    public <Q, R> ClientCall<Q, R> interceptCall(
        MethodDescriptor<Q, R> method, CallOptions options, Channel next) {
      ClientCall<Q, R> call = next.newCall(method, options);
      String id = current();
      if (id.isEmpty()) {
        return call;
      }
      return new SimpleForwardingClientCall<>(call) {
        @Override
        public void start(Listener<R> listener, Metadata headers) {
          headers.put(HEADER, id);
          super.start(listener, headers);
        }
      };
    }
  }
}
