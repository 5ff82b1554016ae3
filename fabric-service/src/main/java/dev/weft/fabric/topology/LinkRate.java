package dev.weft.fabric.topology;

/** A link's width and speed. */
public record LinkRate(int lanes, Speed speed) {
  /** The rate of generated cables: 100 Gb/s. */
  public static final LinkRate GENERATED = new LinkRate(4, Speed.EDR);

  public long signalKbps() {
    return lanes * speed.signalKbps;
  }

  public long dataKbps() {
    return lanes * speed.dataKbps;
  }

  /** As ibnetdiscover prints it: {@code 4xNDR}. */
  @Override
  public String toString() {
    return lanes + "x" + speed;
  }
}
