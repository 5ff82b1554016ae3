package dev.weft.device.capture;

import dev.weft.device.carrier.Burst;
import dev.weft.device.path.Routes;
import dev.weft.wire.pcapng.Erf;
import dev.weft.wire.pcapng.Pcapng;

/** Records a fabric's packets just as they are, each under an ERF header. */
class ErfTap implements Tap, Routes.PacketTap {
  private final Routes routes;
  private final int type;
  private final PacketSink sink;
  final byte[] record = new byte[Erf.HEADER_LENGTH + Erf.BYPASS_PREFIX_LENGTH + Burst.MAX_PACKET];

  ErfTap(Routes routes, int type, PacketSink sink) {
    this.routes = routes;
    this.type = type;
    this.sink = sink;
  }

  @Override
  public int linkType() {
    return Pcapng.ERF;
  }

  @Override
  public void attach() {
    routes.setTap(this);
  }

  @Override
  public void detach() {
    routes.setTap(null);
  }

  @Override
  public void onPacket(boolean outbound, byte[] bytes, int start, int length) {
    add(type, 0, outbound, bytes, start, length);
  }

  /** Records a packet after a prefix that is already in place. */
  final void add(int erfType, int prefix, boolean outbound, byte[] bytes, int start, int length) {
    int whole = Erf.HEADER_LENGTH + prefix + length;
    Erf.putHeader(record, erfType, sink.epochMicros(), prefix + length);
    System.arraycopy(bytes, start, record, whole - length, length);
    sink.add(outbound, record, whole, whole, "");
  }
}
