package dev.weft.fabric.formats;

import dev.weft.api.v1.Node;
import dev.weft.fabric.formats.Listing.Address;
import dev.weft.fabric.formats.Listing.CableEnd;
import dev.weft.fabric.formats.Listing.NodeLine;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.NodeInfo;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads a record for each node, as ibnetdiscover prints them (plain, {@code -g} or {@code -f}):
 *
 * <pre>
 * caguid=0x100
 * Ca 2 "H-0000000000000100" # "node01 HCA-1"
 * [1](101) "S-0000000000000010"[13] # lid 2 lmc 0 "leaf" lid 12 4xDDR
 * </pre>
 *
 * <p>ibsim's short form is the same with names for ids, and with all else optional:
 *
 * <pre>
 * Hca 2 "node01"
 * [1] "leaf"[13] w=1
 * </pre>
 */
final class RecordReader implements FormReader {
  private static final int GUID_ID_LENGTH = 18;
  private static final List<String> HEADINGS = List.of("Non-Chassis Nodes", "Hostname:");
  private static final Pattern UNQUOTED_END = Pattern.compile("(base|enhanced) port 0|\\blid \\d");

  private final Findings findings;
  private final Listing listing = new Listing();
  private final Preamble preamble;
  private final ExportNotes notes = new ExportNotes();
  private final Map<String, NodeLine> nodeOfName = new HashMap<>();
  private final Map<Integer, String> peerNameOfEnd = new LinkedHashMap<>();
  private boolean guidId; // The last node's id is a GUID.
  private boolean discovered; // It also has a quoted description: ibnetdiscover printed it.
  private boolean full; // The last port line had the details of -f.

  RecordReader(Findings findings) {
    this.findings = findings;
    preamble = new Preamble(findings);
  }

  static boolean recognises(Line line) {
    return (nodeType(line) != null && line.sees("\"")) || isPort(line.rewind());
  }

  @Override
  public Kind take(Line line) {
    if (line.atEndOrComment()) {
      notes.take(line);
      return Kind.FILLER;
    }
    if (isPort(line)) {
      port(line.rewind());
      return Kind.DATA;
    }
    if (preamble.take(line)) {
      return Kind.DATA;
    }
    Node.Type type = nodeType(line.rewind());
    if (type != null) {
      node(line.rewind(), type);
      return Kind.DATA;
    }
    return other(line.rewind());
  }

  @Override
  public Listing finish(int lastLine) {
    if (preamble.isOpen()) {
      throw Findings.cutOff(lastLine, "The file ends before this record's Switch, Ca or Rt line.");
    }
    List<CableEnd> ends = listing.ends();
    // Discovery reaches a node only over a cable.
    if (!notes.vouchForEnd(lastLine)
        && (ends.isEmpty() || (guidId && ends.getLast().node() != listing.nodes().size() - 1))) {
      throw Findings.cutOff(
          listing.nodes().getLast().line(), "The file ends before this node's ports.");
    }
    peerNameOfEnd.forEach(
        (index, name) -> {
          CableEnd end = ends.get(index);
          NodeLine peer = nodeOfName.get(name);
          if (peer == null) {
            throw Findings.cutOff(end.line(), "No node has the id " + Findings.quote(name) + ".");
          }
          ends.set(index, end.withPeerGuid(peer.info().guid()));
        });
    return listing;
  }

  /** Takes the keyword and the port count of a node line. */
  private static Node.@Nullable Type nodeType(Line line) {
    Node.Type type = keyword(line);
    return line.decimalAfter("") != Line.ABSENT && (line.atEnd() || line.sees("\"")) ? type : null;
  }

  private static Node.@Nullable Type keyword(Line line) {
    if (line.take("Ca") || line.take("Hca")) {
      return Node.Type.CA;
    }
    return line.take("Switch") ? Node.Type.SWITCH : line.take("Rt") ? Node.Type.ROUTER : null;
  }

  /** A shell's {@code [1]+ Done} or {@code [1] 4711} is none. */
  private static boolean isPort(Line line) {
    return line.decimalAfter("[") != Line.ABSENT
        && line.take("]")
        && (line.sees("\"") || line.sees("(") || line.sees("[") || line.atEnd());
  }

  private Kind other(Line line) {
    if (line.sees("@[")
        || (line.take("include") && line.sees("\""))
        || (line.rewind().take("module") && line.sees("="))) {
      throw Findings.refusal(
          line.number(),
          "Weft does not read ibsim's include, module and alias lines. Write the nodes out in one"
              + " file, or import what ibnetdiscover prints under ibsim.");
    }
    if (line.rewind().word().equals("do")) {
      findings.warn(line.number(), "Skipped " + line.quoted() + ", a command to ibsim.");
      return Kind.FILLER;
    }
    return line.rewind().decimalAfter("Chassis") != Line.ABSENT
            || HEADINGS.stream().anyMatch(line::sees)
        ? Kind.FILLER
        : Kind.STRAY;
  }

  private void node(Line line, Node.Type type) {
    var _ = keyword(line);
    int ports = line.decimal();
    line.expect("\"");
    String id = line.until("\"");
    boolean commented = line.take("#");
    boolean quoted = commented && line.take("\"");
    String description = quoted ? line.untilLast('"') : commented ? unquoted(line) : "";
    if (line.take("base") || line.take("enhanced")) {
      line.expect("port");
      line.expect("0");
    }
    int lid = Math.max(0, line.decimalAfter("lid"));
    int lmc = Math.max(0, line.decimalAfter("lmc"));
    if (line.isBroken() || !(line.atEnd() || line.sees("(scp)"))) {
      throw Findings.cutOff(line.number(), line.quoted() + " is not a whole node line.");
    }
    OptionalLong guid = guidIn(id);
    guidId = guid.isPresent();
    discovered = guidId && quoted;
    description = quoted || !description.isEmpty() ? description : id;
    OptionalLong portGuid = preamble.switchPortGuid();
    NodeInfo info =
        preamble.close(
            line.number(), type, ports, guid, notes.description(line.number(), description));
    int node = listing.add(line.number(), info, findings);
    if (type == Node.Type.SWITCH) {
      listing.add(new Address(line.number(), node, 1, portGuid.orElse(info.guid()), lid, lmc));
    }
    NodeLine earlier = guidId ? null : nodeOfName.put(id, listing.nodes().getLast());
    if (earlier != null) {
      throw Findings.refusal(
          line.number(),
          "The id %s is also on line %s. Give each node its own."
              .formatted(Findings.quote(id), earlier.line()));
    }
  }

  /** ibsim takes any comment as the description, and early ibnetdiscover printed no quotes. */
  private static String unquoted(Line line) {
    String rest = line.rest();
    Matcher end = UNQUOTED_END.matcher(rest);
    String description = end.find() ? rest.substring(0, end.start()) : rest;
    line.expect(description);
    return description.strip();
  }

  private void port(Line line) {
    if (listing.nodes().isEmpty() || preamble.isOpen()) {
      throw Findings.cutOff(line.number(), "This port has no Switch, Ca or Rt line before it.");
    }
    int node = listing.nodes().size() - 1;
    NodeInfo info = listing.nodes().getLast().info();
    int number = portNumber(line);
    long guid = guidInBrackets(line, info.guid() + number);
    line.expect("\"");
    String peer = line.until("\"");
    int peerNumber = line.sees("[") ? portNumber(line) : 1;
    var _ = guidInBrackets(line, 0); // The peer's own record gives it.
    LinkRate optionRate = options(line);
    boolean whole = line.take("#") || line.atEnd();
    int lid = Math.max(0, line.decimalAfter("lid"));
    int lmc = Math.max(0, line.decimalAfter("lmc"));
    // The peer's description may itself hold quotes.
    int peerLid = line.skipPastLast('"') ? line.decimalAfter("lid") : Line.ABSENT;
    String rate = peerLid == Line.ABSENT ? "" : line.word();
    OptionalLong peerGuid = guidIn(peer);
    boolean hasDetails =
        line.decimalAfter("s=") >= 0
            && line.decimalAfter("w=") >= 0
            && line.decimalAfter("v=") >= 0;
    if (!whole
        || line.isBroken()
        || (discovered && peerGuid.isPresent() && rate.isEmpty())
        || (discovered && line.mayBeCut() && full && !hasDetails)) {
      throw Findings.cutOff(
          line.number(),
          line.quoted()
              + " is not a whole port line, with a peer"
              + (discovered ? ", a LID and a rate." : "."));
    }
    full = hasDetails;
    if (info.type() != Node.Type.SWITCH) {
      listing.add(new Address(line.number(), node, number, guid, lid, lmc));
    }
    if (peerGuid.isEmpty()) {
      peerNameOfEnd.put(listing.ends().size(), peer);
    }
    listing.add(
        new CableEnd(
            line.number(),
            node,
            number,
            peerGuid.orElse(0),
            peerNumber,
            Math.max(0, peerLid),
            rate.isEmpty() ? optionRate : Rates.named(line.number(), rate),
            line.mayBeCut()));
  }

  private LinkRate options(Line line) {
    LinkRate rate = preamble.rate();
    while (true) {
      int width = line.decimalAfter("w=");
      int speed = line.decimalAfter("s=");
      if (width == Line.ABSENT && speed == Line.ABSENT) {
        return rate;
      }
      rate = width == Line.ABSENT ? rate : Rates.withWidth(line.number(), rate, width);
      rate = speed == Line.ABSENT ? rate : Rates.withSpeed(line.number(), rate, speed);
    }
  }

  /** Takes {@code [13]}, and the {@code [ext 6]} of a chassis' front panel. */
  private static int portNumber(Line line) {
    line.expect("[");
    int number = line.decimal();
    line.expect("]");
    if (line.decimalAfter("[ext") != Line.ABSENT) {
      line.expect("]");
    }
    return number;
  }

  private static long guidInBrackets(Line line, long otherwise) {
    if (!line.take("(")) {
      return otherwise;
    }
    long guid = line.hex();
    line.expect(")");
    return guid;
  }

  /** The GUID in an id such as {@code S-0002c90200000001}. Any other id is a name. */
  private static OptionalLong guidIn(String id) {
    if (id.length() != GUID_ID_LENGTH || "SHR".indexOf(id.charAt(0)) < 0 || id.charAt(1) != '-') {
      return OptionalLong.empty();
    }
    for (int i = 2; i < GUID_ID_LENGTH; i++) {
      if (!HexFormat.isHexDigit(id.charAt(i))) {
        return OptionalLong.empty();
      }
    }
    return OptionalLong.of(HexFormat.fromHexDigitsToLong(id, 2, GUID_ID_LENGTH));
  }
}
