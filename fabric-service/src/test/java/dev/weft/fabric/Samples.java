package dev.weft.fabric;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import com.google.protobuf.ByteString;
import dev.weft.api.v1.Dragonfly;
import dev.weft.api.v1.FatTree;
import dev.weft.api.v1.RailOptimized;
import dev.weft.api.v1.Torus;
import dev.weft.fabric.formats.TopologyFile;
import dev.weft.fabric.topology.Dragonflies;
import dev.weft.fabric.topology.FatTrees;
import dev.weft.fabric.topology.Topology;
import dev.weft.fabric.topology.Tori;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/** Topology files, and a form of a topology that tests can compare. */
public final class Samples {
  /**
   * Two chassis tiers, a router, a dual-port host and LMC 1, as {@code ibnetdiscover -g} prints.
   */
  public static final String GROUPED = resource("made-chassis-router.topo");

  /** The same fabric from {@code ibnetdiscover -f}. */
  public static final String FULL = resource("made-chassis-router-full.topo");

  /** The same fabric from {@code iblinkinfo}. */
  public static final String LINK_INFO = resource("made-chassis-router.iblinkinfo");

  private Samples() {}

  /** A small fabric from each generator, at rates that ibsim knows. */
  public static List<Topology> generated() {
    return List.of(
        FatTrees.generate(fatTree(8, 60).toBuilder().setOversubscription(3).build()),
        FatTrees.generate(
            RailOptimized.newBuilder()
                .setHosts(9)
                .setRadix(8)
                .setSpeed("HDR")
                .setWidth("2X")
                .build()),
        Dragonflies.generate(Dragonfly.newBuilder().setSpeed("FDR").build()),
        Tori.generate(Torus.newBuilder().setSpeed("QDR").setWidth("12X").build()));
  }

  public static TopologyFile read(String text) {
    return TopologyFile.read(ByteString.copyFromUtf8(text));
  }

  public static FatTree fatTree(int radix, int hosts) {
    return FatTree.newBuilder().setRadix(radix).setHosts(hosts).build();
  }

  /** Everything that a topology holds: a line for each node and each port, in order. */
  public static List<String> lines(Topology topology) {
    List<String> lines = new ArrayList<>();
    for (int port = 0; port < topology.portCount(); port++) {
      if (topology.number(port) == 1) {
        lines.add(topology.nodes().info(topology.nodeOf(port)).toString());
      }
      lines.add(
          "%s guid %x lid %d lmc %d %s"
              .formatted(
                  end(topology, port),
                  topology.portGuid(port),
                  topology.lid(port),
                  topology.lmc(port),
                  topology.isCabled(port)
                      ? end(topology, topology.peer(port)) + " " + topology.rate(port)
                      : "down"));
    }
    return lines;
  }

  private static String end(Topology topology, int port) {
    return Long.toHexString(topology.nodes().guid(topology.nodeOf(port)))
        + "/"
        + topology.number(port);
  }

  private static String resource(String name) {
    try {
      return Resources.toString(Resources.getResource("topologies/" + name), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
