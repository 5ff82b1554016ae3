package dev.weft.fabric.counters;

import dev.weft.api.v1.BackgroundCounters;
import dev.weft.api.v1.NarrowPortCounters;
import dev.weft.api.v1.Port;
import dev.weft.api.v1.PortCounters;
import java.time.Instant;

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

  /** A counter's total over the ports from {@code first} to below {@code limit}, up to a top. */
  public long sum(int first, int limit, PortCounter counter, long top) {
    long sum = 0;
    for (int port = first; port < limit; port++) {
      sum = Unsigned.plus(sum, value(port, counter));
    }
    return Unsigned.min(sum, top);
  }

  /** The total of two ports' error counters. */
  public long errors(int port, int other) {
    long sum = 0;
    for (PortCounter counter : PortCounter.ALL) {
      if (!counter.isTraffic()) {
        sum = Unsigned.plus(sum, Unsigned.plus(value(port, counter), value(other, counter)));
      }
    }
    return sum;
  }

  /** The moment at which rising counters are read. */
  public Instant time() {
    return Micros.instant(time);
  }

  /** The part of a value that background traffic has added since it was last cleared or preset. */
  long background(int port, PortCounter counter) {
    int mark = PortRows.mark(counter);
    return mark < PortRows.MARKS
        ? 0
        : state.odometer().value(port, counter, time) - state.rows().of(port)[mark];
  }

  /** Puts a port's counters, in each of their forms, into its message. */
  public void show(int port, Port.Builder view) {
    var wide = PortCounters.newBuilder();
    var narrow = NarrowPortCounters.newBuilder();
    for (PortCounter counter : PortCounter.ALL) {
      long value = value(port, counter);
      if (value != 0) {
        wide.setField(PortCounters.getDescriptor().findFieldByName(counter.field()), value);
      }
      if (counter.narrow(value) != 0) {
        narrow.setField(
            NarrowPortCounters.getDescriptor().findFieldByName(counter.field()),
            (int) counter.narrow(value));
      }
    }
    view.setCounters(wide).setNarrowCounters(narrow);
    Odometer odometer = state.odometer();
    if (odometer.isUsed()) {
      view.setBackground(
          BackgroundCounters.newBuilder()
              .setPortXmitData(background(port, PortCounter.PORT_XMIT_DATA))
              .setPortRcvData(background(port, PortCounter.PORT_RCV_DATA))
              .setPortXmitPkts(background(port, PortCounter.PORT_XMIT_PKTS))
              .setPortRcvPkts(background(port, PortCounter.PORT_RCV_PKTS))
              .setPortXmitWait(background(port, PortCounter.PORT_XMIT_WAIT))
              .setXmitBytesPerSecond(odometer.xmit().rate(port) * PortCounter.OCTETS_PER_WORD)
              .setRcvBytesPerSecond(odometer.rcv().rate(port) * PortCounter.OCTETS_PER_WORD)
              .setXmitWaitPerSecond(odometer.waits().rate(port)));
    }
  }
}
