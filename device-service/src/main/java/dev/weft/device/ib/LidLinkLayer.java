package dev.weft.device.ib;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.path.Route;
import dev.weft.device.verbs.AddressVector;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.QpAttributeChecks;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Framing;
import dev.weft.wire.ib.Gid;
import dev.weft.wire.ib.LrhFraming;
import java.util.List;

/** A subnet whose switches forward by LID. */
public record LidLinkLayer(AdapterParts parts, Framing framing) implements LinkLayer {
  @Override
  public void check(AddressVector to) {
    QpAttributeChecks.atMost("sl", to.sl().orElse(0), 15);
    boolean unicast = to.dlid() > 0 && to.dlid() < LrhFraming.FIRST_MULTICAST_LID;
    boolean multicast = to.dlid() >= LrhFraming.FIRST_MULTICAST_LID && to.dlid() < 0xFFFF;
    if (to.isMulticast() ? !multicast : !unicast) {
      throw Errors.invalid(
          "INVALID_ADDRESS",
          "dlid must be a unicast LID, from 1 to %d, or a group's mlid with its mgid as dgid."
              .formatted(LrhFraming.FIRST_MULTICAST_LID - 1));
    }
  }

  @Override
  public Route route(AddressVector to, int partition) {
    return parts.routes().toLid(to.port(), to.dlid(), partition);
  }

  @Override
  public void address(Envelope envelope, AddressVector to, Route route) {
    AdapterEntry.Port port = parts.port(to.port());
    AddressVector.Grh grh = to.grh();
    envelope.slid = port.getLid();
    envelope.dlid = to.dlid();
    envelope.serviceLevel = to.sl().orElse(route.path().getServiceLevel());
    envelope.global = grh != null;
    if (grh != null) {
      envelope.sgid = Gid.linkLocal(port.getGuid());
      envelope.dgid = grh.dgid();
      envelope.trafficClass = grh.trafficClass();
      envelope.flowLabel = grh.flowLabel();
      envelope.hopLimit = grh.hopLimit();
    }
  }

  @Override
  public boolean isFor(Envelope envelope, int port) {
    return !envelope.global || envelope.dgid.equals(Gid.linkLocal(parts.port(port).getGuid()));
  }

  @Override
  public boolean isFrom(Envelope envelope, AddressVector peer) {
    AddressVector.Grh grh = peer.grh();
    return envelope.slid == peer.dlid()
        && (grh == null ? !envelope.global : envelope.global && envelope.sgid.equals(grh.dgid()));
  }

  @Override
  public List<Integer> pkeys(int port) {
    return parts.port(port).getPkeysList();
  }
}
