package dev.weft.cli.lab;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.error.Mark;

/** One request of a lab file, and where each of its fields is written. */
final class Entry {
  final Kind kind;
  final Message.Builder request;
  final Mark start;

  /** By paths such as {@code members[0].guid}. */
  final Map<String, Mark> places = new HashMap<>();

  /** The resource's name, once it is known. */
  String name = "";

  /** The request as its receipt has it. */
  String settings = "";

  Entry(Kind kind, Message.Builder request, Mark start) {
    this.kind = kind;
    this.request = request;
    this.start = start;
  }

  /** Where a field is written or, if it is not, whatever encloses it. */
  Mark at(String path) {
    Mark place = places.get(path);
    int cut = Math.max(path.lastIndexOf('.'), path.lastIndexOf('['));
    return place != null ? place : cut < 0 ? start : at(path.substring(0, cut));
  }

  /** A field's text. Empty if it is not set, or this request has no such field. */
  String text(String jsonName) {
    FieldDescriptor field = field(jsonName);
    return field != null && request.getField(field) instanceof String text ? text : "";
  }

  void set(String jsonName, String text) {
    request.setField(Objects.requireNonNull(field(jsonName)), text);
  }

  private @Nullable FieldDescriptor field(String jsonName) {
    return request.getDescriptorForType().getFields().stream()
        .filter(field -> field.getJsonName().equals(jsonName))
        .findAny()
        .orElse(null);
  }
}
