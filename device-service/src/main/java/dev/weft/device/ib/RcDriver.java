package dev.weft.device.ib;

import dev.weft.api.internal.v1.QpEvent;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.path.Outlet;
import dev.weft.device.path.Route;
import dev.weft.device.rc.RcTransport;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.Transport;
import dev.weft.wire.ib.IbPacket;

/** Joins one QP's RC transport to its loop's clock and its route. */
final class RcDriver implements Transport {
  private final IbEngine engine;
  private final EventLoop loop;
  private final QueuePair qp;
  private final RcTransport rc;
  private final EventLoop.Alarm alarm;
  private Outlet requests;
  private Outlet responses;
  private boolean hasHeardRequest;
  private boolean stopped;

  RcDriver(IbEngine engine, EventLoop loop, QueuePair qp, RcTransport rc) {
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

  /** Follows a change of the QP's port or DLID. */
  void reroute() {
    requests = requestOutlet();
    responses = responseOutlet();
  }

  void receive(IbPacket packet) {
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

  private void onAlarm() {
    rc.expire(loop.now());
    doorbell();
  }

  private Outlet requestOutlet() {
    Route route = engine.routeOf(qp);
    return new Outlet(
        route,
        Outlet.Lane.REQUESTS,
        out -> {
          boolean more = sendsOn(route) && rc.transmitRequests(out, slid(), loop.now());
          if (!stopped) {
            alarm.ringBy(rc.deadline());
          }
          return more;
        });
  }

  private Outlet responseOutlet() {
    Route route = engine.routeOf(qp);
    return new Outlet(
        route, Outlet.Lane.RESPONSES, out -> sendsOn(route) && rc.transmitResponses(out, slid()));
  }

  /** An outlet may get its turn after the QP has stopped or moved to another route. */
  private boolean sendsOn(Route route) {
    return !stopped && requests.route().equals(route);
  }

  private int slid() {
    return engine.lidOf(qp.attributes().getPort());
  }
}
