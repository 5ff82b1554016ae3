package dev.weft.gateway.ufm;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import dev.weft.kit.error.ApiException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Expands a Slurm hostlist, such as {@code login,rack[1-2]-gpu[01-04,09]}. */
final class HostRanges {
  private static final int MAX_HOSTS = 50_000;
  private static final int MAX_NAME_LENGTH = 255;
  private static final Pattern PIECE = Pattern.compile("([^\\[\\],]+)|\\[([^\\[\\]]+)]|,");
  private static final Pattern RANGE = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9}))?");

  private HostRanges() {}

  static List<String> expand(String hostlist) {
    List<String> hosts = new ArrayList<>();
    List<String> partial = List.of("");
    String text = hostlist + ",";
    Matcher piece = PIECE.matcher(text);
    for (int at = 0; at < text.length(); at = piece.end()) {
      if (!piece.region(at, text.length()).lookingAt()) {
        throw malformed(hostlist);
      }
      if (piece.group(1) != null) {
        partial = join(partial, List.of(piece.group(1).strip()));
      } else if (piece.group(2) != null) {
        partial = join(partial, numbers(piece.group(2), hostlist));
      } else if (partial.getFirst().isEmpty()) {
        throw malformed(hostlist);
      } else {
        checkCount(hosts.size() + (long) partial.size());
        hosts.addAll(partial);
        partial = List.of("");
      }
    }
    // One name can stand for thousands of ports, so a repeat must not multiply the work.
    return hosts.stream().distinct().toList();
  }

  private static List<String> numbers(String ranges, String hostlist) {
    List<String> numbers = new ArrayList<>();
    for (String text : Splitter.on(',').split(ranges)) {
      Matcher range = RANGE.matcher(text);
      if (!range.matches()) {
        throw malformed(hostlist);
      }
      int first = Integer.parseInt(range.group(1));
      int last = range.group(2) == null ? first : Integer.parseInt(range.group(2));
      if (last < first) {
        throw malformed(hostlist);
      }
      checkCount(numbers.size() + 1L + last - first);
      for (int n = first; n <= last; n++) {
        numbers.add(Strings.padStart(Integer.toString(n), range.group(1).length(), '0'));
      }
    }
    return numbers;
  }

  private static List<String> join(List<String> starts, List<String> ends) {
    checkCount((long) starts.size() * ends.size());
    if (starts.getLast().length() + ends.getLast().length() > MAX_NAME_LENGTH) {
      throw Call.invalid("A host's name has at most " + MAX_NAME_LENGTH + " characters.");
    }
    return starts.stream().flatMap(start -> ends.stream().map(end -> start + end)).toList();
  }

  private static void checkCount(long count) {
    if (count > MAX_HOSTS) {
      throw Call.invalid("A request names at most " + MAX_HOSTS + " hosts.");
    }
  }

  private static ApiException malformed(String hostlist) {
    return Call.invalid(
        "\"%s\" is not a list of hosts. Write it like node01,gpu[01-04,09].".formatted(hostlist));
  }
}
