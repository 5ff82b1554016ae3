package dev.weft.cm.iwarp;

import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.v1.Connection;
import dev.weft.api.v1.Mpa;
import dev.weft.api.v1.QpAttributes;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Ending;
import dev.weft.cm.connection.Errno;
import dev.weft.cm.connection.Messenger;
import dev.weft.cm.connection.Reason;
import dev.weft.cm.connection.Registry;
import dev.weft.cm.connection.Timers;
import dev.weft.cm.tid.Device;
import java.util.random.RandomGenerator;

/** The Ammasso 1100's driver, which has errnos of its own for how a connection ends. */
public final class Amso1100Client extends IwarpClient {
  private final Timers timers;

  public Amso1100Client(Registry registry, RandomGenerator random) {
    super(registry, random);
    timers = registry.timers();
  }

  /** Every new QP has the highest ORD. That is nobody's choice, and more than some peers serve. */
  @Override
  Mpa depthsChosenFor(Device device, QpAttributes qp) {
    Mpa depths = super.depthsChosenFor(device, qp);
    return depths.getOrd() == device.adapter().getModel().getLimits().getMaxQpInitRdAtom()
        ? depths.toBuilder().clearOrd().build()
        : depths;
  }

  /** The firmware is told the QP's depths before it connects. */
  @Override
  protected Messenger newMessenger(Device device, ConnectionRecord record) {
    return new Messenger(device, record, timers) {
      @Override
      protected void send(int tid, HostMessage.Builder message, String detail) {
        if (message.hasActOpenReq() && this.record.endpoint() instanceof IwarpEndpoint end) {
          Negotiation own = end.negotiation();
          message.getActOpenReqBuilder().setIrd(own.ird()).setOrd(own.blindOrd());
        }
        super.send(tid, message, detail);
      }
    };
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
