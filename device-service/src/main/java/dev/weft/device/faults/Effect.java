package dev.weft.device.faults;

import dev.weft.api.v1.Fault;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/** One fault as one stream meets it, so that other streams do not change its choices. */
final class Effect {
  final Fault fault;
  final RandomGenerator random;
  private long met;

  Effect(Fault fault) {
    this.fault = fault;
    random = new SplittableRandom(fault.getSeed());
  }

  /** Says whether the next FPDU that it can affect is one to spoil. */
  boolean picks(Fault.Pick pick) {
    return ++met == pick.getNth() || random.nextDouble() < pick.getProbability();
  }
}
