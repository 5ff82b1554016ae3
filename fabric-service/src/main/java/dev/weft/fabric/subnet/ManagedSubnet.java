package dev.weft.fabric.subnet;

import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.rpc.Code;
import dev.weft.api.v1.Port;
import dev.weft.api.v1.Route;
import dev.weft.fabric.faults.FaultSet;
import dev.weft.fabric.partitions.PartitionSet;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.error.ApiException;
import dev.weft.wire.mad.Mad;
import dev.weft.wire.mad.Settable;
import dev.weft.wire.mad.Smp.PortInfo;
import dev.weft.wire.mad.Trap;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One fabric and its external managers. It takes their Sets, and gathers them into epochs. */
public final class ManagedSubnet {
  private static final Logger LOG = LoggerFactory.getLogger(ManagedSubnet.class);
  private static final Duration FIRST_PAUSE = Duration.ofMillis(5);
  private static final Duration LONGEST_PAUSE = Duration.ofMillis(250);

  private final Subnets owner;
  private final LiveFabric fabric;
  private final Settings settings;
  private final Map<Integer, Manager> managers = new ConcurrentHashMap<>(); // By end port.

  ManagedSubnet(Subnets owner, LiveFabric fabric, Map<Slot, byte[]> attributes) {
    this.owner = owner;
    this.fabric = fabric;
    settings = new Settings(fabric, attributes);
  }

  /** Seats a manager at a port, in place of any other there. */
  public void seat(int port, Manager manager) {
    managers.put(fabric.latest().topology().endPort(port), manager);
  }

  public void unseat(Manager manager) {
    managers.values().remove(manager);
  }

  public @Nullable Manager managerAt(int port) {
    return managers.get(fabric.latest().topology().endPort(port));
  }

  /**
   * Writes what managers have set over an agent's answer to a Get.
   *
   * @param entered the port that the MAD reached
   * @param status the agent's, which is returned if the attribute is none that can be set
   */
  public int show(int entered, byte[] mad, int status) {
    Settable attribute = Settable.withId(Mad.ATTRIBUTE.get(mad));
    if (attribute == null) {
      return status;
    }
    Topology topology = fabric.committed().topology();
    Slot slot = Slot.named(attribute, mad, topology, entered);
    if (slot == null) {
      return Mad.INVALID_VALUE;
    }
    settings.show(slot, mad);
    if (attribute == Settable.PORT_INFO
        && slot.isAtEndPort(topology)
        && managerAt(slot.port(topology)) != null) {
      PortInfo.CAPABILITIES.set(mad, PortInfo.CAPABILITIES.get(mad) | PortInfo.IS_SM);
    }
    return Mad.OK;
  }

  /**
   * Takes a Set and returns its status. One that is refused changes nothing.
   *
   * @param setLink carries out what a legal PortInfo asks of the physical link, and gives a status
   */
  public int set(int entered, byte[] mad, IntSupplier setLink) {
    Settable attribute = Settable.withId(Mad.ATTRIBUTE.get(mad));
    if (attribute == null) {
      return Mad.UNSUPPORTED_ATTRIBUTE;
    }
    Slot slot = Slot.named(attribute, mad, fabric.committed().topology(), entered);
    if (slot == null || !settings.accepts(slot, mad)) {
      return Mad.INVALID_VALUE;
    }
    owner.journal.admit();
    int status = attribute == Settable.PORT_INFO ? setLink.getAsInt() : Mad.OK;
    if (status == Mad.OK) {
      settings.set(slot, mad);
      gatherSoon();
    }
    return status;
  }

  void installPkeys(EpochChange change) {
    Map<Integer, List<Integer>> tables = settings.pkeyTables(change.previous().topology());
    if (!tables.isEmpty()) {
      PartitionSet.install(change, tables);
    }
  }

  /** Reports the ports whose state has moved: to users, and if their link did, to the manager. */
  void onEpoch(EpochChange change, Epoch next) {
    Topology topology = next.topology();
    Epoch previous = change.previous();
    var switches = new BitSet();
    change.fallen().filter(topology::onSwitch).map(topology::nodeOf).forEach(switches::set);
    for (int port = 0; port < topology.portCount(); port++) {
      Port.State was =
          port < previous.topology().portCount() ? previous.state(port) : Port.State.DOWN;
      Port.State is = next.state(port);
      if (is != was && is == Port.State.ACTIVE) {
        change.raise(
            "PORT_ACTIVE",
            fabric.portName(topology, port),
            "The subnet manager activated the port.",
            next.active().rate(port).attributes());
      } else if (is != was && is == Port.State.INIT && topology.onSwitch(port)) {
        switches.set(topology.nodeOf(port));
      }
    }
    if (!switches.isEmpty()) {
      change.afterPublish(
          () -> {
            settings.portStatesChanged(switches);
            later(() -> switches.stream().forEach(node -> trap(next, node)));
          });
    }
    change.onApply(_ -> settings.linksFell(change.fallen()));
    if (topology.nodesChangedFrom(previous.topology()).findAny().isPresent()) {
      change.afterPublish(
          () -> {
            settings.nodesChanged(next.number());
            gatherSoon();
          });
    }
  }

  private void gatherSoon() {
    if (settings.startGathering()) {
      later(this::gather);
    }
  }

  /** A trap travels by the tables, so one whose way is cut is lost. */
  private void trap(Epoch epoch, int node) {
    Topology topology = epoch.topology();
    int port = topology.nodes().firstPort(node);
    int managerLid = settings.managerLid(topology, port);
    if (!FaultSet.of(epoch).isUnresponsive(node)
        && epoch.walkLinks(port, managerLid).result() == Route.Result.DELIVERED) {
      Manager manager = managerAt(topology.portOfLid(managerLid));
      if (manager != null) {
        int lid = topology.lid(port);
        manager.tell(lid, managerLid, Trap.linkStateChange(lid, epoch.number()));
      }
    }
  }

  /** An epoch costs as much for one Set as for many, so a long run of them gets longer pauses. */
  private void gather() {
    Duration pause = FIRST_PAUSE;
    do {
      Uninterruptibles.sleepUninterruptibly(pause);
      pause = Comparators.min(pause.multipliedBy(2), LONGEST_PAUSE);
      try {
        owner.epochs.change(fabric, this::takePending);
      } catch (RuntimeException failure) {
        ApiException e = ApiException.from(failure);
        if (e.code() == Code.NOT_FOUND || owner.threads.isShutdown()) {
          return;
        }
        LOG.debug("The Sets in {} wait: {}", fabric.name(), e.getMessage());
      }
    } while (settings.keepGathering());
  }

  private void takePending(EpochChange change) {
    Pending taken = settings.pending();
    taken.applyTo(change);
    if (taken.changesPartitions()) {
      installPkeys(change);
    }
    change.onApply(_ -> settings.gathered(taken));
  }

  private void later(Runnable work) {
    try {
      owner.threads.execute(work);
    } catch (RejectedExecutionException stopping) {
      LOG.debug("The service stops, and {} with it", fabric.name());
    }
  }
}
