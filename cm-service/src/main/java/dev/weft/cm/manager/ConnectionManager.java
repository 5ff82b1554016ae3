package dev.weft.cm.manager;

import static java.util.Objects.requireNonNull;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.UnbindQp;
import dev.weft.api.internal.v1.WorkerState;
import dev.weft.api.v1.Connection;
import dev.weft.api.v1.CreateConnectionRequest;
import dev.weft.api.v1.CreateListenerRequest;
import dev.weft.api.v1.Model;
import dev.weft.cm.connection.CmClient;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Ending;
import dev.weft.cm.connection.Endpoint;
import dev.weft.cm.connection.ListenEndpoint;
import dev.weft.cm.connection.Outages;
import dev.weft.cm.connection.Reason;
import dev.weft.cm.connection.Registry;
import dev.weft.cm.connection.Timers;
import dev.weft.cm.cxgb3.IwchClient;
import dev.weft.cm.ib.IbClient;
import dev.weft.cm.iwarp.Amso1100Client;
import dev.weft.cm.iwarp.IwarpClient;
import dev.weft.cm.tid.Demultiplexer;
import dev.weft.cm.tid.Device;
import dev.weft.cm.tid.Link;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.limit.Hold;
import dev.weft.kit.resource.Times;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The host driver of every adapter. It does no I/O, and one thread owns it. An adapter has a {@link
 * Device} only while its worker is attached, so a lost stream and a restart recover in one way.
 */
public final class ConnectionManager {
  private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(60);
  private static final Ending ADAPTER_DELETED =
      Reason.ADAPTER_DELETED.because("Its adapter was deleted.");

  private static final Ending WORKER_LOST =
      Reason.WORKER_LOST.because(
          "The adapter's worker stopped, or fell silent. Connect again once it is back.");

  private final RandomGenerator random;
  private final Registry registry;
  private final Listeners listeners;
  private final Outages outages;
  private final IwchClient cxgb3;
  private final Demultiplexer demultiplexer = new Demultiplexer();

  /**
   * By name, such as {@code models/cxgb3}, where a model has a driver of its own, and otherwise by
   * transport.
   */
  private final Map<String, CmClient> clients = new LinkedHashMap<>();

  private final Map<Long, AdapterEntry> adapters = new HashMap<>();
  private final Map<String, Link> links = new HashMap<>();

  public ConnectionManager(Timers timers, RandomGenerator random, Hold stored) {
    this.random = random;
    listeners = new Listeners(timers, stored);
    outages = new Outages(listeners.index());
    registry = new Registry(timers, stored, outages);
    clients.put(Model.Transport.IWARP.name(), new IwarpClient(registry, random));
    clients.put("models/amso1100", new Amso1100Client(registry, random));
    clients.put(Model.Transport.INFINIBAND.name(), new IbClient(registry, random));
    cxgb3 = new IwchClient(registry, random);
    clients.put(IwchClient.MODEL, cxgb3);
    clients.values().forEach(demultiplexer::register);
  }

  public Registry registry() {
    return registry;
  }

  public Listeners listeners() {
    return listeners;
  }

  public Demultiplexer demultiplexer() {
    return demultiplexer;
  }

  public IwchClient cxgb3() {
    return cxgb3;
  }

  /** Follows the directory, and returns the listeners that went with their adapters. */
  public List<ListenEndpoint> apply(DirectoryUpdate update) {
    for (AdapterEntry adapter : update.getAdaptersList()) {
      adapters.put(adapter.getUid(), adapter);
      outages.add(adapter);
      Device device = demultiplexer.device(adapter.getUid());
      Link link = links.get(adapter.getWorker());
      if (device != null) {
        device.update(adapter);
      } else if (link != null) {
        addDevice(adapter, link);
      }
    }
    Set<Long> gone = new HashSet<>(update.getRemovedAdaptersList());
    gone.stream().map(adapters::remove).filter(Objects::nonNull).forEach(outages::remove);
    if (update.getSnapshot()) {
      gone.addAll(registry.records().adapterUids());
      gone.addAll(listeners.index().adapterUids());
      gone.removeAll(adapters.keySet());
    }
    List<ListenEndpoint> dropped = new ArrayList<>();
    gone.forEach(uid -> dropped.addAll(removeAdapter(uid)));
    return dropped;
  }

  /** Takes up a worker whose stream has opened. */
  public void attach(String worker, WorkerState state, Consumer<HostMessage> outbox) {
    detach(worker);
    var link = new Link(state.getIncarnation(), outbox);
    links.put(worker, link);
    var recovery = new Recovery(registry, listeners, state);
    for (AdapterEntry adapter : adapters.values()) {
      if (adapter.getWorker().equals(worker)) {
        recovery.recover(addDevice(adapter, link), clientOf(adapter));
      }
    }
  }

  /** Lets go of a worker whose stream has closed. */
  public void detach(String worker) {
    Link link = links.remove(worker);
    demultiplexer.devices().stream()
        .filter(device -> device.link().equals(link))
        .forEach(demultiplexer::remove);
  }

  /** Ends the connections of a worker that is detached. If it returns, it is told so. */
  public void lose(String worker) {
    for (AdapterEntry adapter : adapters.values()) {
      if (adapter.getWorker().equals(worker)) {
        registry.records().of(adapter.getUid()).values().forEach(r -> registry.end(r, WORKER_LOST));
      }
    }
  }

  /** Ends the handshakes that are under way. Established connections are left to the next run. */
  public void stop() {
    clients.values().forEach(demultiplexer::unregister);
  }

  public Demultiplexer.Result dispatch(DeviceMessage message) {
    return demultiplexer.dispatch(message);
  }

  /** Deletes the records that are due, and returns all that have changed since the last call. */
  public SequencedSet<ConnectionRecord> takeChanged() {
    for (ConnectionRecord due : registry.expired()) {
      Device device = holderOfQp(due);
      if (device != null) {
        destroyQp(device, due, 0); // Nobody waits, so it asks for no reply.
      }
      registry.remove(due);
    }
    return registry.takeChanged();
  }

  /** Returns an adapter's tables, or throws if its worker is absent. */
  public Device requireDevice(AdapterEntry adapter) {
    Device device = demultiplexer.device(adapter.getUid());
    if (device == null) {
      throw DirectoryCache.workerAbsent(adapter);
    }
    return device;
  }

  public CmClient clientOf(AdapterEntry adapter) {
    Model model = adapter.getModel();
    return clients.getOrDefault(
        model.getName(), requireNonNull(clients.get(model.getTransport().name())));
  }

  /** Starts a listener. The future is done once its adapter listens. */
  public CompletableFuture<ListenEndpoint> listen(
      AdapterEntry adapter, CreateListenerRequest request) {
    return listeners.create(requireDevice(adapter), clientOf(adapter), request);
  }

  /** Starts a connect. The request's QP is a whole name, and its private data fits. */
  public ConnectionRecord connect(
      AdapterEntry adapter, int peerAddress, CreateConnectionRequest request) {
    Device device = requireDevice(adapter);
    CmClient client = clientOf(adapter);
    client.checkAddressed(device.adapter());
    client.checkMpa(adapter, request.getMpa());
    client.checkIb(adapter, request.getIb());
    String pkey = client.choosePartition(device.adapter(), request.getPkey());
    ConnectionRecord record =
        client.newRecord(
            device, request.getId(), Connection.Side.ACTIVE, peerAddress, request.getPort());
    if (registry.records().get(record.name()) != null) {
      throw ApiException.alreadyExists(
          "CONNECTION_EXISTS",
          record.name() + " already exists. Choose another id, or delete it first.");
    }
    record.fields().setPkey(pkey);
    Endpoint endpoint = client.newInitiator(device, record, request.getIb().getQpType());
    endpoint.choose(request.getIb());
    endpoint.choose(request.getMpa());
    endpoint.connect(
        peerAddress,
        request.getQp(),
        request.getPrivateData().toByteArray(),
        request.hasTimeout() ? Times.duration(request.getTimeout()) : DEFAULT_TIMEOUT);
    return record;
  }

  /**
   * Deletes a record that is over. The future is done once the QP made for it is gone, or is left
   * for its worker's return.
   */
  public CompletableFuture<Void> delete(ConnectionRecord record) {
    var destroyed = new CompletableFuture<Void>();
    Device device = holderOfQp(record);
    if (device == null) {
      destroyed.complete(null);
    } else {
      destroyQp(device, record, device.expect(_ -> destroyed.complete(null)));
    }
    registry.remove(record);
    return destroyed;
  }

  /** Returns a record's adapter, if that is in reach and has a QP that goes with the record. */
  private @Nullable Device holderOfQp(ConnectionRecord record) {
    return record.ownsQp() && !record.isDeleted()
        ? demultiplexer.device(record.adapterUid())
        : null;
  }

  private static void destroyQp(Device device, ConnectionRecord record, long cookie) {
    var unbind =
        UnbindQp.newBuilder().setCookie(cookie).setConnection(record.name()).setDestroy(true);
    device.send(0, HostMessage.newBuilder().setUnbindQp(unbind));
  }

  private Device addDevice(AdapterEntry adapter, Link link) {
    var device = new Device(adapter, link, random.nextLong());
    demultiplexer.add(device);
    return device;
  }

  private List<ListenEndpoint> removeAdapter(long uid) {
    for (ConnectionRecord record : List.copyOf(registry.records().of(uid).values())) {
      registry.end(record, ADAPTER_DELETED);
      registry.remove(record);
    }
    Device device = demultiplexer.device(uid);
    if (device != null) {
      demultiplexer.remove(device);
    }
    List<ListenEndpoint> dropped = List.copyOf(listeners.index().of(uid).values());
    dropped.forEach(listeners::remove);
    return dropped;
  }
}
