package dev.weft.fabric.formats;

import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import java.util.ArrayList;
import java.util.List;

/** What is odd or wrong in a file, by line. */
public final class Findings {
  private static final int MAX_WARNINGS = 200;
  private static final int MAX_QUOTE_LENGTH = 80;

  private final List<String> warnings = new ArrayList<>();
  private int unlisted;

  static ApiException refusal(String message) {
    return ApiException.invalidArgument("INVALID_TOPOLOGY", message);
  }

  static ApiException refusal(int line, String cause) {
    return onLine(line, refusal(cause));
  }

  /** Makes a refusal name its line. */
  public static ApiException onLine(int line, ApiException refusal) {
    return refusal.prefixed(at(line, "")).with("line", Integer.toString(line));
  }

  /** Refuses what a cut would explain. */
  static ApiException cutOff(int line, String cause) {
    return refusal(
        line, cause + " The file is cut off or damaged; import all of it, as it was written.");
  }

  static ApiException portTwice(int line, int number, int earlierLine) {
    return refusal(
        line, "Port %s is also on line %s. Keep one of the two.".formatted(number, earlierLine));
  }

  /** Begins a sentence about a cable. */
  static String cable(int number, int peerNumber, long peerGuid) {
    return "Port " + number + " is cabled to port " + peerNumber + " of " + Names.guid(peerGuid);
  }

  /** Quotes the start of a line that may be long, or not text at all. */
  public static String quote(String text) {
    String start = text.substring(0, Math.min(text.length(), MAX_QUOTE_LENGTH));
    return '"'
        + start.replace('\t', ' ').replaceAll("\\p{C}", "?").strip()
        + (start.length() < text.length() ? "...\"" : "\"");
  }

  public void warn(int line, String message) {
    if (warnings.size() < MAX_WARNINGS) {
      warnings.add(at(line, message));
    } else {
      unlisted++;
    }
  }

  /** Reports what follows a line's last field, such as someone's note. */
  void warnOfRest(Line line) {
    if (!line.atEndOrComment()) {
      warn(line.number(), "Skipped " + quote(line.rest()) + " at the end of the line.");
    }
  }

  public List<String> warnings() {
    List<String> all = new ArrayList<>(warnings);
    if (unlisted > 0) {
      all.add(unlisted + " more warnings are not listed.");
    }
    return List.copyOf(all);
  }

  private static String at(int line, String message) {
    return "Line " + line + ": " + message;
  }
}
