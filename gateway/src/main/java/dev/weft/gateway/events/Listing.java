package dev.weft.gateway.events;

import com.google.protobuf.util.Timestamps;
import dev.weft.api.internal.v1.ReadEventsRequest;
import dev.weft.api.v1.Event;
import dev.weft.api.v1.ListEventsRequest;
import dev.weft.api.v1.ListEventsResponse;
import dev.weft.gateway.events.Sources.Batch;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Page;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Makes a page of the kept events, merged by time. */
final class Listing {
  private record Found(Batch batch, Event event) {}

  private Listing() {}

  static ListEventsResponse page(Sources sources, ListEventsRequest request) {
    String token = request.getPageToken();
    Cursor cursor =
        token.isEmpty()
            ? Cursor.oldest()
            : Cursor.parse(token, "INVALID_PAGE_TOKEN", "The pageToken");
    int limit = Page.limit(request.getPageSize());
    var read =
        ReadEventsRequest.newBuilder()
            .setResource(request.getResource())
            .addAllTypes(request.getTypesList())
            .setNewest(request.getNewest())
            .setLimit(limit);
    sources.awaitNames();
    List<Batch> batches = sources.readAll(source -> cursor.place(source, read.clone()).build());

    var page = ListEventsResponse.newBuilder();
    List<Found> found = new ArrayList<>();
    for (Batch batch : batches) {
      ApiException failure = batch.failure();
      if (failure != null) {
        if (batch.source().equals(Sources.FABRIC)) {
          throw failure; // Without it, not even the sources are known.
        }
        page.addUnreachable(batch.source());
      }
      batch.answer().getEventsList().forEach(event -> found.add(new Found(batch, event)));
    }
    // The sort is stable, and time never falls within a source, so each keeps its order.
    found.sort(Comparator.comparing(next -> next.event().getTime(), Timestamps.comparator()));
    int skipped = request.getNewest() ? Math.max(0, found.size() - limit) : 0;
    found.stream().limit(skipped).forEach(next -> cursor.skip(next.batch, next.event));
    found.stream()
        .skip(skipped)
        .limit(limit)
        .forEach(next -> page.addEvents(cursor.pass(next.batch, next.event)));

    boolean cut = found.size() > skipped + limit;
    if (!cut) {
      batches.forEach(batch -> cursor.move(batch.source(), batch.answer().getPosition()));
    }
    page.setCursor(cursor.text());
    if (cut || batches.stream().anyMatch(batch -> batch.answer().getMore())) {
      page.setNextPageToken(page.getCursor());
    }
    return page.build();
  }
}
