package dev.weft.fabric.endpoints;

import dev.weft.kit.store.Row;
import java.util.List;

/** Opens the endpoints of one kind. Calls come one at a time, outside the ledger, and may block. */
public interface Door {
  /** A door that has been opened. */
  interface Listener extends AutoCloseable {
    /** Why it takes no clients just now, or an empty string. */
    default String problem() {
      return "";
    }

    /** Returns once its address is free. */
    @Override
    void close();
  }

  /**
   * Returns once the door listens. Otherwise it throws an {@code ApiException}, such as {@link
   * StoredEndpoint#taken}, and leaves nothing open.
   */
  Listener open(StoredEndpoint endpoint);

  /** Opens an endpoint that the service found when it started. If this throws, it is retried. */
  default Listener reopen(StoredEndpoint endpoint) {
    return open(endpoint);
  }

  /** Adds the rows that go with an endpoint's deletion. Only this is called within the ledger. */
  default void onDelete(StoredEndpoint endpoint, List<Row> rows) {}
}
