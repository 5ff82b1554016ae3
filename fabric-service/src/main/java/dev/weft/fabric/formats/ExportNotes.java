package dev.weft.fabric.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.io.Writer;
import java.net.URLDecoder;
import java.net.URLEncoder;

/**
 * The comments with which an export says what ibnetdiscover's form cannot: where the file ends, and
 * the exact text of a description that no node line could hold. Other readers skip them.
 */
final class ExportNotes {
  static final String FIRST_LINE = "# Topology file: exported by Weft";
  static final String LAST_LINE = "# End of the export";

  private static final String DESCRIPTION = "# Exact description, URL-encoded:";

  /** ibsim reads what follows a line's 255th byte as a line of its own. */
  private static final int MAX_TEXT_BYTES = 128;

  private final StringBuilder encoded = new StringBuilder();
  private boolean begun;
  private boolean ended;

  /** A description as it can stand between quotes: short, on one line, and with no quote. */
  static String plain(String description) {
    var text = new StringBuilder();
    int bytes = 0;
    for (int point : description.codePoints().toArray()) {
      bytes += point < 0x80 ? 1 : Character.toString(point).getBytes(UTF_8).length;
      if (bytes > MAX_TEXT_BYTES) {
        break;
      }
      text.appendCodePoint(point == '"' ? '\'' : Character.isISOControl(point) ? ' ' : point);
    }
    return text.toString();
  }

  static void writeExact(String description, Writer out) throws IOException {
    for (String piece :
        Splitter.fixedLength(MAX_TEXT_BYTES).split(URLEncoder.encode(description, UTF_8))) {
      out.write(DESCRIPTION + " " + piece + "\n");
    }
  }

  /** Takes a comment, which may be one of these. */
  void take(Line line) {
    if (line.take(DESCRIPTION)) {
      encoded.append(line.word());
    } else if (line.take(FIRST_LINE)) {
      begun = true;
      ended = false;
    } else if (line.take(LAST_LINE)) {
      ended = true;
    }
  }

  /** The description of the node whose line has come. If that line was edited, the edit counts. */
  String description(int line, String onNodeLine) {
    if (encoded.isEmpty()) {
      return onNodeLine;
    }
    try {
      String exact = URLDecoder.decode(encoded.toString(), UTF_8);
      encoded.setLength(0);
      return plain(exact).equals(onNodeLine) ? exact : onNodeLine;
    } catch (IllegalArgumentException e) {
      throw Findings.refusal(
          line, "The exact description above this node is not URL-encoded. Remove that comment.");
    }
  }

  /** Says whether the file is known to be whole, and refuses one that is known not to be. */
  boolean vouchForEnd(int lastLine) {
    if (begun && !ended) {
      throw Findings.cutOff(lastLine, "This export lacks its last line, \"" + LAST_LINE + "\".");
    }
    return ended;
  }
}
