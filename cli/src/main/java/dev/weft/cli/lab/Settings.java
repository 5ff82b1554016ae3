package dev.weft.cli.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.api.HttpBody;
import com.google.common.escape.Escaper;
import com.google.common.escape.Escapers;
import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Duration;
import com.google.protobuf.MessageOrBuilder;
import com.google.protobuf.TextFormat;
import com.google.protobuf.util.Durations;
import dev.weft.cli.client.Json;
import dev.weft.kit.rpc.Secrets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Settings as lines of {@code path: value}: the form in which receipts keep and compare them. */
final class Settings {
  private static final int MAX_VALUE_CHARS = 200;
  private static final Escaper ESCAPES =
      Escapers.builder()
          .addEscape('\\', "\\\\")
          .addEscape('\n', "\\n")
          .addEscape('\r', "\\r")
          .addEscape('\0', "\\0")
          .build();
  private static final String HASH = "hash ";
  private static final String NOT_SET = "not set";

  /** A field whose value is not what it was. */
  record Difference(String path, String before, String now) {
    /** Quotes no hash: it tells a person nothing, and a log's readers could test guesses on it. */
    String describe() {
      return before.startsWith(HASH) || now.startsWith(HASH)
          ? path + " differs"
          : "%s is %s there, and %s here".formatted(path, before, now);
    }
  }

  private Settings() {}

  /** The salt makes a secret's hash of no use for another resource. */
  static String of(MessageOrBuilder request, String salt) {
    return lines(request, secret -> hash(secret, salt));
  }

  /** A digest for a name, which anyone may see, so no secret goes into it. */
  static String publicDigest(MessageOrBuilder request) {
    return digest(lines(request, _ -> "").getBytes(UTF_8));
  }

  static String outcome(Kind kind, Json resource) {
    return kind.changeable.stream()
        .filter(resource.fields()::contains)
        .map(field -> line(field, new String(resource.get(field).line(), UTF_8).strip()))
        .collect(Collectors.joining("\n"));
  }

  static List<Difference> differences(String before, String now) {
    Map<String, String> old = parse(before);
    Map<String, String> present = parse(now);
    return Stream.concat(present.keySet().stream(), old.keySet().stream())
        .distinct()
        .map(
            path ->
                new Difference(
                    path, old.getOrDefault(path, NOT_SET), present.getOrDefault(path, NOT_SET)))
        .filter(each -> !each.before.equals(each.now))
        .toList();
  }

  private static String lines(MessageOrBuilder request, UnaryOperator<String> hide) {
    var lines = new ArrayList<String>();
    flatten(request, "", hide, lines);
    return String.join("\n", lines);
  }

  private static String hash(String secret, String salt) {
    byte[] hash = Secrets.slowHash(secret, salt.getBytes(UTF_8));
    return HASH + HashCode.fromBytes(hash).toString().substring(0, 12);
  }

  private static String digest(byte[] bytes) {
    return Hashing.sha256().hashBytes(bytes).toString().substring(0, 12);
  }

  private static void flatten(
      MessageOrBuilder message, String prefix, UnaryOperator<String> hide, List<String> lines) {
    for (var set : message.getAllFields().entrySet()) {
      FieldDescriptor field = set.getKey();
      String path = prefix + field.getJsonName();
      if (field.getOptions().getDebugRedact()) {
        lines.add(line(path, hide.apply(set.getValue().toString())));
      } else if (set.getValue() instanceof HttpBody file) {
        lines.add(line(path, HASH + digest(file.getData().toByteArray())));
      } else if (set.getValue() instanceof MessageOrBuilder part
          && !Scalars.isScalar(field)
          && !part.getAllFields().isEmpty()) {
        flatten(part, path + ".", hide, lines);
      } else {
        lines.add(line(path, text(set.getValue())));
      }
    }
  }

  private static String text(Object value) {
    return switch (value) {
      case List<?> list -> list.stream().map(Settings::text).toList().toString();
      case Duration span -> Durations.toString(span);
      case MessageOrBuilder part ->
          "{" + TextFormat.printer().emittingSingleLine(true).printToString(part).strip() + "}";
      case ByteString bytes -> TextFormat.escapeBytes(bytes);
      default -> ESCAPES.escape(value.toString());
    };
  }

  private static String line(String path, String value) {
    return path
        + ": "
        + (value.length() > MAX_VALUE_CHARS ? HASH + digest(value.getBytes(UTF_8)) : value);
  }

  private static Map<String, String> parse(String settings) {
    Map<String, String> values = new LinkedHashMap<>();
    settings
        .lines()
        .map(line -> line.split(": ", 2))
        .forEach(parts -> values.put(parts[0], parts[parts.length - 1]));
    return values;
  }
}
