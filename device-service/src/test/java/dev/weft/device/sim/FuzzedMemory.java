package dev.weft.device.sim;

import dev.weft.api.v1.Mr;
import dev.weft.device.memory.Rights;
import java.util.Arrays;
import java.util.List;

/** The regions that a fuzzed peer aims at. */
final class FuzzedMemory {
  private FuzzedMemory() {}

  /** Open to the peer; local, with work posted on its middle; and of another PD. */
  static List<Mr> regionsOf(End end, int size) {
    end.verbs.createPd("other");
    return List.of(
        end.mr(size, "", Rights.flags(-1)),
        end.mr(size, "", Rights.flags(Rights.LOCAL_WRITE)),
        end.mr(size, "other", Rights.flags(-1)));
  }

  /** Checks that the peer has reached only the first region, and the middle of the second. */
  static void requireConfined(End end, List<Mr> regions, int middleStart, int middleEnd) {
    byte[] local = end.read(regions.get(1));
    byte[] zeros = new byte[local.length];
    Arrays.fill(local, middleStart, middleEnd, (byte) 0);
    require(Arrays.equals(local, zeros), "bytes outside the posted buffers changed");
    require(Arrays.equals(end.read(regions.get(2)), zeros), "another PD's bytes changed");
  }

  static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new AssertionError(otherwise);
    }
  }
}
