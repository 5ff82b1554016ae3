package dev.weft.device.cxgb3;

import dev.weft.api.internal.v1.Cpl;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.Tcb;
import dev.weft.device.iwarp.TcpRules;
import dev.weft.device.iwarp.TcpStream;
import dev.weft.wire.ethernet.T3Mtus;

/** The chip's TCB: one connection's next hop and segment size, and how far its end has come. */
final class ControlBlock implements TcpRules {
  /** In place of an L2T index: no host has given it one, and it keeps the next hop that it had. */
  static final int UNBOUND = 0;

  final TcpStream stream;
  int l2tIndex;
  boolean noReset;
  boolean finSent;
  boolean finReceived;

  private final Cxgb3Engine engine;
  private final boolean timestamps;
  private int mtuIndex;
  private int segmentSize = UNLIMITED;

  ControlBlock(Cxgb3Engine engine, TcpStream stream, Tcb asked) {
    this.engine = engine;
    this.stream = stream;
    l2tIndex = asked.getL2TIndex();
    mtuIndex = asked.getMtuIndex();
    timestamps = asked.getTimestamps();
    stream.follow(this);
  }

  Tcb view() {
    return Tcb.newBuilder()
        .setL2TIndex(l2tIndex)
        .setMtuIndex(mtuIndex)
        .setTimestamps(timestamps)
        .build();
  }

  @Override
  public int announcedMss() {
    return T3Mtus.segmentSize(mtuIndex, false);
  }

  @Override
  public void onEstablished(int mtu) {
    mtuIndex = Math.min(mtuIndex, T3Mtus.indexFor(mtu));
    segmentSize = T3Mtus.segmentSize(mtuIndex, timestamps);
  }

  @Override
  public int segmentSize() {
    return segmentSize;
  }

  @Override
  public boolean reachesPeer() {
    return l2tIndex == UNBOUND || engine.addresses(l2tIndex, stream.ends().peerAddress());
  }

  @Override
  public void onStall() {
    if (segmentSize != UNLIMITED) { // Before that, the host may not know the TID.
      engine.tellHost(
          stream.tid(), DeviceMessage.newBuilder().setAbortReqRss(Cpl.Status.RTX_NEG_ADVICE));
    }
  }

  @Override
  public boolean sendsReset() {
    return !noReset;
  }
}
