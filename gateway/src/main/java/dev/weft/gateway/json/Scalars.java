package dev.weft.gateway.json;

import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.EnumDescriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.UnsafeByteOperations;
import dev.weft.kit.error.ApiException;
import java.math.BigDecimal;
import java.util.Base64;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads one value of a field from its text in a body, a query or a path. */
final class Scalars {
  // The bounds on digits keep the arithmetic cheap.
  private static final Pattern NUMBER =
      Pattern.compile("-?(0|[1-9]\\d{0,39})(\\.\\d{1,40})?([eE][+-]?\\d{1,3})?");
  private static final Range INT32 = new Range("-2147483648", "2147483647");
  private static final Range UINT32 = new Range("0", "4294967295");
  private static final Range INT64 = new Range("-9223372036854775808", "9223372036854775807");
  private static final Range UINT64 = new Range("0", "18446744073709551615");
  private static final int MAX_QUOTED_LENGTH = 60;

  private record Range(BigDecimal min, BigDecimal max) {
    Range(String min, String max) {
      this(new BigDecimal(min), new BigDecimal(max));
    }
  }

  private Scalars() {}

  /** Returns the value as protobuf's reflection takes it, or null if the text is not one. */
  static @Nullable Object parse(FieldDescriptor field, String text) {
    return switch (field.getJavaType()) {
      case STRING -> isStorable(text) ? text : null;
      case BOOLEAN -> (text.equals("true") || text.equals("false")) ? Boolean.valueOf(text) : null;
      case INT, LONG -> integer(field, text);
      case FLOAT, DOUBLE -> real(field, text);
      case BYTE_STRING -> bytes(text);
      case ENUM -> enumValue(field.getEnumType(), text);
      case MESSAGE -> {
        TextType type = TextType.of(field.getMessageType());
        yield type == null ? null : type.parse(text);
      }
    };
  }

  /** Says what a value of this field must be. */
  static String expectation(FieldDescriptor field) {
    return switch (field.getJavaType()) {
      case STRING -> "a string of Unicode text without NUL";
      case BOOLEAN -> "true or false";
      case INT, LONG -> "a whole number from " + range(field).min() + " to " + range(field).max();
      case FLOAT, DOUBLE -> "a finite number";
      case BYTE_STRING -> "a base64 string";
      case ENUM ->
          field.getEnumType().getValues().stream()
              .map(EnumValueDescriptor::getName)
              .filter(name -> !name.endsWith("UNSPECIFIED"))
              .collect(Collectors.joining(", ", "one of ", ""));
      case MESSAGE -> {
        TextType type = TextType.of(field.getMessageType());
        yield type == null ? "an object" : type.expectation();
      }
    };
  }

  static ApiException mismatch(String where, String expected, String found) {
    return ApiException.invalidArgument(
        "INVALID_FIELD", "%s: must be %s, not %s.".formatted(where, expected, found));
  }

  /** Quotes the start of a user's text for a message. */
  static String quote(String text) {
    var quoted = new StringBuilder("\"");
    text.codePoints()
        .limit(MAX_QUOTED_LENGTH)
        .forEach(point -> quoted.appendCodePoint(isStorable(point) ? point : '?'));
    return quoted + (quoted.length() > text.length() ? "\"" : "...\"");
  }

  private static boolean isStorable(String text) {
    return text.codePoints().allMatch(Scalars::isStorable);
  }

  /** UTF-8 cannot hold half a surrogate pair, nor PostgreSQL a NUL. */
  private static boolean isStorable(int point) {
    return point != 0 && (point < Character.MIN_SURROGATE || point > Character.MAX_SURROGATE);
  }

  private static Range range(FieldDescriptor field) {
    return switch (field.getType()) {
      case UINT32, FIXED32 -> UINT32;
      case UINT64, FIXED64 -> UINT64;
      case INT64, SINT64, SFIXED64 -> INT64;
      default -> INT32;
    };
  }

  private static @Nullable Object integer(FieldDescriptor field, String text) {
    if (!NUMBER.matcher(text).matches()) {
      return null;
    }
    var number = new BigDecimal(text);
    Range range = range(field);
    if (number.compareTo(range.min()) < 0
        || number.compareTo(range.max()) > 0
        || (number.scale() > 0 && number.stripTrailingZeros().scale() > 0)) {
      return null;
    }
    if (field.getJavaType() == FieldDescriptor.JavaType.INT) {
      return number.intValue();
    }
    return number.longValue();
  }

  private static @Nullable Object real(FieldDescriptor field, String text) {
    double number = NUMBER.matcher(text).matches() ? Double.parseDouble(text) : Double.NaN;
    if (field.getJavaType() == FieldDescriptor.JavaType.FLOAT) {
      return Float.isFinite((float) number) ? (float) number : null;
    }
    return Double.isFinite(number) ? number : null;
  }

  private static @Nullable ByteString bytes(String text) {
    // Protobuf's JSON takes either alphabet.
    String standard = text.replace('-', '+').replace('_', '/');
    try {
      return UnsafeByteOperations.unsafeWrap(Base64.getDecoder().decode(standard));
    } catch (IllegalArgumentException e) {
      return null;
    }
  }

  private static @Nullable EnumValueDescriptor enumValue(EnumDescriptor type, String text) {
    for (EnumValueDescriptor value : type.getValues()) {
      if (value.getName().equals(text) || Integer.toString(value.getNumber()).equals(text)) {
        return value;
      }
    }
    return null;
  }
}
