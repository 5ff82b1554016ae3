package dev.weft.fabric.background;

import static dev.weft.fabric.topology.Topology.NONE;

/**
 * What many ports send to one host, summed for each switch port on the way. Routes to one host
 * never part once they have met, so each switch is looked at once, however many of them cross it.
 */
final class Inflow {
  /** Takes the sums for a port by which a switch sends. */
  interface Sink {
    void accept(int port, int flows, double rate);
  }

  private final Routes routes;

  // By switch.
  private final long[] mark; // The visit's number, plus one if the switch delivers.
  private final int[] exit;
  private final int[] flows;
  private final double[] rates; // Sums of whole words stay exact.

  private final int[] order; // The switches that deliver, each after its next hop.
  private final int[] path;
  private int count;
  private long visit;
  private int destination;
  private int lid;

  Inflow(Routes routes) {
    this.routes = routes;
    int nodes = routes.active.nodes().count();
    mark = new long[nodes];
    exit = new int[nodes];
    flows = new int[nodes];
    rates = new double[nodes];
    order = new int[nodes];
    path = new int[nodes];
  }

  /** Starts again, for a host's port. */
  void aimAt(int port) {
    destination = port;
    lid = routes.active.lid(port);
    visit += 2;
    count = 0;
  }

  /** Adds flows from a host's port and their total rate, or returns false if they do not arrive. */
  boolean add(int source, int flowCount, double rate) {
    boolean arrives = follow(source);
    int first = routes.switchBeyond(source);
    if (arrives && first != NONE) {
      flows[first] += flowCount;
      rates[first] += rate;
    }
    return arrives;
  }

  /** Gives the sums, once all flows are added. */
  void drainTo(Sink sink) {
    while (count > 0) {
      int node = order[--count];
      sink.accept(exit[node], flows[node], rates[node]);
      int next = routes.switchBeyond(exit[node]);
      if (next != NONE) {
        flows[next] += flows[node];
        rates[next] += rates[node];
      }
    }
  }

  private boolean follow(int source) {
    int length = 0;
    int out = source;
    int at;
    while ((at = routes.switchBeyond(out)) != NONE && mark[at] < visit) {
      mark[at] = visit;
      path[length++] = at;
      out = routes.exit(at, lid);
      exit[at] = out;
      if (out == NONE) {
        return false;
      }
    }
    boolean arrives = at == NONE ? routes.active.peer(out) == destination : mark[at] > visit;
    while (arrives && length > 0) {
      int node = path[--length];
      mark[node] = visit + 1;
      flows[node] = 0;
      rates[node] = 0;
      order[count++] = node;
    }
    return arrives;
  }
}
