package dev.weft.fabric.api;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import dev.weft.api.v1.AnalyzeRoutesRequest;
import dev.weft.api.v1.CreditLoop;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.Fabric.Engine;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.LinkLoad;
import dev.weft.api.v1.ListLinkLoadsRequest;
import dev.weft.api.v1.ListLinkLoadsResponse;
import dev.weft.api.v1.LoadRoutesRequest;
import dev.weft.api.v1.LoadRoutesResponse;
import dev.weft.api.v1.RerouteFabricRequest;
import dev.weft.api.v1.RouteAnalysis;
import dev.weft.api.v1.RoutingServiceGrpc;
import dev.weft.api.v1.UnreachableHost;
import dev.weft.fabric.formats.LftFile;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.registry.Epochs;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.routing.Analysis;
import dev.weft.fabric.routing.RoutingEngine;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.resource.Page;
import dev.weft.kit.rpc.Change;
import io.grpc.ServerServiceDefinition;
import java.util.Comparator;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The handlers of RoutingService. */
public final class RoutingApi {
  private static final int BUSIEST_LINKS = 10;
  private static final int MAX_LISTED_HOSTS = 10_000;

  private final Fabrics fabrics;
  private final Epochs epochs;

  // Each page of a list needs the whole analysis.
  private final LoadingCache<Epoch, Analysis> analyses =
      CacheBuilder.newBuilder()
          .weakKeys()
          .maximumSize(8)
          .build(CacheLoader.from(e -> new Analysis(e.topology(), e.carrying(), e.tables())));

  public RoutingApi(Fabrics fabrics, Epochs epochs) {
    this.fabrics = fabrics;
    this.epochs = epochs;
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(RoutingServiceGrpc.getServiceDescriptor())
        .change(RoutingServiceGrpc.getRerouteFabricMethod(), this::reroute)
        .upload(RoutingServiceGrpc.getLoadRoutesMethod(), LftFile.MAX_BYTES, this::load)
        .query(RoutingServiceGrpc.getAnalyzeRoutesMethod(), this::analyze)
        .query(RoutingServiceGrpc.getListLinkLoadsMethod(), this::listLinkLoads)
        .build();
  }

  private Fabric reroute(RerouteFabricRequest request, Change<Fabric> change) {
    LiveFabric fabric = fabrics.require(request.getName());
    Epoch epoch =
        epochs.change(
            fabric,
            edit -> {
              checkRoutable(edit);
              Engine present = edit.previous().engine().kind();
              Engine asked = request.getRoutingEngine();
              boolean stays = asked == Engine.ENGINE_UNSPECIFIED && present != Engine.FILE;
              edit.routeWith(RoutingEngine.of(fabric.linkLayer(), stays ? present : asked));
            },
            (next, rows) -> change.commit(Views.fabric(fabric, next), rows));
    return Views.fabric(fabric, epoch);
  }

  private LoadRoutesResponse load(LoadRoutesRequest request, Change<LoadRoutesResponse> change) {
    LiveFabric fabric = fabrics.require(request.getName());
    if (fabric.linkLayer() == LinkLayer.ETHERNET) {
      throw ApiException.failedPrecondition(
          "NO_LIDS",
          fabric.name()
              + " is Ethernet, which has no LIDs. Load a dump into an InfiniBand fabric.");
    }
    fabric.addressing().checkFitsDump();
    var answer = LoadRoutesResponse.newBuilder();
    var _ =
        epochs.change(
            fabric,
            edit -> {
              checkRoutable(edit);
              LftFile file = LftFile.read(request.getFile().getData(), edit.previous().topology());
              answer.setTableCount(file.tableCount()).addAllWarnings(file.warnings());
              edit.routeWith(RoutingEngine.keeping(file.tables()));
            },
            (next, rows) ->
                change.commit(answer.setFabric(Views.fabric(fabric, next)).build(), rows));
    return answer.build();
  }

  private static void checkRoutable(EpochChange edit) {
    edit.checkBuiltInManager("routes it", "Choose an engine with opensm -R, or a dump with -U.");
  }

  private RouteAnalysis analyze(AnalyzeRoutesRequest request) {
    Report report = report(request.getName());
    Analysis analysis = report.analysis;
    IntSummaryStatistics loads = analysis.links().map(analysis::routesOn).summaryStatistics();
    List<Integer> used = analysis.links().filter(p -> analysis.routesOn(p) > 0).boxed().toList();
    return RouteAnalysis.newBuilder()
        .setEpoch(report.epoch.number())
        .setRoutingEngine(report.epoch.engine().kind())
        .setHostCount(analysis.hostCount())
        .setUnreachablePairs(analysis.unreachablePairs())
        .setUnreachableHostCount(analysis.unreachableHosts().size())
        .addAllUnreachableHosts(
            analysis.unreachableHosts().stream().limit(MAX_LISTED_HOSTS).map(report::host).toList())
        .setLinkCount((int) loads.getCount())
        .setMaxRoutesPerLink(Math.max(0, loads.getMax()))
        .setMeanRoutesPerLink(loads.getAverage())
        .setLowerBound(analysis.lowerBound())
        .setUnusedLinks((int) loads.getCount() - used.size())
        .addAllBusiestLinks(
            used.stream()
                .sorted(Comparator.comparingInt(analysis::routesOn).reversed())
                .limit(BUSIEST_LINKS)
                .map(report::link)
                .toList())
        .addAllCreditLoops(analysis.creditLoops().stream().map(report::loop).toList())
        .build();
  }

  private ListLinkLoadsResponse listLinkLoads(ListLinkLoadsRequest request) {
    Report report = report(request.getParent());
    Page<Integer> page =
        Page.ofIndexes(
            0,
            report.epoch.active().portCount(),
            report.analysis::isLink,
            report.fabric.uid() + "/linkLoads",
            request.getPageSize(),
            request.getPageToken());
    return ListLinkLoadsResponse.newBuilder()
        .addAllLinkLoads(page.map(report::link))
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private Report report(String name) {
    LiveFabric fabric = fabrics.require(name);
    Epoch epoch = fabric.committed();
    // Virtual threads are not preempted, so analysing on one would stall other calls.
    return new Report(
        fabric,
        epoch,
        Waits.get(CompletableFuture.supplyAsync(() -> analyses.getUnchecked(epoch))));
  }

  /** Puts names to an analysis. */
  private record Report(LiveFabric fabric, Epoch epoch, Analysis analysis) {
    UnreachableHost host(Analysis.Unreachable host) {
      return UnreachableHost.newBuilder()
          .setPort(fabric.portName(epoch.active(), host.port()))
          .setDescription(description(host.port()))
          .setCause(host.cause())
          .setSourceCount(host.sources())
          .build();
    }

    LinkLoad link(int port) {
      int peer = epoch.active().peer(port);
      return LinkLoad.newBuilder()
          .setPort(fabric.portName(epoch.active(), port))
          .setDescription(description(port))
          .setPeer(fabric.portName(epoch.active(), peer))
          .setPeerDescription(description(peer))
          .setRoutes(analysis.routesOn(port))
          .build();
    }

    CreditLoop loop(List<Integer> ports) {
      return CreditLoop.newBuilder().addAllLinks(ports.stream().map(this::link).toList()).build();
    }

    private String description(int port) {
      Topology topology = epoch.active();
      return topology.nodes().description(topology.nodeOf(port));
    }
  }
}
