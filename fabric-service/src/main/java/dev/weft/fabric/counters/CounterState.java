package dev.weft.fabric.counters;

import com.google.common.collect.ImmutableListMultimap;

/**
 * All that a fabric's counters are worked out from, for any time. Immutable.
 *
 * @param ramps by port id
 * @param time when a rate last changed or a counter was last set
 * @param clockLead how far the bank's clock runs ahead of the system's, which has stepped back
 */
record CounterState(
    PortRows rows,
    ImmutableListMultimap<Integer, Ramp> ramps,
    Odometer odometer,
    long time,
    long clockLead) {
  static final CounterState EMPTY =
      new CounterState(PortRows.EMPTY, ImmutableListMultimap.of(), Odometer.UNUSED, 0, 0);
}
