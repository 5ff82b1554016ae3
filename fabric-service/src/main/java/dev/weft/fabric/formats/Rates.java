package dev.weft.fabric.formats;

import static dev.weft.fabric.topology.LinkRate.LANES_OF_BIT;

import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.Speed;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Link rates as the tools spell them. */
final class Rates {
  /** The rate of a link for which a file gives none, as in ibsim. */
  static final LinkRate ASSUMED = new LinkRate(4, Speed.SDR);

  private static final Map<String, LinkRate> BY_NAME = new HashMap<>();

  static {
    for (int lanes : LANES_OF_BIT) {
      for (Speed speed : Speed.values()) {
        var rate = new LinkRate(lanes, speed);
        BY_NAME.put(lanes + "x" + speed, rate);
        BY_NAME.put(lanes + "X" + speed, rate);
      }
    }
  }

  private Rates() {}

  /** Reads a rate such as {@code 4xEDR}. Gives null for one that the tool could not name. */
  static @Nullable LinkRate named(int line, String name) {
    LinkRate rate = BY_NAME.get(name);
    if (rate == null && !name.contains("??") && !name.contains("undefined")) {
      throw Findings.cutOff(
          line, Findings.quote(name) + " is not a width and a speed from 1xSDR to 12xXDR.");
    }
    return rate;
  }

  /**
   * Applies ibsim's {@code w=}. Its examples give 1, 4 and 12 as lanes; anything else is a mask, of
   * which the widest counts.
   */
  static LinkRate withWidth(int line, LinkRate rate, long width) {
    if (width < 1 || width >= 1 << LANES_OF_BIT.size()) {
      throw Findings.refusal(line, "A width is 1, 4 or 12, or a mask up to 31, not " + width + ".");
    }
    int lanes = 0;
    for (int bit = 0; bit < LANES_OF_BIT.size(); bit++) {
      lanes = Math.max(lanes, (int) (width >> bit & 1) * LANES_OF_BIT.get(bit));
    }
    return new LinkRate(width == 4 ? 4 : lanes, rate.speed());
  }

  /** Applies ibsim's {@code s=}: a mask, of which the fastest counts. */
  static LinkRate withSpeed(int line, LinkRate rate, long mask) {
    if (mask < 1 || mask > 7) {
      throw Findings.refusal(
          line, "A speed is 1 (SDR), 2 (DDR), 4 (QDR) or a sum of them, not " + mask + ".");
    }
    return new LinkRate(rate.lanes(), mask >= 4 ? Speed.QDR : mask >= 2 ? Speed.DDR : Speed.SDR);
  }
}
