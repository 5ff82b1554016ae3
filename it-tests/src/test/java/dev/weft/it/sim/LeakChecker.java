package dev.weft.it.sim;

import dev.weft.api.internal.v1.WorkerState;
import dev.weft.api.v1.TidRdma;
import dev.weft.cm.tid.Device;

/** Holds that all has been given back, once every connection is over and every QP is deleted. */
final class LeakChecker {
  private LeakChecker() {}

  static void check(Host host, Manager manager) {
    Device device = manager.call().requireDevice(host.entry);
    none(host, "TIDs at the connection manager", device.tids().inUse());
    none(host, "ATIDs", device.atids().inUse());
    none(host, "STIDs", device.stids().inUse());

    WorkerState.Builder held = WorkerState.newBuilder();
    host.engine.describeTo(held);
    none(host, "TIDs", held.getTidsCount());
    none(host, "listeners", held.getListenersCount());
    none(host, "bound QPs", held.getQpsCount());
    none(host, "QPs", host.verbs.qps().all().size());
    none(host, "CQs", host.verbs.cqs().all().size());
    none(host, "bytes of the budget for queued work", host.budget.usedBytes());
    none(host, "bursts", host.shard.transmitter().burstsOut());
    checkTidRdma(host);
  }

  /** This holds as soon as all is quiet, since an idle QP needs neither. */
  static void checkTidRdma(Host host) {
    TidRdma context = host.tidRdma();
    none(host, "flows", context.getFlowsInUse());
    none(host, "TID entries", context.getTidEntriesInUse());
    none(
        host,
        "places in the queues for them",
        context.getFlowWaitersCount() + context.getTidWaitersCount());
  }

  static void checkAsleep(String who, Clock.Actor actor) {
    Broken.unless(actor.nanosToWork() == Long.MAX_VALUE, "%s leaks a timer", who);
  }

  private static void none(Host host, String what, long count) {
    Broken.unless(count == 0, "%s leaks %d %s", host.id, count, what);
  }
}
