package dev.weft.cm.manager;

import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.WorkerState;
import dev.weft.api.v1.CreateListenerRequest;
import dev.weft.api.v1.Listener;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.Responder;
import dev.weft.cm.connection.CmClient;
import dev.weft.cm.connection.Index;
import dev.weft.cm.connection.ListenEndpoint;
import dev.weft.cm.connection.Timers;
import dev.weft.cm.tid.Device;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.limit.Footprint;
import dev.weft.kit.limit.Hold;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Times;
import dev.weft.wire.mad.PortSpace;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Every listener, and the ports that they hold. */
public final class Listeners {
  private static final int DEFAULT_BACKLOG = 1_024;
  private static final long DEFAULT_IDLE_MILLIS = 300_000;
  // Below the range from which connects take their own ports.
  private static final int FIRST_FREE_PORT = 20_000;
  private static final int LAST_FREE_PORT = 32_767;

  private record Port(long adapterUid, int number) {}

  private final Timers timers;
  private final Hold stored;
  private final Index<ListenEndpoint> index = new Index<>();
  private final Set<Port> ports = new HashSet<>();

  Listeners(Timers timers, Hold stored) {
    this.stored = stored;
    this.timers = timers;
  }

  /** Holds those that are still opening, too. */
  public Index<ListenEndpoint> index() {
    return index;
  }

  /** Takes a listener of an earlier run. */
  public void restore(Listener listener, long adapterUid) {
    add(ListenEndpoint.restored(listener, adapterUid, timers));
  }

  /** Forgets a listener. The future is done once its adapter has stopped listening. */
  public CompletableFuture<Void> delete(ListenEndpoint listener) {
    remove(listener);
    return listener.close();
  }

  CompletableFuture<ListenEndpoint> create(
      Device device, CmClient client, CreateListenerRequest given) {
    CreateListenerRequest request = withImplied(given);
    client.checkIb(device.adapter(), request.getIb());
    client.checkMpa(device.adapter(), request.getMpa());
    return request.getPort() == 0
        ? createFrom(FIRST_FREE_PORT, device, client, request)
        : createAt(request.getPort(), device, client, request);
  }

  /** Only a real socket can find a port taken that no listener of its adapter has. */
  private CompletableFuture<ListenEndpoint> createFrom(
      int lowest, Device device, CmClient client, CreateListenerRequest request) {
    int port =
        freePort(
            device.adapter().getUid(), ListenEndpoint.spaceOf(request.getIb().getQpType()), lowest);
    return createAt(port, device, client, request)
        .exceptionallyCompose(
            refusal ->
                port < LAST_FREE_PORT && ApiException.from(refusal).reason().equals("PORT_IN_USE")
                    ? createFrom(port + 1, device, client, request)
                    : CompletableFuture.failedFuture(refusal));
  }

  private CompletableFuture<ListenEndpoint> createAt(
      int port, Device device, CmClient client, CreateListenerRequest request) {
    String name = "listeners/" + Names.chosenOrNewId(request.getId(), "l");
    if (index.get(name) != null) {
      throw ApiException.alreadyExists(
          "LISTENER_EXISTS", name + " already exists. Choose another id, or delete it first.");
    }
    long adapterUid = device.adapter().getUid();
    if (ports.contains(
        new Port(adapterUid, ListenEndpoint.spaceOf(request.getIb().getQpType()).key(port)))) {
      throw ListenEndpoint.portInUse(device.adapter().getName(), port);
    }
    stored.checkRoom(Footprint.LISTENER);
    Listener view =
        Listener.newBuilder()
            .setName(name)
            .setAdapter(device.adapter().getName())
            .setPort(port)
            .setQp(request.getQp())
            .setAutoAccept(request.getAutoAccept())
            .setBacklog(request.getBacklog() == 0 ? DEFAULT_BACKLOG : request.getBacklog())
            .setCreateTime(Times.timestamp(timers.wallTime()))
            .build();
    if (request.hasMpa()) {
      view = view.toBuilder().setMpa(request.getMpa()).build();
    }
    if (request.hasIb()) {
      view = view.toBuilder().setIb(request.getIb()).build();
    }
    var listener = new ListenEndpoint(withResponder(view, request), adapterUid, timers);
    CompletableFuture<Void> opened = listener.open(device, client);
    add(listener);
    return opened
        .whenComplete(
            (_, refusal) -> {
              if (refusal != null) {
                remove(listener);
              }
            })
        .thenApply(_ -> listener);
  }

  /** Makes an adapter listen on just the ports that it should, with the STIDs that they had. */
  void reconcile(Device device, CmClient client, List<WorkerState.Listener> held) {
    long adapterUid = device.adapter().getUid();
    List<ListenEndpoint> wanted = List.copyOf(index.of(adapterUid).values());
    Set<WorkerState.Listener> stale = new HashSet<>(held);
    Set<ListenEndpoint> kept = new HashSet<>();
    for (ListenEndpoint listener : wanted) {
      var entry =
          WorkerState.Listener.newBuilder()
              .setAdapterUid(adapterUid)
              .setStid(listener.view().getStid())
              .setPort(listener.portKey());
      if (stale.remove(entry.build())) {
        kept.add(listener);
      }
    }
    for (WorkerState.Listener entry : stale) {
      device.send(entry.getStid(), HostMessage.newBuilder().setCloseListsrvReq(Device.SIGNAL));
    }
    wanted.forEach(listener -> listener.reopen(device, client, kept.contains(listener)));
  }

  void remove(ListenEndpoint listener) {
    index.remove(listener.adapterUid(), listener.view().getName());
    if (ports.remove(portOf(listener))) {
      stored.give(Footprint.LISTENER);
    }
  }

  private void add(ListenEndpoint listener) {
    index.put(listener.adapterUid(), listener.view().getName(), listener);
    ports.add(portOf(listener));
    stored.add(Footprint.LISTENER);
  }

  /** The STID table fills long before the ports run out. */
  private int freePort(long adapterUid, PortSpace space, int lowest) {
    int port = lowest;
    while (ports.contains(new Port(adapterUid, space.key(port)))) {
      port++;
    }
    return port;
  }

  /** A listener with a QP is for UD, and answers by itself. */
  private static CreateListenerRequest withImplied(CreateListenerRequest request) {
    CreateListenerRequest.Builder whole = request.toBuilder();
    if (!request.getQp().isEmpty()) {
      if (request.getIb().getQpType() == Qp.Type.RC || request.getIb().getQpType() == Qp.Type.UC) {
        throw CmClient.invalidIb(
            "A listener's qp is for UD. Leave it out, and name a QP in each :accept.");
      }
      whole.setAutoAccept(true).getIbBuilder().setQpType(Qp.Type.UD);
    }
    Qp.Type type = whole.getIb().getQpType();
    if (request.getResponder() != Responder.Kind.KIND_UNSPECIFIED
        && (type == Qp.Type.UC || type == Qp.Type.UD)) {
      throw CmClient.invalidIb("A responder speaks RC. Leave out qp and ib.qpType.");
    }
    return whole.build();
  }

  private static Listener withResponder(Listener view, CreateListenerRequest request) {
    if (request.getResponder() == Responder.Kind.KIND_UNSPECIFIED) {
      if (request.hasIdleTimeout()) {
        throw ApiException.invalidArgument(
            "INVALID_FIELD", "idleTimeout is for a responder. Set responder, or leave it out.");
      }
      return view;
    }
    Listener.Builder answering = view.toBuilder();
    ListenEndpoint.respond(
        answering,
        request.getResponder(),
        request.hasIdleTimeout()
            ? Times.duration(request.getIdleTimeout()).toMillis()
            : DEFAULT_IDLE_MILLIS);
    return answering.build();
  }

  private static Port portOf(ListenEndpoint listener) {
    return new Port(listener.adapterUid(), listener.portKey());
  }
}
