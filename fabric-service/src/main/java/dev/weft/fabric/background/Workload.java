package dev.weft.fabric.background;

import com.google.common.primitives.ImmutableIntArray;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.Traffic.Pattern;
import dev.weft.fabric.topology.NodeTable;
import java.util.Comparator;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Who sends to whom.
 *
 * @param chosen node indexes; empty for all the hosts that the fabric has at the time
 * @param target the node that an incast sends to, or NONE
 * @param demandWords the most that a host sends in a second; 0 for no limit
 */
public record Workload(
    Pattern pattern, ImmutableIntArray chosen, int target, long demandWords, long seed) {

  public long flowCount(NodeTable nodes) {
    return flowCount((int) unordered(nodes).count());
  }

  /** The nodes that send, in the order of their ring or permutation. */
  int[] senders(NodeTable nodes) {
    if (pattern != Pattern.PERMUTATION) {
      return unordered(nodes).toArray();
    }
    // Each host draws its own place, so one that comes or goes changes only its neighbour's flow.
    long salt = new SplittableRandom(seed).nextLong();
    return unordered(nodes)
        .boxed()
        .sorted(
            Comparator.comparingLong(n -> new SplittableRandom(salt ^ nodes.guid(n)).nextLong()))
        .mapToInt(Integer::intValue)
        .toArray();
  }

  /** The node that one of the senders sends to, in any pattern but all-to-all. */
  int receiver(int[] senders, int index) {
    return pattern == Pattern.INCAST ? target : senders[(index + 1) % senders.length];
  }

  long flowCount(int senders) {
    return switch (pattern) {
      case INCAST -> senders;
      case ALL_TO_ALL -> senders * (senders - 1L);
      default -> senders < 2 ? 0 : senders;
    };
  }

  private IntStream unordered(NodeTable nodes) {
    return (chosen.isEmpty() ? allHosts(nodes) : chosen.stream()).filter(node -> node != target);
  }

  public static IntStream allHosts(NodeTable nodes) {
    return IntStream.range(0, nodes.count())
        .filter(node -> nodes.type(node) == Node.Type.CA && !nodes.isAggregationNode(node));
  }
}
