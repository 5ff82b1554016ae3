package dev.weft.fabric.formats;

import com.google.common.escape.Escaper;
import com.google.common.escape.Escapers;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.resource.Names;
import java.io.IOException;
import java.io.Writer;
import java.util.regex.Pattern;

/** Writes a fabric for Graphviz: a node for each node, and an edge for each cable, up or down. */
public final class DotWriter {
  // In a label, Graphviz expands both backslash sequences and HTML entities.
  private static final Escaper LABEL =
      Escapers.builder()
          .addEscape('\\', "\\\\")
          .addEscape('"', "\\\"")
          .addEscape('&', "&amp;")
          .addEscape('\n', "\\n")
          .build();

  /** What the SVG that Graphviz makes could not hold, or would not show. */
  private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\uFFFE\\uFFFF&&[^\\n]]");

  private DotWriter() {}

  public static void write(String name, Topology cabled, Topology active, Writer out)
      throws IOException {
    NodeTable nodes = cabled.nodes();
    out.write("graph " + quoted(name) + " {\n");
    for (int node = 0; node < nodes.count(); node++) {
      if (nodes.exists(node)) {
        String shape =
            switch (nodes.type(node)) {
              case SWITCH -> "box";
              case CA -> "ellipse";
              default -> "diamond";
            };
        out.write("  " + id(nodes, node) + " [shape=" + shape);
        out.write(", label=" + quoted(nodes.description(node)) + "];\n");
      }
    }
    for (int port = 0; port < cabled.portCount(); port++) {
      if (cabled.peer(port) > port) {
        edge(cabled, active, port, out);
      }
    }
    out.write("}\n");
  }

  private static void edge(Topology cabled, Topology active, int port, Writer out)
      throws IOException {
    // dot draws an edge's tail above its head, so a switch goes first.
    int tail = cabled.onSwitch(port) ? port : cabled.peer(port);
    int head = cabled.peer(tail);
    NodeTable nodes = cabled.nodes();
    out.write("  " + id(nodes, cabled.nodeOf(tail)) + " -- " + id(nodes, cabled.nodeOf(head)));
    out.write(" [taillabel=" + cabled.number(tail) + ", headlabel=" + cabled.number(head));
    out.write(
        active.isCabled(port)
            ? ", tooltip=\"" + active.rate(port) + "\"];\n"
            : ", tooltip=\"down\", style=dashed, color=red];\n");
  }

  private static String id(NodeTable nodes, int node) {
    return '"' + Names.guid(nodes.guid(node)) + '"';
  }

  private static String quoted(String text) {
    return '"' + LABEL.escape(UNPRINTABLE.matcher(text).replaceAll(" ")) + '"';
  }
}
