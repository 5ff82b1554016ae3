package dev.weft.device.verbs;

import com.google.protobuf.Message;
import dev.weft.api.v1.AsyncEvent;
import dev.weft.kit.error.ApiException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Where a model's verbs differ from the standard's. Every method runs on the adapter's loop. */
public interface VerbsHooks {
  /**
   * Carries out a create, a modify or a delete. A model may refuse it, or run it later on the loop.
   */
  default <T> CompletableFuture<T> carry(Message request, Supplier<T> call) {
    return CompletableFuture.completedFuture(call.get());
  }

  default int firstQpn() {
    return 2; // QPs 0 and 1 are for management.
  }

  /** The lowest number for a CQ whose id is not chosen. */
  default int firstCqn() {
    return 1;
  }

  /** Says whether a number from the first on is one that no QP may have. */
  default boolean reservesQpn(int qpn) {
    return false;
  }

  /** How many sends a queue holds that was asked to hold so many. It may refuse. */
  default int sendQueueSize(int asked) {
    return asked;
  }

  default int receiveQueueSize(int asked) {
    return asked;
  }

  /** Is told of each PD, CQ, region and QP that is made, or that a restart brought back. */
  default void created(Object object) {}

  default void destroyed(Object object) {}

  /** Is told of a request that has passed every check and is about to be queued. It may refuse. */
  default void posting(QueuePair qp, WorkQueue queue, WorkRequest request) {}

  /** Words the refusal of a post to a full queue. */
  default ApiException queueFull(String message) {
    return Errors.full("QUEUE_FULL", message);
  }

  /**
   * Says whether a request keeps its slot until its completion, or a later one, is polled. A QP
   * that is destroyed then takes its unpolled completions with it.
   */
  default boolean freesSlotsOnPoll() {
    return false;
  }

  /** The size that a CQ reports, given how many completions it holds. */
  default int reportedCqe(int capacity) {
    return capacity;
  }

  /** Is told that a CQ has one more entry. */
  default void completed(CompletionQueue cq) {}

  /** Is told of an async event. The user gets what it passes to {@code deliver}. */
  default void raising(AsyncEvent.Builder event, Consumer<AsyncEvent.Builder> deliver) {
    deliver.accept(event);
  }

  /** Is told that the adapter takes no more calls. */
  default void closed(ApiException why) {}

  default void armed(CompletionQueue cq, boolean solicitedOnly) {}

  /** Is told that an armed CQ has fired. The user hears once it runs {@code deliver}. */
  default void notifying(CompletionQueue cq, Runnable deliver) {
    deliver.run();
  }
}
