package dev.weft.it.sim;

import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.Model;
import dev.weft.device.worker.AdapterModel;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** What a seed decides for a whole run. Every later choice comes from the same source. */
final class Scenario {
  enum Weather {
    CLEAR,
    /** Faults that default settings must ride out. */
    MILD,
    /** Heavy faults and cuts, under which anything may fail but nothing may go wrong. */
    HARSH
  }

  /** InfiniBand's transport does its own recovery, so its models come up more often. */
  private static final List<Model> MODELS =
      Stream.of(AdapterModel.values())
          .map(AdapterModel::describe)
          .flatMap(
              model ->
                  Collections.nCopies(model.getTransport() == Model.Transport.IWARP ? 1 : 3, model)
                      .stream())
          .toList();

  final Random random;
  final Model model;
  final Weather weather;
  final int mtu;

  /** The time over which the users act and the faults last. */
  final long spanNanos;

  /** Some reads and writes take several windows, or several TID RDMA segments. */
  final boolean bulky;

  /** The connection manager loses its stream to a worker, and opens another. */
  final boolean reattaches;

  /** The TID tables are so small that they fill. */
  final boolean fewTids;

  /** What LIDs count from. On Omni-Path, those past 16 bits take 16B headers. */
  final int lidBase;

  /** The room in each receive. */
  final int maxSend;

  Scenario(long seed) {
    random = new Random(new SplittableRandom(seed).nextLong()); // Near seeds must not start alike.
    model = MODELS.get(random.nextInt(MODELS.size()));
    weather = oneOf(Weather.CLEAR, Weather.MILD, Weather.MILD, Weather.HARSH, Weather.HARSH);
    bulky = oneIn(isOmniPath() ? 3 : 16);
    if (isIwarp()) {
      mtu = oneOf(576, 1_500, 9_000);
    } else if (isOmniPath() && (bulky || oneIn(2))) {
      mtu = oneOf(4_096, 8_192);
    } else {
      mtu = oneOf(256, 512, 1_024, 2_048, 4_096);
    }
    spanNanos = oneOf(200 * Clock.MICRO, 5 * Clock.MILLI, 200 * Clock.MILLI, 10 * Clock.SECOND);
    reattaches = oneIn(16);
    fewTids = oneIn(12);
    lidBase = isOmniPath() && !bulky && oneIn(4) ? 0x10000 : 0;
    maxSend = Math.min(oneOf(1, 3, 6) * mtu, 12_000);
  }

  boolean isIwarp() {
    return model.getTransport() == Model.Transport.IWARP;
  }

  boolean is(AdapterModel kind) {
    return model.getName().equals(kind.describe().getName());
  }

  /** Says whether nothing but a user can keep a connection from coming up, or from closing. */
  boolean connectsSurely() {
    return weather != Weather.HARSH && !reattaches && !fewTids;
  }

  boolean isOmniPath() {
    return model.getLinkLayer() == Fabric.LinkLayer.OMNI_PATH;
  }

  /** Its bulk is meant to go as TID RDMA. */
  boolean favoursTidRdma() {
    return isOmniPath() && bulky;
  }

  boolean isEthernet() {
    return model.getLinkLayer() == Fabric.LinkLayer.ETHERNET;
  }

  boolean oneIn(int odds) {
    return random.nextInt(odds) == 0;
  }

  @SafeVarargs
  final <T> T oneOf(T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  byte[] bytes(int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }

  @Override
  public String toString() {
    return "%s, %s, MTU %d, over %d us%s%s"
        .formatted(
            model.getName(),
            weather,
            mtu,
            spanNanos / Clock.MICRO,
            bulky ? ", bulky" : "",
            reattaches ? ", reattaching" : "");
  }
}
