package dev.weft.fabric.agents;

import dev.weft.api.v1.Route;
import dev.weft.fabric.routing.Walk;
import dev.weft.fabric.topology.Topology;
import dev.weft.wire.mad.Mad;
import dev.weft.wire.mad.Smp;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Takes a MAD to its node: by the installed tables, by a directed route, or by both in turn. */
final class MadRouter {
  private MadRouter() {}

  /** Where a request arrives, or null if it or its response would be lost. */
  static @Nullable EndPort deliver(Subnet subnet, EndPort source, int dlid, byte[] mad) {
    if (!subnet.answers(source.port())) {
      return null;
    }
    EndPort at = byLid(subnet, source, dlid, Smp.isSmp(mad));
    if (at != null && Mad.CLASS.get(mad) == Smp.DIRECTED) {
      at = byPath(subnet.active, at, mad);
      if (at != null) {
        at = byLid(subnet, at, Smp.DIRECTED_DLID.get(mad), true);
      }
    }
    return at != null && subnet.answers(at.port()) ? at : null;
  }

  /** The walk from a port to a LID, if the tables also lead back. */
  static @Nullable Walk bothWays(Subnet subnet, int source, int lid) {
    return bothWays(subnet, source, lid, subnet.epoch::walk);
  }

  private static @Nullable Walk bothWays(
      Subnet subnet, int source, int lid, BiFunction<Integer, Integer, Walk> walk) {
    Walk out = walk.apply(source, lid);
    if (out.result() != Route.Result.DELIVERED) {
      return null;
    }
    Walk back = walk.apply(subnet.cabled.portOfLid(lid), subnet.cabled.lid(source));
    return back.result() == Route.Result.DELIVERED ? out : null;
  }

  private static @Nullable EndPort byLid(Subnet subnet, EndPort from, int lid, boolean isSmp) {
    if (lid == Smp.PERMISSIVE_LID || lid == 0) {
      return from;
    }
    Walk walk =
        bothWays(subnet, from.port(), lid, isSmp ? subnet.epoch::walkLinks : subnet.epoch::walk);
    if (walk == null) {
      return null;
    }
    return walk.ports().isEmpty() ? from : entering(subnet.active, walk.ports().getLast());
  }

  private static @Nullable EndPort byPath(Topology active, EndPort from, byte[] mad) {
    int hops = Smp.HOP_COUNT.get(mad);
    if (hops > Smp.MAX_HOPS) {
      return null;
    }
    int at = from.port();
    for (int hop = 1; hop <= hops; hop++) {
      int out = active.nodes().port(active.nodeOf(at), Byte.toUnsignedInt(mad[Smp.PATH + hop]));
      boolean mayLeave = active.onSwitch(at) || (hop == 1 && out == at);
      if (out == Topology.NONE || !mayLeave || !active.isCabled(out)) {
        return null;
      }
      at = active.peer(out);
    }
    return hops == 0 ? from : entering(active, at);
  }

  private static EndPort entering(Topology topology, int port) {
    return new EndPort(port, topology.number(port));
  }
}
