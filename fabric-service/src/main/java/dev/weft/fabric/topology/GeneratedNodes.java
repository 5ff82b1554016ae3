package dev.weft.fabric.topology;

import com.google.common.base.Strings;
import dev.weft.api.v1.Node;

/** The names and GUIDs of generated nodes. */
final class GeneratedNodes {
  private static final long FIRST_SWITCH_GUID = 0x0200_0001_0000_0000L;
  private static final long FIRST_HOST_GUID = 0x0200_0002_0000_0000L;

  private GeneratedNodes() {}

  /** A host's GUID is even, which leaves the next one for its port. */
  static NodeInfo host(int index) {
    return host(index, "host" + padded(index, 5) + " HCA-1");
  }

  static NodeInfo host(int index, String description) {
    return NodeInfo.generated(FIRST_HOST_GUID + 2L * index, Node.Type.CA, 1, description);
  }

  /**
   * Makes a switch.
   *
   * @param index its place among all of the fabric's switches
   * @param number its place in its tier
   */
  static NodeInfo switchNode(int index, String tier, int number, int ports) {
    return switchNode(index, tier + padded(number, 4), ports);
  }

  static NodeInfo switchNode(int index, String description, int ports) {
    return NodeInfo.generated(FIRST_SWITCH_GUID + index, Node.Type.SWITCH, ports, description);
  }

  static String padded(int number, int digits) {
    return Strings.padStart(Integer.toString(number), digits, '0');
  }
}
