package dev.weft.fabric.traffic;

import dev.weft.api.internal.v1.Loss;
import dev.weft.api.internal.v1.Path;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.fabric.faults.FaultSet;
import dev.weft.fabric.faults.Injection;
import dev.weft.fabric.partitions.PartitionSet;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.resource.Names;
import dev.weft.wire.ib.Pkey;
import java.util.List;

/** Adds to a path what stops or harms its packets: partitions, hung hosts and packet faults. */
final class Obstacles {
  private final LiveFabric fabric;
  private final Topology topology;
  private final PartitionSet partitions;
  private final FaultSet faults;
  private final boolean omniPath;
  private final int source;
  private final Path.Builder path;

  Obstacles(LiveFabric fabric, Epoch epoch, int source, Path.Builder path) {
    this.fabric = fabric;
    this.source = source;
    this.path = path;
    omniPath = fabric.linkLayer() == LinkLayer.OMNI_PATH;
    topology = epoch.topology();
    partitions = PartitionSet.of(epoch);
    faults = FaultSet.of(epoch);
  }

  /**
   * For a path that the tables deliver. As under OpenSM, the switch ports that face the two hosts
   * enforce their tables: one on the way in, and the other on the way out. On Omni-Path the hosts'
   * own ports do.
   */
  void addAtEnds(int destination, int key) {
    int sent = partitions.pkeyOf(topology, source, key);
    int held = partitions.pkeyOf(topology, destination, key);
    String partition = "partition " + Names.pkey(key);
    int length = path.getPortIdsCount();
    if (sent == 0) {
      refuse(Math.min(omniPath ? 1 : 2, length), name(source) + " is not a member of " + partition);
    } else if (held == 0) {
      refuseAtFarEnd(name(destination) + " is not a member of " + partition);
    } else if (!Pkey.isFull(sent) && !Pkey.isFull(held)) {
      refuseAtFarEnd(
          "%s and %s are both limited members of %s"
              .formatted(name(source), name(destination), partition));
    }
    if (path.getLoss() == Loss.Cause.NONE && faults.isUnresponsive(topology.nodeOf(destination))) {
      path.setLoss(Loss.Cause.UNRESPONSIVE);
    }
  }

  /** For any path, once it ends where its packets do, from one of its hops on. */
  void addOnTheWay(int firstHop) {
    if (faults.isUnresponsive(topology.nodeOf(source))) {
      path.clearPortIds().clearViolation().setLoss(Loss.Cause.UNRESPONSIVE); // It sends nothing.
    }
    for (int hop = firstHop; hop + 1 < path.getPortIdsCount(); hop += 2) {
      int port = path.getPortIds(hop);
      for (Injection fault : faults.onPacketsLeaving(port)) {
        path.addImpairmentsBuilder()
            .setKey("%s/%s/%s/%s".formatted(fabric.uid(), port, fault.id(), fault.created()))
            .setHop(hop)
            .setFault(fault.settings());
      }
    }
  }

  private void refuseAtFarEnd(String violation) {
    int length = path.getPortIdsCount();
    if (omniPath && path.getPeerAdapterUid() != 0) {
      path.setViolation(violation); // The adapter drops them, and counts that.
    } else {
      // With no switch, the receiver checks.
      refuse(omniPath || length <= 2 ? length : length - 1, violation);
    }
  }

  private void refuse(int portsCrossed, String violation) {
    List<Integer> crossed =
        portsCrossed == 0
            ? List.of(source) // A port that talks to itself refuses its own packets.
            : List.copyOf(path.getPortIdsList().subList(0, portsCrossed));
    path.clearPortIds()
        .addAllPortIds(crossed)
        .setLoss(Loss.Cause.PARTITION)
        .setViolation(violation);
  }

  private String name(int port) {
    return fabric.portName(topology, port);
  }
}
