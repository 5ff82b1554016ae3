package dev.weft.fabric.background;

import dev.weft.fabric.topology.Topology;

/** One host's part in one workload. */
final class Sender {
  final int port;
  final int demandLink;

  /** Its flows that arrive. */
  int flows;

  /** The rate that each would have if only this host's port and demands held it back. */
  double offer;

  Sender(int port, int demandLink) {
    this.port = port;
    this.demandLink = demandLink;
  }

  void start(Links links, int arriving) {
    flows = arriving;
    links.rising[port] += flows;
    if (demandLink != Topology.NONE) {
      links.rising[demandLink] = flows;
    }
  }

  void fix(Links links, int fixed, long totalRate) {
    links.fix(port, fixed, totalRate);
    links.fix(demandLink, fixed, totalRate);
  }
}
