package dev.weft.gateway.json;

import com.google.common.primitives.UnsignedLong;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import java.io.OutputStream;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.PrettyPrinter;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.util.ByteArrayBuilder;
import tools.jackson.core.util.DefaultIndenter;
import tools.jackson.core.util.DefaultPrettyPrinter;
import tools.jackson.core.util.Separators;

/**
 * Writes indented JSON that ends in a newline, with zero values printed. Protobuf's own printer is
 * not used, because it escapes quotes and equals signs that people need to read.
 */
public final class JsonWriter {
  private static final int FIRST_BLOCK_BYTES = 1_024;
  private static final JsonFactory JSON = new JsonFactory();
  private static final DefaultIndenter INDENT = new DefaultIndenter("  ", "\n");
  private static final DefaultPrettyPrinter LAYOUT =
      new DefaultPrettyPrinter(
              Separators.createDefaultInstance()
                  .withObjectNameValueSpacing(Separators.Spacing.AFTER)
                  .withObjectEmptySeparator("")
                  .withArrayEmptySeparator(""))
          .withObjectIndenter(INDENT)
          .withArrayIndenter(INDENT);
  private static final ObjectWriteContext INDENTED =
      new ObjectWriteContext.Base() {
        @Override
        public PrettyPrinter getPrettyPrinter() {
          return LAYOUT.createInstance();
        }
      };

  private final JsonGenerator out;

  private JsonWriter(JsonGenerator out) {
    this.out = out;
  }

  /** Writes a message, or maps and lists of messages, strings, whole numbers and booleans. */
  public static byte[] write(Object value) {
    return write(value, INDENTED);
  }

  /** Writes the same on one line. */
  public static byte[] line(Object value) {
    return write(value, ObjectWriteContext.empty());
  }

  /**
   * Writes the same with no line end, taking a stream's items one by one. The output stays open,
   * and a failure leaves it without its closing brackets.
   */
  public static void stream(Object value, OutputStream sink) {
    JsonGenerator out = JSON.createGenerator(ObjectWriteContext.empty(), sink);
    new JsonWriter(out).writeAny(value);
    out.configure(StreamWriteFeature.AUTO_CLOSE_TARGET, false)
        .configure(StreamWriteFeature.FLUSH_PASSED_TO_STREAM, false)
        .close();
  }

  private static byte[] write(Object value, ObjectWriteContext layout) {
    var bytes = new ByteArrayBuilder(FIRST_BLOCK_BYTES);
    try (JsonGenerator out = JSON.createGenerator(layout, bytes)) {
      new JsonWriter(out).writeAny(value);
      out.writeRaw('\n');
    }
    return bytes.toByteArray();
  }

  /** Makes a map that keeps its order, from keys and values in turn. */
  public static Map<String, Object> object(Object... keysAndValues) {
    Map<String, Object> map = new LinkedHashMap<>();
    for (int i = 0; i < keysAndValues.length; i += 2) {
      map.put((String) keysAndValues[i], keysAndValues[i + 1]);
    }
    return map;
  }

  private void writeAny(Object value) {
    switch (value) {
      case String text -> out.writeString(text);
      case Boolean flag -> out.writeBoolean(flag);
      case Double number -> out.writeNumber(number);
      case Float number -> out.writeNumber(number);
      case UnsignedLong number -> out.writeNumber(number.toString());
      case Number number -> out.writeNumber(number.longValue());
      case Message message -> writeMessage(message);
      case ByteString bytes -> out.writeBinary(bytes.newInput(), bytes.size());
      case EnumValueDescriptor unknown when unknown.getIndex() < 0 ->
          out.writeNumber(unknown.getNumber());
      case EnumValueDescriptor known -> out.writeString(known.getName());
      case List<?> list -> {
        out.writeStartArray();
        list.forEach(this::writeAny);
        out.writeEndArray();
      }
      case Stream<?> items -> {
        out.writeStartArray();
        items.forEachOrdered(this::writeAny);
        out.writeEndArray();
      }
      case Optional<?> maybe -> maybe.ifPresentOrElse(this::writeAny, out::writeNull);
      case Map<?, ?> map -> {
        out.writeStartObject();
        map.forEach(
            (key, entry) -> {
              out.writeName(key.toString());
              writeAny(entry);
            });
        out.writeEndObject();
      }
      default -> throw new IllegalArgumentException("JSON has no " + value.getClass());
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private void writeMessage(Message message) {
    Layout layout = Layout.of(message.getDescriptorForType());
    TextType text = layout.text();
    if (text != null) {
      out.writeString(text.print(message));
      return;
    }
    out.writeStartObject();
    boolean blank = message == message.getDefaultInstanceForType(); // It spares the reflection.
    for (Layout.Member member : layout.members()) {
      if (!member.optional() || (!blank && message.hasField(member.field()))) {
        out.writeName(member.name());
        writeField(member.field(), message.getField(member.field()));
      }
    }
    out.writeEndObject();
  }

  private void writeField(FieldDescriptor field, Object value) {
    if (field.isMapField()) {
      FieldDescriptor keyField = field.getMessageType().findFieldByName("key");
      FieldDescriptor valueField = field.getMessageType().findFieldByName("value");
      Map<Object, Object> map = new LinkedHashMap<>();
      for (Object element : (List<?>) value) {
        var entry = (Message) element;
        map.put(
            inJson(keyField, entry.getField(keyField)),
            inJson(valueField, entry.getField(valueField)));
      }
      writeAny(map);
    } else if (field.isRepeated()) {
      out.writeStartArray();
      for (Object entry : (List<?>) value) {
        writeAny(inJson(field, entry));
      }
      out.writeEndArray();
    } else {
      writeAny(inJson(field, value));
    }
  }

  /** Java holds unsigned numbers as signed ones, and JavaScript cannot hold 64 bits. */
  private static Object inJson(FieldDescriptor field, Object value) {
    return switch (field.getType()) {
      case UINT32, FIXED32 -> Integer.toUnsignedLong((Integer) value);
      case UINT64, FIXED64 -> Long.toUnsignedString((Long) value);
      case INT64, SINT64, SFIXED64 -> value.toString();
      default -> value;
    };
  }
}
