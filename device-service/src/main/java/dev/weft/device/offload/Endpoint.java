package dev.weft.device.offload;

import dev.weft.api.internal.v1.ActEstablish;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.path.Route;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.QueuePair;
import org.jspecify.annotations.Nullable;

/** One entry of the TID table. As it is, it serves InfiniBand, whose TIDs have no stream. */
public class Endpoint {
  private final Engine engine;
  private final int tid;
  String connection = "";

  /** The ATID of an open that the host has not been told the outcome of. */
  @Nullable Integer atid;

  /** The port that the adapter picked for an active open, or 0. */
  int pickedPort;

  EventLoop.@Nullable Alarm openTimer;

  public Endpoint(Engine engine, int tid) {
    this.engine = engine;
    this.tid = tid;
  }

  public final int tid() {
    return tid;
  }

  public final String connection() {
    return connection;
  }

  protected final void tellHost(DeviceMessage.Builder message) {
    engine.tellHost(tid, message);
  }

  /** Carries on an active open, whose route reaches an adapter. */
  protected void connect(Route route) {
    var path = route.path();
    engine.opened(
        this,
        ActEstablish.newBuilder()
            .setDlid(path.getDlid())
            .setPeerPortGuid(engine.portGuid(path.getPeerAdapterUid(), path.getPeerPort()))
            .setMtu(fitMtu(path.getMtu()))
            .setRateMbps(path.getRateMbps())
            .setServiceLevel(fitServiceLevel(path.getServiceLevel())));
  }

  /** Lowers a path's MTU to what the adapter can use. */
  protected int fitMtu(int pathMtu) {
    return pathMtu;
  }

  /** Moves a path's SL to one that the adapter can send data on. */
  protected int fitServiceLevel(int pathLevel) {
    return pathLevel;
  }

  /** The host has taken a passive TID. */
  protected void accept() {}

  /** Takes a message that only a stream can serve. */
  protected void handle(HostMessage message) {
    throw Errors.invalid("NOT_IWARP", message.getCplCase() + " needs an iWARP adapter.");
  }

  /** Serves ABORT_REQ. */
  protected void abort() {
    QueuePair qp = engine.bindings().find(this);
    if (qp != null && !qp.isIdle()) {
      engine.bindings().release(qp);
      qp.fail("Its connection was aborted.");
    }
  }

  /** Says whether it can carry data both ways, given a QP in RTS. */
  protected boolean isOpen() {
    return true;
  }

  /** Its TID has been freed. */
  protected void onRelease() {}
}
