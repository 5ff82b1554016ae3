package dev.weft.device.hfi1;

import dev.weft.api.v1.Hfi1;

/** What one QP, or a whole adapter, has sent by PIO and by SDMA. */
final class SendCounts {
  private long pioPackets;
  private long sdmaPackets;
  private long pioWaits;
  private long sdmaWaits;
  private long pioDrains;

  void packet(boolean pio, boolean afterPio) {
    pioPackets += pio ? 1 : 0;
    sdmaPackets += pio ? 0 : 1;
    pioDrains += !pio && afterPio ? 1 : 0;
  }

  void slept(boolean pio) {
    pioWaits += pio ? 1 : 0;
    sdmaWaits += pio ? 0 : 1;
  }

  Hfi1.SendPath view() {
    return Hfi1.SendPath.newBuilder()
        .setPioPackets(pioPackets)
        .setSdmaPackets(sdmaPackets)
        .setPioWaits(pioWaits)
        .setSdmaWaits(sdmaWaits)
        .setPioDrains(pioDrains)
        .build();
  }
}
