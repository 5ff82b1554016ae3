package dev.weft.device.verbs;

import dev.weft.api.v1.QpAttributes;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Gid;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Where InfiniBand packets go, and the port that they leave by.
 *
 * @param sl if empty, that of their partition
 * @param grh null if they have no GRH
 */
public record AddressVector(int port, int dlid, OptionalInt sl, @Nullable Grh grh) {
  private static final int DEFAULT_HOP_LIMIT = 64;

  /** What a sender chooses of a global route header. */
  public record Grh(Gid dgid, int trafficClass, int flowLabel, int hopLimit) {}

  /** Reads the primary path in a QP's attributes, or refuses a value that no link allows. */
  public static AddressVector of(QpAttributes path) {
    QpAttributeChecks.atMost("sl", path.getSl(), 31);
    QpAttributeChecks.atMost("trafficClass", path.getTrafficClass(), 0xFF);
    QpAttributeChecks.atMost("flowLabel", path.getFlowLabel(), 0xF_FFFF);
    QpAttributeChecks.atMost("hopLimit", path.getHopLimit(), 0xFF);
    Grh grh =
        path.getDgid().isEmpty()
            ? null
            : new Grh(
                parseDgid(path.getDgid()),
                path.getTrafficClass(),
                path.getFlowLabel(),
                path.hasHopLimit() ? path.getHopLimit() : DEFAULT_HOP_LIMIT);
    OptionalInt sl = path.hasSl() ? OptionalInt.of(path.getSl()) : OptionalInt.empty();
    return new AddressVector(path.getPort(), path.getDlid(), sl, grh);
  }

  /** The way back to where a packet came from. */
  public static AddressVector back(int port, Envelope came) {
    Grh grh =
        came.global
            ? new Grh(came.sgid, came.trafficClass, came.flowLabel, DEFAULT_HOP_LIMIT)
            : null;
    return new AddressVector(port, came.slid, OptionalInt.of(came.serviceLevel), grh);
  }

  private static Gid parseDgid(String text) {
    try {
      return Gid.parse(text);
    } catch (IllegalArgumentException e) {
      throw Errors.invalid(
          "INVALID_GID",
          "dgid must be written as an IPv6 address is, such as fe80::2:c902:0:1, or on RoCE ::ffff:198.18.0.1.");
    }
  }

  public boolean isMulticast() {
    return grh != null && grh.dgid.isMulticast();
  }
}
