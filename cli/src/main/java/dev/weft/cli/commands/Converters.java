package dev.weft.cli.commands;

import dev.weft.cli.shell.Units;
import java.math.BigDecimal;
import java.time.Duration;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** {@link Units} for annotated options. */
final class Converters {
  private Converters() {}

  static final class Time implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      return Units.duration(text);
    }
  }

  static final class Size implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return atLeast(0, Units.size(text));
    }
  }

  static final class Count implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return atLeast(1, Units.count(text));
    }
  }

  private static long atLeast(long least, BigDecimal number) {
    if (number.toBigInteger().bitLength() >= Long.SIZE || number.longValue() < least) {
      throw new TypeConversionException(number + " is not from " + least + " to " + Long.MAX_VALUE);
    }
    return number.longValue();
  }
}
