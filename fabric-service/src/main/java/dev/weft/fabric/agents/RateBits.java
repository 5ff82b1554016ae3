package dev.weft.fabric.agents;

import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.Speed;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Widths and speeds as PortInfo's masks. Each list gives what a mask's bits mean, from bit 0. */
final class RateBits {
  static final List<Integer> WIDTHS = LinkRate.LANES_OF_BIT;
  static final List<Speed> SPEEDS = List.of(Speed.SDR, Speed.DDR, Speed.QDR);
  static final List<Speed> EXT_SPEEDS = List.of(Speed.FDR, Speed.EDR, Speed.HDR, Speed.NDR);

  private RateBits() {}

  /** The bits of all that is no greater than a limit. */
  static <T extends Comparable<T>> int upTo(List<T> bits, T limit) {
    int mask = 0;
    for (int bit = 0; bit < bits.size(); bit++) {
      mask |= bits.get(bit).compareTo(limit) <= 0 ? 1 << bit : 0;
    }
    return mask;
  }

  /** A speed that a mask lacks shows as the fastest below it. */
  static int activeSpeed(List<Speed> bits, Speed speed) {
    return Integer.highestOneBit(upTo(bits, speed));
  }

  /** The greatest of what a mask holds. */
  static <T extends Comparable<T>> Optional<T> best(List<T> bits, int mask) {
    return IntStream.range(0, bits.size())
        .filter(bit -> (mask & (1 << bit)) != 0)
        .mapToObj(bits::get)
        .max(Comparator.naturalOrder());
  }
}
