package dev.weft.device.verbs;

import dev.weft.device.memory.RegionFiles;
import dev.weft.kit.limit.Budget;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.RowSink;
import java.util.Map;
import java.util.Random;

/**
 * What all the adapters of a worker share.
 *
 * @param stored pays for their objects
 * @param queued pays for their queued requests and unpolled completions
 * @param random their only source of chance, so that a seed replays a whole run
 */
public record Commons(
    RowSink journal,
    EventRows events,
    RegionFiles files,
    Budget stored,
    Budget queued,
    Random random) {
  /** Makes the event log's row for an event. */
  @FunctionalInterface
  public interface EventRows {
    Row row(String type, String resource, String message, Map<String, String> attributes);
  }
}
