package dev.weft.device.path;

import com.google.protobuf.Duration;
import dev.weft.api.internal.v1.Impairment;
import dev.weft.api.internal.v1.Path;
import dev.weft.api.v1.Fault;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * One packet fault as one route meets it. Its choices follow from the fault's seed, the route's
 * ports and the number of packets before, so other traffic does not change them.
 */
final class Hazard {
  private static final long MIN_HOLD_BACK_NANOS = 200_000;
  private static final long MAX_HOLD_BACK_NANOS = 2_000_000;
  private static final Fault.Chance ALWAYS = Fault.Chance.newBuilder().setProbability(1).build();

  final Fault.KindCase kind;
  final int hop;
  private final Fault fault;
  private final Fault.Chance chance;
  private final RandomGenerator random;
  private long candidates;

  /** Takes up the choices of the same fault on the route's previous path, if it was there. */
  Hazard(Impairment impairment, Path path, @Nullable Hazard earlier) {
    fault = impairment.getFault();
    kind = fault.getKindCase();
    hop = impairment.getHop();
    chance =
        switch (kind) {
          case DROP -> fault.getDrop();
          case DUPLICATE -> fault.getDuplicate();
          case REORDER -> fault.getReorder();
          case CORRUPT -> fault.getCorrupt();
          case CONGESTION -> fault.getCongestion();
          default -> ALWAYS;
        };
    candidates = earlier == null ? 0 : earlier.candidates;
    int place =
        Objects.hash(
            kind.getNumber(),
            path.getPortIds(0),
            path.getPortIds(hop),
            path.getPortIdsList().getLast());
    random =
        earlier != null
            ? earlier.random
            : new SplittableRandom(fault.getSeed() ^ ((long) place << 32));
  }

  boolean picksNext(int opcode) {
    if (chance.hasOpcode() && chance.getOpcode() != opcode) {
      return false;
    }
    candidates++;
    return (chance.getNth() == 0 || chance.getNth() == candidates)
        && random.nextDouble() < chance.getProbability();
  }

  long delayNanos() {
    Fault.Delay delay = fault.getDelay();
    return nanos(delay.getLatency()) + random.nextLong(nanos(delay.getJitter()) + 1);
  }

  /** It is 0 for any fault but a delay. */
  long longestDelayNanos() {
    return nanos(fault.getDelay().getLatency()) + nanos(fault.getDelay().getJitter());
  }

  /** How long a reordered packet lets others pass. */
  long holdBackNanos() {
    return random.nextLong(MIN_HOLD_BACK_NANOS, MAX_HOLD_BACK_NANOS);
  }

  /** Returns a copy with one bit flipped. */
  byte[] damage(byte[] packet) {
    byte[] damaged = packet.clone();
    int bit = random.nextInt(packet.length * Byte.SIZE);
    damaged[bit / Byte.SIZE] ^= (byte) (1 << (bit % Byte.SIZE));
    return damaged;
  }

  private static long nanos(Duration duration) {
    return TimeUnit.SECONDS.toNanos(duration.getSeconds()) + duration.getNanos();
  }
}
