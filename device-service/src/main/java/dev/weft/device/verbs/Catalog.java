package dev.weft.device.verbs;

import dev.weft.kit.error.ApiException;
import dev.weft.kit.limit.Hold;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Page;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.TreeMap;

/** An adapter's objects of one kind, by id. */
public final class Catalog<T> {
  // Numbers come out in their own order.
  private static final Comparator<String> SHORT_IDS_FIRST =
      (a, b) -> a.length() != b.length() ? a.length() - b.length() : a.compareTo(b);

  private final NavigableMap<String, T> byId = new TreeMap<>(SHORT_IDS_FIRST);
  private final String collection;
  private final String kind;
  private final int limit;
  private final Hold stored;
  private final int bytesEach;

  /** The kind is PD, CQ, QP or MR. */
  Catalog(String adapter, String kind, int limit, Hold stored, int bytesEach) {
    this.collection = adapter + "/" + kind.toLowerCase(Locale.ROOT) + "s";
    this.kind = kind;
    this.limit = limit;
    this.stored = stored;
    this.bytesEach = bytesEach;
  }

  public T require(String nameOrId) {
    String id = Names.idIn(collection, nameOrId);
    T found = byId.get(id);
    if (found == null) {
      throw missing(id);
    }
    return found;
  }

  /** Says whether a name still stands for this very object. */
  public boolean holds(String name, T object) {
    return object.equals(byId.get(Names.idIn(collection, name)));
  }

  public Page<T> page(int size, String token) {
    return Page.ofIds(byId, _ -> true, collection, size, token);
  }

  public List<T> all() {
    return List.copyOf(byId.values());
  }

  public String nameOf(String id) {
    return collection + "/" + id;
  }

  ApiException missing(String id) {
    return ApiException.notFound(
        kind + "_NOT_FOUND",
        "%s does not exist. GET /v1/%s lists those that do.".formatted(nameOf(id), collection));
  }

  void checkRoom(int count) {
    if (count > limit - byId.size()) {
      throw Errors.full(
          "TOO_MANY_" + kind + "S",
          "The adapter has %d %ss, and %d more would pass its limit of %d. Delete some first."
              .formatted(byId.size(), kind, count, limit));
    }
    stored.checkRoom((long) count * bytesEach);
  }

  /** Refuses a chosen id that is illegal or taken. An empty one asks for a number. */
  public void checkFree(String id) {
    if (!id.isEmpty() && byId.containsKey(Names.checkId(id))) {
      throw taken(id);
    }
  }

  ApiException taken(String id) {
    return ApiException.alreadyExists(
        kind + "_EXISTS", nameOf(id) + " already exists. Choose another id, or leave it out.");
  }

  void put(String id, T value) {
    byId.put(id, value);
    stored.add(bytesEach);
  }

  void remove(String id) {
    byId.remove(id);
    stored.give(bytesEach);
  }
}
