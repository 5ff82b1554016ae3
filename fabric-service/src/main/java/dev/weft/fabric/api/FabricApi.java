package dev.weft.fabric.api;

import com.google.protobuf.Empty;
import dev.weft.api.v1.CreateFabricRequest;
import dev.weft.api.v1.DeleteFabricRequest;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.FabricServiceGrpc;
import dev.weft.api.v1.GetFabricMetricsRequest;
import dev.weft.api.v1.GetNodeRequest;
import dev.weft.api.v1.GetPortRequest;
import dev.weft.api.v1.ImportFabricRequest;
import dev.weft.api.v1.ListFabricsRequest;
import dev.weft.api.v1.ListFabricsResponse;
import dev.weft.api.v1.ListNodesRequest;
import dev.weft.api.v1.ListNodesResponse;
import dev.weft.api.v1.ListPortsRequest;
import dev.weft.api.v1.ListPortsResponse;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.Port;
import dev.weft.api.v1.Route;
import dev.weft.api.v1.TraceRouteRequest;
import dev.weft.fabric.adapters.Adapters;
import dev.weft.fabric.counters.ExporterSeries;
import dev.weft.fabric.counters.Reading;
import dev.weft.fabric.directory.Directory;
import dev.weft.fabric.faults.FaultSet;
import dev.weft.fabric.formats.TopologyFile;
import dev.weft.fabric.registry.DefaultFabrics;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.registry.NodeFinder;
import dev.weft.fabric.routing.RoutingEngine;
import dev.weft.fabric.topology.Addressing;
import dev.weft.fabric.topology.Generators;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.OmniPathLinks;
import dev.weft.fabric.topology.Topology;
import dev.weft.fabric.traffic.CounterAccess;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Page;
import dev.weft.kit.rpc.Change;
import dev.weft.kit.rpc.Download;
import io.grpc.ServerServiceDefinition;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;

/** The handlers of FabricService. */
public final class FabricApi implements AutoCloseable {
  private final Fabrics fabrics;
  private final Adapters adapters;
  private final CounterAccess counters;
  private final Directory directory;

  // Virtual threads are not preempted, so parsing and routing on them would stall other calls.
  private final ExecutorService drafting =
      Executors.newFixedThreadPool(2, Thread.ofPlatform().name("routing-", 0).daemon().factory());

  public FabricApi(
      Fabrics fabrics, Adapters adapters, CounterAccess counters, Directory directory) {
    this.fabrics = fabrics;
    this.adapters = adapters;
    this.counters = counters;
    this.directory = directory;
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(FabricServiceGrpc.getServiceDescriptor())
        .change(FabricServiceGrpc.getCreateFabricMethod(), this::create)
        .upload(FabricServiceGrpc.getImportFabricMethod(), TopologyFile.MAX_BYTES, this::importFile)
        .query(
            FabricServiceGrpc.getGetFabricMethod(), q -> Views.fabric(fabrics.require(q.getName())))
        .query(FabricServiceGrpc.getListFabricsMethod(), this::list)
        .change(FabricServiceGrpc.getDeleteFabricMethod(), this::delete)
        .query(FabricServiceGrpc.getGetNodeMethod(), this::getNode)
        .query(FabricServiceGrpc.getListNodesMethod(), this::listNodes)
        .query(FabricServiceGrpc.getGetPortMethod(), this::getPort)
        .query(FabricServiceGrpc.getListPortsMethod(), this::listPorts)
        .query(FabricServiceGrpc.getTraceRouteMethod(), this::trace)
        .download(FabricServiceGrpc.getGetFabricMetricsMethod(), this::metrics)
        .build();
  }

  @Override
  public void close() {
    drafting.shutdown();
  }

  private Fabric create(CreateFabricRequest request, Change<Fabric> change) {
    String name = newName(request.getId());
    var addressing = Addressing.of(request.getLinkLayer(), request.getFirstLid());
    LinkLayer linkLayer = addressing.linkLayer();
    RoutingEngine engine =
        RoutingEngine.of(linkLayer, request.getRoutingEngine(), request.getSubnetManager());
    Topology topology =
        linkLayer == LinkLayer.OMNI_PATH
            ? OmniPathLinks.generate(request)
            : Generators.generate(request);
    return add(() -> fabrics.draft(name, addressing, engine, topology, List.of()), change);
  }

  private Fabric importFile(ImportFabricRequest request, Change<Fabric> change) {
    String name = newName(request.getId());
    var addressing = Addressing.of(request.getLinkLayer(), 0);
    LinkLayer linkLayer = addressing.linkLayer();
    RoutingEngine engine =
        RoutingEngine.of(linkLayer, request.getRoutingEngine(), request.getSubnetManager());
    return add(
        () -> {
          TopologyFile file = TopologyFile.read(request.getFile().getData());
          Topology topology =
              linkLayer == LinkLayer.OMNI_PATH
                  ? OmniPathLinks.atFullRate(file.topology())
                  : file.topology();
          return fabrics.draft(name, addressing, engine, topology, file.warnings());
        },
        change);
  }

  private String newName(String id) {
    String name = Fabrics.COLLECTION + "/" + Names.chosenOrNewId(id, "fabric");
    if (DefaultFabrics.isDefault(name)) {
      throw ApiException.invalidArgument(
          "RESERVED_ID", name + " is kept for adapters that name no fabric. Choose another id.");
    }
    fabrics.checkUnused(name);
    return name;
  }

  private Fabric add(Supplier<Fabrics.Draft> work, Change<Fabric> change) {
    Fabrics.Draft draft;
    try {
      draft = Waits.get(drafting.submit(work::get));
    } catch (RejectedExecutionException e) {
      throw Directory.shuttingDown();
    }
    Fabric answer = Views.fabric(draft.fabric());
    directory.awaitWatchers(fabrics.add(draft, rows -> change.commit(answer, rows)));
    return answer;
  }

  private ListFabricsResponse list(ListFabricsRequest request) {
    Page<LiveFabric> page = fabrics.page(request.getPageSize(), request.getPageToken());
    return ListFabricsResponse.newBuilder()
        .addAllFabrics(page.map(Views::fabric))
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private Empty delete(DeleteFabricRequest request, Change<Empty> change) {
    Empty answer = Empty.getDefaultInstance();
    adapters.deleteFabric(
        request.getName(), request.getForce(), rows -> change.commit(answer, rows));
    return answer;
  }

  private Node getNode(GetNodeRequest request) {
    LiveFabric fabric = fabrics.require(Names.root(request.getName()));
    Epoch epoch = fabric.committed();
    return Views.node(
        fabric, epoch, NodeFinder.find(fabric, epoch.topology(), request.getName()), adapters);
  }

  private ListNodesResponse listNodes(ListNodesRequest request) {
    LiveFabric fabric = fabrics.require(request.getParent());
    Epoch epoch = fabric.committed();
    NodeTable nodes = epoch.topology().nodes();
    String host = request.getHost();
    Page<Integer> page =
        Page.ofIndexes(
            0,
            nodes.count(),
            node -> nodes.exists(node) && (host.isEmpty() || nodes.isInHost(node, host)),
            fabric.uid() + "/nodes/" + host,
            request.getPageSize(),
            request.getPageToken());
    return ListNodesResponse.newBuilder()
        .addAllNodes(page.map(node -> Views.node(fabric, epoch, node, adapters)))
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private Port getPort(GetPortRequest request) {
    LiveFabric fabric = fabrics.require(Names.root(request.getName()));
    Reading reading = counters.read(fabric);
    Epoch epoch = fabric.committed();
    return Views.port(
        fabric, epoch, reading, NodeFinder.findPort(fabric, epoch.topology(), request.getName()));
  }

  private ListPortsResponse listPorts(ListPortsRequest request) {
    LiveFabric fabric = fabrics.require(Names.root(request.getParent()));
    Reading reading = counters.read(fabric);
    Epoch epoch = fabric.committed();
    Topology topology = epoch.topology();
    NodeTable nodes = topology.nodes();
    boolean all = request.getParent().equals(fabric.name() + "/nodes/-");
    int node = all ? Topology.NONE : NodeFinder.find(fabric, topology, request.getParent());
    Page<Integer> page =
        Page.ofIndexes(
            all ? 0 : nodes.firstPort(node),
            all ? topology.portCount() : nodes.firstPort(node) + nodes.portCount(node),
            port -> nodes.exists(topology.nodeOf(port)),
            fabric.uid() + "/ports/" + node,
            request.getPageSize(),
            request.getPageToken());
    return ListPortsResponse.newBuilder()
        .addAllPorts(page.map(port -> Views.port(fabric, epoch, reading, port)))
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private Route trace(TraceRouteRequest request) {
    LiveFabric fabric = fabrics.require(request.getName());
    Epoch epoch = fabric.committed();
    Topology topology = epoch.topology();
    int from = topology.mainPort(NodeFinder.find(fabric, topology, request.getFrom()));
    int to = topology.mainPort(NodeFinder.find(fabric, topology, request.getTo()));
    return Views.route(fabric, epoch, epoch.walk(from, topology.lid(to)));
  }

  private void metrics(GetFabricMetricsRequest request, Download answer) throws IOException {
    LiveFabric fabric = fabrics.require(request.getName());
    Reading reading = counters.read(fabric);
    Epoch epoch = fabric.committed();
    var asked = new BitSet();
    for (String node : request.getNodeList()) {
      asked.set(NodeFinder.find(fabric, epoch.topology(), node));
    }
    ExporterSeries.write(
        epoch.topology(),
        epoch.active(),
        asked.isEmpty() ? epoch.topology().nodes()::exists : asked::get,
        FaultSet.of(epoch)::isUnresponsive,
        port -> fabric.shownLid(epoch.topology(), port),
        reading,
        answer.open(Download.PROMETHEUS_TEXT));
  }
}
