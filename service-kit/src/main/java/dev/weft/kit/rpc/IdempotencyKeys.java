package dev.weft.kit.rpc;

import static dev.weft.kit.store.Table.Type.BYTEA;
import static dev.weft.kit.store.Table.Type.TEXT;
import static dev.weft.kit.store.Table.Type.TIMESTAMP;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Funnels;
import com.google.common.hash.HashCode;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.protobuf.Message;
import com.google.rpc.Code;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.Journal;
import dev.weft.kit.store.Table;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Gives a repeated change its first answer, for a day. A refusal is not kept. */
public final class IdempotencyKeys {
  /** The gRPC metadata, and the HTTP header, that carries a key. */
  public static final Metadata.Key<String> HEADER =
      Metadata.Key.of("idempotency-key", Metadata.ASCII_STRING_MARSHALLER);

  private static final int MAX_KEY_LENGTH = 255;
  private static final Duration WAIT_FOR_FIRST = Duration.ofSeconds(60);
  private static final String EXPIRED = "create_time < now() - interval '1 day'";
  private static final Table KEYS =
      Table.named("idempotency_keys")
          .key("key", TEXT)
          .column("fingerprint", BYTEA)
          .column("answer", BYTEA)
          .column("create_time", TIMESTAMP);

  private final Database database;
  private final Journal journal;
  private final Map<String, CompletableFuture<Void>> inFlight = new ConcurrentHashMap<>();

  public IdempotencyKeys(Database database, Journal journal) {
    this.database = database;
    this.journal = journal;
  }

  /** Frees the rows of keys that are past their day. */
  public void deleteExpired() {
    database.execute("delete from idempotency_keys where " + EXPIRED);
  }

  /** Runs a change, unless its key shows that it has been run. */
  <Q extends Message, R extends Message> R run(
      @Nullable String key,
      MethodDescriptor<Q, R> method,
      Q request,
      BiFunction<Q, Change<R>, R> handler) {
    if (key == null) {
      var change = new Change<R>(journal, null);
      return change.finish(handler.apply(request, change));
    }
    if (key.isEmpty() || key.length() > MAX_KEY_LENGTH) {
      throw ApiException.invalidArgument(
          "INVALID_IDEMPOTENCY_KEY", "An Idempotency-Key has 1 to 255 characters.");
    }
    journal.admit();
    byte[] fingerprint = fingerprint(key, method, request);
    var change =
        new Change<R>(
            journal, answer -> KEYS.put(key, fingerprint, answer.toByteArray(), Instant.now()));
    CompletableFuture<Void> turn = takeTurn(key);
    try {
      byte[] first = firstAnswer(key, fingerprint);
      if (Context.current().isCancelled()) {
        // A later try may have been refused meanwhile, and its caller believes that answer.
        throw ApiException.callerGone();
      }
      return first != null
          ? method.parseResponse(new ByteArrayInputStream(first))
          : change.finish(handler.apply(request, change));
    } finally {
      // A repeat must not look for the key while its row is still queued.
      change.whenSettled(
          () -> {
            inFlight.remove(key);
            turn.complete(null);
          });
    }
  }

  private CompletableFuture<Void> takeTurn(String key) {
    var turn = new CompletableFuture<Void>();
    for (CompletableFuture<Void> earlier; (earlier = inFlight.putIfAbsent(key, turn)) != null; ) {
      if (!Waits.within(earlier, WAIT_FOR_FIRST)) {
        throw ApiException.of(
            Code.ABORTED,
            "IDEMPOTENCY_KEY_IN_USE",
            "The first call with this Idempotency-Key is still running. Try again later.");
      }
    }
    return turn;
  }

  private byte @Nullable [] firstAnswer(String key, byte[] fingerprint) {
    List<byte[]> answers = new ArrayList<>();
    database.query(
        "select fingerprint, answer from idempotency_keys where key = ? and not " + EXPIRED,
        row -> {
          if (!Arrays.equals(row.getBytes(1), fingerprint)) {
            throw ApiException.invalidArgument(
                "IDEMPOTENCY_KEY_REUSED",
                "This Idempotency-Key was used for a different request. Use a new key for each.");
          }
          answers.add(row.getBytes(2));
        },
        key);
    return answers.isEmpty() ? null : answers.getFirst();
  }

  static byte[] fingerprint(String key, MethodDescriptor<?, ?> method, Message request) {
    Hasher hasher = Hashing.sha256().newHasher().putString(method.getFullMethodName(), UTF_8);
    try {
      request.writeTo(Funnels.asOutputStream(hasher));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    HashCode quick = hasher.hash();
    return Secrets.areIn(request)
        ? Secrets.slowHash(quick.toString(), key.getBytes(UTF_8))
        : quick.asBytes();
  }
}
