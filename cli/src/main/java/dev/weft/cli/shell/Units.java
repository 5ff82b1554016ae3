package dev.weft.cli.shell;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/** Times, sizes and rates, as people type and read them. */
public final class Units {
  private static final String NUMBER = "(\\d{1,20}(?:\\.\\d{1,12})?|\\.\\d{1,12})";
  private static final String PREFIXED = NUMBER + " ?(?:([kKmMgGtT])(i)?)?";
  private static final Pattern TIME = Pattern.compile(NUMBER + " ?(ns|us|ms|s|m|h|d) ?");
  private static final Pattern COUNT = Pattern.compile(PREFIXED);
  private static final Pattern SIZE = Pattern.compile(PREFIXED + "[bB]?");
  private static final Pattern RATE = Pattern.compile(PREFIXED + "(?:(B|b|bit)(?:/s|ps)?)?");
  private static final Map<String, Long> NANOS =
      Map.of(
          "ns", 1L,
          "us", 1_000L,
          "ms", 1_000_000L,
          "s", 1_000_000_000L,
          "m", 60_000_000_000L,
          "h", 3_600_000_000_000L,
          "d", 86_400_000_000_000L);

  private Units() {}

  /** Reads {@code 250ms} or {@code 1h30m}. A bare number is seconds. */
  public static Duration duration(String text) {
    String rest = text.matches(NUMBER) ? text + "s" : text;
    BigDecimal nanos = BigDecimal.ZERO;
    do {
      Matcher part = TIME.matcher(rest);
      if (!part.lookingAt()) {
        throw bad(text, "a time such as 250ms, 30s or 1h30m");
      }
      nanos = nanos.add(times(part, BigDecimal.valueOf(NANOS.getOrDefault(part.group(2), 1L))));
      rest = rest.substring(part.end());
    } while (!rest.isEmpty());
    if (nanos.toBigInteger().bitLength() >= Long.SIZE) {
      throw bad(text, "a time of less than 292 years");
    }
    return Duration.ofNanos(nanos.longValue());
  }

  /** Reads a whole number, in which {@code k} is 1,000. */
  public static BigDecimal count(String text) {
    Matcher match = match(COUNT, text, "a whole number such as 128 or 10k");
    return whole(text, scaled(match, 1000));
  }

  /** Reads bytes, in which {@code K} is 1,024. */
  public static BigDecimal size(String text) {
    return whole(text, scaled(match(SIZE, text, "a size such as 4096, 64K or 1.5MiB"), 1024));
  }

  /** Reads a rate, and gives it in units of so many bits. One that names no unit is in those. */
  public static BigDecimal rate(String text, int unitBits) {
    Matcher match = match(RATE, text, "a rate such as 100Gb/s or 5MB/s");
    int bits = match.group(4) == null ? unitBits : match.group(4).equals("B") ? Byte.SIZE : 1;
    return scaled(match, 1000)
        .multiply(BigDecimal.valueOf(bits))
        .divide(BigDecimal.valueOf(unitBits), 0, RoundingMode.UP);
  }

  /** Reads {@code 0.01}, {@code 1e-2} or {@code 1%}. */
  public static double fraction(String text) {
    if (!text.matches(NUMBER + "([eE]-?\\d{1,2})?%?")) {
      throw bad(text, "a number such as 0.01 or 1%");
    }
    return new BigDecimal(text.replace("%", ""))
        .movePointLeft(text.endsWith("%") ? 2 : 0)
        .doubleValue();
  }

  /** Writes a duration as the API takes it. */
  public static String seconds(Duration time) {
    return BigDecimal.valueOf(time.toNanos(), 9).toPlainString() + "s";
  }

  public static String showBytes(double bytes) {
    return show(bytes, 1024, List.of("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"));
  }

  public static String showRate(double bytesPerSecond) {
    return show(
        bytesPerSecond * Byte.SIZE, 1000, List.of("b/s", "kb/s", "Mb/s", "Gb/s", "Tb/s", "Pb/s"));
  }

  /** Shows one of the API's durations. */
  public static String showDuration(String seconds) {
    return seconds.isEmpty()
        ? ""
        : show((double) duration(seconds).toNanos(), 1000, List.of("ns", "us", "ms", "s"));
  }

  /** Shows one of the API's times, in this machine's zone. */
  public static String showTime(String time) {
    return time.isEmpty()
        ? ""
        : DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSS", Locale.ROOT)
            .format(Instant.parse(time).atZone(ZoneId.systemDefault()));
  }

  private static String show(double amount, int step, List<String> units) {
    int unit = 0;
    double shown = amount;
    for (; shown >= step && unit < units.size() - 1; unit++) {
      shown /= step;
    }
    var rounded = BigDecimal.valueOf(shown).round(new MathContext(shown < 1000 ? 3 : 4));
    return rounded.stripTrailingZeros().toPlainString() + " " + units.get(unit);
  }

  private static Matcher match(Pattern pattern, String text, String expected) {
    Matcher match = pattern.matcher(text);
    if (!match.matches()) {
      throw bad(text, expected);
    }
    return match;
  }

  private static BigDecimal scaled(Matcher match, int step) {
    String prefix = match.group(2);
    int power = prefix == null ? 0 : "kmgt".indexOf(prefix.toLowerCase(Locale.ROOT)) + 1;
    return times(match, BigDecimal.valueOf(match.group(3) == null ? step : 1024).pow(power));
  }

  private static BigDecimal times(Matcher match, BigDecimal factor) {
    return new BigDecimal(match.group(1)).multiply(factor);
  }

  private static BigDecimal whole(String text, BigDecimal amount) {
    if (amount.stripTrailingZeros().scale() > 0) {
      throw bad(text, "a whole number");
    }
    return amount.setScale(0, RoundingMode.UNNECESSARY);
  }

  private static TypeConversionException bad(String text, String expected) {
    return new TypeConversionException("'" + text + "' is not " + expected);
  }
}
