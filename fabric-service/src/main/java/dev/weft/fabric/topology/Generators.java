package dev.weft.fabric.topology;

import dev.weft.api.v1.CreateFabricRequest;

/** Picks the generator that a request names. */
public final class Generators {
  private Generators() {}

  /** Generates a topology, or refuses a shape that cannot be built. */
  public static Topology generate(CreateFabricRequest request) {
    return switch (request.getGeneratorCase()) {
      case FAT_TREE -> FatTrees.generate(request.getFatTree());
      case RAIL_OPTIMIZED -> FatTrees.generate(request.getRailOptimized());
      case DRAGONFLY -> Dragonflies.generate(request.getDragonfly());
      case TORUS -> Tori.generate(request.getTorus());
      case GENERATOR_NOT_SET -> throw new IllegalArgumentException("validation requires a shape");
    };
  }
}
