package dev.weft.cm.connection;

import dev.weft.api.internal.v1.Cpl;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.PassOpenReq;
import dev.weft.api.v1.Listener;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.Responder;
import dev.weft.cm.tid.Device;
import dev.weft.cm.tid.Owner;
import dev.weft.cm.tid.StackTable;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Times;
import dev.weft.wire.mad.PortSpace;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A listener: its STID, and the requests that wait for its user. */
public final class ListenEndpoint {
  private static final Duration RELISTEN_INTERVAL = Duration.ofSeconds(1);

  final Backlog backlog;

  private final long adapterUid;
  private final Timers timers;
  private final Timers.Timer retry;
  private final CompletableFuture<Void> opened = new CompletableFuture<>();
  private final CompletableFuture<Void> closed = new CompletableFuture<>();
  private Listener view;
  private @Nullable Device device;
  private boolean closing;

  /** When its last outage ended, which is the end of time while one lasts. */
  private Instant outUntil = Instant.MIN;

  public ListenEndpoint(Listener view, long adapterUid, Timers timers) {
    this.view = view;
    this.adapterUid = adapterUid;
    this.timers = timers;
    backlog = new Backlog(view.getBacklog(), timers);
    retry = timers.newTimer();
  }

  /** Makes a listener of an earlier run, which listens again once its adapter can be reached. */
  public static ListenEndpoint restored(Listener view, long adapterUid, Timers timers) {
    var listener = new ListenEndpoint(view, adapterUid, timers);
    listener.opened.complete(null);
    listener.outUntil = Instant.MAX;
    return listener;
  }

  /** Gives a listener a responder. */
  public static void respond(Listener.Builder view, Responder.Kind kind, long idleMillis) {
    view.setAutoAccept(true)
        .setResponder(kind)
        .setIdleTimeout(Times.ofMillis(idleMillis))
        .setServed(view.getAdapter() + "/responders/" + view.getPort());
  }

  public static ApiException portInUse(String adapter, int port) {
    return ApiException.alreadyExists(
            "PORT_IN_USE",
            "Port %d of %s is in use. Choose another, or 0 for a free one."
                .formatted(port, adapter))
        .withErrno("EADDRINUSE");
  }

  public Listener view() {
    return view;
  }

  /** A UD listener's port is in a space of its own. */
  public static PortSpace spaceOf(Qp.Type type) {
    return type == Qp.Type.UD ? PortSpace.UDP : PortSpace.TCP;
  }

  /** Its port as its adapter numbers it. */
  public int portKey() {
    return spaceOf(view.getIb().getQpType()).key(view.getPort());
  }

  public long adapterUid() {
    return adapterUid;
  }

  /** Its adapter has agreed to listen, and it has not been told to stop. */
  public boolean isOpen() {
    return opened.state() == CompletableFuture.State.SUCCESS && !closing;
  }

  /** Takes an STID and asks the adapter to listen. The future gives the adapter's answer. */
  public CompletableFuture<Void> open(Device device, CmClient client) {
    int stid = device.stids().allocate(new Owner(client, this));
    if (stid == StackTable.NONE) {
      throw Failures.tableFull(device, "STID", device.stids());
    }
    view = view.toBuilder().setStid(stid).build();
    this.device = device;
    askToListen(device);
    return opened;
  }

  /** Takes its old STID in an adapter's new tables. */
  public void reopen(Device device, CmClient client, boolean stillListening) {
    device.stids().claim(view.getStid(), new Owner(client, this));
    this.device = device;
    if (stillListening) {
      endOutage();
    } else {
      askToListen(device);
    }
  }

  /** Rejects the requests that wait, and stops. The future is done once the STID is free. */
  public CompletableFuture<Void> close() {
    closing = true;
    retry.stop();
    backlog.refuseAll();
    if (device == null) {
      closed.complete(null);
    } else {
      device.send(view.getStid(), HostMessage.newBuilder().setCloseListsrvReq(Device.SIGNAL));
    }
    return closed;
  }

  Device device() {
    if (device == null) {
      throw new IllegalStateException(view.getName() + " has no device");
    }
    return device;
  }

  void onOpenReply(DeviceMessage reply) {
    Device current = device();
    endOutage(); // If it could not listen, then it is true that nothing does.
    if (reply.getPassOpenRpl() == Cpl.Status.NONE) {
      view = view.toBuilder().clearProblem().build();
      opened.complete(null);
    } else if (!opened.isDone()) {
      current.stids().free(view.getStid());
      opened.completeExceptionally(refusal(reply));
    } else if (!closing) {
      // It was acknowledged in an earlier life, so there is no caller to refuse.
      view = view.toBuilder().setProblem(refusal(reply).getMessage()).build();
      retry.start(RELISTEN_INTERVAL, () -> askToListen(current));
    }
  }

  void countRefusal() {
    view = view.toBuilder().setTidTableFullCount(view.getTidTableFullCount() + 1).build();
  }

  void onCloseReply() {
    // Otherwise it answers for a forgotten listener that had this STID.
    if (closing) {
      device().stids().free(view.getStid());
      closed.complete(null);
    }
  }

  /** Its adapter can no longer be reached. */
  void detach() {
    opened.completeExceptionally(DirectoryCache.workerAbsent(device().adapter()));
    retry.stop();
    device = null;
    outUntil = Instant.MAX;
    if (closing) {
      closed.complete(null);
    }
  }

  boolean wasOutSince(Instant time) {
    return !outUntil.isBefore(time);
  }

  private void endOutage() {
    if (outUntil.equals(Instant.MAX)) {
      outUntil = timers.wallTime();
    }
  }

  private ApiException refusal(DeviceMessage reply) {
    if (reply.hasError()) {
      return ApiException.from(reply.getError());
    }
    Cpl.Status status = reply.getPassOpenRpl();
    return status == Cpl.Status.CONN_EXIST
        ? portInUse(view.getAdapter(), view.getPort())
        : Reason.ADAPTER_ERROR
            .because("%s could not listen: %s.".formatted(view.getAdapter(), status))
            .error();
  }

  private void askToListen(Device device) {
    var request =
        PassOpenReq.newBuilder()
            .setPort(portKey())
            .setQp(view.getQp())
            .setBacklog(view.getBacklog());
    if (view.hasIdleTimeout()) {
      request.setResponder(view.getResponder()).setIdleTimeout(view.getIdleTimeout());
    }
    device.send(view.getStid(), HostMessage.newBuilder().setPassOpenReq(request));
  }
}
