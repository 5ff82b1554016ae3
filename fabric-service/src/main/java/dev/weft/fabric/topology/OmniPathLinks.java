package dev.weft.fabric.topology;

import dev.weft.api.v1.CreateFabricRequest;
import dev.weft.kit.error.ApiException;
import java.util.BitSet;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Omni-Path's cables have up to four lanes, which signal as EDR's do. */
public final class OmniPathLinks {
  private static final LinkRate FULL = new LinkRate(4, Speed.EDR);

  private OmniPathLinks() {}

  /** The same fabric with every cable at 100 Gb/s. */
  public static Topology atFullRate(Topology topology) {
    Map<Integer, LinkRate> rates =
        IntStream.range(0, topology.portCount())
            .filter(port -> topology.isCabled(port) && !topology.rate(port).equals(FULL))
            .boxed()
            .collect(Collectors.toMap(port -> port, _ -> FULL));
    return topology.withLinks(new BitSet(), rates);
  }

  /**
   * Generates a shape, whose cables are Omni-Path's unless it asks for others, which is refused.
   */
  public static Topology generate(CreateFabricRequest request) {
    CreateFabricRequest.Builder shape = request.toBuilder();
    if (request.hasRailOptimized() && request.getRailOptimized().getSpeed().isEmpty()) {
      shape.getRailOptimizedBuilder().setSpeed(FULL.speed().name());
    }
    Topology topology = Generators.generate(shape.build());
    IntStream.range(0, topology.portCount())
        .filter(topology::isCabled)
        .forEach(port -> check(topology.rate(port)));
    return topology;
  }

  public static void check(LinkRate rate) {
    if (rate.speed() != FULL.speed() || rate.lanes() > FULL.lanes()) {
      throw ApiException.invalidArgument(
          "INVALID_RATE",
          "Omni-Path has no %s cable. Use the speed EDR, and a width of at most 4X."
              .formatted(rate));
    }
  }
}
