package dev.weft.device.worker;

import dev.weft.api.internal.v1.WorkerEntry;
import dev.weft.device.capture.Captures;
import dev.weft.device.verbs.SavedAdapter;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.event.EventLog;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.LoggerFactory;

/** The rows of deleted workers. They will not come back to delete them, so the others do. */
public final class Remains {
  private static final String OWNERS =
      """
      select worker, max(adapter_uid) from (
        select worker, adapter_uid from adapters
        union all select worker, adapter_uid from captures
        union all select distinct source, 0 from events) as owned
      group by worker""";

  private Remains() {}

  /**
   * Deletes, in the background, the rows of all other workers than those that a directory lists.
   *
   * @param uidLimit the directory's. A worker with an adapter past it has joined since.
   */
  public static void purge(
      ServiceKit kit, String self, Collection<WorkerEntry> listed, long uidLimit) {
    Thread.startVirtualThread(
        () -> {
          try {
            Map<String, Long> lastUids = new HashMap<>();
            kit.database().query(OWNERS, row -> lastUids.put(row.getString(1), row.getLong(2)));
            lastUids.remove(self);
            listed.forEach(worker -> lastUids.remove(worker.getName()));
            lastUids.forEach(
                (gone, lastUid) -> {
                  SavedAdapter.purgeRows(kit.database(), kit.journal(), gone, uidLimit);
                  Captures.purgeRows(kit, gone, uidLimit);
                  if (lastUid < uidLimit) {
                    var _ = kit.journal().append(List.of(EventLog.deleteAll(gone)));
                  }
                });
          } catch (ApiException e) {
            LoggerFactory.getLogger(Remains.class)
                .info("Deleted workers' rows are left for a later start: {}", e.getMessage());
          }
        });
  }
}
