package dev.weft.cli.commands;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.EnumDescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import dev.weft.cli.client.Json;
import dev.weft.cli.shell.Units;
import dev.weft.gateway.api.Api;
import dev.weft.gateway.api.Comments;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.TypeConversionException;

/**
 * Makes options from the fields of the API's requests, with their comments as help. So a new field,
 * generator or kind of fault needs no code here.
 */
final class Form {
  private static final String DURATION = ".google.protobuf.Duration";
  private static final String TIMESTAMP = ".google.protobuf.Timestamp";
  private static final String PACKAGE = ".weft.v1.";

  /** Their fields' names are clear without theirs in front. */
  private static final List<String> UNNAMED_GROUPS = List.of("options", "limits");

  /** One field of a oneof. */
  record Choice(String command, String field, String type, String description) {}

  /** Where in the request an option's value goes. */
  private record Place(List<String> path) {}

  private final Map<String, DescriptorProto> messages = new HashMap<>();
  private final Map<String, EnumDescriptorProto> enums = new HashMap<>();
  private final UnaryOperator<String> comments;

  /** Comments are slow to read, and are left out unless help may be shown. */
  Form(Predicate<String> wanted) {
    FileDescriptorSet files = Api.readFiles();
    for (var file : files.getFileList()) {
      index("." + file.getPackage(), file.getMessageTypeList(), file.getEnumTypeList());
    }
    comments = wanted.test("--help") || wanted.test("-h") ? new Comments(files)::on : _ -> "";
  }

  private void index(String scope, List<DescriptorProto> types, List<EnumDescriptorProto> lists) {
    lists.forEach(list -> enums.put(scope + "." + list.getName(), list));
    for (DescriptorProto type : types) {
      String name = scope + "." + type.getName();
      messages.put(name, type);
      index(name, type.getNestedTypeList(), type.getEnumTypeList());
    }
  }

  /** Returns the request that the given options make. */
  static Json read(ParseResult parsed) {
    Json request = Json.of();
    for (OptionSpec option : parsed.matchedOptions()) {
      if (option.userObject() instanceof Place(List<String> path)) {
        request = put(request, path, plain(option.getValue()));
      }
    }
    return request;
  }

  private static Object plain(Object value) {
    return switch (value) {
      case Json json -> json.value();
      case List<?> list -> list.stream().map(Form::plain).toList();
      default -> value;
    };
  }

  private static Json put(Json into, List<String> path, Object value) {
    String field = path.getFirst();
    Json inner = into.has(field) ? into.get(field) : Json.of();
    return into.with(
        field, path.size() == 1 ? value : put(inner, path.subList(1, path.size()), value).value());
  }

  List<Choice> choices(String request, String oneof) {
    DescriptorProto type = message(PACKAGE + request);
    return type.getFieldList().stream()
        .filter(field -> oneofOf(type, field).equals(oneof))
        .map(
            field ->
                new Choice(
                    dashed(field.getName()),
                    field.getJsonName(),
                    field.getTypeName(),
                    help(PACKAGE + request, field)))
        .toList();
  }

  /** Adds an option for each field of a request, but for the fields and oneofs named. */
  void add(CommandSpec command, String request, String... except) {
    add(command, PACKAGE + request, List.of(), "--", List.of(except));
  }

  void add(CommandSpec command, Choice choice) {
    add(command, choice.type(), List.of(choice.field()), "--", List.of());
  }

  private void add(
      CommandSpec command,
      String typeName,
      List<String> above,
      String prefix,
      List<String> except) {
    DescriptorProto type = message(typeName);
    for (FieldDescriptorProto field : type.getFieldList()) {
      String name = prefix + dashed(field.getName());
      if (except.contains(field.getName())
          || except.contains(oneofOf(type, field))
          || command.optionsMap().containsKey(name)) {
        continue;
      }
      var path = new ArrayList<>(above);
      path.add(field.getJsonName());
      if (messages.containsKey(field.getTypeName())) {
        String inner = UNNAMED_GROUPS.contains(field.getName()) ? prefix : name + "-";
        add(command, field.getTypeName(), path, inner, List.of());
      } else {
        command.addOption(
            option(name, field, help(typeName, field))
                .userObject(new Place(path))
                .order(command.options().size() - 100)
                .build());
      }
    }
  }

  private OptionSpec.Builder option(String name, FieldDescriptorProto field, String help) {
    OptionSpec.Builder option = OptionSpec.builder(name).description(help);
    if (field.getType() == FieldDescriptorProto.Type.TYPE_BOOL) {
      return option.type(boolean.class);
    }
    option
        .type(Json.class)
        .paramLabel(label(field))
        .converters(text -> new Json(parse(field, text)));
    if (field.getLabel() == FieldDescriptorProto.Label.LABEL_REPEATED) {
      option.type(List.class).auxiliaryTypes(Json.class).splitRegex(",");
    }
    if (enums.containsKey(field.getTypeName())) {
      List<String> values = valuesOf(field);
      option
          .completionCandidates(values)
          .description(help, "One of: " + String.join(", ", values) + ".");
    }
    return option;
  }

  private static String label(FieldDescriptorProto field) {
    return switch (field.getType()) {
      case TYPE_STRING, TYPE_BYTES -> "TEXT";
      case TYPE_ENUM -> "NAME";
      case TYPE_MESSAGE -> field.getTypeName().equals(TIMESTAMP) ? "RFC3339" : "TIME";
      default -> {
        String name = field.getName();
        if (name.endsWith("s_per_second")) {
          yield "RATE";
        }
        yield name.matches(".*(bytes|size|sizes|length)") ? "SIZE" : "N";
      }
    };
  }

  private Object parse(FieldDescriptorProto field, String text) {
    return switch (field.getType()) {
      case TYPE_STRING -> text;
      case TYPE_BYTES -> Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
      case TYPE_DOUBLE, TYPE_FLOAT -> Units.fraction(text);
      case TYPE_MESSAGE ->
          field.getTypeName().equals(DURATION) ? Units.seconds(Units.duration(text)) : text;
      case TYPE_ENUM -> {
        if (!valuesOf(field).contains(dashed(text))) {
          throw new TypeConversionException(
              "'" + text + "' is not one of " + String.join(", ", valuesOf(field)));
        }
        yield constant(text);
      }
      default ->
          (switch (label(field)) {
                case "RATE" -> Units.rate(text, field.getName().contains("bytes") ? Byte.SIZE : 1);
                case "SIZE" -> Units.size(text);
                default -> Units.count(text);
              })
              .toPlainString();
    };
  }

  private List<String> valuesOf(FieldDescriptorProto field) {
    return Objects.requireNonNull(enums.get(field.getTypeName())).getValueList().stream()
        .filter(value -> value.getNumber() != 0)
        .map(value -> dashed(value.getName()))
        .toList();
  }

  private DescriptorProto message(String name) {
    return Objects.requireNonNull(messages.get(name), name);
  }

  private String help(String type, FieldDescriptorProto field) {
    String comment = comments.apply(type.substring(1) + "." + field.getName());
    return comment.replace('\n', ' ').replace("`", "").replace("%", "%%");
  }

  private static String oneofOf(DescriptorProto type, FieldDescriptorProto field) {
    return field.hasOneofIndex() ? type.getOneofDecl(field.getOneofIndex()).getName() : "";
  }

  /** Spells a name of the API as the command line does. */
  static String dashed(String name) {
    return name.replaceAll("(?<=[a-z])(?=[A-Z])|_", "-").toLowerCase(Locale.ROOT);
  }

  /** Spells an enum's value as the API does. */
  static String constant(String word) {
    return word.replace('-', '_').toUpperCase(Locale.ROOT);
  }
}
