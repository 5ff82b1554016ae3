package dev.weft.device.capture;

import dev.weft.device.path.Routes;
import dev.weft.wire.ib.OpaFraming;
import dev.weft.wire.pcapng.Erf;

/**
 * Records Omni-Path packets. Wireshark has no decoder for 16B, and shows those as bypass packets.
 */
final class OpaTap extends ErfTap {
  OpaTap(Routes routes, PacketSink sink) {
    super(routes, Erf.OPA_9B, sink);
  }

  @Override
  public void onPacket(boolean outbound, byte[] bytes, int start, int length) {
    if (OpaFraming.is16B(bytes, start, length)) {
      Erf.putBypassPrefix(record, outbound);
      add(Erf.OPA_SNOOP, Erf.BYPASS_PREFIX_LENGTH, outbound, bytes, start, length);
    } else {
      super.onPacket(outbound, bytes, start, length);
    }
  }
}
