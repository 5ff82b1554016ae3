package dev.weft.device.capture;

import dev.weft.device.carrier.Burst;
import dev.weft.device.path.Routes;
import dev.weft.wire.pcapng.Erf;
import dev.weft.wire.pcapng.Pcapng;

/** Records a fabric's packets just as they are, each under an ERF header. */
final class ErfTap implements Tap, Routes.PacketTap {
  private final Routes routes;
  private final int type;
  private final PacketSink sink;
  private final byte[] record = new byte[Erf.HEADER_LENGTH + Burst.MAX_PACKET];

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
    Erf.putHeader(record, type, sink.epochMicros(), length);
    System.arraycopy(bytes, start, record, Erf.HEADER_LENGTH, length);
    sink.add(outbound, record, Erf.HEADER_LENGTH + length, Erf.HEADER_LENGTH + length, "");
  }
}
