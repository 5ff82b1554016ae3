package dev.weft.gateway.api;

import static dev.weft.gateway.json.JsonWriter.object;

import build.buf.validate.ValidateProto;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumDescriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.GenericDescriptor;
import dev.weft.gateway.json.TextType;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The OpenAPI schemas of messages and enums. Each is defined when it is first referred to. */
final class Schemas {
  private final Comments comments;
  private final Map<String, Object> defined = new TreeMap<>();

  Schemas(Comments comments) {
    this.comments = comments;
  }

  static boolean isRequired(FieldDescriptor field) {
    return field.getOptions().getExtension(ValidateProto.field).getRequired();
  }

  static Map<String, Object> reference(String name) {
    return object("$ref", "#/components/schemas/" + name);
  }

  Map<String, Object> defined() {
    return defined;
  }

  Map<String, Object> of(Descriptor message) {
    TextType text = TextType.of(message);
    if (text != null) {
      return object("type", "string", "format", text.format(), "example", text.example());
    }
    String name = name(message);
    if (defined.putIfAbsent(name, Map.of()) == null) { // A message may hold its own type.
      defined.put(name, withFields(message, message.getFields()));
    }
    return reference(name);
  }

  Map<String, Object> of(FieldDescriptor field) {
    if (field.isMapField()) {
      FieldDescriptor value = field.getMessageType().findFieldByName("value");
      return object("type", "object", "additionalProperties", of(value));
    }
    return field.isRepeated() ? object("type", "array", "items", single(field)) : single(field);
  }

  /** Describes a message that has only some of its fields. */
  Map<String, Object> withFields(Descriptor message, List<FieldDescriptor> fields) {
    Map<String, Object> properties = object();
    for (FieldDescriptor field : fields) {
      Map<String, Object> schema = of(field);
      if (schema.containsKey("$ref")) {
        schema = object("allOf", List.of(schema)); // What stands beside a $ref is ignored.
      }
      schema.put("description", comments.on(field.getFullName()));
      properties.put(field.getJsonName(), schema);
    }
    String description = comments.on(message.getFullName());
    return object("type", "object", "description", description, "properties", properties);
  }

  private Map<String, Object> single(FieldDescriptor field) {
    return switch (field.getType()) {
      case BOOL -> object("type", "boolean");
      case STRING -> object("type", "string");
      case BYTES -> object("type", "string", "format", "byte");
      case INT32, SINT32, SFIXED32 -> object("type", "integer", "format", "int32");
      case UINT32, FIXED32 ->
          object("type", "integer", "format", "int64", "minimum", 0, "maximum", 0xFFFF_FFFFL);
      case INT64, SINT64, SFIXED64 -> object("type", "string", "format", "int64");
      case UINT64, FIXED64 -> object("type", "string", "format", "uint64");
      case FLOAT -> object("type", "number", "format", "float");
      case DOUBLE -> object("type", "number", "format", "double");
      case ENUM -> ofEnum(field.getEnumType());
      case MESSAGE, GROUP -> of(field.getMessageType());
    };
  }

  private Map<String, Object> ofEnum(EnumDescriptor type) {
    var description = new StringBuilder(comments.on(type.getFullName())).append('\n');
    for (EnumValueDescriptor value : type.getValues()) {
      description.append(
          "\n- `%s`: %s".formatted(value.getName(), comments.on(value.getFullName())));
    }
    List<String> names = type.getValues().stream().map(EnumValueDescriptor::getName).toList();
    defined.put(
        name(type), object("type", "string", "description", description.toString(), "enum", names));
    return reference(name(type));
  }

  private static String name(GenericDescriptor type) {
    return type.getFullName().substring(type.getFile().getPackage().length() + 1);
  }
}
