package dev.weft.gateway.events;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.protobuf.util.Durations;
import dev.weft.api.internal.v1.ReadEventsRequest;
import dev.weft.api.v1.Event;
import dev.weft.api.v1.WatchEventsRequest;
import dev.weft.gateway.events.Sources.Batch;
import dev.weft.kit.rpc.Outflow;
import io.grpc.Context;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * One subscriber's stream. A source is read again only once its last batch has been sent, so a slow
 * subscriber holds one batch for each source, and no source waits for it.
 */
final class Subscription {
  private static final int BATCH_EVENTS = 256;
  private static final long WAIT_SECONDS = 10;
  private static final long RETRY_MILLIS = 250;

  private final Sources sources;
  private final Outflow<Event> out;
  private final ReadEventsRequest filters;
  private final boolean fromNow;
  private final Cursor cursor;
  private final Set<String> reading = new HashSet<>();
  private final BlockingQueue<Batch> arrived = new LinkedBlockingQueue<>();

  Subscription(Sources sources, WatchEventsRequest request, Outflow<Event> out) {
    this.sources = sources;
    this.out = out;
    filters =
        ReadEventsRequest.newBuilder()
            .setResource(request.getResource())
            .addAllTypes(request.getTypesList())
            .setLimit(BATCH_EVENTS)
            .setWait(Durations.fromSeconds(WAIT_SECONDS))
            .build();
    fromNow = request.getCursor().isEmpty();
    cursor =
        fromNow
            ? Cursor.now()
            : Cursor.parse(request.getCursor(), "INVALID_CURSOR", "The cursor or Last-Event-ID");
  }

  /** Sends events until the subscriber leaves. */
  void run() throws IOException, InterruptedException {
    if (fromNow) {
      var now = ReadEventsRequest.newBuilder().setNow(true).build();
      sources
          .readAll(_ -> now)
          .forEach(end -> cursor.move(end.source(), end.answer().getPosition()));
    }
    sendCursor();
    while (!Context.current().isCancelled()) {
      for (String source : sources.names()) {
        if (reading.add(source)) {
          var _ =
              sources
                  .read(source, cursor.place(source, filters.toBuilder()).build())
                  .thenAccept(this::arrive);
        }
      }
      Batch batch = arrived.poll(RETRY_MILLIS, MILLISECONDS); // Wakes to look for new workers.
      if (batch != null) {
        send(batch);
        reading.remove(batch.source());
      }
    }
  }

  /** A failure is held back, so that a source that is away is not asked without pause. */
  private void arrive(Batch batch) {
    if (batch.failure() == null) {
      arrived.add(batch);
    } else {
      CompletableFuture.delayedExecutor(RETRY_MILLIS, MILLISECONDS)
          .execute(() -> arrived.add(batch));
    }
  }

  private void send(Batch batch) throws IOException {
    for (Event event : batch.answer().getEventsList()) {
      out.send(cursor.pass(batch, event));
    }
    // Or a subscriber whose filters pass little would be left with a cursor that is too old.
    if (cursor.move(batch.source(), batch.answer().getPosition())) {
      sendCursor();
    }
  }

  private void sendCursor() throws IOException {
    out.send(Event.newBuilder().setCursor(cursor.text()).build());
  }
}
