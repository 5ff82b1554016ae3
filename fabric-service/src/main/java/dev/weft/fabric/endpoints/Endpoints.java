package dev.weft.fabric.endpoints;

import com.google.protobuf.Empty;
import dev.weft.api.v1.CreateEndpointRequest;
import dev.weft.api.v1.Endpoint;
import dev.weft.fabric.directory.Directory;
import dev.weft.fabric.ledger.Ledger;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.Feature;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Page;
import dev.weft.kit.rpc.Change;
import dev.weft.kit.store.Row;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/**
 * The endpoints that exist. Doors are opened and closed while holding this object's monitor, which
 * is taken before the ledger's.
 */
public final class Endpoints implements Feature, AutoCloseable {
  private static final int MAX_ENDPOINTS = 256;
  private static final Duration RETRY_INTERVAL = Duration.ofSeconds(1);

  private final ServiceKit kit;
  private final Ledger ledger;
  private final Fabrics fabrics;
  private final Map<Endpoint.DoorCase, Door> doors = new EnumMap<>(Endpoint.DoorCase.class);
  private final ConcurrentNavigableMap<String, Entry> byName = new ConcurrentSkipListMap<>();
  private final Queue<Entry> toClose = new ConcurrentLinkedQueue<>();
  private boolean closed;

  private static final class Entry {
    final StoredEndpoint stored;
    volatile Door.@Nullable Listener listener;
    volatile String failure = "It has not been opened yet.";
    volatile boolean committed;

    Entry(StoredEndpoint stored) {
      this.stored = stored;
    }

    Endpoint view() {
      Door.Listener open = listener;
      String problem = open == null ? failure : open.problem();
      return stored.settings().toBuilder()
          .setState(problem.isEmpty() ? Endpoint.State.LISTENING : Endpoint.State.RETRYING)
          .setProblem(problem)
          .build();
    }
  }

  public Endpoints(ServiceKit kit, Ledger ledger, Fabrics fabrics) {
    this.kit = kit;
    this.ledger = ledger;
    this.fabrics = fabrics;
    for (StoredEndpoint stored : EndpointStore.load(kit.database(), fabrics)) {
      var entry = new Entry(stored);
      entry.committed = true;
      byName.put(stored.name(), entry);
    }
  }

  /** Says which door opens the endpoints of a kind. Call it before {@link #start}. */
  public synchronized void serve(Endpoint.DoorCase kind, Door door) {
    doors.put(kind, door);
  }

  /** Opens the stored endpoints, and keeps trying those that fail. */
  public void start() {
    reopen();
    kit.every(RETRY_INTERVAL, this::reopen);
  }

  public Endpoint create(CreateEndpointRequest request, Change<Endpoint> call) {
    LiveFabric fabric = fabrics.require(request.getParent());
    var entry = new Entry(StoredEndpoint.of(request, fabric, ledger.newUid()));
    Ledger.Entry change;
    Endpoint answer;
    synchronized (this) {
      if (closed) {
        throw Directory.shuttingDown();
      }
      closeDeleted();
      checkUnused(entry.stored);
      Door.Listener listener = doorOf(entry.stored).open(entry.stored);
      entry.listener = listener;
      answer = entry.view();
      try {
        synchronized (ledger) {
          fabrics.checkExists(fabric);
          byName.put(entry.stored.name(), entry);
          Row event = event("ENDPOINT_CREATED", entry, "The endpoint was created.");
          List<Row> rows = List.of(EndpointStore.row(entry.stored), ledger.uidRow(), event);
          change = ledger.publishAfter(call.commit(answer, rows), () -> entry.committed = true);
        }
      } catch (ApiException fabricGone) {
        listener.close();
        throw fabricGone;
      }
    }
    change.await();
    return answer;
  }

  public Endpoint get(String name) {
    return require(name).view();
  }

  public Page<Endpoint> page(LiveFabric fabric, int size, String token) {
    Page<Entry> page =
        Page.ofIds(byName, e -> e.committed && isOf(fabric, e), fabric.uid() + "/e", size, token);
    return new Page<>(page.map(Entry::view), page.nextPageToken());
  }

  public void delete(String name, Change<Empty> call) {
    synchronized (ledger) {
      List<Row> rows = new ArrayList<>();
      remove(require(name), rows);
      var _ = call.commit(Empty.getDefaultInstance(), rows);
    }
    closeDeleted();
  }

  @Override
  public void onDelete(LiveFabric fabric, List<Row> rows) {
    byName.values().stream().filter(e -> isOf(fabric, e)).forEach(entry -> remove(entry, rows));
    if (!toClose.isEmpty()) {
      Thread.startVirtualThread(this::closeDeleted);
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    toClose.addAll(byName.values());
    closeDeleted();
  }

  private void checkUnused(StoredEndpoint wanted) {
    if (byName.containsKey(wanted.name())) {
      throw ApiException.alreadyExists(
          "ENDPOINT_EXISTS",
          wanted.name() + " already exists. Choose another id, or delete it first.");
    }
    for (Entry other : byName.values()) {
      if (other.stored.address().equals(wanted.address())) {
        throw wanted.taken(other.stored.name() + " has it");
      }
    }
    if (byName.size() >= MAX_ENDPOINTS) {
      throw ApiException.resourceExhausted(
          "TOO_MANY_ENDPOINTS", "Weft holds at most " + MAX_ENDPOINTS + " endpoints. Delete one.");
    }
  }

  private Entry require(String name) {
    LiveFabric fabric = fabrics.require(Names.root(name));
    Entry entry = byName.get(Names.qualify(StoredEndpoint.collection(fabric), name));
    if (entry == null || !entry.committed) {
      throw ApiException.notFound(
          "ENDPOINT_NOT_FOUND",
          "%s does not exist. GET /v1/%s lists those that do."
              .formatted(name, StoredEndpoint.collection(fabric)));
    }
    return entry;
  }

  private Door doorOf(StoredEndpoint endpoint) {
    return Objects.requireNonNull(doors.get(endpoint.settings().getDoorCase()));
  }

  private void remove(Entry entry, List<Row> rows) {
    toClose.add(entry); // First: a create that finds the address unused must also find it closed.
    byName.remove(entry.stored.name());
    rows.add(EndpointStore.deleteRow(entry.stored));
    doorOf(entry.stored).onDelete(entry.stored, rows);
    rows.add(event("ENDPOINT_DELETED", entry, "The endpoint was deleted."));
  }

  private synchronized void closeDeleted() {
    for (Entry entry; (entry = toClose.poll()) != null; ) {
      Door.Listener listener = entry.listener;
      if (listener != null) {
        listener.close();
      }
    }
  }

  private synchronized void reopen() {
    for (Entry entry : byName.values()) {
      if (entry.listener == null && !closed) {
        try {
          entry.listener = doorOf(entry.stored).reopen(entry.stored);
        } catch (RuntimeException e) {
          entry.failure = ApiException.from(e).getMessage();
        }
      }
    }
  }

  private Row event(String type, Entry entry, String message) {
    String door = entry.stored.settings().getDoorCase().name();
    return kit.events().row(type, entry.stored.name(), message, Map.of("door", door));
  }

  private static boolean isOf(LiveFabric fabric, Entry entry) {
    return entry.stored.fabric().uid() == fabric.uid();
  }
}
