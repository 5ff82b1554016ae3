package dev.weft.fabric.registry;

import dev.weft.api.internal.v1.FabricEntry;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.fabric.counters.CounterBank;
import dev.weft.fabric.topology.Addressing;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.resource.Names;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** One fabric. Changes are decided on its latest epoch; readers see its committed one. */
public final class LiveFabric {
  /** Held while its next epoch is made. It is fair, so that no stream of changes starves a call. */
  final Lock turn = new ReentrantLock(true);

  private final long uid;
  private final String name;
  private final Addressing addressing;
  private final Instant createTime;
  private final List<String> warnings;
  private final CounterBank counters;
  private final FabricMeters meters;
  private volatile Epoch latest;
  private volatile Epoch committed;
  private volatile boolean published;

  LiveFabric(
      long uid,
      String name,
      Addressing addressing,
      Instant createTime,
      List<String> warnings,
      Epoch epoch,
      MeterRegistry registry) {
    this.uid = uid;
    this.name = name;
    this.addressing = addressing;
    this.createTime = createTime;
    this.warnings = warnings;
    counters = new CounterBank(uid);
    meters = new FabricMeters(registry, Names.idIn(Fabrics.COLLECTION, name));
    latest = epoch;
    committed = epoch;
  }

  public long uid() {
    return uid;
  }

  public String name() {
    return name;
  }

  public LinkLayer linkLayer() {
    return addressing.linkLayer();
  }

  public Addressing addressing() {
    return addressing;
  }

  public Instant createTime() {
    return createTime;
  }

  public List<String> warnings() {
    return warnings;
  }

  public CounterBank counters() {
    return counters;
  }

  public FabricMeters meters() {
    return meters;
  }

  public Epoch latest() {
    return latest;
  }

  public Epoch committed() {
    return committed;
  }

  /** A port's LID as users and workers see it: Ethernet has none. */
  public int shownLid(Topology topology, int port) {
    return addressing.shown(topology.lid(port));
  }

  public String nodeName(Topology topology, int node) {
    return name + "/nodes/" + Names.guid(topology.nodes().guid(node));
  }

  public String portName(Topology topology, int port) {
    return nodeName(topology, topology.nodeOf(port)) + "/ports/" + topology.number(port);
  }

  /** A cable is named after its end with the lower id. */
  public String cableName(Topology topology, int port) {
    int end = Math.min(port, topology.peer(port));
    String guid = Names.guid(topology.nodes().guid(topology.nodeOf(end)));
    return name + "/cables/" + guid + "-" + topology.number(end);
  }

  boolean isPublished() {
    return published;
  }

  void advance(Epoch next) {
    latest = next;
  }

  /** Shows readers an epoch that is committed, and returns its entry for the directory. */
  FabricEntry publish(Epoch epoch) {
    committed = epoch;
    published = true;
    return FabricEntry.newBuilder()
        .setUid(uid)
        .setName(name)
        .setEpoch(epoch.number())
        .setLinkLayer(linkLayer())
        .setLinkCount(epoch.topology().linkCount())
        .build();
  }
}
