package dev.weft.fabric.background;

import java.util.List;

/** One workload's flows while their rates are found. Making it counts them on their links. */
interface Flows {
  List<Sender> senders();

  /** Adds each flow's {@link Sender#offer} to the switch ports that it leaves by. */
  void addOffers(double[] byPort);

  /** Takes from a link whatever it has put off taking. Call it before the link is looked at. */
  default void settle(int link) {}

  /** Fixes the rate of each rising flow on a link. */
  void fix(int link, long rate);

  FlowSummary summary();
}
