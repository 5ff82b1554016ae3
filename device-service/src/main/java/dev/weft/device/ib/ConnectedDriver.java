package dev.weft.device.ib;

import dev.weft.api.internal.v1.QpEvent;
import dev.weft.api.v1.AsyncEvent;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.Qp.State;
import dev.weft.api.v1.QpAttributes.MigrationState;
import dev.weft.device.carrier.Burst;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.packet.ConnectedTransport;
import dev.weft.device.packet.PacketWriter;
import dev.weft.device.path.Outlet;
import dev.weft.device.path.Route;
import dev.weft.device.verbs.AddressVector;
import dev.weft.device.verbs.QueuePair;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Pkey;
import dev.weft.wire.ib.TransportPacket;

/** Drives an RC or UC QP, which has one peer and up to two paths to it. */
final class ConnectedDriver extends Driver {
  private final EventLoop loop;
  private final EventLoop.Alarm alarm;
  private final Opcode.Service service;
  private final ConnectedTransport transport;
  private final Migration migration;
  private AddressVector peer;
  private Outlet requests;
  private Outlet responses;
  private boolean hasHeardRequest;

  ConnectedDriver(IbEngine engine, EventLoop loop, QueuePair qp, int partition) {
    super(engine, qp);
    this.partition = partition;
    this.loop = loop;
    alarm = loop.alarm(this::onAlarm);
    migration = new Migration(qp);
    service = qp.type() == Qp.Type.RC ? Opcode.Service.RC : Opcode.Service.UC;
    transport = engine.newTransport(qp, this::migrateIfArmed);
    takePath();
  }

  @Override
  void follow(QpChange change) {
    super.follow(change);
    if (change.from() == State.RTR) {
      transport.startSending();
    }
    if (change.altPartition() != 0) {
      migration.partition = change.altPartition();
    }
    if (change.given().getPathMigState() == MigrationState.REARM) {
      migration.enter(MigrationState.REARM);
    } else if (change.given().getPathMigState() == MigrationState.MIGRATED) {
      var _ = migrateIfArmed();
    }
    takePath();
  }

  @Override
  boolean receive(int port, Envelope envelope, TransportPacket packet) {
    if (packet.opcode().service() != service) {
      return false;
    }
    if (migration.isArmed() && packet.migrated()) {
      if (!migration.admits(engine.link, port, envelope, packet)) {
        return false;
      }
      var _ = migrateIfArmed();
    }
    if (port != peer.port() || !engine.link.isFrom(envelope, peer)) {
      return false;
    }
    if (Pkey.key(packet.pkey()) != partition) {
      engine.refusePkey(port, envelope, packet, responses.route());
      return true;
    }
    migration.hear(packet);
    if (packet.opcode().isResponse()) {
      transport.receiveResponse(packet, loop.now());
    } else {
      noteRequest();
      transport.receiveRequest(packet);
    }
    doorbell();
    return true;
  }

  @Override
  public void doorbell() {
    if (stopped) {
      return;
    }
    if (transport.hasResponses()) {
      responses.wake();
    }
    if (!requests.isWaiting() && transport.hasRequests()) {
      requests.wake();
    }
    alarm.ringBy(transport.deadline());
    noteDrained();
  }

  @Override
  public void stop() {
    super.stop();
    alarm.cancel();
    transport.stop();
  }

  private void noteRequest() {
    if (!hasHeardRequest) {
      hasHeardRequest = true;
      if (qp.state() == State.RTR) {
        qp.raise(AsyncEvent.Type.COMM_EST, "Its first request came while it was in RTR.");
      }
      engine.bindings().report(qp, QpEvent.Kind.COMM_EST);
    }
  }

  private void onAlarm() {
    transport.expire(loop.now());
    doorbell();
  }

  private boolean migrateIfArmed() {
    if (!migration.isArmed()) {
      return false;
    }
    partition = migration.migrate(partition);
    takePath();
    return true;
  }

  /** Follows the QP's attributes and partition. Turns that are owed on another route lapse. */
  private void takePath() {
    peer = AddressVector.of(qp.attributes());
    Route route = engine.link.route(peer, partition);
    requests = new Outlet(route, Outlet.Lane.REQUESTS, out -> sendRequests(route, out));
    responses = new Outlet(route, Outlet.Lane.RESPONSES, out -> sendResponses(route, out));
    route.refresh(); // Asked for now, so that the first ACK need not wait.
  }

  private boolean sendRequests(Route route, Burst out) {
    if (!takesTurn(route)) {
      return false;
    }
    int before = out.packets();
    boolean more = transport.transmitRequests(writer(route, out), loop.now());
    if (!stopped && route.violatesPartition() && out.packets() > before) {
      // Every retry would be refused too, and only now can the error say why.
      engine.reportViolation(qp.connection(), route);
      transport.giveUp("its P_Key was refused, because " + route.path().getViolation());
    }
    if (!takesTurn(route)) {
      doorbell();
      return false;
    }
    alarm.ringBy(transport.deadline());
    noteDrained();
    return more;
  }

  private boolean sendResponses(Route route, Burst out) {
    boolean more = takesTurn(route) && transport.transmitResponses(writer(route, out));
    if (!stopped) {
      alarm.ringBy(transport.deadline()); // A response may start a wait for the peer's data.
    }
    return more;
  }

  private boolean takesTurn(Route route) {
    return !stopped && requests.route().equals(route);
  }

  private PacketWriter writer(Route route, Burst out) {
    return engine.writer(out, peer, route, migration.isMigrated());
  }
}
