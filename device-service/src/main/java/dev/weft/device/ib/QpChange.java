package dev.weft.device.ib;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.Limits;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.Qp.State;
import dev.weft.api.v1.QpAttributes;
import dev.weft.api.v1.QpAttributes.MigrationState;
import dev.weft.device.verbs.AddressVector;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.QpAttributeChecks;
import dev.weft.device.verbs.QueuePair;
import dev.weft.kit.error.ApiException;
import dev.weft.wire.ib.Pkey;
import dev.weft.wire.ib.Psn;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A change of a QP that has passed every check.
 *
 * @param partition the key that its pkeyIndex now names, or 0 if it stays in its partition
 * @param altPartition the same for its alternate path
 */
record QpChange(State from, QpAttributes given, int partition, int altPartition) {
  private static final int MIN_MTU = 256;

  /** Checks a change, and refuses it as ibv_modify_qp would. */
  static QpChange of(IbEngine engine, QueuePair qp, State target, QpAttributes given) {
    IbQpRules.checkTransition(qp.type(), qp.state(), target, given, engine.link.addressAttribute());
    checkNumbers(given, engine.limits(), engine.profile.maxMtu());
    if (given.hasCurState() && given.getCurState() != qp.state()) {
      throw badValue("curState must be the QP's state, which is " + qp.state() + ".");
    }
    if (given.hasPort()) {
      checkPort("port", given.getPort(), engine.ports());
    }
    QpAttributes all = qp.attributes().toBuilder().mergeFrom(given).build();
    if (qp.type() != Qp.Type.UD && target != State.RESET && target != State.ERR) {
      if (target != State.INIT) {
        checkPath(engine.link, all);
      }
      checkAlternate(engine, qp.attributes().getPathMigState(), given, all);
    }
    // From RTR on, the index that was set may have come to name another partition.
    boolean moves =
        given.hasPkeyIndex() || (qp.isIdle() && (target == State.RTR || given.hasPort()));
    return new QpChange(
        qp.state(),
        given,
        moves ? partitionIn(engine.link, all) : 0,
        given.hasAltPkeyIndex() ? partitionIn(engine.link, Migration.alternateIn(all)) : 0);
  }

  static void checkPort(String field, int number, List<AdapterEntry.Port> ports) {
    List<Integer> numbers = ports.stream().map(AdapterEntry.Port::getNumber).toList();
    if (!numbers.contains(number)) {
      throw badValue(field + " must be one of the adapter's cabled ports: " + numbers + ".");
    }
  }

  /** The attributes that the QP keeps. As in Linux, a starting PSN is cut to 24 bits. */
  QpAttributes kept() {
    QpAttributes.Builder kept =
        given.toBuilder().clearCurState().clearEnSqdAsyncNotify().clearPathMigState();
    if (given.hasRqPsn()) {
      kept.setRqPsn(given.getRqPsn() & Psn.MASK);
    }
    if (given.hasSqPsn()) {
      kept.setSqPsn(given.getSqPsn() & Psn.MASK);
    }
    return kept.build();
  }

  private static void checkNumbers(QpAttributes given, Limits limits, int maxMtu) {
    QpAttributeChecks.checkCommon(given, limits);
    QpAttributeChecks.atMost("destQpn", given.getDestQpn(), 0xFF_FFFF);
    QpAttributeChecks.atMost("minRnrTimer", given.getMinRnrTimer(), 31);
    QpAttributeChecks.atMost("timeout", given.getTimeout(), 31);
    QpAttributeChecks.atMost("altTimeout", given.getAltTimeout(), 31);
    QpAttributeChecks.atMost("retryCnt", given.getRetryCnt(), 7);
    QpAttributeChecks.atMost("rnrRetry", given.getRnrRetry(), 7);
    List<Integer> mtus = IntStream.iterate(MIN_MTU, m -> m <= maxMtu, m -> 2 * m).boxed().toList();
    if (given.hasPathMtu() && !mtus.contains(given.getPathMtu())) {
      throw badValue("pathMtu must be one of " + mtus + ".");
    }
  }

  private static void checkPath(LinkLayer link, QpAttributes path) {
    var to = AddressVector.of(path);
    if (to.isMulticast()) {
      throw badValue("A connected QP has one peer, so dgid cannot be a group's. Use a UD QP.");
    }
    link.check(to);
  }

  private static void checkAlternate(
      IbEngine engine, MigrationState now, QpAttributes given, QpAttributes all) {
    MigrationState asked = given.getPathMigState();
    if (given.hasAltPort()) {
      checkPort("altPort", given.getAltPort(), engine.ports());
    }
    if (asked == MigrationState.REARM || IbQpRules.hasAlternatePath(given)) {
      try {
        checkPath(engine.link, Migration.alternateIn(all));
      } catch (ApiException e) {
        throw e.prefixed("In the alternate path (altDlid, altDgid, altSl): ");
      }
    }
    boolean legal =
        switch (asked) {
          case REARM -> now != MigrationState.ARMED;
          case MIGRATED -> now != MigrationState.REARM;
          default -> !given.hasPathMigState();
        };
    if (!legal) {
      throw badValue(
          "pathMigState cannot be set to %s now. Set REARM; the peer's packets then make it ARMED, and only then can it be MIGRATED."
              .formatted(asked));
    }
  }

  /** Returns the key of the partition at a path's index, or refuses an empty entry. */
  private static int partitionIn(LinkLayer link, QpAttributes path) {
    int key = Pkey.key(Pkey.at(link.pkeys(path.getPort()), path.getPkeyIndex()));
    if (key == 0) {
      throw badValue(
          "pkeyIndex %s is not in use on port %s. GET the fabric port's pkeyTable for those that are."
              .formatted(Integer.toUnsignedString(path.getPkeyIndex()), path.getPort()));
    }
    return key;
  }

  private static ApiException badValue(String message) {
    return Errors.invalid("INVALID_QP_ATTRIBUTE", message);
  }
}
