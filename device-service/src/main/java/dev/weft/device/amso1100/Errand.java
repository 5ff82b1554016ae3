package dev.weft.device.amso1100;

import dev.weft.api.v1.Amso1100.Request;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The requests that one call needs. Each is sent once the one before it has had a good reply. */
final class Errand {
  /** A body is made at its turn, since it may hold what earlier replies gave. */
  record Step(Request request, Supplier<ByteBuffer> body, Consumer<Message> onReply) {}

  final Queue<Step> steps = new ArrayDeque<>();

  /**
   * Takes back what the firmware did and the host has no use for. It runs when the errand ends, and
   * again after a late reply.
   */
  final Runnable tidy;

  Errand() {
    this(() -> {});
  }

  Errand(Runnable tidy) {
    this.tidy = tidy;
  }

  Errand then(Request request, int... words) {
    return then(request, () -> Message.words(words), _ -> {});
  }

  Errand then(Request request, Supplier<ByteBuffer> body, Consumer<Message> onReply) {
    steps.add(new Step(request, body, onReply));
    return this;
  }
}
