package dev.weft.device.path;

import dev.weft.api.internal.v1.Loss;
import dev.weft.api.internal.v1.Path;
import dev.weft.api.internal.v1.PathTraffic;
import dev.weft.device.meters.Drop;
import java.util.concurrent.TimeUnit;

/**
 * What became of some packets on a path. Traffic is added up by this.
 *
 * @param crossed how many of the path's ports they came to
 * @param damagedAt the index of the port that first received them damaged, or 0
 * @param copiedAt for packets that no adapter sent, such as copies, the index of their first port
 */
record Fate(PathFinder.Found found, int crossed, Loss.Cause loss, int damagedAt, int copiedAt) {
  /** The {@link #copiedAt} of packets that are no copies. */
  static final int ORIGINAL = -1;

  /** The sums of one fate. */
  static final class Tally {
    long packets;
    long octets;
    long waitNanos;
    long fecns;
    long becns;
  }

  /** The fate of packets that no fault picks. */
  static Fate plain(PathFinder.Found found) {
    Path path = found.path();
    return new Fate(
        found, path.getPortIdsCount(), path.getLoss(), 0, path.getFromHost() ? 0 : ORIGINAL);
  }

  /**
   * For what an adapter notes of packets that have arrived, at the port that a path starts from.
   */
  static Fate atOwnPort(PathFinder.Found found, Loss.Cause cause) {
    int ownPort = Math.min(1, found.path().getPortIdsCount());
    return new Fate(found, ownPort, cause, 0, ORIGINAL);
  }

  /** The same packets, ending at the port that sends on a hop. */
  Fate endingAt(int hop, Loss.Cause cause) {
    return new Fate(found, hop + 1, cause, damagedAt, copiedAt);
  }

  /** The same packets, discarded by the last port that sends them, as its peer takes nothing. */
  Fate unclaimed() {
    return endingAt(crossed - 2, Loss.Cause.DROPPED);
  }

  Fate damagedOn(int hop) {
    return new Fate(found, crossed, loss, hop + 1, copiedAt);
  }

  Fate copiedOn(int hop) {
    return new Fate(found, crossed, loss, damagedAt, hop);
  }

  /** Names a loss for the adapter's meters. */
  Drop drop() {
    return switch (loss) {
      case PARTITION, QP_PKEY -> Drop.BAD_PKEY;
      case DROPPED, UNRESPONSIVE -> Drop.FAULT;
      case NONE, UNRECOGNIZED -> Drop.NO_PATH;
    };
  }

  PathTraffic report(Tally tally) {
    Path path = found.path();
    PathTraffic.Builder traffic =
        PathTraffic.newBuilder()
            .setFabricUid(found.fabricUid())
            .addAllPortIds(path.getPortIdsList().subList(0, crossed))
            .setLoss(loss)
            .setMulticast(path.getMulticast())
            .setDamagedAt(damagedAt)
            .setPackets(tally.packets)
            .setFecns(tally.fecns)
            .setBecns(tally.becns)
            .setOctets(tally.octets)
            .setWaitMicros(TimeUnit.NANOSECONDS.toMicros(tally.waitNanos));
    if (crossed == path.getPortIdsCount()) {
      traffic.setResult(path.getResult());
    }
    if (copiedAt != ORIGINAL) {
      traffic.setCopiedAt(copiedAt);
    }
    return traffic.build();
  }
}
