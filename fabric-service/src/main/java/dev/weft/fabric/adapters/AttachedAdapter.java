package dev.weft.fabric.adapters;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.BOOLEAN;
import static dev.weft.kit.store.Table.Type.INT;
import static dev.weft.kit.store.Table.Type.TEXT;
import static dev.weft.kit.store.Table.Type.TIMESTAMP;
import static java.util.Objects.requireNonNull;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.AdapterOptions;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.Limits;
import dev.weft.api.v1.Model;
import dev.weft.api.v1.Port;
import dev.weft.fabric.faults.FaultSet;
import dev.weft.fabric.partitions.PartitionSet;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.topology.Topology;
import dev.weft.fabric.workers.KnownWorker;
import dev.weft.fabric.workers.Workers;
import dev.weft.kit.resource.Ipv4;
import dev.weft.kit.store.ProtoText;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import dev.weft.wire.ib.Pkey;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;

/** One adapter: where it is, and who hosts it. */
public final class AttachedAdapter {
  private static final Table ADAPTERS =
      Table.named("adapters")
          .key("uid", BIGINT)
          .column("name", TEXT)
          .column("model", TEXT)
          .column("fabric_uid", BIGINT)
          .column("node_index", INT)
          .column("ip_address", TEXT)
          .column("on_host", BOOLEAN)
          .column("worker", TEXT)
          .column("create_time", TIMESTAMP)
          .column("limits", TEXT)
          .column("options", TEXT);

  private final long uid;
  private final String name;
  private final String modelId;
  private final AdapterSettings settings;
  private final Site site;
  private final Instant createTime;
  private volatile boolean committed;

  /** Where an adapter is. With {@code onHost}, its address is a real one of its worker's. */
  public record Site(
      LiveFabric fabric, int node, int ipAddress, boolean onHost, KnownWorker worker) {}

  AttachedAdapter(
      long uid,
      String name,
      String modelId,
      AdapterSettings settings,
      Site site,
      Instant createTime) {
    this.uid = uid;
    this.name = name;
    this.modelId = modelId;
    this.settings = settings;
    this.site = site;
    this.createTime = createTime;
  }

  static AttachedAdapter read(ResultSet row, Fabrics fabrics, Workers workers) throws SQLException {
    return new AttachedAdapter(
        row.getLong("uid"),
        row.getString("name"),
        row.getString("model"),
        new AdapterSettings(
            ProtoText.read(row.getString("limits"), Limits.newBuilder()).build(),
            ProtoText.read(row.getString("options"), AdapterOptions.newBuilder()).build()),
        new Site(
            requireNonNull(fabrics.withUid(row.getLong("fabric_uid"))),
            row.getInt("node_index"),
            Ipv4.parse("ip_address", row.getString("ip_address")),
            row.getBoolean("on_host"),
            workers.get(row.getString("worker"))),
        row.getTimestamp("create_time").toInstant());
  }

  public long uid() {
    return uid;
  }

  public String name() {
    return name;
  }

  public String modelId() {
    return modelId;
  }

  public AdapterSettings settings() {
    return settings;
  }

  public Site site() {
    return site;
  }

  public Instant createTime() {
    return createTime;
  }

  public String dottedIpAddress() {
    return Ipv4.format(site.ipAddress);
  }

  boolean isCommitted() {
    return committed;
  }

  void markCommitted() {
    committed = true;
  }

  Row row() {
    return ADAPTERS.put(
        uid,
        name,
        modelId,
        site.fabric.uid(),
        site.node,
        dottedIpAddress(),
        site.onHost,
        site.worker.name(),
        createTime,
        ProtoText.write(settings.lowered()),
        ProtoText.write(settings.options()));
  }

  Row deleteRow() {
    return ADAPTERS.delete(uid);
  }

  AdapterEntry entry(Model model) {
    Epoch epoch = site.fabric.latest();
    Topology topology = epoch.topology();
    boolean ethernet = site.fabric.linkLayer() == Fabric.LinkLayer.ETHERNET;
    var entry =
        AdapterEntry.newBuilder()
            .setUid(uid)
            .setName(name)
            .setModel(settings.applyTo(model))
            .setOptions(settings.options())
            .addAllFaults(FaultSet.of(epoch).inForceOnAdapter(site.fabric, uid))
            .setWorker(site.worker.name())
            .setFabricUid(site.fabric.uid())
            .setNodeGuid(topology.nodes().guid(site.node))
            .setIpAddress(site.ipAddress)
            .setOnHost(site.onHost);
    for (int port : topology.cabledPorts(site.node).toArray()) {
      entry
          .addPortsBuilder()
          .setNumber(topology.number(port))
          .setGuid(topology.portGuid(port))
          .setActive(epoch.state(port) == Port.State.ACTIVE)
          .setLid(site.fabric.shownLid(topology, port))
          .addAllPkeys(
              ethernet
                  ? List.of(Pkey.DEFAULT | Pkey.FULL)
                  : PartitionSet.of(epoch).table(topology, port));
    }
    return entry.build();
  }
}
