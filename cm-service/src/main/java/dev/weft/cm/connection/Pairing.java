package dev.weft.cm.connection;

import dev.weft.api.v1.Connection;
import dev.weft.cm.tid.Device;
import org.jspecify.annotations.Nullable;

/** Lets the two ends of a handshake find each other's records, when both are Weft's. */
final class Pairing {
  private final Registry registry;
  private final Device device;
  private final ConnectionRecord record;
  private Registry.@Nullable Flow offered;

  Pairing(Registry registry, Device device, ConnectionRecord record) {
    this.registry = registry;
    this.device = device;
    this.record = record;
  }

  /** An active end can be found from now until {@link #withdraw}. */
  void offer(int handshakeId) {
    offered = flow(handshakeId);
    registry.beginHandshake(offered, record);
  }

  void withdraw() {
    if (offered != null) {
      registry.endHandshake(offered, record);
      offered = null;
    }
  }

  /** A passive end looks for its initiator. */
  void join(int handshakeId) {
    registry.pair(flow(handshakeId), record);
  }

  private Registry.Flow flow(int handshakeId) {
    // Real addresses mean the same in every fabric.
    long fabricUid = device.adapter().getOnHost() ? 0 : device.adapter().getFabricUid();
    Connection.Builder end = record.fields();
    String local = end.getLocalAddress() + ":" + end.getLocalPort();
    String peer = end.getPeerAddress() + ":" + end.getPeerPort();
    return end.getSide() == Connection.Side.ACTIVE
        ? new Registry.Flow(fabricUid, local, peer, handshakeId)
        : new Registry.Flow(fabricUid, peer, local, handshakeId);
  }
}
