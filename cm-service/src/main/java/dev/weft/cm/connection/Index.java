package dev.weft.cm.connection;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Resources in the order of their names: all of them, and those of each adapter. */
public final class Index<T> {
  private final Map<String, T> byName = new ConcurrentHashMap<>();
  private final NavigableMap<String, T> all = new TreeMap<>();
  private final Map<Long, NavigableMap<String, T>> byAdapter = new HashMap<>();

  public void put(long adapterUid, String name, T resource) {
    byName.put(name, resource);
    all.put(name, resource);
    byAdapter.computeIfAbsent(adapterUid, _ -> new TreeMap<>()).put(name, resource);
  }

  public void remove(long adapterUid, String name) {
    byName.remove(name);
    all.remove(name);
    NavigableMap<String, T> ofAdapter = byAdapter.get(adapterUid);
    if (ofAdapter != null && ofAdapter.remove(name) != null && ofAdapter.isEmpty()) {
      byAdapter.remove(adapterUid);
    }
  }

  /** The one method that any thread may call. */
  public @Nullable T get(String name) {
    return byName.get(name);
  }

  public NavigableMap<String, T> all() {
    return Collections.unmodifiableNavigableMap(all);
  }

  public NavigableMap<String, T> of(long adapterUid) {
    return Collections.unmodifiableNavigableMap(
        byAdapter.getOrDefault(adapterUid, Collections.emptyNavigableMap()));
  }

  /** The adapters that have any. */
  public List<Long> adapterUids() {
    return List.copyOf(byAdapter.keySet());
  }
}
