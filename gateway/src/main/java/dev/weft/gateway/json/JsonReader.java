package dev.weft.gateway.json;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import dev.weft.kit.error.ApiException;
import java.util.BitSet;
import java.util.HashSet;
import java.util.Set;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;

/**
 * Reads a message from JSON. Protobuf's own reader is not used, because it guesses: it takes
 * unquoted words, trailing text, repeated keys and a list of one for its entry, and its errors name
 * Java classes.
 */
public final class JsonReader {
  // A few bytes of JSON make a far larger message, so the body's limit alone would not bound them.
  private static final int MAX_ENTRIES = 1_000_000;
  private static final int MAX_DEPTH = 64;
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(MAX_DEPTH)
                  .maxStringLength(Integer.MAX_VALUE)
                  .build())
          .build();

  private final JsonParser in;
  private String lastField = "";
  private int entries;

  private JsonReader(JsonParser in) {
    this.in = in;
  }

  /** Fills a message from a body. A blank body stands for an empty object. */
  public static void read(byte[] body, Message.Builder into) {
    try (JsonParser in = JSON.createParser(ObjectReadContext.empty(), body)) {
      new JsonReader(in).readBody(into);
    } catch (JacksonException e) {
      throw malformed("The body is not UTF-8 text.");
    }
  }

  private void readBody(Message.Builder into) {
    try {
      if (in.nextToken() == null) {
        return;
      }
      expect(JsonToken.START_OBJECT, "The body", "an object");
      readFields(into, "");
    } catch (StreamConstraintsException e) {
      throw malformed(
          "The body nests more than %d levels deep, or has a name or a number that is far too long."
              .formatted(MAX_DEPTH));
    } catch (JacksonException e) {
      TokenStreamLocation at = e.getLocation() == null ? in.currentLocation() : e.getLocation();
      throw malformed(
          "The body is not valid JSON at line %d, column %d%s. Check its quotes, commas and braces."
              .formatted(
                  at.getLineNr(),
                  at.getColumnNr(),
                  lastField.isEmpty() ? "" : ", near " + lastField));
    }
    if (hasMore()) {
      throw malformed("The body has more text after its JSON object. Send one object alone.");
    }
  }

  private boolean hasMore() {
    try {
      return in.nextToken() != null;
    } catch (JacksonException e) {
      return true;
    }
  }

  private void readFields(Message.Builder into, String prefix) {
    var seen = new BitSet();
    while (in.nextToken() != JsonToken.END_OBJECT) {
      FieldDescriptor field = Fields.find(into.getDescriptorForType(), prefix, in.currentName());
      String where = prefix + field.getJsonName();
      lastField = where;
      if (seen.get(field.getIndex())) {
        throw Fields.givenTwice(where);
      }
      seen.set(field.getIndex());
      if (in.nextToken() == JsonToken.VALUE_NULL) {
        continue;
      }
      if (field.isMapField()) {
        readMap(into, field, where);
      } else if (field.isRepeated()) {
        readList(into, field, where);
      } else {
        Fields.put(into, field, prefix, readValue(into, field, where));
      }
    }
  }

  private void readList(Message.Builder into, FieldDescriptor field, String where) {
    expect(JsonToken.START_ARRAY, where, "a list");
    for (int i = 0; in.nextToken() != JsonToken.END_ARRAY; i++) {
      countEntry(where);
      into.addRepeatedField(field, readValue(into, field, where + "[" + i + "]"));
    }
  }

  private void readMap(Message.Builder into, FieldDescriptor field, String where) {
    expect(JsonToken.START_OBJECT, where, "an object");
    FieldDescriptor keyField = field.getMessageType().findFieldByName("key");
    FieldDescriptor valueField = field.getMessageType().findFieldByName("value");
    Set<Object> keys = new HashSet<>();
    while (in.nextToken() != JsonToken.END_OBJECT) {
      countEntry(where);
      String place = where + "[" + Scalars.quote(in.currentName()) + "]";
      Object key = Fields.parse(keyField, place, in.currentName());
      if (!keys.add(key)) {
        throw Fields.givenTwice(place);
      }
      in.nextToken();
      Message.Builder entry = into.newBuilderForField(field).setField(keyField, key);
      entry.setField(valueField, readValue(entry, valueField, place));
      into.addRepeatedField(field, entry.build());
    }
  }

  private Object readValue(Message.Builder parent, FieldDescriptor field, String where) {
    if (TextType.isObject(field)) {
      expect(JsonToken.START_OBJECT, where, "an object");
      Message.Builder child = parent.newBuilderForField(field);
      readFields(child, where + ".");
      return child.build();
    }
    JsonToken token = in.currentToken();
    boolean fits =
        switch (field.getJavaType()) {
          case BOOLEAN -> token.isBoolean();
          case STRING, BYTE_STRING, MESSAGE -> token == JsonToken.VALUE_STRING;
          case INT, LONG, FLOAT, DOUBLE, ENUM ->
              token == JsonToken.VALUE_STRING || token.isNumeric();
        };
    Object value = fits ? Scalars.parse(field, in.getString()) : null;
    if (value == null) {
      String shown = field.getOptions().getDebugRedact() ? "what was given" : found();
      throw Scalars.mismatch(where, Scalars.expectation(field), shown);
    }
    return value;
  }

  private void expect(JsonToken token, String where, String expected) {
    if (in.currentToken() != token) {
      throw Scalars.mismatch(where, expected, found());
    }
  }

  private String found() {
    return switch (in.currentToken()) {
      case START_OBJECT -> "an object";
      case START_ARRAY -> "a list";
      case VALUE_STRING -> Scalars.quote(in.getString());
      default -> in.getString();
    };
  }

  private void countEntry(String where) {
    if (++entries > MAX_ENTRIES) {
      throw ApiException.invalidArgument(
          "BODY_TOO_LARGE",
          where + ": the body's lists have over a million entries. Split it into several calls.");
    }
  }

  private static ApiException malformed(String message) {
    return ApiException.invalidArgument("MALFORMED_JSON", message);
  }
}
