package dev.weft.fabric.traffic;

import dev.weft.api.internal.v1.Loss;
import dev.weft.api.internal.v1.PathTraffic;
import dev.weft.api.internal.v1.TrafficReport;
import dev.weft.api.v1.Route;
import dev.weft.fabric.adapters.Adapters;
import dev.weft.fabric.adapters.AttachedAdapter;
import dev.weft.fabric.counters.CounterBank;
import dev.weft.fabric.counters.PortCounter;
import dev.weft.fabric.registry.FabricMeters;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.store.Row;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One traffic report, credited to the ports that its packets crossed. */
public final class Tally {
  private static final Logger LOG = LoggerFactory.getLogger(Tally.class);

  /** The model of traffic whose adapter was deleted before it was reported. */
  private static final String NO_MODEL = "none";

  private final Adapters adapters;
  private final Map<Long, CounterBank.Update> updates = new HashMap<>();

  private Tally(Adapters adapters) {
    this.adapters = adapters;
  }

  /**
   * Credits a report. Hold the ledger.
   *
   * @param rows gets the rows of the ports that changed
   * @return what shows the new values, once those rows are committed
   */
  public static Runnable credit(
      TrafficReport report, Fabrics fabrics, Adapters adapters, List<Row> rows) {
    var tally = new Tally(adapters);
    for (PathTraffic traffic : report.getPathsList()) {
      LiveFabric fabric = fabrics.withUid(traffic.getFabricUid());
      if (fabric != null && traffic.getPortIdsCount() > 0) {
        tally.add(fabric, traffic);
      }
    }
    tally.updates.values().forEach(update -> update.close(rows));
    return () -> tally.updates.values().forEach(CounterBank.Update::publish);
  }

  private void add(LiveFabric fabric, PathTraffic traffic) {
    Topology topology = fabric.latest().topology();
    long packets = traffic.getPackets();
    long octets = traffic.getOctets();
    if (packets < 0
        || octets < 0
        || traffic.getWaitMicros() < 0
        || (traffic.getFecns() | traffic.getBecns()) < 0
        || traffic.getCopiedAt() < 0
        || traffic.getPortIdsList().stream().anyMatch(id -> id < 0 || id >= topology.portCount())) {
      // Ending the session would only bring the same report again.
      LOG.warn("Traffic that cannot have crossed {} is not counted: {}", fabric.name(), traffic);
      return;
    }
    CounterBank.Update update =
        updates.computeIfAbsent(fabric.uid(), _ -> fabric.counters().update());
    int last = traffic.getPortIdsCount() - 1;
    int end = traffic.getPortIds(last);
    Loss.Cause loss = traffic.getLoss();
    boolean multicast = traffic.getMulticast();
    update.add(end, PortCounter.PORT_XMIT_WAIT, traffic.getWaitMicros());
    update.add(end, PortCounter.PORT_RCV_FECN, traffic.getFecns());
    update.add(end, PortCounter.PORT_RCV_BECN, traffic.getBecns());
    if (loss == Loss.Cause.QP_PKEY) { // Their sender has reported their way here.
      update.add(end, PortCounter.PORT_RCV_CONSTRAINT_ERRORS, packets);
      return;
    }
    for (int i = traffic.getCopiedAt(); i <= last; i++) {
      int port = traffic.getPortIds(i);
      if (i % 2 == 1) {
        update.add(port, PortCounter.PORT_RCV_DATA, octets);
        update.add(port, PortCounter.PORT_RCV_PKTS, packets);
        update.add(
            port,
            multicast ? PortCounter.PORT_MULTICAST_RCV_PKTS : PortCounter.PORT_UNICAST_RCV_PKTS,
            packets);
        if (i == last && traffic.getResult() == Route.Result.NO_ROUTE && topology.onSwitch(port)) {
          update.add(port, PortCounter.PORT_RCV_SWITCH_RELAY_ERRORS, packets);
        } else if (i == last && loss == Loss.Cause.PARTITION) {
          update.add(port, PortCounter.PORT_RCV_CONSTRAINT_ERRORS, packets);
        }
        // Switches cut through: the first marks a damaged packet as bad, and it travels on.
        if (i == traffic.getDamagedAt()) {
          update.add(port, PortCounter.PORT_RCV_ERRORS, packets);
        } else if (traffic.getDamagedAt() > 0 && i > traffic.getDamagedAt()) {
          update.add(port, PortCounter.PORT_RCV_REMOTE_PHYSICAL_ERRORS, packets);
        }
      } else if (i == last && loss == Loss.Cause.PARTITION) {
        update.add(port, PortCounter.PORT_XMIT_CONSTRAINT_ERRORS, packets);
      } else if (i == last
          && (loss == Loss.Cause.DROPPED || traffic.getResult() == Route.Result.LINK_DOWN)) {
        update.add(port, PortCounter.PORT_XMIT_DISCARDS, packets);
      } else {
        update.add(port, PortCounter.PORT_XMIT_DATA, octets);
        update.add(port, PortCounter.PORT_XMIT_PKTS, packets);
        update.add(
            port,
            multicast ? PortCounter.PORT_MULTICAST_XMIT_PKTS : PortCounter.PORT_UNICAST_XMIT_PKTS,
            packets);
      }
    }
    if (traffic.hasCopiedAt()) {
      return; // No adapter sent these.
    }
    String model =
        adapters
            .onNode(fabric, topology.nodeOf(traffic.getPortIds(0)))
            .map(AttachedAdapter::modelId)
            .orElse(NO_MODEL);
    FabricMeters.ModelTotals totals = fabric.meters().of(model);
    totals.packets().increment((double) packets);
    totals.bytes().increment((double) octets);
  }
}
