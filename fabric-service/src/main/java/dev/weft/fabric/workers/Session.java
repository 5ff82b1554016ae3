package dev.weft.fabric.workers;

import dev.weft.api.internal.v1.AddressQuery;
import dev.weft.api.internal.v1.FabricMessage;
import dev.weft.api.internal.v1.UseQuery;
import dev.weft.api.internal.v1.WorkerMessage;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.rpc.Sender;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;

/** The questions put to a worker on one Join stream. A worker that does not answer is dropped. */
final class Session {
  private static final Duration PROBE_INTERVAL = Duration.ofSeconds(1);

  private final Sender<FabricMessage> sender;
  private final Duration silenceLimit;
  private final Consumer<Session> onEnd;
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private final Map<Long, CompletableFuture<WorkerMessage>> unanswered = new ConcurrentHashMap<>();
  private long lastNumber;

  /** A question that has been sent. */
  record Question(Session session, CompletableFuture<WorkerMessage> answer, long deadlineNanos) {
    /** Waits for the answer. There is none if the session ends first. */
    Optional<WorkerMessage> await() {
      Duration left = Duration.ofNanos(deadlineNanos - System.nanoTime());
      if (!Waits.within(answer, left)) {
        session.end(
            ApiException.unavailable(
                "WORKER_SILENT", "The worker did not answer in time, and must join again."));
      }
      return Optional.ofNullable(answer.getNow(null));
    }
  }

  Session(Sender<FabricMessage> sender, Duration silenceLimit, Consumer<Session> onEnd) {
    this.sender = sender;
    this.silenceLimit = silenceLimit;
    this.onEnd = onEnd;
  }

  /** Keeps asking for traffic, so that a silent worker is found although nobody reads a counter. */
  void startProbing() {
    Thread.startVirtualThread(
        () -> {
          while (!Waits.within(ended, PROBE_INTERVAL)) {
            var _ = flush().await();
          }
        });
  }

  Question flush() {
    return ask(number -> FabricMessage.newBuilder().setFlush(number));
  }

  /** Asks for the name of one of an adapter's live connections. */
  Question queryUse(long adapterUid) {
    return ask(
        number ->
            FabricMessage.newBuilder()
                .setUseQuery(UseQuery.newBuilder().setNumber(number).setAdapterUid(adapterUid)));
  }

  Question queryAddress(int address, boolean roce) {
    return ask(
        number ->
            FabricMessage.newBuilder()
                .setAddressQuery(
                    AddressQuery.newBuilder().setNumber(number).setAddress(address).setRoce(roce)));
  }

  void answered(long number, WorkerMessage answer) {
    CompletableFuture<WorkerMessage> question = unanswered.remove(number);
    if (question != null) {
      question.complete(answer);
    }
  }

  void acknowledge(long reportNumber) {
    sender.send(FabricMessage.newBuilder().setReportsCommitted(reportNumber).build());
  }

  void end(ApiException why) {
    onEnd.accept(this); // First, so that whoever wakes below finds the worker absent.
    sender.close(why);
    synchronized (this) {
      ended.complete(null);
      unanswered.values().forEach(question -> question.complete(null));
    }
  }

  private synchronized Question ask(Function<Long, FabricMessage.Builder> message) {
    var answer = new CompletableFuture<WorkerMessage>();
    if (ended.isDone()) {
      answer.complete(null);
    } else {
      unanswered.put(++lastNumber, answer);
      sender.send(message.apply(lastNumber).build());
    }
    return new Question(this, answer, System.nanoTime() + silenceLimit.toNanos());
  }
}
