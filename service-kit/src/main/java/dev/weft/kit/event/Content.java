package dev.weft.kit.event;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Ascii;
import dev.weft.api.v1.Event;
import java.io.StringWriter;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;

/**
 * What an event says.
 *
 * @param attributes a JSON object, which takes far less memory than a map
 */
record Content(String type, String resource, String message, String attributes) {
  private static final int MAX_TEXT_LENGTH = 1_000;
  private static final Pattern TYPE = Pattern.compile("[A-Z][A-Z0-9_]*");
  private static final JsonFactory JSON = new JsonFactory();

  static Content of(String type, String resource, String message, Map<String, String> attributes) {
    checkArgument(TYPE.matcher(type).matches(), "an event's type is in capitals: %s", type);
    var json = new StringWriter();
    try (JsonGenerator out = JSON.createGenerator(ObjectWriteContext.empty(), json)) {
      out.writeStartObject();
      attributes.forEach((key, value) -> out.writeStringProperty(storable(key), storable(value)));
      out.writeEndObject();
    }
    return new Content(type, storable(resource), storable(message), json.toString());
  }

  /**
   * An empty filter passes all. {@code fabrics/a} is above its ports, but not {@code fabrics/ab}.
   */
  boolean passes(String above, Set<String> types) {
    return (types.isEmpty() || types.contains(type))
        && resource.startsWith(above)
        && (above.isEmpty()
            || above.endsWith("/")
            || resource.length() == above.length()
            || resource.charAt(above.length()) == '/');
  }

  Event.Builder toProto() {
    Map<String, String> sorted = new TreeMap<>(); // PostgreSQL does not keep their order.
    try (JsonParser in = JSON.createParser(ObjectReadContext.empty(), attributes)) {
      var _ = in.nextToken();
      for (String key = in.nextName(); key != null; key = in.nextName()) {
        sorted.put(key, in.nextStringValue());
      }
    }
    return Event.newBuilder()
        .setType(type)
        .setResource(resource)
        .setMessage(message)
        .putAllAttributes(sorted);
  }

  /** Bounds users' text, and takes out the NUL that PostgreSQL would refuse. */
  private static String storable(String text) {
    return Ascii.truncate(text, MAX_TEXT_LENGTH, "...").replace('\0', '\uFFFD');
  }
}
