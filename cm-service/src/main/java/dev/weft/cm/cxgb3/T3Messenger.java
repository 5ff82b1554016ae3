package dev.weft.cm.cxgb3;

import static java.util.Objects.requireNonNull;

import dev.weft.api.internal.v1.Cpl;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.Tcb;
import dev.weft.api.v1.TidEntry;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Failures;
import dev.weft.cm.connection.Messenger;
import dev.weft.cm.connection.Registry;
import dev.weft.cm.tid.Demultiplexer;
import dev.weft.kit.error.ApiException;
import dev.weft.wire.ethernet.T3Mtus;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One endpoint's way to a T3: through its next hop, and with the chip's habits taken out. */
final class T3Messenger extends Messenger {
  private final T3Device t3;
  private final Registry registry;
  private final List<Outbound> waiting = new ArrayList<>(0);
  private L2Table.@Nullable Entry hop;
  private @Nullable Tcb established;

  /** The chip has been told which connection this is. */
  private boolean named;

  private boolean openUnsent;
  private boolean abortRequestNoted;
  private boolean abortReplyNoted;
  private boolean abortedByPeer;
  private boolean abortFinished;
  private boolean finSent;
  private boolean finReceived;

  /** It has had a message that the chip never sent, so it cannot tell what the chip holds. */
  private boolean misled;

  private int frameBytes;

  T3Messenger(T3Device t3, ConnectionRecord record, Registry registry) {
    super(t3.device, record, registry.timers());
    this.t3 = t3;
    this.registry = registry;
  }

  @Override
  protected void admit() {
    // Other programs may listen on a host address.
    if (!device.adapter().getOnHost() && peer().equals(record.fields().getLocalAddress())) {
      throw ApiException.failedPrecondition(
              "LOOPBACK_UNSUPPORTED",
              "A cxgb3 cannot connect to its own address. Connect to another adapter.")
          .withErrno("ENOSYS");
    }
    IwchClient.checkAtidReserve(device);
    if (!takeHop()) {
      throw ApiException.resourceExhausted(
              "L2T_FULL",
              "All %d next hops of %s are in use. Close every connection to one peer first."
                  .formatted(L2Table.SIZE - 1, device.adapter().getName()))
          .withErrno("ENOMEM");
    }
  }

  /** The L2T is new, and so the chip must be told the connection's place in it. */
  @Override
  protected void adopted(int tid) {
    named = true;
    if (takeHop()) {
      send(tid, HostMessage.newBuilder().setSetTcbField(tcb()), "");
    }
  }

  @Override
  protected void send(int tid, HostMessage.Builder message, String detail) {
    var outbound = new Outbound(tid, message, detail);
    switch (message.getCplCase()) {
      case ACT_OPEN_REQ -> {
        openUnsent = true;
        message.getActOpenReqBuilder().setTcb(tcb());
        outbound.route();
      }
      case PASS_ACCEPT_RPL -> {
        var _ = takeHop(); // The client has seen that there is room.
        message.getPassAcceptRplBuilder().setTcb(tcb());
        outbound.route();
      }
      case SET_TCB_FIELD, TX_DATA, CLOSE_CON_REQ, ABORT_REQ -> outbound.route();
      case TID_RELEASE -> {
        if (!freedByChip()) {
          outbound.send();
        }
      }
      default -> outbound.send();
    }
  }

  @Override
  protected boolean withdraw() {
    if (hop != null) {
      waiting.forEach(hop::withdraw);
    }
    waiting.clear();
    return openUnsent;
  }

  @Override
  protected void close() {
    var _ = withdraw();
    if (hop != null) {
      hop.release();
      hop = null;
    }
  }

  /** Sees a message before the endpoint does, and says whether the endpoint should. */
  boolean passes(DeviceMessage message) {
    if (message.hasTcb()) {
      established = message.getTcb();
    }
    switch (message.getCplCase()) {
      case ABORT_REQ_RSS -> {
        return passesAbortRequest(message);
      }
      case ABORT_RPL_RSS -> {
        // A chip that no longer has the TID answers once, with an error.
        abortFinished = abortReplyNoted || message.getAbortRplRss() == Cpl.Status.GENERAL;
        abortReplyNoted = !abortFinished;
        return abortFinished || noted(message, "the first of two");
      }
      case SET_TCB_RPL -> {
        t3.consume(message);
        return noted(message, "");
      }
      case PEER_CLOSE -> finReceived = true;
      case CLOSE_CON_RPL -> finSent |= message.getCloseConRpl() == Cpl.Status.NONE;
      case RX_DATA -> frameBytes += message.getRxData().size();
      default -> {}
    }
    return true;
  }

  /** Its ACT_OPEN_REQ waits for its neighbour, so the chip knows nothing of it. */
  boolean openIsQueued() {
    return openUnsent;
  }

  void mislead() {
    misled = true;
  }

  boolean abortedByPeer() {
    return abortedByPeer;
  }

  /** How much of the peer's MPA frame has come. */
  int frameBytes() {
    return frameBytes;
  }

  void describe(TidEntry.Builder view) {
    view.setContext(record.name());
    if (hop != null) {
      view.setL2TIndex(hop.index);
    }
    if (established != null) {
      view.setMtuIndex(established.getMtuIndex())
          .setSegmentSize(
              T3Mtus.segmentSize(established.getMtuIndex(), established.getTimestamps()));
    }
  }

  private boolean passesAbortRequest(DeviceMessage message) {
    if (Demultiplexer.isNegativeAdvice(message)) {
      if (hop != null) {
        hop.neighbour.probe();
      }
      return noted(message, message.getAbortReqRss().name());
    }
    boolean second = abortRequestNoted;
    abortRequestNoted = !second;
    abortedByPeer |= second;
    return second || noted(message, "the first of two");
  }

  /** Traces a message that goes no further. */
  private boolean noted(DeviceMessage message, String detail) {
    received(message.getCplCase(), detail);
    return false;
  }

  /** A T3A frees a TID with the connection's last message. */
  private boolean freedByChip() {
    return t3.isT3a() && !misled && (abortFinished || abortedByPeer || (finSent && finReceived));
  }

  private boolean takeHop() {
    hop = t3.l2t.get(t3.neighbours.get(peer()));
    return hop != null;
  }

  private Tcb tcb() {
    return t3.tcb(requireNonNull(hop));
  }

  private String peer() {
    return record.fields().getPeerAddress();
  }

  private final class Outbound implements L2Table.Waiter {
    private final int tid;
    private final HostMessage.Builder message;
    private final String detail;

    Outbound(int tid, HostMessage.Builder message, String detail) {
      this.tid = tid;
      this.message = message;
      this.detail = detail;
    }

    void route() {
      if (hop == null) {
        send();
      } else {
        waiting.add(this);
        hop.send(this);
      }
    }

    @Override
    public void send() {
      waiting.remove(this);
      if (named) {
        message.setConnection(record.name());
      }
      named |= message.hasActOpenReq() || message.hasPassAcceptRpl();
      openUnsent &= !message.hasActOpenReq();
      T3Messenger.super.send(tid, message, message.getNoRst() ? "NO_RST" : detail);
    }

    @Override
    public void fail() {
      if (!waiting.remove(this)) {
        return; // An earlier message's failure has ended the endpoint.
      }
      if (message.hasAbortReq()) {
        message.setNoRst(true);
        send();
      } else if (message.hasActOpenReq() || message.hasPassAcceptRpl()) {
        registry.abort(record, Failures.unreachable(peer() + ":" + record.fields().getPeerPort()));
      }
    }
  }
}
