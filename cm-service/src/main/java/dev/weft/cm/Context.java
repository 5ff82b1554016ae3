package dev.weft.cm;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.cm.connection.Index;
import dev.weft.cm.manager.ConnectionManager;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import java.time.Duration;
import java.util.NavigableMap;
import java.util.concurrent.Future;
import java.util.function.Supplier;

/** What the API's handlers work with. They touch the manager only from the loop. */
record Context(Loop loop, ConnectionManager manager, DirectoryCache directory, Workers workers) {
  private static final Duration WAIT_FOR_CLEANUP = Duration.ofSeconds(5);

  /** Finds an adapter that a call is about to use, giving its worker's stream time to open. */
  AdapterEntry reach(String nameOrId) {
    AdapterEntry adapter = directory.requireAdapter(nameOrId);
    workers.awaitStream(adapter);
    return adapter;
  }

  /** Finds the adapter in a name such as {@code adapters/a/tidTables}. */
  AdapterEntry reachParent(String name, String suffix) {
    if (!name.endsWith(suffix)) {
      throw ApiException.invalidArgument(
          "INVALID_NAME",
          "\"" + name + "\" is not a name of the form adapters/{id}" + suffix + ".");
    }
    return reach(name.substring(0, name.length() - suffix.length()));
  }

  /** Resolves a list's filter, and returns what gives the list's entries on the loop. */
  <T> Supplier<NavigableMap<String, T>> scope(Index<T> index, String adapter) {
    if (adapter.isEmpty()) {
      return index::all;
    }
    long uid = directory.requireAdapter(adapter).getUid();
    return () -> index.of(uid);
  }

  /** A delete succeeds even if the worker goes silent, since its next stream finishes the job. */
  static void awaitCleanup(Future<?> done) {
    var _ = Waits.within(done, WAIT_FOR_CLEANUP);
  }
}
