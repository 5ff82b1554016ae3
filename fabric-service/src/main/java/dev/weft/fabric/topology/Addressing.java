package dev.weft.fabric.topology;

import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.kit.error.ApiException;
import dev.weft.wire.ib.OpaLid;

/**
 * How the LIDs of a fabric's tables look on its links. The tables always count from 1, so LIDs of
 * 24 bits make them no larger.
 *
 * @param offset what is added to a table's LID
 */
public record Addressing(LinkLayer linkLayer, int offset) {
  private static final int MAX_FIRST_LID = OpaLid.FIRST_MULTICAST - Topology.MAX_LID;

  /** Takes a request's fields, in which 0 is the default. */
  public static Addressing of(LinkLayer asked, int firstLid) {
    LinkLayer linkLayer = asked == LinkLayer.LINK_LAYER_UNSPECIFIED ? LinkLayer.INFINIBAND : asked;
    if (firstLid != 0 && linkLayer != LinkLayer.OMNI_PATH) {
      throw ApiException.invalidArgument(
          "INVALID_FIRST_LID", "firstLid: only OMNI_PATH takes it. Leave it out, or use that.");
    }
    if (firstLid < 0 || firstLid > MAX_FIRST_LID) {
      throw ApiException.invalidArgument(
          "INVALID_FIRST_LID", "firstLid is %s. Use 1 to %s.".formatted(firstLid, MAX_FIRST_LID));
    }
    return new Addressing(linkLayer, Math.max(0, firstLid - 1));
  }

  /** A table's LID as users and workers see it. Ethernet shows none. */
  public int shown(int lid) {
    return linkLayer == LinkLayer.ETHERNET || lid == 0 ? 0 : lid + offset;
  }

  /** Refuses to read or write OpenSM's dump of tables whose LIDs do not count from 1. */
  public void checkFitsDump() {
    if (offset != 0) {
      throw ApiException.failedPrecondition(
          "EXTENDED_LIDS",
          "OpenSM's dump cannot hold the tables of a fabric that has a firstLid. Use :trace, or a fabric without one.");
    }
  }

  /** The unicast or multicast LID under which the tables know a packet's DLID, or 0. */
  public int inTables(int dlid) {
    return switch (linkLayer) {
      case ETHERNET -> 0;
      case OMNI_PATH ->
          OpaLid.isMulticast(dlid)
              ? OpaLid.narrow(dlid)
              : dlid > offset && dlid - offset <= Topology.MAX_LID ? dlid - offset : 0;
      default -> dlid;
    };
  }
}
