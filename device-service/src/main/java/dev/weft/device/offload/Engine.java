package dev.weft.device.offload;

import dev.weft.api.internal.v1.ActEstablish;
import dev.weft.api.internal.v1.ActOpenReq;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.BindQp;
import dev.weft.api.internal.v1.Cpl;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.Mad;
import dev.weft.api.internal.v1.PassAcceptReq;
import dev.weft.api.internal.v1.PassOpenReq;
import dev.weft.api.internal.v1.WorkerState;
import dev.weft.api.v1.Fault;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.path.Route;
import dev.weft.device.path.Routes;
import dev.weft.device.slots.Slots;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.kit.error.ApiException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An adapter as an offload chip: its listeners and TIDs, and the host's messages about them. A
 * subclass adds one transport's QP rules and packets.
 */
public abstract class Engine {
  private static final Duration OPEN_TIMEOUT = Duration.ofSeconds(30);
  private static final int FIRST_PICKED_PORT = 1_024;
  private static final int USUAL_FIRST_PICKED_PORT = 32_768;

  protected final AdapterParts parts;
  private final Bindings bindings;
  private final Slots<Endpoint> tids;
  private final Slots<Endpoint> pickedPorts = new Slots<>(FIRST_PICKED_PORT, 1 << 16);
  private final Map<Integer, Integer> stidByPort = new HashMap<>();
  private final Map<Integer, Integer> portByStid = new HashMap<>();

  protected Engine(AdapterParts parts) {
    this.parts = parts;
    tids = new Slots<>(0, parts.verbs().limits().getMaxTid());
    // As on Linux, not always the same: a reset may be under way for this address's last owner.
    var anywhere = new SplittableRandom(parts.entry().getUid() ^ parts.loop().now());
    pickedPorts.resumeAt(USUAL_FIRST_PICKED_PORT + anywhere.nextInt(1 << 14));
    bindings = new Bindings(this, parts.verbs());
  }

  /** Takes one packet from the carrier. */
  public abstract void receive(int port, byte[] bytes, int start, int length);

  /** Changes a QP by the rules of {@code :modify}, or refuses and changes nothing. */
  public abstract void modify(QueuePair qp, Qp.State target, QpAttributes attributes);

  /** Refuses work that the QP cannot take now. */
  public abstract void checkSend(QueuePair qp, WorkRequest request);

  /** Refuses a receive that the QP cannot take now. */
  public void checkReceive(QueuePair qp) {}

  /** Takes the faults in force on the adapter: before its first packet, and at each change. */
  public void onFaults(List<Fault> faults) {}

  /** Lets go of its sockets, at a delete or a shutdown. */
  public void close() {}

  /** What a bound QP needs in INIT, besides its access flags. */
  protected QpAttributes initAttributes() {
    return QpAttributes.getDefaultInstance();
  }

  /** Says whether a connection leaves a QP's access flags as they are, and does not open it. */
  protected boolean keepsAccess(QueuePair qp) {
    return false;
  }

  /** Says whether a bound QP is in a state that an established connection can have. */
  protected boolean isConnected(QueuePair qp) {
    return qp.state() == Qp.State.RTS;
  }

  /** Makes the entry for an active open. */
  protected Endpoint newEndpoint(int tid, int localPort, ActOpenReq request, Route route) {
    return new Endpoint(this, tid);
  }

  /** Readies a port for a new listener, or refuses with a real socket's error. */
  protected void bindPort(int port) {}

  /** A port's listener has gone. */
  protected void unbindPort(int port) {}

  /** Says whether an open that fails so leaves its TID for the host to release. */
  protected boolean keepsTidAfter(Cpl.Status failedOpen) {
    return false;
  }

  /** Serves TX_MAD, which only InfiniBand has. */
  protected void sendMad(Mad mad) {}

  public final AdapterEntry entry() {
    return parts.entry();
  }

  public final Routes routes() {
    return parts.routes();
  }

  public final Bindings bindings() {
    return bindings;
  }

  public void handle(HostMessage message) {
    try {
      switch (message.getCplCase()) {
        case PASS_OPEN_REQ -> listen(message.getTid(), message.getPassOpenReq());
        case CLOSE_LISTSRV_REQ -> stopListening(message.getTid());
        case ACT_OPEN_REQ -> open(message.getTid(), message.getActOpenReq());
        case BIND_QP -> {
          BindQp request = message.getBindQp();
          reply(request.getCookie(), bindings.bind(request), true);
        }
        case MODIFY_QP ->
            reply(message.getModifyQp().getCookie(), bindings.modify(message.getModifyQp()), false);
        case UNBIND_QP -> {
          bindings.unbind(message.getUnbindQp());
          if (message.getUnbindQp().getCookie() != 0) {
            reply(message.getUnbindQp().getCookie(), null, true);
          }
        }
        case TX_MAD -> sendMad(message.getTxMad());
        default -> handleForTid(message);
      }
    } catch (ApiException refusal) {
      parts.host().refuse(message, refusal);
    }
  }

  /** Adds what it holds to a new host's first batch. Opens in progress end with the old host. */
  public final void describeTo(WorkerState.Builder state) {
    long uid = parts.entry().getUid();
    portByStid.forEach(
        (stid, port) -> state.addListenersBuilder().setAdapterUid(uid).setStid(stid).setPort(port));
    for (Endpoint endpoint : tids.values()) {
      if (endpoint.atid != null) {
        release(endpoint);
        continue;
      }
      QueuePair qp = bindings.find(endpoint);
      state
          .addTidsBuilder()
          .setAdapterUid(uid)
          .setTid(endpoint.tid())
          .setConnection(endpoint.connection)
          .setEstablished(qp != null && isConnected(qp) && endpoint.isOpen());
    }
    bindings
        .connections()
        .forEach(name -> state.addQpsBuilder().setAdapterUid(uid).setConnection(name));
  }

  /** Frees every port, and every TID, which resets the streams that are open. */
  public final void releaseAll() {
    tids.values().forEach(this::release);
    stidByPort.keySet().forEach(this::unbindPort);
  }

  public void tellHost(int tid, DeviceMessage.Builder message) {
    parts.host().send(parts.entry().getUid(), tid, message);
  }

  /** Answers a QP message with success. */
  public final void reply(long cookie, @Nullable QueuePair qp, boolean afterCommit) {
    DeviceMessage.Builder reply = DeviceMessage.newBuilder();
    reply.getQpRplBuilder().setCookie(cookie);
    if (qp != null) {
      reply
          .getQpRplBuilder()
          .setQp(qp.name())
          .setQpn(qp.qpn())
          .setAttributes(qp.attributes())
          .setType(qp.type())
          .setSrq(qp.hasSrq());
    }
    if (afterCommit) {
      parts.host().sendAfter(parts.verbs().ledger().commit(), parts.entry().getUid(), reply);
    } else {
      tellHost(0, reply);
    }
  }

  /** Ends an active open with success. */
  public final void opened(Endpoint endpoint, ActEstablish.Builder facts) {
    facts.setAtid(Objects.requireNonNull(endpoint.atid));
    if (facts.getLocalPort() == 0) { // A real socket has the kernel's choice.
      facts.setLocalPort(endpoint.pickedPort);
    }
    stopOpening(endpoint);
    tellHost(endpoint.tid(), DeviceMessage.newBuilder().setActEstablish(facts));
  }

  /** Ends an active open with failure, and frees its TID. */
  public final void openFailed(Endpoint endpoint, Cpl.Status status) {
    failOpen(endpoint, DeviceMessage.newBuilder().setActOpenRpl(status));
  }

  /** Ends an active open that a real socket could not make. */
  public final void openFailed(Endpoint endpoint, ApiException why) {
    Cpl.Status status =
        switch (why.metadata("errno")) {
          case "ECONNREFUSED", "ECONNRESET" -> Cpl.Status.CONN_RESET;
          case "EHOSTUNREACH", "ENETUNREACH" -> Cpl.Status.ARP_MISS;
          case "ETIMEDOUT" -> Cpl.Status.CONN_TIMEDOUT;
          default -> Cpl.Status.GENERAL;
        };
    failOpen(endpoint, DeviceMessage.newBuilder().setActOpenRpl(status).setError(why.toStatus()));
  }

  protected final boolean hasListeners() {
    return !stidByPort.isEmpty();
  }

  protected final @Nullable Endpoint endpoint(int tid) {
    return tids.get(tid);
  }

  protected final boolean isListening(int port) {
    return stidByPort.containsKey(port);
  }

  /** Offers the host a new TID on a port's listener. Says whether it could. */
  protected final boolean offer(int port, PassAcceptReq.Builder facts, IntFunction<Endpoint> make) {
    Integer stid = stidByPort.get(port);
    if (stid == null || parts.host().session() == null) {
      return false;
    }
    if (tids.isFull()) {
      var full = DeviceMessage.newBuilder().setPassAcceptFull(facts);
      parts.host().send(parts.entry().getUid(), stid, full);
      parts.host().flush(); // The host must know why before it hears of the reset.
      return false;
    }
    int tid = tids.nextFree();
    tids.put(tid, make.apply(tid));
    tellHost(tid, DeviceMessage.newBuilder().setPassAcceptReq(facts.setStid(stid)));
    return true;
  }

  final long portGuid(long adapterUid, int number) {
    AdapterEntry adapter = parts.directory().adapter(adapterUid);
    return Stream.ofNullable(adapter)
        .flatMap(entry -> entry.getPortsList().stream())
        .filter(port -> port.getNumber() == number)
        .mapToLong(AdapterEntry.Port::getGuid)
        .findFirst()
        .orElse(0);
  }

  private void handleForTid(HostMessage message) {
    Endpoint endpoint = tids.get(message.getTid());
    if (endpoint == null || endpoint.atid != null) {
      throw ApiException.notFound("TID_NOT_FOUND", "The adapter no longer has this connection.");
    }
    switch (message.getCplCase()) {
      case PASS_ACCEPT_RPL -> {
        if (message.getPassAcceptRpl().getReject()) {
          release(endpoint);
        } else {
          bindings.attach(endpoint, message.getPassAcceptRpl().getConnection());
          endpoint.accept();
        }
      }
      case ABORT_REQ -> {
        endpoint.abort();
        endpoint.tellHost(DeviceMessage.newBuilder().setAbortRplRss(Cpl.Status.NONE));
      }
      case TID_RELEASE -> release(endpoint);
      case ABORT_RPL, RX_DATA_ACK -> {} // The adapter holds nothing back for these.
      default -> endpoint.handle(message);
    }
  }

  private void listen(int stid, PassOpenReq request) {
    int port = request.getPort();
    Cpl.Status status = Cpl.Status.NONE;
    if (stidByPort.getOrDefault(port, stid) != stid) {
      status = Cpl.Status.CONN_EXIST;
    } else if (portByStid.getOrDefault(stid, port) != port) {
      status = Cpl.Status.GENERAL;
    } else {
      if (!request.getQp().isEmpty()) {
        bindings.serveDatagrams(request.getQp());
      }
      if (!isListening(port)) {
        bindPort(port);
      }
      stidByPort.put(port, stid);
      portByStid.put(stid, port);
      bindings.responders().listen(stid, request);
    }
    tellHost(stid, DeviceMessage.newBuilder().setPassOpenRpl(status));
  }

  private void stopListening(int stid) {
    Integer port = portByStid.remove(stid);
    if (port != null) {
      stidByPort.remove(port);
      unbindPort(port);
      bindings.responders().stopListening(stid);
    }
    Cpl.Status status = port == null ? Cpl.Status.GENERAL : Cpl.Status.NONE;
    tellHost(stid, DeviceMessage.newBuilder().setCloseListsrvRpl(status));
  }

  private void open(int atid, ActOpenReq request) {
    if (tids.isFull()) {
      tellHost(atid, DeviceMessage.newBuilder().setActOpenRpl(Cpl.Status.TCAM_FULL));
      return;
    }
    int localPort; // There are more ports than TIDs and STIDs together.
    do {
      localPort = pickedPorts.nextFree();
    } while (isListening(localPort));
    Route route =
        parts.routes().toAddress(parts.firstPort(), request.getPeerAddress(), request.getPkey());
    Endpoint endpoint = newEndpoint(tids.nextFree(), localPort, request, route);
    bindings.attach(endpoint, request.getConnection());
    endpoint.atid = atid;
    endpoint.pickedPort = localPort;
    endpoint.openTimer = parts.loop().alarm(() -> openFailed(endpoint, Cpl.Status.CONN_TIMEDOUT));
    endpoint.openTimer.ringBy(parts.loop().now() + OPEN_TIMEOUT.toNanos());
    tids.put(endpoint.tid(), endpoint);
    pickedPorts.put(localPort, endpoint);
    route.whenCurrent(
        () -> {
          if (endpoint.atid == null) {
            return;
          }
          ApiException mismatch = mismatchAt(route);
          if (mismatch != null) {
            openFailed(endpoint, mismatch);
          } else if (route.reachesAdapter()) {
            endpoint.connect(route);
          } else {
            parts.routes().forget(route);
            openFailed(endpoint, Cpl.Status.ARP_MISS);
          }
        });
  }

  /** Adapters of two transports may share an Ethernet fabric, but cannot read each other. */
  private @Nullable ApiException mismatchAt(Route route) {
    AdapterEntry peer = parts.directory().adapter(route.path().getPeerAdapterUid());
    if (peer == null || peer.getModel().getTransport() == entry().getModel().getTransport()) {
      return null;
    }
    return Errors.invalid(
        "TRANSPORT_MISMATCH",
        "That address is of %s, which speaks %s. Connect two adapters of one transport."
            .formatted(peer.getName(), peer.getModel().getTransport()));
  }

  private void failOpen(Endpoint endpoint, DeviceMessage.Builder reply) {
    int atid = Objects.requireNonNull(endpoint.atid);
    if (keepsTidAfter(reply.getActOpenRpl())) {
      tellHost(atid, reply.setHeldTid(endpoint.tid()));
      stopOpening(endpoint);
      endpoint.onRelease();
    } else {
      tellHost(atid, reply);
      release(endpoint);
    }
  }

  /** Frees a TID. */
  protected void release(Endpoint endpoint) {
    stopOpening(endpoint);
    tids.remove(endpoint.tid());
    if (endpoint.pickedPort != 0) {
      pickedPorts.remove(endpoint.pickedPort);
    }
    endpoint.onRelease();
    bindings.detach(endpoint);
  }

  private static void stopOpening(Endpoint endpoint) {
    endpoint.atid = null;
    if (endpoint.openTimer != null) {
      endpoint.openTimer.cancel();
      endpoint.openTimer = null;
    }
  }
}
