package dev.weft.fabric.registry;

import java.util.HashMap;
import java.util.Map;

/** The values that features keep in an epoch, so that readers see them change with it. */
public final class Facets {
  static final Facets DEFAULTS = new Facets(Map.of());

  private final Map<Key<?>, Object> values;

  /** Names one feature's value, which must be immutable. The feature stores it in its own rows. */
  public static final class Key<T> {
    private final T initial;

    public Key(T initial) {
      this.initial = initial;
    }
  }

  private Facets(Map<Key<?>, Object> values) {
    this.values = values;
  }

  @SuppressWarnings("unchecked") // Only with() pairs keys and values.
  <T> T get(Key<T> key) {
    return (T) values.getOrDefault(key, key.initial);
  }

  <T> Facets with(Key<T> key, T value) {
    Map<Key<?>, Object> copy = new HashMap<>(values);
    copy.put(key, value);
    return new Facets(copy);
  }
}
