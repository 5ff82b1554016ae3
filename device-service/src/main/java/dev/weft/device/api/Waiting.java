package dev.weft.device.api;

import dev.weft.device.verbs.Errors;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import io.grpc.Context;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * A call's wait for an answer from a loop. The call withdraws, at its timeout or when its caller
 * leaves, by giving the answer itself, so the loop keeps what it would have handed over.
 */
final class Waiting<T> implements AutoCloseable {
  private static final Duration MAX_TIMEOUT = Duration.ofMinutes(5);

  final CompletableFuture<T> answer;
  private final Context call = Context.current();
  private final Context.CancellationListener withdraw;

  Waiting() {
    this(new CompletableFuture<>());
  }

  Waiting(CompletableFuture<T> answer) {
    this.answer = answer;
    withdraw = _ -> answer.completeExceptionally(ApiException.callerGone());
    call.addListener(withdraw, Runnable::run);
  }

  static Duration checked(String field, com.google.protobuf.Duration given) {
    long seconds = Math.clamp(given.getSeconds(), -1, Integer.MAX_VALUE);
    Duration span = Duration.ofSeconds(seconds, given.getNanos());
    if (span.isNegative() || span.compareTo(MAX_TIMEOUT) > 0) {
      throw Errors.invalid("INVALID_TIMEOUT", field + " must be from 0s to 300s.");
    }
    return span;
  }

  T get() {
    return Waits.get(answer);
  }

  T getOr(Duration timeout, T nothing) {
    if (!Waits.within(answer, timeout)) {
      answer.complete(nothing);
    }
    return get();
  }

  @Override
  public void close() {
    call.removeListener(withdraw);
  }
}
