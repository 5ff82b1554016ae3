package dev.weft.fabric.formats;

import dev.weft.api.v1.Node;
import dev.weft.fabric.formats.PortTable.Row;
import dev.weft.fabric.formats.PortTable.Side;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads the output of {@code ibnetdiscover -p}. It has port GUIDs alone, so each port of a host
 * becomes a node with that GUID.
 *
 * <pre>
 * SW 7 21 0x0002c90200000001 4x QDR - CA 9 1 0x0002c90300000101 ( 'leaf' - 'node01 HCA-1' )
 * SW 7 22 0x0002c90200000001 4x QDR 'leaf'
 * </pre>
 */
final class PortsReader implements FormReader {
  private static final Pattern BETWEEN_DESCRIPTIONS = Pattern.compile("'\\h++-\\h++'");
  private static final Pattern NEXT_LINE = Pattern.compile("'(\\h\\))?(SW|CA|RT)\\h++\\d++\\h");
  private static final List<String> CUT_STARTS = List.of("S", "SW", "C", "CA", "R", "RT");

  private final Findings findings;
  private final PortTable table;
  private boolean wholeRun;

  private record Head(Node.Type type, int lid, int number, long guid) {
    Side described(String description) {
      return new Side(type, guid, guid, lid, number, description);
    }
  }

  PortsReader(Findings findings) {
    this.findings = findings;
    table = new PortTable(findings);
  }

  static boolean recognises(Line line) {
    var _ = head(line);
    return !line.isBroken();
  }

  @Override
  public Kind take(Line line) {
    // Progress lines show that this is all of a run, and not a few lines picked out of one.
    wholeRun |= line.sees("DR path");
    if (line.atEndOrComment() || line.sees("DR path")) {
      return Kind.FILLER;
    }
    boolean cutStart = line.mayBeCut() && CUT_STARTS.contains(line.rest());
    if (!cutStart && (type(line) == null || !line.seesDigit())) {
      return Kind.STRAY;
    }
    port(line.rewind());
    return Kind.DATA;
  }

  @Override
  public Listing finish(int lastLine) {
    Listing listing = table.finish(wholeRun);
    if (wholeRun && listing.ends().isEmpty()) {
      throw Findings.cutOff(lastLine, "The file ends before its first cable.");
    }
    return listing;
  }

  private void port(Line line) {
    Head own = head(line);
    String rate = line.word() + line.word();
    Head peer = line.take("-") ? head(line) : null;
    if (peer != null) {
      line.expect("(");
    }
    line.expect("'");
    String quoted = line.untilLast('\'');
    if (peer != null) {
      line.expect(")");
    }
    String[] descriptions = BETWEEN_DESCRIPTIONS.split(quoted, peer == null ? 1 : -1);
    if (line.isBroken() || (peer != null && descriptions.length < 2)) {
      throw Findings.cutOff(
          line.number(), line.quoted() + " is not a whole line of ibnetdiscover -p.");
    }
    if (NEXT_LINE.matcher(quoted).find()) {
      throw Findings.refusal(
          line.number(), "Several lines are joined here. Send the file with curl --data-binary.");
    }
    if (descriptions.length > 2) {
      findings.warn(line.number(), "A description holds ' - ', and was taken to end there.");
    }
    findings.warnOfRest(line);
    table.add(
        new Row(
            line.number(),
            own.described(descriptions[0]),
            peer == null ? null : peer.described(descriptions[1]),
            peer == null ? null : Rates.named(line.number(), rate)));
  }

  private static Head head(Line line) {
    Node.Type type = type(line);
    if (type == null) {
      line.expect("CA");
    }
    return new Head(
        type == null ? Node.Type.CA : type, line.decimal(), line.decimal(), line.guid());
  }

  private static Node.@Nullable Type type(Line line) {
    if (line.take("SW")) {
      return Node.Type.SWITCH;
    }
    return line.take("CA") ? Node.Type.CA : line.take("RT") ? Node.Type.ROUTER : null;
  }
}
