package dev.weft.kit.rpc;

import build.buf.protovalidate.ValidationResult;
import build.buf.protovalidate.Validator;
import build.buf.protovalidate.ValidatorFactory;
import build.buf.protovalidate.exceptions.ValidationException;
import build.buf.validate.FieldPathElement;
import build.buf.validate.Violation;
import com.google.common.base.CaseFormat;
import com.google.protobuf.Descriptors;
import com.google.protobuf.Message;
import dev.weft.kit.error.ApiException;
import java.util.List;
import java.util.stream.Collectors;

/** Holds requests to the rules that their protos declare. */
public final class Validation {
  private static final Validator VALIDATOR = ValidatorFactory.newBuilder().build();

  private Validation() {}

  public static void check(Message request) {
    List<String> violations = violations(request);
    if (!violations.isEmpty()) {
      throw ApiException.invalidArgument("INVALID_FIELD", String.join("; ", violations) + ".");
    }
  }

  /** Each rule that a request breaks, as a field's path, a colon and the rule. */
  public static List<String> violations(Message request) {
    ValidationResult result = validate(request);
    return result.isSuccess()
        ? List.of()
        : result.toProto().getViolationsList().stream()
            .map(violation -> describe(violation, request.getDescriptorForType()))
            .toList();
  }

  /** The first use of a message type compiles its rules, which would delay a user's call. */
  static void warm(Message prototype) {
    var _ = validate(prototype);
  }

  private static ValidationResult validate(Message request) {
    try {
      return VALIDATOR.validate(request);
    } catch (ValidationException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Names fields as JSON does, and a oneof by its members, since users never see its own name. */
  private static String describe(Violation violation, Descriptors.Descriptor type) {
    String path =
        violation.getField().getElementsList().stream()
            .map(Validation::jsonName)
            .collect(Collectors.joining("."));
    return type.getRealOneofs().stream()
        .filter(oneof -> oneof.getName().equals(path))
        .findFirst()
        .map(
            oneof ->
                oneof.getFields().stream()
                    .map(Descriptors.FieldDescriptor::getJsonName)
                    .collect(Collectors.joining(" or ", "", ": value is required")))
        .orElse(path + ": " + violation.getMessage());
  }

  private static String jsonName(FieldPathElement field) {
    String name = CaseFormat.LOWER_UNDERSCORE.to(CaseFormat.LOWER_CAMEL, field.getFieldName());
    return field.hasIndex() ? name + "[" + field.getIndex() + "]" : name;
  }
}
