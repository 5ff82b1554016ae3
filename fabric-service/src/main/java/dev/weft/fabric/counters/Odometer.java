package dev.weft.fabric.counters;

import java.util.Arrays;

/**
 * All that background traffic has put through each port: a base at one start time, and rates that
 * hold until an end. It stands still after that, until it is given the next rates.
 */
record Odometer(Dial xmit, Dial rcv, Dial waits, long start, long end) {
  /** That of a fabric which has had no background traffic. */
  static final Odometer UNUSED = new Odometer(Dial.NONE, Dial.NONE, Dial.NONE, 0, Micros.NEVER);

  /** A full packet: 4,096 octets of payload, with an LRH, a BTH and an ICRC. */
  private static final int PACKET_WORDS = 1_030;

  private static final long MICROS_PER_SECOND = 1_000_000;

  /** One quantity of every port. Ports past the arrays' end have none of it. */
  @SuppressWarnings("ArrayRecordComponent") // Equal only if the arrays are the same ones.
  record Dial(long[] bases, long[] rates) {
    static final Dial NONE = new Dial(new long[0], new long[0]);

    long rate(int port) {
      return port < rates.length ? rates[port] : 0;
    }

    private long after(int port, long micros) {
      if (port >= rates.length) {
        return 0;
      }
      long whole = Unsigned.times(rates[port], micros / MICROS_PER_SECOND);
      long part = rates[port] * (micros % MICROS_PER_SECOND) / MICROS_PER_SECOND;
      return Unsigned.plus(bases[port], Unsigned.plus(whole, part));
    }

    private Dial then(long micros, long[] nextRates) {
      long[] next = new long[nextRates.length];
      Arrays.setAll(next, port -> after(port, micros));
      return new Dial(next, nextRates);
    }

    private Dial zeroed() {
      return new Dial(new long[rates.length], rates);
    }
  }

  boolean isUsed() {
    return xmit.rates.length > 0;
  }

  long value(int port, PortCounter counter, long time) {
    long micros = Math.min(time, end) - start;
    return switch (counter) {
      case PORT_XMIT_DATA -> xmit.after(port, micros);
      case PORT_RCV_DATA -> rcv.after(port, micros);
      case PORT_XMIT_PKTS, PORT_UNICAST_XMIT_PKTS ->
          Long.divideUnsigned(xmit.after(port, micros), PACKET_WORDS);
      case PORT_RCV_PKTS, PORT_UNICAST_RCV_PKTS ->
          Long.divideUnsigned(rcv.after(port, micros), PACKET_WORDS);
      case PORT_XMIT_WAIT -> waits.after(port, micros);
      default -> 0;
    };
  }

  Odometer endingBy(long time) {
    return new Odometer(xmit, rcv, waits, start, Math.min(end, time));
  }

  /** Goes on from this one's end. */
  Odometer then(PortRates rates, long nextEnd) {
    long micros = end - start;
    return new Odometer(
        xmit.then(micros, rates.xmitWords()),
        rcv.then(micros, rates.rcvWords()),
        waits.then(micros, rates.waitTicks()),
        end,
        nextEnd);
  }

  Odometer zeroedAt(long time) {
    return new Odometer(xmit.zeroed(), rcv.zeroed(), waits.zeroed(), Math.min(time, end), end);
  }
}
