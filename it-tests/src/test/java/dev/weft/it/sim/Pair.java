package dev.weft.it.sim;

import dev.weft.api.v1.Access;
import dev.weft.api.v1.CreateAhRequest;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.Sge;
import dev.weft.device.ib.IbEngine;
import dev.weft.kit.resource.Ipv4;
import java.util.List;

/** Two QPs that talk to each other, and all that their users do, at seeded times. */
final class Pair {
  final Terms terms;
  final End active;
  final End passive;

  private final Scenario scenario;
  private final Clock clock;
  private final boolean lateReceives;
  private final boolean makesMistakes;

  Pair(Scenario scenario, Clock clock, Trace trace, Qp.Type type, Host from, Host to) {
    this.scenario = scenario;
    this.clock = clock;
    terms = new Terms(type, scenario);
    active = new End(scenario, trace, terms, from, to);
    passive = new End(scenario, trace, terms, to, from);
    active.pairWith(passive);
    passive.pairWith(active);
    lateReceives = !terms.iwarp && scenario.oneIn(3); // iWARP has no RNR.
    terms.impatient = lateReceives && !terms.isReliable();
    makesMistakes = scenario.oneIn(6);
    for (End end : ends()) {
      end.modify(Qp.State.INIT, initial());
    }
  }

  List<End> ends() {
    return List.of(active, passive);
  }

  /** Takes both QPs to RTS, as a user does with {@code :modify}. */
  void wire() {
    int[] psns = {startingPsn(), startingPsn()};
    int[] depths = {depth(), depth()};
    boolean migrates = terms.isReliable() && scenario.oneIn(4);
    for (int own = 0; own < 2; own++) {
      End end = ends().get(own);
      End peer = ends().get(1 - own);
      var receiving = QpAttributes.newBuilder();
      var sending = QpAttributes.newBuilder().setSqPsn(psns[own]);
      String gid = "::ffff:" + Ipv4.format(peer.host.entry.getIpAddress());
      int lid = peer.host.entry.getPorts(0).getLid();
      if (terms.type == Qp.Type.UD) {
        var ah = CreateAhRequest.newBuilder().setDlid(lid).setDgid(lid == 0 ? gid : "").build();
        end.destination =
            SendWr.newBuilder()
                .setAh(((IbEngine) end.host.engine).createAh(ah).id())
                .setRemoteQpn(peer.qp.qpn())
                .build();
      } else {
        (lid == 0 ? receiving.setDgid(gid) : receiving.setDlid(lid))
            .setPathMtu(scenario.mtu)
            .setDestQpn(peer.qp.qpn())
            .setRqPsn(psns[1 - own]);
      }
      if (terms.isReliable()) {
        receiving.setMaxDestRdAtomic(depths[1 - own]).setMinRnrTimer(rnrTimer());
        sending
            .setMaxRdAtomic(depths[own])
            .setTimeout(ackTimeout())
            .setRetryCnt(retries())
            .setRnrRetry(rnrRetries());
      }
      if (migrates) { // The alternate path is the same cable, which may have been mended by then.
        (lid == 0 ? sending.setAltDgid(gid) : sending.setAltDlid(lid))
            .setPathMigState(QpAttributes.MigrationState.REARM);
      }
      end.modify(Qp.State.RTR, receiving);
      end.modify(Qp.State.RTS, sending);
    }
  }

  /** Has an end that can now send post its work, in a few batches. */
  void start(End end) {
    if ((terms.iwarp || scenario.favoursTidRdma())
        && terms.isReliable()
        && end.equals(active)
        && end.takesSends()) {
      end.post(end.workload.opening());
    }
    for (int batches = scenario.random.nextInt(5); batches > 0; batches--) {
      if (scenario.favoursTidRdma()) { // Only what is posted after OPFN's round trip can use it.
        clock.after(
            Clock.MILLI,
            () -> clock.within(scenario.oneOf(0L, scenario.spanNanos), () -> postBatch(end)));
      } else {
        clock.within(scenario.oneIn(3) ? 0 : scenario.spanNanos, () -> postBatch(end));
      }
    }
  }

  int depth() {
    return scenario.oneOf(1, 2, 4, 16);
  }

  int ackTimeout() {
    return scenario.oneOf(8, 10, 14, 18);
  }

  int rnrTimer() {
    return scenario.oneOf(5, 12, 16);
  }

  int retries() {
    int retries = scenario.oneIn(8) ? scenario.random.nextInt(7) : 7;
    terms.mayFail |= retries < 7 && !terms.clear;
    return retries;
  }

  int rnrRetries() {
    int retries = scenario.oneIn(8) ? scenario.random.nextInt(7) : 7;
    terms.impatient |=
        retries < 7 && (lateReceives || active.sharesReceives || passive.sharesReceives);
    return retries;
  }

  private int startingPsn() {
    return scenario.oneIn(4)
        ? scenario.random.nextInt(1 << 24)
        : (1 << 24) - 1 - scenario.random.nextInt(scenario.oneOf(3, 40, 300));
  }

  private QpAttributes.Builder initial() {
    var attributes = QpAttributes.newBuilder();
    if (!terms.iwarp) {
      attributes.setPkeyIndex(0).setPort(1);
    }
    if (terms.type == Qp.Type.UD) {
      return attributes.setQkey(Workload.QKEY);
    }
    attributes
        .getAccessBuilder()
        .addFlags(Access.Flag.REMOTE_WRITE)
        .addFlags(Access.Flag.REMOTE_READ)
        .addFlags(Access.Flag.REMOTE_ATOMIC);
    return attributes;
  }

  private void postBatch(End end) {
    End peer = end.equals(active) ? passive : active;
    if (scenario.oneIn(12)) {
      End victim = scenario.oneOf(end, peer);
      inFlight(
          scenario.<Runnable>oneOf(victim::fail, victim::destroy, victim.hangUp, victim.hangUp));
    }
    if (!terms.iwarp && scenario.oneIn(12)) {
      inFlight(() -> pause(end));
    }
    for (int left = scenario.random.nextInt(1, 13); left > 0 && end.takesSends(); left--) {
      if (terms.iwarp && !peer.takesReceives()) {
        return; // A send that found no receive would be its user's mistake.
      }
      Request request =
          makesMistakes && scenario.oneIn(10) ? end.workload.mistaken() : end.workload.next();
      if (request.takesReceive()) {
        List<Sge> buffer = end.workload.peerBuffer();
        if (lateReceives && scenario.oneIn(2)) {
          clock.within(5 * Clock.MILLI, () -> peer.postReceive(buffer));
        } else {
          peer.postReceive(buffer);
        }
      }
      if (end.takesSends()) {
        end.post(request);
        if (request.mistake() == Request.Mistake.LOSES_ITS_REGION) {
          inFlight(end.workload.takeDeregistration());
        }
      }
    }
  }

  /** Runs an action while the work that is being posted is likely to be under way. */
  private void inFlight(Runnable action) {
    clock.within(scenario.oneOf(20, 200, 3_000) * Clock.MICRO, action);
  }

  /** Takes a QP through SQD, which must only delay its work. */
  private void pause(End end) {
    if (end.isIn(Qp.State.RTS)) {
      end.modify(Qp.State.SQD, QpAttributes.newBuilder());
      clock.within(
          scenario.spanNanos,
          () -> {
            if (end.isIn(Qp.State.SQD)) {
              end.modify(Qp.State.RTS, QpAttributes.newBuilder());
            }
          });
    }
  }
}
