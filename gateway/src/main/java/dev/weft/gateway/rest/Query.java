package dev.weft.gateway.rest;

import com.google.common.base.Splitter;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import dev.weft.gateway.json.Fields;
import dev.weft.gateway.json.TextType;
import dev.weft.kit.error.ApiException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads a query string. The servlet API is not asked, since it would read a body as a form. */
public final class Query {
  private static final int MAX_DEPTH = 16;

  private final Set<String> seen = new HashSet<>();

  private Query() {}

  /** Returns each name and value, decoded. */
  public static List<Map.Entry<String, String>> parameters(String query) {
    return Splitter.on('&')
        .omitEmptyStrings()
        .splitToStream(query)
        .map(pair -> pair.split("=", 2))
        .map(
            pair ->
                Map.entry(Routes.decode(pair[0]), pair.length < 2 ? "" : Routes.decode(pair[1])))
        .toList();
  }

  /** Fills a message. A dot goes into a nested message, and a list repeats its name. */
  static void read(String query, Message.Builder into) {
    var reader = new Query();
    for (Map.Entry<String, String> parameter : parameters(query)) {
      List<String> names = Splitter.on('.').limit(MAX_DEPTH).splitToList(parameter.getKey());
      reader.set(into, "", names, parameter.getValue());
    }
  }

  private void set(Message.Builder into, String prefix, List<String> names, String text) {
    FieldDescriptor field = Fields.find(into.getDescriptorForType(), prefix, names.getFirst());
    String where = prefix + field.getJsonName();
    if (names.size() == 1) {
      if (!field.isRepeated() && !seen.add(where)) {
        throw Fields.givenTwice(where);
      }
      Fields.put(into, field, prefix, Fields.parse(field, where, text));
    } else if (TextType.isObject(field) && !field.isRepeated()) {
      Message.Builder child = ((Message) into.getField(field)).toBuilder();
      set(child, where + ".", names.subList(1, names.size()), text);
      Fields.put(into, field, prefix, child.build());
    } else {
      throw ApiException.invalidArgument(
          "UNKNOWN_FIELD",
          "There is no query parameter \"%s\".".formatted(prefix + String.join(".", names)));
    }
  }
}
