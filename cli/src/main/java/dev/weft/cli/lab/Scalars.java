package dev.weft.cli.lab;

import static dev.weft.cli.lab.Mistakes.refusal;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Duration;
import com.google.protobuf.util.Durations;
import com.google.protobuf.util.Timestamps;
import dev.weft.cli.shell.Units;
import dev.weft.kit.resource.Times;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.OffsetDateTime;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/**
 * Reads a value's text as its field's type. YAML's own guess at a type is never used: it would make
 * a number of {@code 0x12}, and false of the id {@code no}.
 */
final class Scalars {
  private static final Pattern HEX = Pattern.compile("0[xX]\\p{XDigit}{1,32}");
  private static final Pattern DECIMAL =
      Pattern.compile(
          "[-+]?((0|[1-9][\\d_]{0,40})(\\.\\d{0,40})?|\\.\\d{1,40})([eE][-+]?\\d{1,2})?");

  private Scalars() {}

  /** Whether one value of this field is written as a word, and not as fields. */
  static boolean isScalar(FieldDescriptor field) {
    return field.getJavaType() != FieldDescriptor.JavaType.MESSAGE
        || List.of("google.protobuf.Duration", "google.protobuf.Timestamp")
            .contains(field.getMessageType().getFullName());
  }

  static Object read(FieldDescriptor field, String text) {
    return switch (field.getJavaType()) {
      case STRING -> text;
      case BOOLEAN -> truth(field, text);
      case INT -> whole(field, text, Integer.SIZE).intValue();
      case LONG -> whole(field, text, Long.SIZE).longValue();
      case FLOAT -> number(field, text).floatValue();
      case DOUBLE -> number(field, text).doubleValue();
      case BYTE_STRING -> bytes(field, text);
      case ENUM -> constant(field, text);
      case MESSAGE ->
          field.getMessageType().equals(Duration.getDescriptor())
              ? duration(field, text)
              : time(field, text);
    };
  }

  private static boolean truth(FieldDescriptor field, String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true", "yes", "on" -> true;
      case "false", "no", "off" -> false;
      default -> throw wrong(field, text, "true or false");
    };
  }

  private static BigDecimal number(FieldDescriptor field, String text) {
    if (HEX.matcher(text).matches()) {
      return new BigDecimal(new BigInteger(text.substring(2), 16));
    }
    if (DECIMAL.matcher(text).matches()) {
      return new BigDecimal(text.replace("_", ""));
    }
    throw wrong(
        field,
        text,
        text.matches("0\\d+")
            ? "a number with no leading 0, which could mean octal"
            : "a number with no unit, such as 12, 0.5 or 1e9");
  }

  private static BigInteger whole(FieldDescriptor field, String text, int bits) {
    BigDecimal number = number(field, text).stripTrailingZeros();
    if (number.scale() > 0) {
      throw wrong(field, text, "a whole number");
    }
    boolean unsigned = field.getType().name().matches("UINT..|FIXED..");
    BigInteger value = number.toBigInteger();
    if (unsigned && value.signum() < 0) {
      throw wrong(field, text, "0 or more");
    }
    if (value.bitLength() > (unsigned ? bits : bits - 1)) {
      throw wrong(field, text, "a number that fits in " + bits + " bits");
    }
    return value;
  }

  private static ByteString bytes(FieldDescriptor field, String text) {
    try {
      return ByteString.copyFrom(Base64.getDecoder().decode(text.replaceAll("\\s", "")));
    } catch (IllegalArgumentException e) {
      throw wrong(field, text, "base64");
    }
  }

  private static EnumValueDescriptor constant(FieldDescriptor field, String text) {
    EnumValueDescriptor value =
        field.getEnumType().findValueByName(text.toUpperCase(Locale.ROOT).replace('-', '_'));
    if (value == null) {
      List<String> names =
          field.getEnumType().getValues().stream()
              .map(EnumValueDescriptor::getName)
              .filter(name -> !name.endsWith("_UNSPECIFIED"))
              .toList();
      throw wrong(field, text, "one of " + String.join(", ", names));
    }
    return value;
  }

  private static Duration duration(FieldDescriptor field, String text) {
    try {
      if (text.equals("0") || !text.matches("[\\d. ]+")) {
        return Durations.fromNanos(Units.duration(text).toNanos());
      }
    } catch (TypeConversionException e) {
      throw refusal(field.getJsonName() + ": " + e.getMessage() + ".");
    }
    throw wrong(field, text, "a time with its unit, such as 200ms, 1.5s, 5m or 1h30m");
  }

  private static Object time(FieldDescriptor field, String text) {
    try {
      return Timestamps.checkValid(
          Times.timestamp(OffsetDateTime.parse(text.replaceFirst(" ", "T")).toInstant()));
    } catch (DateTimeException | IllegalArgumentException e) {
      throw wrong(field, text, "a time with its zone, such as 2030-01-31T12:00:00Z");
    }
  }

  private static RuntimeException wrong(FieldDescriptor field, String text, String wanted) {
    return refusal("%s is \"%s\". Use %s.".formatted(field.getJsonName(), text, wanted));
  }
}
