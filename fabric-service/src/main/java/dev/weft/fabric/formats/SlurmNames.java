package dev.weft.fabric.formats;

import com.google.common.base.Ascii;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.weft.api.v1.Node;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.kit.resource.Names;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Makes names that Slurm takes out of node descriptions. */
public final class SlurmNames {
  /** Any machine may call itself localhost, and the other two are Slurm's own words. */
  private static final Pattern ADAPTER =
      Pattern.compile("(?!(?i:localhost|all|default)\\s)([A-Za-z0-9][\\w.-]{0,62})\\s+\\S+");

  private static final Pattern MANAGED_SWITCH = Pattern.compile("[^;]*;([^:]+):");
  private static final Pattern ILLEGAL = Pattern.compile("[^\\w-]+");

  /** Leaves room for a GUID within Slurm's 64 characters. */
  private static final int MAX_STEM = 44;

  private SlurmNames() {}

  /** The host of an adapter that is described as {@code node01 mlx5_0}. */
  public static Optional<String> host(NodeTable nodes, int node) {
    Matcher words = ADAPTER.matcher(nodes.description(node).strip());
    return nodes.type(node) == Node.Type.CA && !nodes.isAggregationNode(node) && words.matches()
        ? Optional.of(words.group(1))
        : Optional.empty();
  }

  /** Each switch's name, by node. No stem has a dot, so what follows one makes a name unique. */
  static String[] switches(NodeTable nodes) {
    String[] names = new String[nodes.count()];
    Multiset<String> stems = HashMultiset.create();
    for (int node = 0; node < names.length; node++) {
      names[node] = nodes.isSwitch(node) ? stem(nodes.description(node)) : "";
      stems.add(Ascii.toLowerCase(names[node]));
    }
    for (int node = 0; node < names.length; node++) {
      if (nodes.isSwitch(node) && stems.count(Ascii.toLowerCase(names[node])) > 1) {
        names[node] += "." + Names.guid(nodes.guid(node));
      }
    }
    return names;
  }

  /** The name of a switch that the fabric does not have. */
  static String root(int number) {
    return "root." + number;
  }

  private static String stem(String description) {
    Matcher managed = MANAGED_SWITCH.matcher(description);
    String text = (managed.lookingAt() ? managed.group(1) : description).strip();
    return text.isEmpty()
        ? "switch"
        : Ascii.truncate(ILLEGAL.matcher(text).replaceAll("_"), MAX_STEM, "");
  }
}
