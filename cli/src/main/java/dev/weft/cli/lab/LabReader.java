package dev.weft.cli.lab;

import static dev.weft.cli.lab.Mistakes.hint;
import static dev.weft.cli.lab.Mistakes.refusal;

import com.google.api.HttpBody;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import dev.weft.api.v1.ImportFabricRequest;
import dev.weft.fabric.formats.TopologyFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Reads YAML or JSON into the API's requests, by their descriptors. */
final class LabReader {
  private static final int MAX_BYTES = 4 << 20;
  private static final int MAX_ENTRIES = 10_000;
  // Counted with aliases expanded, so that a small file cannot stand for a vast one.
  private static final int MAX_VALUES = 1_000_000;
  private static final int MAX_MERGE_DEPTH = 20;
  private static final Pattern QUOTED_INDENT_OR_BLANK =
      Pattern.compile("(?m)\"[^\"\n]*+\"|'[^'\n]*+'|^[ \t]++(?=[^#\r\n])|([\t\u00a0])");
  private static final Pattern QUOTED = Pattern.compile("\"(?:[^\"\\\\\n]++|\\\\.)*+\"|'[^'\n]*+'");
  private static final Pattern ESCAPE = Pattern.compile("\\\\(/)|\\\\.");

  private final Path file;
  private final Mistakes mistakes;
  private final List<Entry> entries = new ArrayList<>();
  private int values;

  private LabReader(Path file, Mistakes mistakes) {
    this.file = file;
    this.mistakes = mistakes;
  }

  /** Returns the entries in the order in which they are made. */
  static List<Entry> read(Path file, Mistakes mistakes) throws IOException {
    var reader = new LabReader(file, mistakes);
    reader.readDocuments();
    mistakes.stopIfAny();
    if (reader.entries.isEmpty()) {
      throw new IOException(file + " makes nothing. Start with a list under fabrics or adapters.");
    }
    reader.entries.sort(Comparator.comparing(entry -> entry.kind));
    return reader.entries;
  }

  private void readDocuments() throws IOException {
    var options = new LoaderOptions();
    options.setMaxAliasesForCollections(MAX_VALUES);
    options.setCodePointLimit(MAX_BYTES);
    String text = withPlainSlashes(withPlainSpaces(textOf(file)));
    try {
      for (Node document : new Yaml(options).composeAll(new StringReader(text))) {
        if (!isNull(document)) {
          fields(document, "A lab file", 0).forEach(this::readSection);
        }
      }
    } catch (MarkedYAMLException e) {
      String context =
          e.getContext() == null || e.getContextMark() == null
              ? ""
              : ", %s from line %s".formatted(e.getContext(), e.getContextMark().getLine() + 1);
      String problem = e.getProblem().replaceFirst("\\. \\(Do not use . for indentation\\)", "");
      String advice =
          text.lines().anyMatch(line -> line.strip().startsWith("//"))
              ? " A comment starts with #, not //."
              : "";
      mistakes.add(e.getProblemMark(), "This is not YAML: " + problem + context + "." + advice);
    } catch (YAMLException e) {
      throw new IOException(file + " is not YAML: " + e.getMessage());
    }
  }

  private static String textOf(Path file) throws IOException {
    try (var text = new UnicodeReader(bytesOf(file, MAX_BYTES).newInput())) {
      return text.readAllAsString();
    } catch (CharacterCodingException e) {
      throw new IOException(file + " is not UTF-8 text. Save it as that.");
    }
  }

  /**
   * The parser refuses tabs that YAML and JSON allow, and text from a web page has no-break spaces.
   */
  private static String withPlainSpaces(String text) {
    return text.stripLeading().startsWith("{")
        ? text.replace('\t', ' ')
        : QUOTED_INDENT_OR_BLANK
            .matcher(text)
            .replaceAll(found -> found.group(1) == null ? "$0" : " ");
  }

  /** The parser refuses the escape {@code \/}. Spaces after the quote keep the columns true. */
  private static String withPlainSlashes(String text) {
    return QUOTED
        .matcher(text)
        .replaceAll(
            found -> {
              String quoted = found.group();
              if (quoted.startsWith("'")) {
                return "$0";
              }
              String plain =
                  ESCAPE.matcher(quoted).replaceAll(each -> each.group(1) == null ? "$0" : "/");
              return Matcher.quoteReplacement(plain) + " ".repeat(quoted.length() - plain.length());
            });
  }

  private static ByteString bytesOf(Path path, int limit) throws IOException {
    if (Files.isDirectory(path)) {
      throw new IOException(path + " is a folder. Name a file.");
    }
    try (InputStream in = Files.newInputStream(path)) {
      byte[] bytes = in.readNBytes(limit + 1);
      if (bytes.length > limit) {
        throw new IOException(path + " is over the limit of " + (limit >> 20) + " MiB.");
      }
      return ByteString.copyFrom(bytes);
    }
  }

  private void readSection(String key, NodeTuple section) {
    if (key.startsWith("x-")) {
      return; // A place for anchors.
    }
    Kind kind = Kind.named(key).orElse(null);
    if (kind == null) {
      List<String> sections = Arrays.stream(Kind.values()).map(Kind::collection).toList();
      add(section.getKeyNode(), "There is no section \"" + key + "\"." + hint(key, sections));
      return;
    }
    for (Node item : items(section.getValueNode())) {
      if (entries.size() == MAX_ENTRIES) {
        throw tooLarge(item, MAX_ENTRIES + " resources");
      }
      Map<String, NodeTuple> fields = fields(item, "Each of " + key, 0);
      Message type =
          kind == Kind.FABRICS && fields.containsKey("file")
              ? ImportFabricRequest.getDefaultInstance()
              : kind.request;
      var entry = new Entry(kind, type.newBuilderForType(), item.getStartMark());
      fill(entry.request, fields.values(), entry, "");
      entries.add(entry);
    }
  }

  private void fill(
      Message.Builder message, Collection<NodeTuple> given, Entry entry, String prefix) {
    Descriptor type = message.getDescriptorForType();
    var seen = new ArrayList<FieldDescriptor>();
    for (NodeTuple pair : given) {
      Node key = pair.getKeyNode();
      String name = ((ScalarNode) key).getValue();
      FieldDescriptor field =
          type.getFields().stream()
              .filter(each -> name.equals(each.getJsonName()) || name.equals(each.getName()))
              .findAny()
              .orElse(null);
      if (field == null) {
        List<String> names = type.getFields().stream().map(FieldDescriptor::getJsonName).toList();
        add(key, "%s has no field \"%s\".%s".formatted(type.getName(), name, hint(name, names)));
        continue;
      }
      Node value = pair.getValueNode();
      if (isNull(value) && !((ScalarNode) value).getValue().isEmpty()) {
        continue; // As in the API's JSON, null leaves a field out.
      }
      var oneof = field.getRealContainingOneof();
      if (seen.contains(field)) {
        add(key, name + " is given twice, in two spellings. Keep one.");
      } else if (oneof != null && message.hasOneof(oneof)) {
        String other = message.getOneofFieldDescriptor(oneof).getJsonName();
        add(key, "%s cannot go with %s. Give one of them.".formatted(name, other));
      }
      seen.add(field);
      String path = prefix + field.getJsonName();
      if (field.isRepeated()) {
        entry.places.put(path, key.getStartMark());
        int index = 0;
        for (Node item : items(value)) {
          put(message, field, item, entry, path + "[" + index++ + "]");
        }
      } else {
        put(message, field, value, entry, path);
      }
    }
  }

  private void put(
      Message.Builder message, FieldDescriptor field, Node node, Entry entry, String path) {
    count(node);
    entry.places.put(path, node.getStartMark());
    mistakes.check(
        node.getStartMark(),
        () -> {
          Object value;
          if (Scalars.isScalar(field)) {
            value = Scalars.read(field, word(field, node));
          } else if (field.getMessageType().equals(HttpBody.getDescriptor())) {
            value = fileBeside(word(field, node));
          } else {
            Message.Builder part = message.newBuilderForField(field);
            if (!isNull(node)) { // "linkDown:" alone is "linkDown: {}".
              fill(part, fields(node, field.getJsonName(), 0).values(), entry, path + ".");
            }
            value = part.build();
          }
          if (field.isRepeated()) {
            message.addRepeatedField(field, value);
          } else {
            message.setField(field, value);
          }
        });
  }

  private static String word(FieldDescriptor field, Node node) {
    if (!(node instanceof ScalarNode scalar)) {
      throw refusal(field.getJsonName() + " takes one value, not a list or fields.");
    }
    if (isNull(node)) {
      throw refusal(field.getJsonName() + " has no value. Give one, or leave the field out.");
    }
    if (!node.getTag().startsWith(Tag.PREFIX)) {
      throw refusal("YAML reads " + node.getTag() + " as a tag. Put the value in quotes.");
    }
    return scalar.getValue();
  }

  private HttpBody fileBeside(String name) {
    try {
      Path path = file.resolveSibling(name);
      if (!Files.isRegularFile(path) || !Files.isReadable(path)) {
        throw refusal(
            "There is no file " + path + " to read. A path starts at the lab file's folder.");
      }
      return HttpBody.newBuilder().setData(bytesOf(path, TopologyFile.MAX_BYTES)).build();
    } catch (IOException | InvalidPathException e) {
      throw refusal(Objects.toString(e.getMessage()));
    }
  }

  /** A mapping's fields, with those that {@code <<} merges in. */
  private Map<String, NodeTuple> fields(Node node, String what, int depth) {
    Map<String, NodeTuple> fields = new LinkedHashMap<>();
    if (!(node instanceof MappingNode mapping)) {
      add(node, what + " takes fields, each as \"name: value\" with a space after the colon.");
      return fields;
    }
    if (depth > MAX_MERGE_DEPTH) {
      throw tooLarge(node, MAX_MERGE_DEPTH + " merges inside each other");
    }
    var merged = new ArrayList<Node>();
    for (NodeTuple pair : mapping.getValue()) {
      count(pair.getKeyNode());
      if (!(pair.getKeyNode() instanceof ScalarNode key)) {
        add(pair.getKeyNode(), "A field's name is one word.");
      } else if (key.getTag().equals(Tag.MERGE)) {
        merged.addAll(items(pair.getValueNode()));
      } else if (fields.putIfAbsent(key.getValue(), pair) != null) {
        int line =
            fields.getOrDefault(key.getValue(), pair).getKeyNode().getStartMark().getLine() + 1;
        add(key, "%s is also on line %s. Keep one.".formatted(key.getValue(), line));
      }
    }
    for (Node source : merged) {
      count(source);
      fields(source, "<<", depth + 1).forEach(fields::putIfAbsent);
    }
    return fields;
  }

  /** A list of one may be written as that one. */
  private static List<Node> items(Node node) {
    return node instanceof SequenceNode list
        ? list.getValue()
        : isNull(node) ? List.of() : List.of(node);
  }

  private static boolean isNull(Node node) {
    return node instanceof ScalarNode && node.getTag().equals(Tag.NULL);
  }

  private void count(Node node) {
    if (++values > MAX_VALUES) {
      throw tooLarge(node, MAX_VALUES + " names and values, with its aliases expanded");
    }
  }

  private RuntimeException tooLarge(Node node, String limit) {
    add(node, "A lab file may have at most " + limit + ".");
    return mistakes.failure("Nothing was changed.");
  }

  private void add(Node node, String text) {
    mistakes.add(node.getStartMark(), text);
  }
}
