package dev.weft.fabric.formats;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Folds names into a hostlist expression, such as {@code gpu[01-04,09]}. */
final class Hostlist {
  private static final Pattern NUMBERED = Pattern.compile("(.*\\D)(\\d{1,9})");

  private Hostlist() {}

  static String of(Collection<String> names) {
    SortedSet<String> parts = new TreeSet<>();
    // A range pads its numbers to one width, so each width has a list of its own.
    Map<String, Map<Integer, SortedSet<String>>> numbered = new TreeMap<>();
    for (String name : names) {
      Matcher split = NUMBERED.matcher(name);
      if (split.matches()) {
        numbered
            .computeIfAbsent(split.group(1), _ -> new TreeMap<>())
            .computeIfAbsent(split.group(2).length(), _ -> new TreeSet<>())
            .add(split.group(2));
      } else {
        parts.add(name);
      }
    }
    numbered.forEach(
        (prefix, widths) ->
            widths.values().forEach(numbers -> parts.add(prefix + fold(List.copyOf(numbers)))));
    return String.join(",", parts);
  }

  private static String fold(List<String> numbers) {
    List<String> ranges = new ArrayList<>();
    int first = 0;
    for (int last = 0; last < numbers.size(); last++) {
      if (last + 1 == numbers.size()
          || Integer.parseInt(numbers.get(last + 1)) != Integer.parseInt(numbers.get(last)) + 1) {
        ranges.add(numbers.get(first) + (first == last ? "" : "-" + numbers.get(last)));
        first = last + 1;
      }
    }
    return numbers.size() == 1 ? numbers.getFirst() : "[" + String.join(",", ranges) + "]";
  }
}
