package dev.weft.device.verbs;

import dev.weft.api.v1.AsyncEvent;
import dev.weft.kit.resource.Times;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;

/** One adapter's async events. */
public final class AsyncEvents {
  private static final int KEPT = 1_000;

  private final Queue<AsyncEvent> recent = new ArrayDeque<>(0);
  private final Verbs verbs;
  private long raised;

  AsyncEvents(Verbs verbs) {
    this.verbs = verbs;
  }

  /** Raises an event on a QP, a CQ, an SRQ or the adapter, given by its name. */
  public void raise(AsyncEvent.Type type, String resource, String message) {
    verbs.hooks.raising(
        AsyncEvent.newBuilder().setType(type).setResource(resource).setMessage(message), this::add);
  }

  /** The newest events, oldest first. */
  public List<AsyncEvent> recent() {
    return List.copyOf(recent);
  }

  private void add(AsyncEvent.Builder event) {
    if (recent.size() == KEPT) {
      recent.remove();
    }
    recent.add(event.setSequence(++raised).setTime(Times.timestamp(Instant.now())).build());
  }
}
