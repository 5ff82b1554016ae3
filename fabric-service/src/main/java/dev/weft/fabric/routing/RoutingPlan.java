package dev.weft.fabric.routing;

import com.google.common.primitives.ImmutableIntArray;

/**
 * What a reroute needs to know about tables, and cannot read from them.
 *
 * @param switchOrder the switches' nodes, from the top. One that is cut off keeps its place
 * @param freshLoad the routes on the busiest link, when the fabric was last routed from scratch
 */
public record RoutingPlan(ImmutableIntArray switchOrder, int freshLoad) {
  /** The plan of tables that came from elsewhere. */
  static final RoutingPlan NONE = new RoutingPlan(ImmutableIntArray.of(), 0);
}
