package dev.weft.device.ib;

import dev.weft.api.internal.v1.QpEvent;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.carrier.Burst;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.path.Outlet;
import dev.weft.device.path.Route;
import dev.weft.device.rc.RcTransport;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.Transport;
import dev.weft.wire.ib.IbPacket;
import dev.weft.wire.ib.Pkey;

/** Joins one QP's RC transport to its loop's clock and its route. */
final class RcDriver implements Transport {
  private final IbEngine engine;
  private final EventLoop loop;
  private final QueuePair qp;
  private final RcTransport rc;
  private final EventLoop.Alarm alarm;

  /** The key that the QP's pkeyIndex named when it was set. Later tables do not move the QP. */
  private int partition;

  private Outlet requests;
  private Outlet responses;
  private boolean hasHeardRequest;
  private boolean stopped;

  RcDriver(IbEngine engine, EventLoop loop, QueuePair qp, RcTransport rc, int partition) {
    this.partition = partition;
    this.engine = engine;
    this.loop = loop;
    this.qp = qp;
    this.rc = rc;
    alarm = loop.alarm(this::onAlarm);
    requests = requestOutlet();
    responses = responseOutlet();
    responses.route().whenCurrent(() -> {}); // Asked for now, so that the first ACK need not wait.
  }

  void startSending() {
    rc.startSending();
  }

  int partition() {
    return partition;
  }

  /** Follows a change of the QP's port, DLID or partition. */
  void reroute(int newPartition) {
    partition = newPartition;
    requests = requestOutlet();
    responses = responseOutlet();
  }

  void receive(IbPacket packet) {
    if (Pkey.key(packet.pkey()) != partition) {
      responses.route().countForeignPkey();
      return;
    }
    if (rc.receive(packet, loop.now()) && !hasHeardRequest) {
      hasHeardRequest = true;
      engine.bindings().report(qp, QpEvent.Kind.COMM_EST);
    }
    doorbell();
  }

  @Override
  public void doorbell() {
    if (stopped) {
      return;
    }
    if (rc.hasResponses()) {
      responses.wake();
    }
    if (rc.hasRequests()) {
      requests.wake();
    }
    alarm.ringBy(rc.deadline());
  }

  @Override
  public void stop() {
    stopped = true;
    alarm.cancel();
  }

  @Override
  public QpAttributes current(QpAttributes set) {
    int index = Pkey.indexIn(engine.port(set.getPort()).getPkeysList(), partition);
    return (index < 0 ? set.toBuilder().clearPkeyIndex() : set.toBuilder().setPkeyIndex(index))
        .build();
  }

  private void onAlarm() {
    rc.expire(loop.now());
    doorbell();
  }

  private Outlet requestOutlet() {
    Route route = engine.routeOf(qp, partition);
    return new Outlet(route, Outlet.Lane.REQUESTS, out -> takesTurn(route) && transmit(route, out));
  }

  private boolean transmit(Route route, Burst out) {
    int before = out.packets();
    boolean more = rc.transmitRequests(out, slid(), loop.now());
    if (!stopped && route.violatesPartition() && out.packets() > before) {
      // Every retry would be refused too, and only now can the error say why.
      engine.reportViolation(qp.connection(), route);
      rc.giveUp("its P_Key was refused, because " + route.path().getViolation());
    }
    if (!stopped) {
      alarm.ringBy(rc.deadline());
    }
    return more;
  }

  private Outlet responseOutlet() {
    Route route = engine.routeOf(qp, partition);
    return new Outlet(
        route, Outlet.Lane.RESPONSES, out -> takesTurn(route) && rc.transmitResponses(out, slid()));
  }

  /** Readies a turn, unless it comes after the QP has stopped or moved to another route. */
  private boolean takesTurn(Route route) {
    if (stopped || !requests.route().equals(route)) {
      return false;
    }
    QpAttributes set = qp.attributes();
    rc.setPartition(
        route.path().getPkey(), set.hasSl() ? set.getSl() : route.path().getServiceLevel());
    return true;
  }

  private int slid() {
    return engine.lidOf(qp.attributes().getPort());
  }
}
