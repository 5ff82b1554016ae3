package dev.weft.fabric.api;

import static dev.weft.fabric.counters.PortCounter.OCTETS_PER_WORD;

import com.google.common.primitives.ImmutableIntArray;
import com.google.protobuf.Empty;
import dev.weft.api.v1.CreateTrafficRequest;
import dev.weft.api.v1.DeleteTrafficRequest;
import dev.weft.api.v1.GetTrafficRequest;
import dev.weft.api.v1.ListTrafficRequest;
import dev.weft.api.v1.ListTrafficResponse;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.Traffic;
import dev.weft.api.v1.Traffic.Pattern;
import dev.weft.api.v1.TrafficServiceGrpc;
import dev.weft.fabric.background.BackgroundTraffic;
import dev.weft.fabric.background.FlowSummary;
import dev.weft.fabric.background.TrafficRun;
import dev.weft.fabric.background.Workload;
import dev.weft.fabric.counters.Micros;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.registry.NodeFinder;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Page;
import dev.weft.kit.resource.Times;
import dev.weft.kit.rpc.Change;
import io.grpc.ServerServiceDefinition;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/** The handlers of TrafficService. */
public final class TrafficApi {
  private final Fabrics fabrics;
  private final BackgroundTraffic background;

  public TrafficApi(Fabrics fabrics, BackgroundTraffic background) {
    this.fabrics = fabrics;
    this.background = background;
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(TrafficServiceGrpc.getServiceDescriptor())
        .change(TrafficServiceGrpc.getCreateTrafficMethod(), this::create)
        .query(TrafficServiceGrpc.getGetTrafficMethod(), this::get)
        .query(TrafficServiceGrpc.getListTrafficMethod(), this::list)
        .change(TrafficServiceGrpc.getDeleteTrafficMethod(), this::delete)
        .build();
  }

  private Traffic create(CreateTrafficRequest request, Change<Traffic> change) {
    LiveFabric fabric = fabrics.require(request.getParent());
    TrafficRun started =
        background.start(
            fabric,
            Names.chosenOrNewId(request.getId(), "traffic"),
            workload(fabric, request),
            request.hasDuration() ? Times.duration(request.getDuration()) : null,
            (run, rows) -> change.commit(view(fabric, run, run.start()), rows));
    return view(fabric, started, started.start());
  }

  private Traffic get(GetTrafficRequest request) {
    LiveFabric fabric = fabrics.require(Names.root(request.getName()));
    long now = fabric.counters().now();
    return view(fabric, background.get(fabric, id(fabric, request.getName())), now);
  }

  private ListTrafficResponse list(ListTrafficRequest request) {
    LiveFabric fabric = fabrics.require(request.getParent());
    long now = fabric.counters().now();
    Page<TrafficRun> page =
        Page.ofIds(
            background.list(fabric),
            _ -> true,
            fabric.uid() + "/traffic",
            request.getPageSize(),
            request.getPageToken());
    return ListTrafficResponse.newBuilder()
        .addAllTraffic(page.map(run -> view(fabric, run, now)))
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private Empty delete(DeleteTrafficRequest request, Change<Empty> change) {
    LiveFabric fabric = fabrics.require(Names.root(request.getName()));
    Empty answer = Empty.getDefaultInstance();
    background.delete(fabric, id(fabric, request.getName()), rows -> change.commit(answer, rows));
    return answer;
  }

  private static String id(LiveFabric fabric, String name) {
    return Names.idIn(fabric.name() + "/traffic", name);
  }

  private static Workload workload(LiveFabric fabric, CreateTrafficRequest request) {
    Topology topology = fabric.committed().topology();
    Pattern pattern = request.getPattern();
    Set<Integer> chosen = new LinkedHashSet<>();
    for (String host : request.getHostsList()) {
      require(chosen.add(host(fabric, topology, host)), host + " is in hosts twice. List it once.");
    }
    int target = Topology.NONE;
    if (!request.getTarget().isEmpty()) {
      require(pattern == Pattern.INCAST, "Only INCAST has a target. Leave it out.");
      target = host(fabric, topology, request.getTarget());
    } else if (pattern == Pattern.INCAST) {
      target =
          chosen.isEmpty()
              ? Workload.allHosts(topology.nodes()).findFirst().orElse(Topology.NONE)
              : chosen.iterator().next();
    }
    long seed = request.getSeed();
    if (seed == 0 && pattern == Pattern.PERMUTATION) {
      seed = ThreadLocalRandom.current().nextLong(1, Integer.MAX_VALUE);
    }
    long demand = request.getDemandBytesPerSecond();
    require(
        demand == 0 || demand >= OCTETS_PER_WORD,
        "demandBytesPerSecond is less than a word. Use 4 or more, or 0 for no limit.");
    var workload =
        new Workload(
            pattern, ImmutableIntArray.copyOf(chosen), target, demand / OCTETS_PER_WORD, seed);
    require(
        workload.flowCount(topology.nodes()) > 0,
        "This traffic would have no flow. It needs at least two hosts.");
    return workload;
  }

  private static int host(LiveFabric fabric, Topology topology, String reference) {
    int node = NodeFinder.find(fabric, topology, reference);
    Node.Type type = topology.nodes().type(node);
    require(type == Node.Type.CA, "%s is a %s. Choose a CA.".formatted(reference, type));
    return node;
  }

  private static void require(boolean condition, String message) {
    if (!condition) {
      throw ApiException.invalidArgument("INVALID_TRAFFIC", message);
    }
  }

  private static Traffic view(LiveFabric fabric, TrafficRun run, long now) {
    Topology topology = fabric.latest().topology();
    Workload workload = run.workload();
    FlowSummary flows = run.flows();
    long total = flows.total() * OCTETS_PER_WORD;
    var view =
        Traffic.newBuilder()
            .setName(BackgroundTraffic.name(fabric, run.id()))
            .setPattern(workload.pattern())
            .setDemandBytesPerSecond(workload.demandWords() * OCTETS_PER_WORD)
            .setSeed(workload.seed())
            .setCreateTime(Times.timestamp(run.createTime()))
            .setState(now < run.end() ? Traffic.State.RUNNING : Traffic.State.FINISHED)
            .setFlowCount(flows.count())
            .setStalledFlowCount(flows.stalled())
            .setMinFlowBytesPerSecond(flows.least() * OCTETS_PER_WORD)
            .setMeanFlowBytesPerSecond(total / Math.max(1, flows.count() - flows.stalled()))
            .setMaxFlowBytesPerSecond(flows.greatest() * OCTETS_PER_WORD)
            .setTotalBytesPerSecond(total);
    workload.chosen().forEach(node -> view.addHosts(fabric.nodeName(topology, node)));
    if (workload.target() != Topology.NONE) {
      view.setTarget(fabric.nodeName(topology, workload.target()));
    }
    if (run.end() != Micros.NEVER) {
      Duration duration = Duration.of(run.end() - run.start(), ChronoUnit.MICROS);
      view.getDurationBuilder().setSeconds(duration.getSeconds()).setNanos(duration.getNano());
    }
    return view.build();
  }
}
