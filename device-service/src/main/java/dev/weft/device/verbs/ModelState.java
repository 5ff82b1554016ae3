package dev.weft.device.verbs;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.TEXT;

import dev.weft.kit.store.Table;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The numbers and settings that an adapter's model keeps across restarts, by kind and id. */
public final class ModelState {
  static final Table TABLE =
      Table.named("model_state")
          .key("adapter_uid", BIGINT)
          .key("kind", TEXT)
          .key("id", TEXT)
          .column("value", TEXT);

  private final long uid;
  private final Ledger ledger;
  private final Map<String, Map<String, String>> kinds = new HashMap<>();

  ModelState(long uid, Ledger ledger) {
    this.uid = uid;
    this.ledger = ledger;
  }

  public @Nullable String get(String kind, String id) {
    return values(kind).get(id);
  }

  public int number(String kind, String id, int ifAbsent) {
    String value = get(kind, id);
    return value == null ? ifAbsent : Integer.parseInt(value);
  }

  /** A live view, in order. */
  public Set<String> ids(String kind) {
    return values(kind).keySet();
  }

  /** Commits with the change that is under way. */
  public void put(String kind, String id, Object value) {
    values(kind).put(id, value.toString());
    ledger.add(TABLE.put(uid, kind, id, value.toString()));
  }

  public void remove(String kind, String id) {
    if (values(kind).remove(id) != null) {
      ledger.add(TABLE.delete(uid, kind, id));
    }
  }

  Map<String, String> values(String kind) {
    return kinds.computeIfAbsent(kind, _ -> new TreeMap<>());
  }
}
