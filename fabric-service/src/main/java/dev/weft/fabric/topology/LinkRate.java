package dev.weft.fabric.topology;

import com.google.common.collect.Comparators;
import dev.weft.kit.error.ApiException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** A link's width and speed. */
public record LinkRate(int lanes, Speed speed) {
  public static final int BYTES_PER_KILOBIT = 125;

  /** The rate of generated cables: 100 Gb/s. */
  public static final LinkRate GENERATED = new LinkRate(4, Speed.EDR);

  /** The lanes that each bit of PortInfo's width masks stands for, from bit 0. */
  public static final List<Integer> LANES_OF_BIT = List.of(1, 4, 8, 12, 2);

  public long signalKbps() {
    return lanes * speed.signalKbps;
  }

  public long dataKbps() {
    return lanes * speed.dataKbps;
  }

  /** As the API shows it: {@code 4X}. */
  public String width() {
    return lanes + "X";
  }

  /** Its width in PortInfo's masks. */
  public int widthMask() {
    return 1 << LANES_OF_BIT.indexOf(lanes);
  }

  /** As a port's events give it. */
  public Map<String, String> attributes() {
    return Map.of("width", width(), "speed", speed.name());
  }

  /** Takes a width and a speed as users write them. One that is empty stays as it is. */
  public LinkRate with(String width, String speedName) {
    return new LinkRate(
        width.isEmpty() ? lanes : choose("width", width, List.of(1, 2, 4, 8, 12), n -> n + "X"),
        speedName.isEmpty()
            ? speed
            : choose("speed", speedName, Arrays.asList(Speed.values()), Speed::name));
  }

  /** The narrower width and the slower speed of two rates. */
  public LinkRate atMost(LinkRate other) {
    return new LinkRate(Math.min(lanes, other.lanes), Comparators.min(speed, other.speed));
  }

  /** As ibnetdiscover prints it: {@code 4xNDR}. */
  @Override
  public String toString() {
    return lanes + "x" + speed;
  }

  private static <T> T choose(String what, String text, List<T> all, Function<T, String> name) {
    return all.stream()
        .filter(choice -> name.apply(choice).equalsIgnoreCase(text))
        .findFirst()
        .orElseThrow(
            () ->
                ApiException.invalidArgument(
                    "INVALID_RATE",
                    "\"%s\" is not a %s. Use one of %s."
                        .formatted(text, what, all.stream().map(name).toList())));
  }
}
