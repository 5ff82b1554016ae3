package dev.weft.cm.ib;

import dev.weft.api.internal.v1.ActEstablish;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.Mad;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.IbOutcome;
import dev.weft.api.v1.QpAttributes;
import dev.weft.wire.ib.Gid;
import dev.weft.wire.mad.CmPath;

/**
 * Where a peer's port is. Nothing else in the CM knows how a link names its ports.
 *
 * @param port the local port that reaches it
 * @param number its LID, or on RoCE its IPv4 address
 */
record PeerAddress(int port, int number, boolean roce) {
  static final PeerAddress UNKNOWN = new PeerAddress(0, 0, false);

  private static final int PERMISSIVE_LID = 0xFFFF;
  private static final int IP_HOP_LIMIT = 64;

  /** An answer goes to where the datagram came from, whatever path a REQ describes. */
  static PeerAddress of(AdapterEntry local, Mad from) {
    return new PeerAddress(from.getPort(), from.getLid(), isRoce(local));
  }

  static PeerAddress of(AdapterEntry local, ActEstablish route) {
    return new PeerAddress(local.getPorts(0).getNumber(), route.getDlid(), isRoce(local));
  }

  static PeerAddress of(IbOutcome.Address saved) {
    boolean roce = !saved.getDgid().isEmpty();
    int number = roce ? Gid.parse(saved.getDgid()).ipv4() : saved.getDlid();
    return new PeerAddress(saved.getPort(), number, roce);
  }

  static boolean isRoce(AdapterEntry adapter) {
    return adapter.getModel().getLinkLayer() == Fabric.LinkLayer.ETHERNET;
  }

  /** Empty where packets need no GRH. */
  String dgid() {
    return roce ? Gid.ofIpv4(number).toString() : "";
  }

  IbOutcome.Address.Builder view() {
    return IbOutcome.Address.newBuilder().setPort(port).setDlid(roce ? 0 : number).setDgid(dgid());
  }

  Mad.Builder datagram() {
    return Mad.newBuilder().setPort(port).setLid(number);
  }

  /** The path for a REQ. */
  CmPath path(AdapterEntry local, ActEstablish route, int ackTimeout) {
    AdapterEntry.Port from = local.getPorts(0);
    return new CmPath(
        roce ? PERMISSIVE_LID : from.getLid(),
        roce ? PERMISSIVE_LID : number,
        roce ? Gid.ofIpv4(local.getIpAddress()) : Gid.linkLocal(from.getGuid()),
        roce ? Gid.ofIpv4(number) : Gid.linkLocal(route.getPeerPortGuid()),
        /* flowLabel= */ 0,
        CmPath.rateCode(route.getRateMbps()),
        /* trafficClass= */ 0,
        roce ? IP_HOP_LIMIT : 0,
        route.getServiceLevel(),
        /* subnetLocal= */ !roce,
        ackTimeout);
  }

  /** A QP's address vector. */
  QpAttributes.Builder vector(CmPath path) {
    var vector = QpAttributes.newBuilder().setSl(path.serviceLevel());
    return roce
        ? vector.setDgid(dgid()).setTrafficClass(path.trafficClass()).setFlowLabel(path.flowLabel())
        : vector.setDlid(number);
  }
}
