package dev.weft.fabric.faults;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Duration;
import dev.weft.api.v1.CreateFaultRequest;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.Fault;
import dev.weft.api.v1.Fault.KindCase;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.registry.NodeFinder;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.OmniPathLinks;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** Turns a request into a fault with every default filled in, or refuses it. */
final class FaultRequests {
  private static final long YEAR_MILLIS = TimeUnit.DAYS.toMillis(365);
  private static final long MAX_DELAY_MILLIS = TimeUnit.MINUTES.toMillis(1);
  private static final long MAX_API_DELAY_MILLIS = TimeUnit.MINUTES.toMillis(10);
  private static final double MAX_ERRORS_PER_SECOND = 1e9;
  private static final long MIN_BITS_PER_SECOND = 1_000;
  private static final int MAX_SHUFFLE_WINDOW = 64;
  private static final Duration FLAP_PHASE = Duration.newBuilder().setSeconds(1).build();

  private final CreateFaultRequest request;
  private final Fault.Builder settings = Fault.newBuilder();
  private final FieldDescriptor kindField;
  private final KindCase kind;
  private final String kindName;

  private FaultRequests(CreateFaultRequest request) {
    this.request = request;
    int number = request.getKindCase().getNumber(); // The two messages number their kinds alike.
    kindField = Fault.getDescriptor().findFieldByNumber(number);
    settings.setField(
        kindField, request.getField(request.getDescriptorForType().findFieldByNumber(number)));
    kind = settings.getKindCase();
    kindName = Injection.jsonName(kind);
  }

  static Injection read(
      CreateFaultRequest request, String id, LiveFabric fabric, Topology cabled, long now) {
    var reader = new FaultRequests(request);
    require(!reader.isOfAdapter(), reader.kindName + " is a fault of an adapter. Give adapter.");
    if (request.hasApiDelay() || request.hasApiError()) {
      return reader.ofEndpoint(id, fabric, cabled, now);
    }
    require(request.getEndpoint().isEmpty(), "An endpoint's faults are apiDelay and apiError.");
    require(
        !request.hasCongestion() || fabric.linkLayer() == LinkLayer.OMNI_PATH,
        "congestion marks Omni-Path packets. On this fabric, use rateLimit.");
    int port = reader.isOfNode() ? Topology.NONE : reader.port(fabric, cabled);
    int node = reader.isOfNode() ? reader.node(fabric, cabled) : cabled.nodeOf(port);
    reader.readSettings(cabled, port);
    if (request.hasDegrade() && fabric.linkLayer() == LinkLayer.OMNI_PATH) {
      Fault.Degrade degrade = request.getDegrade();
      OmniPathLinks.check(cabled.rate(port).with(degrade.getWidth(), degrade.getSpeed()));
    }
    long start = reader.start(now);
    int peer = reader.isOfNode() ? Topology.NONE : cabled.peer(port);
    return new Injection(
        id, reader.settings.build(), node, port, peer, now, start, reader.end(start));
  }

  static Injection read(
      CreateFaultRequest request, String id, TargetAdapter adapter, Topology cabled, long now) {
    return new FaultRequests(request).ofAdapter(id, adapter, cabled, now);
  }

  private Injection ofAdapter(String id, TargetAdapter adapter, Topology cabled, long now) {
    List<String> kinds = adapter.model().getFaultsList();
    require(
        kinds.contains(kindName),
        "%s cannot be set on %s. The kinds that %s takes: %s.%s"
            .formatted(
                kindName,
                adapter.name(),
                adapter.model().getName(),
                kinds.isEmpty() ? "none" : String.join(", ", kinds),
                isOfAdapter() ? "" : " Set this one on a cable, a node or an endpoint."));
    require(
        (request.getNode() + request.getFabricPort() + request.getEndpoint()).isEmpty(),
        kindName + " is a fault of an adapter. Give no node, fabricPort or endpoint.");
    require(
        kind != KindCase.SHUFFLE || !adapter.onHost(),
        adapter.name()
            + " sends on real sockets, where only the kernel orders segments. Set shuffle on an adapter with no hostAddress.");
    settings.setAdapter(adapter.name());
    readSettings(cabled, Topology.NONE);
    long start = start(now);
    return new Injection(
        id,
        settings.build(),
        adapter.node(),
        Topology.NONE,
        Topology.NONE,
        adapter.uid(),
        now,
        start,
        end(start));
  }

  private boolean isOfAdapter() {
    return kind.getNumber() >= Fault.PACK_FIELD_NUMBER;
  }

  private Injection ofEndpoint(String id, LiveFabric fabric, Topology cabled, long now) {
    require(
        !request.getEndpoint().isEmpty() && (request.getNode() + request.getFabricPort()).isEmpty(),
        kindName + " is a fault of a UFM endpoint. Give endpoint, and no node or fabricPort.");
    settings.setEndpoint(Names.qualify(fabric.name() + "/endpoints", request.getEndpoint()));
    readSettings(cabled, Topology.NONE);
    ensureSeed();
    long start = start(now);
    return new Injection(
        id, settings.build(), Topology.NONE, Topology.NONE, Topology.NONE, now, start, end(start));
  }

  private boolean isOfNode() {
    return kind == KindCase.DEAD_SWITCH
        || kind == KindCase.VANISHED_HOST
        || kind == KindCase.UNRESPONSIVE_HOST;
  }

  private int port(LiveFabric fabric, Topology cabled) {
    require(
        !request.getFabricPort().isEmpty() && request.getNode().isEmpty(),
        kindName + " is a fault of a cable. Give fabricPort, and no node.");
    int port = NodeFinder.findPort(fabric, cabled, request.getFabricPort());
    if (!cabled.isCabled(port)) {
      throw ApiException.failedPrecondition(
          "PORT_NOT_CABLED", fabric.portName(cabled, port) + " has no cable. Choose another port.");
    }
    return port;
  }

  private int node(LiveFabric fabric, Topology cabled) {
    require(
        !request.getNode().isEmpty() && request.getFabricPort().isEmpty(),
        kindName + " is a fault of a node. Give node, and no fabricPort.");
    int node = NodeFinder.find(fabric, cabled, request.getNode());
    boolean isSwitch = cabled.nodes().isSwitch(node);
    require(
        isSwitch == (kind == KindCase.DEAD_SWITCH),
        "%s is a %s. Use %s, or choose another node."
            .formatted(
                fabric.nodeName(cabled, node),
                cabled.nodes().type(node),
                isSwitch ? "deadSwitch" : "vanishedHost or unresponsiveHost"));
    return node;
  }

  private void readSettings(Topology cabled, int port) {
    boolean directed = request.getDirection() != Fault.Direction.DIRECTION_UNSPECIFIED;
    if (Injection.actsOnPackets(kind)) {
      settings.setDirection(directed ? request.getDirection() : Fault.Direction.BOTH);
    } else {
      require(!directed, kindName + " does not act on packets. Leave direction out.");
    }
    settings.setSeed(request.getSeed());
    switch (kind) {
      case FLAP -> readFlap(settings.getFlapBuilder());
      case DEGRADE -> readDegrade(settings.getDegrade(), cabled.rate(port));
      case SYMBOL_ERRORS -> {
        double rate = settings.getSymbolErrors().getPerSecond();
        require(
            rate > 0 && rate <= MAX_ERRORS_PER_SECOND,
            "symbolErrors.perSecond is " + rate + ". Use a number above 0, up to 1e9.");
      }
      case DROP, DUPLICATE, REORDER, CORRUPT, CONGESTION ->
          readChance((Fault.Chance) settings.getField(kindField));
      case DELAY -> readDelay(settings.getDelay());
      case RATE_LIMIT ->
          require(
              settings.getRateLimit().getBitsPerSecond() >= MIN_BITS_PER_SECOND,
              "rateLimit.bitsPerSecond must be 1000 or more. To stop every packet, use drop.");
      case API_DELAY -> readApiDelay(settings.getApiDelayBuilder());
      case API_ERROR -> readApiError(settings.getApiErrorBuilder());
      case SPLIT -> readSplit(settings.getSplit());
      case SHUFFLE -> readShuffle(settings.getShuffle());
      case BAD_CRC, WRONG_STAG, WRONG_MSN -> readPick((Fault.Pick) settings.getField(kindField));
      default -> {}
    }
  }

  private void readSplit(Fault.Split split) {
    require(
        (split.getSizesCount() > 0) != (split.getMaxSize() > 0),
        "split needs either sizes, such as [256], or a maxSize for random cuts.");
    if (split.getMaxSize() > 0) {
      ensureSeed();
    }
  }

  private void readShuffle(Fault.Shuffle shuffle) {
    List<Integer> order = shuffle.getOrderList();
    if (order.isEmpty()) {
      require(
          shuffle.getWindow() >= 2 && shuffle.getWindow() <= MAX_SHUFFLE_WINDOW,
          "shuffle needs an order, such as [1, 3, 4, 2], or a window from 2 to 64.");
      ensureSeed();
    } else {
      require(shuffle.getWindow() == 0, "shuffle takes an order or a window. Give one of them.");
      require(
          IntStream.rangeClosed(1, order.size()).allMatch(order::contains),
          "shuffle.order must hold each number from 1 to its length, such as [1, 3, 4, 2].");
    }
  }

  private void readPick(Fault.Pick pick) {
    if (pick.getProbability() == 0) {
      settings.setField(kindField, pick.toBuilder().setNth(Math.max(1, pick.getNth())).build());
    } else {
      require(pick.getNth() == 0, kindName + " takes a probability or an nth. Give one of them.");
      var _ = probability(pick.getProbability());
      ensureSeed();
    }
  }

  private void readApiDelay(Fault.ApiDelay.Builder delay) {
    delay.setProbability(probability(delay.getProbability() == 0 ? 1 : delay.getProbability()));
    long most =
        Math.max(
            span("apiDelay.latency", delay.getLatency(), 0),
            span("apiDelay.jitter", delay.getJitter(), 0));
    require(
        most > 0 && most <= MAX_API_DELAY_MILLIS,
        "apiDelay needs a latency or a jitter of 1 ms or more, each at most 600s.");
  }

  private void readApiError(Fault.ApiError.Builder error) {
    error.setProbability(probability(error.getProbability() == 0 ? 1 : error.getProbability()));
    error.setStatus(error.getStatus() == 0 ? 503 : error.getStatus());
    require(
        error.getStatus() >= 400 && error.getStatus() <= 599,
        "apiError.status must be from 400 to 599.");
  }

  private double probability(double given) {
    require(
        given > 0 && given <= 1,
        "%s.probability is %s. Use a number above 0, up to 1.".formatted(kindName, given));
    return given;
  }

  private void readFlap(Fault.Flap.Builder flap) {
    flap.setDown(flap.hasDown() ? flap.getDown() : FLAP_PHASE);
    flap.setUp(flap.hasUp() ? flap.getUp() : FLAP_PHASE);
    long period = span("flap.down", flap.getDown(), 1) + span("flap.up", flap.getUp(), 1);
    require(
        span("flap.jitter", flap.getJitter(), 0) < Millis.of(flap.getUp()),
        "flap.jitter must be less than flap.up, so that the link comes back between falls.");
    require(
        flap.getCount() >= 0 && flap.getCount() <= YEAR_MILLIS / period,
        "flap.count is %s. Use as many falls as fit in a year, or 0 for no limit."
            .formatted(flap.getCount()));
    if (flap.hasJitter()) {
      ensureSeed();
    }
  }

  private static void readDegrade(Fault.Degrade degrade, LinkRate cabled) {
    LinkRate rate = cabled.with(degrade.getWidth(), degrade.getSpeed());
    require(
        !rate.equals(cabled) && cabled.atMost(rate).equals(rate),
        "The cable runs at %s, so %s is not a degraded rate. Give a lower width or speed."
            .formatted(cabled, rate));
  }

  private void readChance(Fault.Chance given) {
    boolean isChosen = given.hasOpcode() || given.getNth() > 0;
    Fault.Chance chance =
        isChosen && given.getProbability() == 0
            ? given.toBuilder().setProbability(1).build()
            : given;
    var _ = probability(chance.getProbability());
    if (chance.getSeed() != 0) {
      require(
          request.getSeed() == 0 || request.getSeed() == chance.getSeed(),
          "seed and " + kindName + ".seed differ. Give one of them.");
      settings.setSeed(chance.getSeed());
    }
    ensureSeed();
    settings.setField(kindField, chance.toBuilder().setSeed(settings.getSeed()).build());
  }

  private void readDelay(Fault.Delay delay) {
    long latency = span("delay.latency", delay.getLatency(), 0);
    long jitter = span("delay.jitter", delay.getJitter(), 0);
    Duration zero = Duration.getDefaultInstance();
    require(
        !(delay.getLatency().equals(zero) && delay.getJitter().equals(zero))
            && Math.max(latency, jitter) <= MAX_DELAY_MILLIS,
        "delay needs a latency or a jitter above 0, each at most 60s.");
    if (delay.hasJitter()) {
      ensureSeed();
    }
  }

  private void ensureSeed() {
    if (settings.getSeed() == 0) {
      settings.setSeed(ThreadLocalRandom.current().nextInt(1, Integer.MAX_VALUE));
    }
  }

  private long start(long now) {
    if (!request.hasStartTime()) {
      return now + span("startDelay", request.getStartDelay(), 0);
    }
    long start = Math.max(now, Millis.of(request.getStartTime()));
    require(start - now <= YEAR_MILLIS, "startTime is over a year away. Use an earlier one.");
    return start;
  }

  private long end(long start) {
    long end =
        request.hasDuration() ? start + span("duration", request.getDuration(), 1) : Millis.NEVER;
    int falls = settings.getFlap().getCount();
    return falls == 0 ? end : Math.min(end, start + Flapping.of(settings.build()).riseAfter(falls));
  }

  private static long span(String field, Duration duration, int leastMillis) {
    long millis = Millis.of(duration);
    require(
        millis >= leastMillis && millis <= YEAR_MILLIS,
        "%s must be from %s ms to a year.".formatted(field, leastMillis));
    return millis;
  }

  private static void require(boolean sensible, String message) {
    if (!sensible) {
      throw ApiException.invalidArgument("INVALID_FAULT", message);
    }
  }
}
