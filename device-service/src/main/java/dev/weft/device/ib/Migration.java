package dev.weft.device.ib;

import dev.weft.api.v1.AsyncEvent;
import dev.weft.api.v1.QpAttributes;
import dev.weft.api.v1.QpAttributes.MigrationState;
import dev.weft.device.verbs.AddressVector;
import dev.weft.device.verbs.QueuePair;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Pkey;
import dev.weft.wire.ib.TransportPacket;

/** A connected QP's alternate path, and how near the QP is to taking it. */
final class Migration {
  /** The key that altPkeyIndex named when it was set, or 0. */
  int partition;

  private final QueuePair qp;
  private MigrationState state = MigrationState.MIGRATED;
  private boolean mismatchRaised;

  Migration(QueuePair qp) {
    this.qp = qp;
  }

  /** Returns attributes whose primary path is these ones' alternate, where that is given. */
  static QpAttributes alternateIn(QpAttributes all) {
    QpAttributes.Builder moved = all.toBuilder().setDlid(all.getAltDlid());
    if (all.hasDgid() || all.hasAltDgid()) {
      moved.setDgid(all.getAltDgid());
    }
    if (all.hasAltPort()) {
      moved.setPort(all.getAltPort());
    }
    if (all.hasAltPkeyIndex()) {
      moved.setPkeyIndex(all.getAltPkeyIndex());
    }
    if (all.hasAltSl()) {
      moved.setSl(all.getAltSl());
    }
    if (all.hasAltTimeout()) {
      moved.setTimeout(all.getAltTimeout());
    }
    return moved.build();
  }

  boolean isArmed() {
    return state == MigrationState.ARMED;
  }

  /** Says whether its packets carry the M bit. */
  boolean isMigrated() {
    return state == MigrationState.MIGRATED;
  }

  void enter(MigrationState next) {
    state = next;
    mismatchRaised = false;
    qp.set(QpAttributes.newBuilder().setPathMigState(next).build());
  }

  /** A valid packet without the M bit shows that the peer has an alternate path too. */
  void hear(TransportPacket packet) {
    if (state == MigrationState.REARM && !packet.migrated()) {
      enter(MigrationState.ARMED);
    }
  }

  /** Says whether a packet that asks to migrate has come by the alternate path. */
  boolean admits(LinkLayer link, int port, Envelope envelope, TransportPacket packet) {
    var path = AddressVector.of(alternateIn(qp.attributes()));
    boolean matches =
        port == path.port()
            && link.isFrom(envelope, path)
            && (partition == 0 || Pkey.key(packet.pkey()) == partition);
    if (!matches && !mismatchRaised) {
      mismatchRaised = true;
      qp.raise(
          AsyncEvent.Type.PATH_MIG_ERR,
          "Its peer has migrated, but not to its alternate path. Compare the two ends' paths.");
    }
    return matches;
  }

  /** Makes the alternate path the primary. Returns the QP's partition from now on. */
  int migrate(int primaryPartition) {
    qp.set(alternateIn(qp.attributes()));
    enter(MigrationState.MIGRATED);
    qp.raise(AsyncEvent.Type.PATH_MIG, "It has moved to its alternate path.");
    return partition == 0 ? primaryPartition : partition;
  }
}
