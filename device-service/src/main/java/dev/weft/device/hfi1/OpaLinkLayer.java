package dev.weft.device.hfi1;

import dev.weft.device.ib.LidLinkLayer;
import dev.weft.device.ib.LinkLayer;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.path.Route;
import dev.weft.device.verbs.AddressVector;
import dev.weft.device.verbs.Errors;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Framing;
import dev.weft.wire.ib.LrhFraming;
import dev.weft.wire.ib.OpaLid;
import dev.weft.wire.ib.Pkey;
import java.util.List;

/** A subnet of 24-bit LIDs, in which each service level has a service class. */
final class OpaLinkLayer implements LinkLayer {
  private final Chip chip;
  private final LidLinkLayer lids;

  OpaLinkLayer(AdapterParts parts, Chip chip) {
    this.chip = chip;
    lids = new LidLinkLayer(parts, chip);
  }

  @Override
  public Framing framing() {
    return chip;
  }

  @Override
  public void check(AddressVector to) {
    boolean valid =
        to.isMulticast()
            ? to.dlid() >= LrhFraming.FIRST_MULTICAST_LID && to.dlid() < 0xFFFF
            : to.dlid() > 0 && to.dlid() < OpaLid.FIRST_MULTICAST;
    if (!valid) {
      throw Errors.invalid(
          "INVALID_ADDRESS",
          "dlid must be a unicast LID, from 1 to %d, or a group's mlid with its mgid as dgid."
              .formatted(OpaLid.FIRST_MULTICAST - 1));
    }
    if (to.sl().isPresent()
        && chip.classes.classOf(to.sl().getAsInt()) == ServiceClasses.MANAGEMENT) {
      throw Errors.invalid(
          "INVALID_ADDRESS",
          "sl %d maps to SC 15, which is for management. Use another."
              .formatted(to.sl().getAsInt()));
    }
  }

  @Override
  public int levelForData(int level) {
    return chip.classes.forData(level);
  }

  @Override
  public Route route(AddressVector to, int partition) {
    return lids.parts().routes().toLid(to.port(), dlid(to), partition);
  }

  @Override
  public void address(Envelope envelope, AddressVector to, Route route) {
    lids.address(envelope, to, route);
    envelope.dlid = dlid(to);
    envelope.serviceLevel = levelForData(envelope.serviceLevel); // It may be a partition's.
    envelope.serviceClass = chip.classes.classOf(envelope.serviceLevel);
    chip.lacksPkey =
        route.violatesPartition() && Pkey.indexIn(pkeys(to.port()), route.path().getPkey()) < 0;
  }

  @Override
  public boolean isFor(Envelope envelope, int port) {
    return lids.isFor(envelope, port);
  }

  @Override
  public boolean isFrom(Envelope envelope, AddressVector peer) {
    return lids.isFrom(envelope, peer);
  }

  @Override
  public List<Integer> pkeys(int port) {
    return lids.pkeys(port);
  }

  private static int dlid(AddressVector to) {
    return to.isMulticast() ? OpaLid.widen(to.dlid()) : to.dlid();
  }
}
