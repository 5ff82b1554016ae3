package dev.weft.device.capture;

import dev.weft.device.carrier.Burst;
import dev.weft.device.path.Routes;
import dev.weft.wire.pcapng.Pcapng;

/** Records an adapter whose packets are whole Ethernet frames. */
final class EthernetTap implements Tap {
  private final Routes routes;
  private final PacketSink sink;
  private final byte[] frame = new byte[Burst.MAX_PACKET];

  EthernetTap(Routes routes, PacketSink sink) {
    this.routes = routes;
    this.sink = sink;
  }

  @Override
  public int linkType() {
    return Pcapng.ETHERNET;
  }

  @Override
  public void attach() {
    routes.setTap(
        (outbound, bytes, start, length) -> {
          System.arraycopy(bytes, start, frame, 0, length);
          sink.add(outbound, frame, length, length, "");
        });
  }

  @Override
  public void detach() {
    routes.setTap(null);
  }
}
