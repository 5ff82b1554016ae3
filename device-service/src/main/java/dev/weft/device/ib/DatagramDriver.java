package dev.weft.device.ib;

import dev.weft.api.v1.Qp.State;
import dev.weft.device.carrier.Burst;
import dev.weft.device.path.Outlet;
import dev.weft.device.path.Route;
import dev.weft.device.unreliable.UdTransport;
import dev.weft.device.verbs.AddressVector;
import dev.weft.device.verbs.QueuePair;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Pkey;
import dev.weft.wire.ib.TransportPacket;
import org.jspecify.annotations.Nullable;

/** Drives a UD QP. It takes its turns on the route of whichever datagram is next. */
final class DatagramDriver extends Driver {
  private final UdTransport transport;
  private @Nullable AddressVector destination;
  private @Nullable Outlet outlet;

  DatagramDriver(IbEngine engine, QueuePair qp) {
    super(engine, qp);
    transport = new UdTransport(qp);
  }

  @Override
  void follow(QpChange change) {
    super.follow(change);
    if (change.from() == State.RTR) {
      transport.startSending();
    }
    outlet = null; // Its partition may have changed.
  }

  @Override
  boolean receive(int port, Envelope envelope, TransportPacket packet) {
    if (packet.opcode().service() != Opcode.Service.UD || port != qp.attributes().getPort()) {
      return false;
    }
    if (Pkey.key(packet.pkey()) == partition) {
      transport.receive(packet, envelope, engine.link.framing());
    } else {
      Route back = engine.link.route(AddressVector.back(port, envelope), partition);
      engine.refusePkey(port, envelope, packet, back);
    }
    return true;
  }

  @Override
  public void doorbell() {
    if (stopped) {
      return;
    }
    noteDrained();
    AddressVector to = transport.nextDestination();
    if (to == null) {
      return;
    }
    if (outlet == null || !to.equals(destination)) {
      Route route = engine.link.route(to, partition);
      destination = to;
      outlet = new Outlet(route, Outlet.Lane.REQUESTS, out -> send(to, route, out));
    }
    outlet.wake();
  }

  private boolean send(AddressVector to, Route route, Burst out) {
    if (!stopped && outlet != null && outlet.route().equals(route)) {
      // A path that the fabric could not even look for has no MTU.
      int mtu = route.path().getMtu() == 0 ? engine.profile.maxMtu() : route.path().getMtu();
      transport.transmit(
          engine.writer(out, to, route, true), to, Math.min(mtu, engine.profile.maxMtu()));
      doorbell();
    }
    return false;
  }
}
