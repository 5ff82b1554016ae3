package dev.weft.device.worker;

import dev.weft.api.internal.v1.RemovedWorker;
import dev.weft.device.capture.Captures;
import dev.weft.device.verbs.SavedAdapter;
import dev.weft.kit.ServiceKit;

/** The rows of a deleted worker. It will not come back to delete them, so the others do. */
public final class Remains {
  private Remains() {}

  /** Deletes them in the background. */
  public static void purge(ServiceKit kit, RemovedWorker gone) {
    Thread.startVirtualThread(
        () -> {
          SavedAdapter.purgeRows(kit.database(), kit.journal(), gone.getName(), gone.getUidLimit());
          Captures.purgeRows(kit, gone.getName(), gone.getUidLimit());
        });
  }
}
