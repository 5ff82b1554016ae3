package dev.weft.device.rc;

import dev.weft.wire.ib.Psn;
import dev.weft.wire.ib.Syndrome;

/** End-to-end flow control: how many messages the peer has offered receives for. */
final class Credits {
  private long begun;

  /** The number, from 1, of the last message that is sure of a receive. */
  private long limit;

  private boolean unlimited;

  /** A message may go one past the limit, since its answer is what brings more credits. */
  boolean allowAnother() {
    return unlimited || begun <= limit;
  }

  void begin(boolean takesReceive) {
    begun++;
    limit += takesReceive ? 0 : 1;
  }

  void take(int syndrome, int msn) {
    unlimited = syndrome == Syndrome.ACK_UNLIMITED;
    if (!unlimited) {
      limit = Math.max(limit, Psn.BITS_24.unwrap(msn, begun) + Syndrome.credits(syndrome));
    }
  }
}
