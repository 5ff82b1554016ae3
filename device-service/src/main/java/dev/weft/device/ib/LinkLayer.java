package dev.weft.device.ib;

import dev.weft.device.path.Route;
import dev.weft.device.verbs.AddressVector;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Framing;
import java.util.List;
import java.util.OptionalInt;

/** All that the transport needs to know of the link under it: its headers and its addresses. */
public interface LinkLayer {
  Framing framing();

  /** The QP attribute that names a peer. */
  default String addressAttribute() {
    return "dlid";
  }

  /** Refuses an address that this link cannot send to. */
  void check(AddressVector to);

  /** The SL itself, or another if this link keeps it from data. */
  default int levelForData(int level) {
    return level;
  }

  /** The way to an address, in the partition with this 15-bit key. */
  Route route(AddressVector to, int partition);

  /** Addresses the packets that are about to take a current route. */
  void address(Envelope envelope, AddressVector to, Route route);

  /** Says whether a packet that is not multicast is meant for the port that it came in by. */
  boolean isFor(Envelope envelope, int port);

  /** Says whether a packet comes from the far end of a path. */
  boolean isFrom(Envelope envelope, AddressVector peer);

  /** The number by which the connection manager knows a packet's sender. */
  default int senderOf(Envelope envelope) {
    return envelope.slid;
  }

  /** The address of a peer that the connection manager knows by this number. */
  default AddressVector toPeer(int port, int peer) {
    return new AddressVector(port, peer, OptionalInt.empty(), null);
  }

  /** A port's P_Key table as it is now. */
  List<Integer> pkeys(int port);
}
