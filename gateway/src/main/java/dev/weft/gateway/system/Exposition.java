package dev.weft.gateway.system;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Merges texts in Prometheus' format, which wants each family once and in one piece. */
final class Exposition {
  private static final Pattern HEADER = Pattern.compile("# (HELP|TYPE) (\\S+) .*");
  private static final Pattern NAME = Pattern.compile("[^{ ]+");
  private static final Pattern LABEL = Pattern.compile("\\G[{,](\\w+)=(\"(?:[^\"\\\\]|\\\\.)*+\")");

  private final Map<String, Family> families = new TreeMap<>();

  private static final class Family {
    final Map<String, String> headers = new TreeMap<>();
    final StringBuilder samples = new StringBuilder();
  }

  /** Adds one process's series, each with these labels. */
  void add(String text, Map<String, String> labels) {
    String declared = "";
    for (String line : text.lines().toList()) {
      Matcher header = HEADER.matcher(line);
      Matcher name = NAME.matcher(line);
      if (header.matches()) {
        declared = header.group(2);
        family(declared).headers.putIfAbsent(header.group(1), line);
      } else if (!line.startsWith("#") && name.lookingAt()) {
        // A summary's or a histogram's samples add a suffix to their family's name.
        boolean member = !declared.isEmpty() && line.startsWith(declared);
        relabel(line, name.end(), labels, family(member ? declared : name.group()).samples);
      }
    }
  }

  String text() {
    var text = new StringBuilder();
    for (Family family : families.values()) {
      family.headers.values().forEach(header -> text.append(header).append('\n'));
      text.append(family.samples);
    }
    return text.toString();
  }

  private Family family(String name) {
    return families.computeIfAbsent(name, _ -> new Family());
  }

  /** A label that the series has already gets the prefix that Prometheus would give it. */
  private static void relabel(
      String line, int nameEnd, Map<String, String> labels, StringBuilder out) {
    Map<String, String> all = new LinkedHashMap<>();
    labels.forEach((key, value) -> all.put(key, quote(value)));
    int end = nameEnd;
    for (Matcher label = LABEL.matcher(line).region(end, line.length()); label.find(); ) {
      String key = label.group(1);
      all.put(labels.containsKey(key) ? "exported_" + key : key, label.group(2));
      end = label.end();
    }
    var braces = new StringJoiner(",", "{", "}");
    all.forEach((key, value) -> braces.add(key + "=" + value));
    out.append(line, 0, nameEnd).append(braces);
    out.append(line, line.indexOf(' ', end), line.length()).append('\n');
  }

  private static String quote(String value) {
    return '"' + value.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n") + '"';
  }
}
