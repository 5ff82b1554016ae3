package dev.weft.fabric.api;

import dev.weft.api.v1.Adapter;
import dev.weft.api.v1.Cable;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.Model;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.Port;
import dev.weft.api.v1.Route;
import dev.weft.api.v1.Worker;
import dev.weft.fabric.adapters.Adapters;
import dev.weft.fabric.adapters.AttachedAdapter;
import dev.weft.fabric.counters.Reading;
import dev.weft.fabric.faults.FaultSet;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.routing.Walk;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.NodeInfo;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Topology;
import dev.weft.fabric.workers.KnownWorker;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Times;

/** The model as the API's messages. */
final class Views {
  private Views() {}

  static Fabric fabric(LiveFabric fabric) {
    return fabric(fabric, fabric.committed());
  }

  static Fabric fabric(LiveFabric fabric, Epoch epoch) {
    NodeTable nodes = epoch.topology().nodes();
    return Fabric.newBuilder()
        .setName(fabric.name())
        .setLinkLayer(fabric.linkLayer())
        .setFirstLid(fabric.addressing().shown(1))
        .setSwitchCount(nodes.count(Node.Type.SWITCH))
        .setCaCount(nodes.count(Node.Type.CA))
        .setRouterCount(nodes.count(Node.Type.ROUTER))
        .setLinkCount(epoch.topology().linkCount())
        .addAllWarnings(fabric.warnings())
        .setEpoch(epoch.number())
        .setRoutingEngine(epoch.engine().kind())
        .setSubnetManager(
            epoch.isExternallyManaged()
                ? Fabric.SubnetManager.EXTERNAL
                : Fabric.SubnetManager.BUILT_IN)
        .setCreateTime(Times.timestamp(fabric.createTime()))
        .build();
  }

  static Node node(LiveFabric fabric, Epoch epoch, int node, Adapters adapters) {
    Topology topology = epoch.topology();
    NodeInfo info = topology.nodes().info(node);
    return Node.newBuilder()
        .setName(fabric.nodeName(topology, node))
        .setGuid(Names.guid(info.guid()))
        .setDescription(info.description())
        .setType(info.type())
        .setPortCount(info.portCount())
        .setLid(fabric.shownLid(topology, topology.mainPort(node)))
        .setAdapter(adapters.onNode(fabric, node).map(AttachedAdapter::name).orElse(""))
        .setSystemImageGuid(guidIfKnown(info.systemImageGuid()))
        .setVendorId(info.vendorId())
        .setDeviceId(info.deviceId())
        .setUnresponsive(FaultSet.of(epoch).isUnresponsive(node))
        .build();
  }

  static Port port(LiveFabric fabric, Epoch epoch, Reading counters, int port) {
    Topology topology = epoch.topology();
    FaultSet faults = FaultSet.of(epoch);
    var view =
        Port.newBuilder()
            .setName(fabric.portName(topology, port))
            .setState(epoch.state(port))
            .setPhysicalState(FaultSet.physicalState(epoch, port))
            .setLid(fabric.shownLid(topology, port))
            .setLmc(topology.lmc(port))
            .setGuid(guidIfKnown(topology.portGuid(port)));
    counters.show(port, view);
    faults.inForceOn(topology, port).forEach(fault -> view.addFaults(FaultSet.name(fabric, fault)));
    if (topology.isCabled(port)) {
      view.setPeer(fabric.portName(topology, topology.peer(port)));
    }
    if (epoch.active().isCabled(port)) {
      LinkRate rate = epoch.active().rate(port);
      view.setWidth(rate.width()).setSpeed(rate.speed().name());
    }
    return view.build();
  }

  static Cable cable(LiveFabric fabric, Epoch epoch, int eitherEnd) {
    Topology topology = epoch.topology();
    int port = Math.min(eitherEnd, topology.peer(eitherEnd));
    return Cable.newBuilder()
        .setName(fabric.cableName(topology, port))
        .setFabricPort(fabric.portName(topology, port))
        .setPeerPort(fabric.portName(topology, topology.peer(port)))
        .setWidth(topology.rate(port).width())
        .setSpeed(topology.rate(port).speed().name())
        .setState(epoch.state(port))
        .build();
  }

  static Route route(LiveFabric fabric, Epoch epoch, Walk walk) {
    var route = Route.newBuilder().setResult(walk.result()).setEpoch(epoch.number());
    for (int i = 0; i < walk.ports().size(); i++) {
      String name = fabric.portName(epoch.topology(), walk.ports().get(i));
      if (i % 2 == 0) {
        route.addEgressPorts(name);
      } else {
        route.addIngressPorts(name);
      }
    }
    return route.build();
  }

  static Adapter adapter(AttachedAdapter adapter, Model model) {
    AttachedAdapter.Site site = adapter.site();
    LiveFabric fabric = site.fabric();
    Topology topology = fabric.latest().topology();
    return Adapter.newBuilder()
        .setName(adapter.name())
        .setModel(adapter.modelId())
        .setFabric(fabric.name())
        .setNode(fabric.nodeName(topology, site.node()))
        .setIpAddress(adapter.dottedIpAddress())
        .setHostAddress(site.onHost() ? adapter.dottedIpAddress() : "")
        .addAllFabricPorts(
            topology.cabledPorts(site.node()).mapToObj(p -> fabric.portName(topology, p)).toList())
        .setWorker(site.worker().name())
        .setLimits(adapter.settings().applyTo(model).getLimits())
        .setOptions(adapter.settings().options())
        .setState(site.worker().isLive() ? Adapter.State.READY : Adapter.State.UNAVAILABLE)
        .setCreateTime(Times.timestamp(adapter.createTime()))
        .build();
  }

  static Worker worker(KnownWorker worker) {
    return Worker.newBuilder()
        .setName(worker.name())
        .setLive(worker.isLive())
        .setAddress(worker.address())
        .setAdapterCount(worker.adapterCount().get())
        .build();
  }

  private static String guidIfKnown(long guid) {
    return guid == 0 ? "" : Names.guid(guid);
  }
}
