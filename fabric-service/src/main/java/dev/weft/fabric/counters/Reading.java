package dev.weft.fabric.counters;

import dev.weft.api.v1.PortCounters;

/** A fabric's committed counters at one moment. Values are unsigned, and data is in words. */
public final class Reading {
  private final CounterState state;
  private final long time;

  Reading(CounterState state, long time) {
    this.state = state;
    this.time = time;
  }

  public long value(int port, PortCounter counter) {
    long value = Unsigned.plus(state.rows().of(port)[counter.index()], background(port, counter));
    if (!counter.isTraffic() && !state.ramps().isEmpty()) {
      for (Ramp ramp : state.ramps().get(port)) {
        if (ramp.counter() == counter) {
          value = Unsigned.plus(value, ramp.at(time));
        }
      }
    }
    return value;
  }

  /** The part of a value that background traffic has added since it was last cleared or preset. */
  public long background(int port, PortCounter counter) {
    int mark = PortRows.mark(counter);
    return mark < PortRows.MARKS
        ? 0
        : state.odometer().value(port, counter, time) - state.rows().of(port)[mark];
  }

  public PortCounters counters(int port) {
    var view = PortCounters.newBuilder();
    for (PortCounter counter : PortCounter.ALL) {
      long value = value(port, counter);
      if (value != 0) {
        view.setField(PortCounters.getDescriptor().findFieldByName(counter.field()), value);
      }
    }
    return view.build();
  }
}
