package dev.weft.gateway.api;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.base.Splitter;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A path of an HTTP rule, such as {@code /v1/{name=fabrics/*}:trace}.
 *
 * @param segments each a word, or {@code *} for an id
 * @param verb what follows the colon, or empty
 */
public record PathTemplate(List<String> segments, List<Variable> variables, String verb) {
  static final String ID = "*";

  private static final Pattern PART =
      Pattern.compile("\\G/(?:\\{(\\w+)(?:=((?:\\w+|\\*)(?:/(?:\\w+|\\*))*))?}|([\\w.]+))");

  /** A field that takes the segments from {@code start} to below {@code end}. */
  public record Variable(FieldDescriptor field, int start, int end) {}

  static PathTemplate parse(String template, Descriptor request) {
    List<String> segments = new ArrayList<>();
    List<Variable> variables = new ArrayList<>();
    int end = 0;
    for (Matcher part = PART.matcher(template); part.find(); end = part.end()) {
      if (part.group(1) == null) {
        segments.add(part.group(3));
      } else {
        FieldDescriptor field = request.findFieldByName(part.group(1));
        checkState(field != null, "%s names no field of %s", template, request.getName());
        int start = segments.size();
        segments.addAll(
            Splitter.on('/').splitToList(Objects.requireNonNullElse(part.group(2), ID)));
        variables.add(new Variable(field, start, segments.size()));
      }
    }
    String rest = template.substring(end);
    checkState(rest.matches("(:\\w+)?"), "cannot read the path template %s", template);
    return new PathTemplate(List.copyOf(segments), List.copyOf(variables), rest.replace(":", ""));
  }

  /** Says whether a path's segments, without the verb, fit this template. */
  public boolean fits(List<String> path) {
    if (path.size() != segments.size()) {
      return false;
    }
    for (int i = segments.size() - 1; i >= 0; i--) {
      String segment = segments.get(i);
      if (segment.equals(ID) ? path.get(i).isEmpty() : !segment.equals(path.get(i))) {
        return false;
      }
    }
    return true;
  }
}
