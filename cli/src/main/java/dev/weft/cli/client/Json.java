package dev.weft.cli.client;

import dev.weft.gateway.json.JsonWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

/**
 * An answer of the API. Descriptors and object mappers each take longer to start than a whole short
 * command, so answers are read as plain maps and lists. What is absent reads as empty or zero.
 */
public record Json(Object value) {
  private static final JsonFactory FACTORY = new JsonFactory();

  /** Makes an object from keys and values in turn. */
  public static Json of(Object... keysAndValues) {
    return new Json(JsonWriter.object(keysAndValues));
  }

  public static Json parse(byte[] text) throws IOException {
    try (JsonParser in = FACTORY.createParser(ObjectReadContext.empty(), text)) {
      in.nextToken();
      return new Json(read(in));
    } catch (JacksonException e) {
      throw new IOException("its answer is not JSON", e);
    }
  }

  private static Object read(JsonParser in) {
    if (in.isExpectedStartObjectToken()) {
      var fields = new LinkedHashMap<String, Object>();
      for (String name = in.nextName(); name != null; name = in.nextName()) {
        in.nextToken();
        fields.put(name, read(in));
      }
      return fields;
    }
    if (in.isExpectedStartArrayToken()) {
      var items = new ArrayList<Object>();
      while (in.nextToken() != JsonToken.END_ARRAY) {
        items.add(read(in));
      }
      return items;
    }
    if (in.hasToken(JsonToken.VALUE_TRUE) || in.hasToken(JsonToken.VALUE_FALSE)) {
      return in.getBooleanValue();
    }
    return in.hasToken(JsonToken.VALUE_NUMBER_INT) || in.hasToken(JsonToken.VALUE_NUMBER_FLOAT)
        ? in.getNumberValue()
        : in.getValueAsString("");
  }

  public Json get(String field) {
    Object found = value instanceof Map<?, ?> fields ? fields.get(field) : null;
    return new Json(found == null ? "" : found);
  }

  /** Returns a copy with one more field, or with another value for one. */
  public Json with(String field, Object newValue) {
    var copy = new LinkedHashMap<Object, Object>((Map<?, ?>) value);
    copy.put(field, newValue);
    return new Json(copy);
  }

  public boolean has(String field) {
    return !get(field).value.equals("");
  }

  public boolean is(String field) {
    return get(field).value.equals(true);
  }

  public List<String> fields() {
    return value instanceof Map<?, ?> fields
        ? fields.keySet().stream().map(Object::toString).toList()
        : List.of();
  }

  public String text() {
    return value.toString();
  }

  public String text(String field) {
    return get(field).text();
  }

  public double number(String field) {
    return has(field) ? Double.parseDouble(text(field)) : 0;
  }

  public List<Json> list(String field) {
    return get(field).value instanceof List<?> items
        ? items.stream().map(Json::new).toList()
        : List.of();
  }

  public List<String> texts(String field) {
    return list(field).stream().map(Json::text).toList();
  }

  /** As the API lays it out. */
  public byte[] indented() {
    return JsonWriter.write(value);
  }

  public byte[] line() {
    return JsonWriter.line(value);
  }
}
