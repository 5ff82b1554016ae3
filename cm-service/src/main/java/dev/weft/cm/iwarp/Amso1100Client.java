package dev.weft.cm.iwarp;

import dev.weft.api.v1.Connection;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Ending;
import dev.weft.cm.connection.Errno;
import dev.weft.cm.connection.Reason;
import dev.weft.cm.connection.Registry;
import java.util.random.RandomGenerator;

/** The Ammasso 1100's driver, which has errnos of its own for how a connection ends. */
public final class Amso1100Client extends IwarpClient {
  public Amso1100Client(Registry registry, RandomGenerator random) {
    super(registry, random);
  }

  @Override
  protected Ending report(ConnectionRecord record, Ending ending) {
    Reason reason = ending.reason();
    if (record.cameUp()) {
      // Its CLOSE has status 0, even after a reset or a loss.
      boolean lost = reason == Reason.RESET || reason == Reason.TIMED_OUT;
      return lost ? ending.with(Errno.ENOTCONN) : ending;
    }
    // The firmware has one status for a peer that rejects a request and one that resets it.
    boolean active = record.fields().getSide() == Connection.Side.ACTIVE;
    return active && (reason == Reason.REJECTED || reason == Reason.RESET)
        ? ending.with(Errno.ENETRESET)
        : ending;
  }
}
