package dev.weft.gateway.json;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.OneofDescriptor;
import com.google.protobuf.Message;
import dev.weft.kit.error.ApiException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** Finds and fills a message's fields under the names that users type. */
public final class Fields {
  private static final Map<Descriptor, Map<String, FieldDescriptor>> BY_NAME =
      new ConcurrentHashMap<>();

  private Fields() {}

  /**
   * Finds a field by its camelCase or snake_case name.
   *
   * @param prefix the path to the message, with a dot after it, or empty
   */
  public static FieldDescriptor find(Descriptor type, String prefix, String name) {
    FieldDescriptor field = BY_NAME.computeIfAbsent(type, Fields::index).get(name);
    if (field == null) {
      String known =
          type.getFields().stream()
              .map(FieldDescriptor::getJsonName)
              .collect(Collectors.joining(", "));
      throw ApiException.invalidArgument(
          "UNKNOWN_FIELD",
          "There is no field %s. %s."
              .formatted(
                  Scalars.quote(prefix + name),
                  known.isEmpty() ? "None is taken here" : "The fields here are " + known));
    }
    return field;
  }

  /** Reads one value of a field from text. */
  public static Object parse(FieldDescriptor field, String where, String text) {
    Object value = Scalars.parse(field, text);
    if (value == null) {
      throw Scalars.mismatch(where, Scalars.expectation(field), Scalars.quote(text));
    }
    return value;
  }

  /** Sets a field or adds to a list, and refuses a second member of a oneof. */
  public static void put(Message.Builder into, FieldDescriptor field, String prefix, Object value) {
    OneofDescriptor oneof = field.getRealContainingOneof();
    FieldDescriptor rival = oneof == null ? null : into.getOneofFieldDescriptor(oneof);
    if (rival != null && !rival.equals(field)) {
      throw ApiException.invalidArgument(
          "INVALID_FIELD",
          "Give %s or %s, not both."
              .formatted(prefix + rival.getJsonName(), prefix + field.getJsonName()));
    }
    if (field.isRepeated()) {
      into.addRepeatedField(field, value);
    } else {
      into.setField(field, value);
    }
  }

  public static ApiException givenTwice(String where) {
    return ApiException.invalidArgument(
        "DUPLICATE_FIELD", where + ": is given twice. Give it once.");
  }

  private static Map<String, FieldDescriptor> index(Descriptor type) {
    Map<String, FieldDescriptor> fields = new HashMap<>();
    for (FieldDescriptor field : type.getFields()) {
      fields.put(field.getName(), field);
      fields.put(field.getJsonName(), field);
    }
    return fields;
  }
}
