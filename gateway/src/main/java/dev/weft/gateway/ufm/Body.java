package dev.weft.gateway.ufm;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import com.google.protobuf.Value.KindCase;
import com.google.protobuf.util.JsonFormat;
import dev.weft.kit.limit.Admission;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/**
 * A request's JSON object. As in UFM, unknown fields are ignored, and null is as good as absent.
 */
final class Body {
  private static final int MAX_BYTES = 4 << 20;

  private final Struct fields;

  private Body(Struct fields) {
    this.fields = fields;
  }

  static Body read(HttpServletRequest request, Admission admission) {
    try {
      byte[] bytes = admission.readText(count -> next(request, count), MAX_BYTES);
      if (bytes.length > MAX_BYTES) {
        throw Call.invalid("The body is over 4 MiB. Send it in several requests.");
      }
      admission.values(bytes);
      var fields = Struct.newBuilder();
      JsonFormat.parser().merge(new String(bytes, UTF_8), fields);
      return new Body(fields.build());
    } catch (InvalidProtocolBufferException e) {
      throw Call.invalid("The body must be one JSON object.");
    }
  }

  private static byte[] next(HttpServletRequest request, int count) {
    try {
      return request.getInputStream().readNBytes(count);
    } catch (IOException e) {
      throw Call.invalid("The body ended early. Send all of it.");
    }
  }

  Optional<String> text(String name) {
    return field(name, KindCase.STRING_VALUE, "a string").map(Value::getStringValue);
  }

  String requiredText(String name) {
    return text(name).orElseThrow(() -> Call.invalid(name + " is required."));
  }

  Optional<Boolean> flag(String name) {
    return field(name, KindCase.BOOL_VALUE, "true or false").map(Value::getBoolValue);
  }

  /** A number that must be one of a few. */
  Optional<Double> choice(String name, List<? extends Number> allowed) {
    Optional<Double> number =
        field(name, KindCase.NUMBER_VALUE, "a number").map(Value::getNumberValue);
    if (number.isPresent() && allowed.stream().noneMatch(n -> n.doubleValue() == number.get())) {
      throw Call.invalid(name + " must be one of " + allowed + ".");
    }
    return number;
  }

  Optional<List<String>> texts(String name) {
    Optional<List<Value>> list =
        field(name, KindCase.LIST_VALUE, "a list").map(v -> v.getListValue().getValuesList());
    if (!list.orElse(List.of()).stream().allMatch(Value::hasStringValue)) {
      throw Call.invalid(name + " must be a list of strings.");
    }
    return list.map(values -> values.stream().map(Value::getStringValue).toList());
  }

  List<String> requiredTexts(String name) {
    return texts(name).orElseThrow(() -> Call.invalid(name + " is required."));
  }

  private Optional<Value> field(String name, KindCase kind, String form) {
    Optional<Value> value =
        Optional.ofNullable(fields.getFieldsMap().get(name)).filter(v -> !v.hasNullValue());
    if (value.isPresent() && value.get().getKindCase() != kind) {
      throw Call.invalid(name + " must be " + form + ".");
    }
    return value;
  }
}
