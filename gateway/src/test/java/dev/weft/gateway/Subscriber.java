package dev.weft.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.util.JsonFormat;
import dev.weft.api.v1.Event;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.HttpURLConnection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads server-sent events as a browser does, and only when asked to. */
final class Subscriber implements AutoCloseable {
  String lastId;

  private final HttpURLConnection connection;
  private final BufferedReader lines;

  /** Returns once the headers have come. */
  Subscriber(Rig rig, String query, String lastEventId) throws IOException {
    var url = rig.request("/v1/events" + query).build().uri().toURL();
    connection = (HttpURLConnection) url.openConnection();
    connection.setReadTimeout(30_000);
    connection.setRequestProperty("Connection", "close");
    if (lastEventId != null) {
      connection.setRequestProperty("Last-Event-ID", lastEventId);
    }
    assertThat(connection.getContentType()).isEqualTo("text/event-stream");
    lines = new BufferedReader(new InputStreamReader(connection.getInputStream(), UTF_8));
    assertThat(frame()).containsOnlyKeys("id");
  }

  Event next() throws IOException {
    long deadline = System.nanoTime() + 60_000_000_000L; // Keep-alives defeat the read timeout.
    Map<String, String> frame = frame();
    while (!frame.containsKey("data")) {
      assertThat(deadline - System.nanoTime()).as("time left for an event").isPositive();
      frame = frame();
    }
    Event.Builder event = Event.newBuilder();
    JsonFormat.parser().merge(frame.get("data"), event);
    assertThat(frame)
        .containsEntry("id", event.getCursor())
        .containsEntry("event", event.getType())
        .hasSize(3);
    return event.build();
  }

  List<Event> next(int count) throws IOException {
    List<Event> events = new ArrayList<>();
    while (events.size() < count) {
      events.add(next());
    }
    return events;
  }

  /** All that is left of a stream that ends properly. */
  String rest() throws IOException {
    return lines.readAllAsString();
  }

  /** The fields up to the next blank line. A comment's name is empty. */
  Map<String, String> frame() throws IOException {
    Map<String, String> fields = new HashMap<>();
    for (String line = lines.readLine(); !line.isEmpty(); line = lines.readLine()) {
      String[] parts = line.split(": ", 2);
      assertThat(fields.put(parts[0], parts[1])).isNull();
    }
    lastId = fields.getOrDefault("id", lastId);
    return fields;
  }

  @Override
  public void close() {
    connection.disconnect();
  }
}
