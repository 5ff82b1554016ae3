package dev.weft.gateway.json;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.SerializedString;

/**
 * What writing a type of message needs to know, worked out once.
 *
 * @param text null unless it is written as a string
 */
record Layout(@Nullable TextType text, List<Member> members) {
  private static final Map<Descriptor, Layout> ALL = new ConcurrentHashMap<>();

  /** An optional field is left out unless it is set. */
  record Member(FieldDescriptor field, SerializedString name, boolean optional) {}

  static Layout of(Descriptor type) {
    Layout known = ALL.get(type);
    return known != null ? known : ALL.computeIfAbsent(type, Layout::study);
  }

  private static Layout study(Descriptor type) {
    return new Layout(
        TextType.of(type),
        type.getFields().stream()
            .map(
                each ->
                    new Member(each, new SerializedString(each.getJsonName()), each.hasPresence()))
            .toList());
  }
}
