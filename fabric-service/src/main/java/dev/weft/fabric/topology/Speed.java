package dev.weft.fabric.topology;

/** A lane's speed, with the signalling and data rates that infiniband_exporter gives it. */
public enum Speed {
  SDR(2_500_000, 2_000_000),
  DDR(5_000_000, 4_000_000),
  QDR(10_000_000, 8_000_000),
  FDR10(10_312_500, 10_000_000),
  FDR(14_062_500, 13_640_000),
  EDR(25_781_250, 25_000_000),
  HDR(50_000_000, 50_000_000),
  NDR(100_000_000, 100_000_000),
  XDR(200_000_000, 200_000_000);

  final long signalKbps;
  final long dataKbps;

  Speed(long signalKbps, long dataKbps) {
    this.signalKbps = signalKbps;
    this.dataKbps = dataKbps;
  }
}
