package dev.weft.device.tid;

import dev.weft.api.v1.OpfnNegotiation;
import dev.weft.api.v1.TidRdma;
import dev.weft.api.v1.TidRdmaOptions;
import dev.weft.device.packet.Profile;
import dev.weft.device.rc.RcTransport;
import dev.weft.device.verbs.QueuePair;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;

/** The flows and TID entries that an adapter's RC QPs share, and the queues for them. */
public final class ReceiveContext {
  /** Context 0 is for management. The adapter has one more, as with the driver's krcvqs=1. */
  static final int NUMBER = 1;

  private static final int FLOWS = 32;
  private static final int TID_ENTRIES = 2048;

  final TidRdma.Counters.Builder counters = TidRdma.Counters.newBuilder();
  final WaitQueue flowQueue = new WaitQueue(counters);
  final WaitQueue tidQueue = new WaitQueue(counters);
  final Map<QueuePair, Opfn> negotiations = new HashMap<>();
  final Flows flows;
  final TidTable table;
  final LongSupplier clock;
  final Predicate<QueuePair> hasPlainPath;
  private final TidRdmaOptions options;
  private boolean calling;

  /**
   * Makes one with everything free.
   *
   * @param hasPlainPath says whether a QP's packets are 9B, have no GRH, and go to another port
   */
  public ReceiveContext(
      TidRdmaOptions options,
      RandomGenerator random,
      LongSupplier clock,
      Predicate<QueuePair> hasPlainPath) {
    this.options = options;
    this.clock = clock;
    this.hasPlainPath = hasPlainPath;
    flows = new Flows(options.getFlows() == 0 ? FLOWS : options.getFlows(), random);
    table = new TidTable(options.getTidEntries() == 0 ? TID_ENTRIES : options.getTidEntries());
  }

  /** Makes the transport of an RC QP. It holds resources until it is stopped. */
  public RcTransport newTransport(QueuePair qp, Profile profile, BooleanSupplier migrate) {
    if (options.getOpfnDisabled()) {
      return new RcTransport(qp, profile, migrate);
    }
    var opfn = new Opfn(qp, !options.getDisabled());
    negotiations.put(qp, opfn);
    return new TidTransport(qp, profile, migrate, this, opfn);
  }

  /** Has a QP that has gone from SQD back to RTS negotiate again. */
  public void renegotiate(QueuePair qp) {
    Opfn opfn = negotiations.get(qp);
    if (opfn != null) {
      opfn.renew();
      Landing.ring(qp);
    }
  }

  public Optional<OpfnNegotiation> negotiationOf(QueuePair qp) {
    return Optional.ofNullable(negotiations.get(qp)).map(Opfn::view);
  }

  public TidRdma view() {
    return TidRdma.newBuilder()
        .addAllFlows(flows.view())
        .setFlowsInUse(flows.inUse())
        .setTidEntries(table.size())
        .setTidEntriesInUse(table.inUse())
        .addAllFlowWaiters(flowQueue.view())
        .addAllTidWaiters(tidQueue.view())
        .setCounters(counters)
        .build();
  }

  /** Hands what is free to those who wait for it. */
  void callWaiters() {
    if (calling) {
      return;
    }
    calling = true;
    while (true) {
      Landing head = tidQueue.head();
      if (head != null && table.hasRoomFor(head.wantedLength())) {
        tidQueue.callHead();
      } else if (flowQueue.head() != null && flows.hasFree()) {
        flowQueue.callHead();
      } else {
        break;
      }
    }
    calling = false;
  }
}
