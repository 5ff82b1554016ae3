package dev.weft.fabric.formats;

import dev.weft.api.v1.Node;
import dev.weft.fabric.formats.PortTable.Row;
import dev.weft.fabric.formats.PortTable.Side;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.TopologyBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reads the output of iblinkinfo. It has port GUIDs alone, so a host takes its first port's.
 *
 * <pre>
 * Switch: 0x0002c90200000001 leaf:
 *    7 21[  ] ==( 4X 10.0 Gbps Active/ LinkUp)==&gt; 9 1[  ] "node01 HCA-1" ( )
 * CA: node01 HCA-1:
 *    0x0002c90300000101 9 1[  ] ==( 4X 10.0 Gbps Active/ LinkUp)==&gt; 7 21[  ] "leaf" ( )
 * </pre>
 *
 * <p>With {@code -l} there are no headings: each line starts with a GUID and a description, and
 * gives the peer's GUID. A GUID that has several ports is then a switch.
 */
final class LinkInfoReader implements FormReader {
  private static final Pattern BLANKS = Pattern.compile("\\h++");
  private static final Map<String, String> SPEED_OF_GBPS =
      Map.of(
          "2.5",
          "SDR",
          "5.0",
          "DDR",
          "10.0",
          "QDR",
          "14.0625",
          "FDR",
          "25.78125",
          "EDR",
          "53.125",
          "HDR",
          "106.25",
          "NDR",
          "212.5",
          "XDR");

  private final Findings findings;
  private final List<Entry> entries = new ArrayList<>();
  private @Nullable Heading heading;

  /** A node's heading. A host has no GUID until its first port comes. */
  private record Heading(
      int line, Node.Type type, OptionalLong guid, String description, int firstEntry) {}

  /** All that a line says of a port, the GUID apart. */
  private record Name(int lid, int number, String description) {}

  private record Entry(
      int line, Side own, @Nullable Name peer, OptionalLong peerGuid, @Nullable LinkRate rate) {
    Name name() {
      return new Name(own.lid(), own.number(), own.description());
    }
  }

  /** What a line starts with. The description is that of {@code -l}. */
  private record Start(OptionalLong guid, @Nullable String description, int lid, int number) {}

  LinkInfoReader(Findings findings) {
    this.findings = findings;
  }

  static boolean recognises(Line line) {
    var _ = start(line);
    return !line.isBroken();
  }

  @Override
  public Kind take(Line line) {
    if (line.atEndOrComment()) {
      return Kind.FILLER;
    }
    if (heading(line)) {
      return Kind.DATA;
    }
    if (startsAsPort(line.rewind())) {
      port(line.rewind());
      return Kind.DATA;
    }
    return Kind.STRAY;
  }

  @Override
  public Listing finish(int lastLine) {
    checkHeadingHasPorts();
    var peers = new Peers(entries);
    var table = new PortTable(findings);
    for (Entry entry : entries) {
      Side peer = entry.peer() == null ? null : peers.of(entry, entry.peer());
      table.add(new Row(entry.line(), peers.typed(entry.own()), peer, entry.rate()));
    }
    return table.finish(true);
  }

  /** A line that was damaged after its port's number is still data. */
  private static boolean startsAsPort(Line line) {
    if (guidIfAny(line).isPresent() && line.sees("\"")) {
      return true;
    }
    int lid = line.decimalAfter("");
    int number = line.decimalAfter("");
    return lid != Line.ABSENT && number != Line.ABSENT && line.sees("[");
  }

  private boolean heading(Line line) {
    boolean isSwitch =
        line.take("Switch") && (line.take(":") || line.sees("0x")) && line.sees("0x");
    boolean isCa = !isSwitch && line.rewind().take("CA:");
    if (!isSwitch && !isCa && !line.take("Router:")) {
      return false;
    }
    OptionalLong guid = isSwitch ? OptionalLong.of(line.guid()) : OptionalLong.empty();
    String description = line.untilLast(':');
    if (line.isBroken() || !line.atEnd()) {
      return false; // If it was a heading, the line after it or its peers' lines are refused.
    }
    checkHeadingHasPorts();
    heading =
        new Heading(
            line.number(),
            isSwitch ? Node.Type.SWITCH : isCa ? Node.Type.CA : Node.Type.ROUTER,
            guid,
            description.startsWith(" ") ? description.substring(1) : description,
            entries.size());
    return true;
  }

  private void checkHeadingHasPorts() {
    if (heading != null && heading.firstEntry() == entries.size()) {
      throw Findings.cutOff(heading.line(), "This node has no port lines.");
    }
  }

  private void port(Line line) {
    Start start = start(line);
    String link = line.until("==>");
    OptionalLong peerGuid = guidIfAny(line);
    Name peer = null;
    if (line.take("\"Port not available\"")) {
      findings.warn(
          line.number(), "The link is up but its far end did not answer; it is left out.");
    } else {
      boolean cabled = line.seesDigit();
      int lid = cabled ? line.decimal() : 0;
      int number = cabled ? line.decimal() : 0;
      skipFrontPanelNumber(line);
      line.expect("\"");
      String description = line.untilLast('"');
      line.expect("(");
      var _ = line.untilLast(')');
      peer = cabled ? new Name(lid, number, description) : null;
    }
    if (line.isBroken()) {
      throw Findings.cutOff(line.number(), line.quoted() + " is not a whole line of iblinkinfo.");
    }
    findings.warnOfRest(line);
    TopologyBuilder.checkLimit(entries.size() + 1L, TopologyBuilder.MAX_PORTS, "ports");
    LinkRate rate = peer == null ? null : rate(line.number(), link);
    entries.add(new Entry(line.number(), own(line.number(), start), peer, peerGuid, rate));
  }

  private Side own(int line, Start start) {
    if (start.description() != null) {
      long guid = start.guid().orElseThrow();
      return new Side(
          Node.Type.TYPE_UNSPECIFIED, guid, guid, start.lid(), start.number(), start.description());
    }
    if (heading == null
        || heading.guid().isPresent() == start.guid().isPresent()
        || (heading.firstEntry() < entries.size()
            && entries.getLast().own().number() > start.number())) {
      throw Findings.cutOff(line, "This port has no Switch, CA or Router heading of its own.");
    }
    long portGuid = start.guid().orElse(heading.guid().orElse(0));
    long nodeGuid =
        heading.firstEntry() < entries.size() ? entries.getLast().own().nodeGuid() : portGuid;
    return new Side(
        heading.type(), nodeGuid, portGuid, start.lid(), start.number(), heading.description());
  }

  private static Start start(Line line) {
    OptionalLong guid = guidIfAny(line);
    String description = null;
    if (guid.isPresent() && line.take("\"")) {
      String rest = line.rest(); // Without the blanks that pad it to 30 columns.
      description = rest.substring(0, Math.max(0, rest.lastIndexOf('"', rest.indexOf("==("))));
      line.expect(description);
      line.expect("\"");
    }
    var start = new Start(guid, description, line.decimal(), line.decimal());
    skipFrontPanelNumber(line);
    line.expect("==(");
    return start;
  }

  private static OptionalLong guidIfAny(Line line) {
    return line.sees("0x") ? OptionalLong.of(line.guid()) : OptionalLong.empty();
  }

  private static void skipFrontPanelNumber(Line line) {
    line.expect("[");
    var _ = line.decimalAfter("");
    line.expect("]");
  }

  /** Reads {@code 4X 10.0 Gbps (FDR10) Active/ LinkUp)}. */
  private static @Nullable LinkRate rate(int line, String link) {
    if (!link.contains("Gbps") || link.contains("undefined")) {
      return null;
    }
    String[] words = BLANKS.split(" " + link + " ", -1);
    String speed = link.contains("FDR10") ? "FDR10" : SPEED_OF_GBPS.get(words[2]);
    return Rates.named(line, words[1] + (speed == null ? " " + words[2] : speed));
  }

  /** Finds the line of the port that another line names as its peer. */
  private static final class Peers {
    private final Map<Long, List<Entry>> byGuid;
    private final Map<List<Name>, List<Entry>> byBothEnds;
    private final Map<Name, List<Entry>> byLid;

    Peers(List<Entry> entries) {
      byGuid = index(entries, entry -> entry.own().portGuid());
      byLid = index(entries, entry -> new Name(entry.own().lid(), entry.own().number(), ""));
      byBothEnds = index(entries, e -> e.peer() == null ? List.of() : List.of(e.name(), e.peer()));
    }

    Side typed(Side side) {
      if (side.type() != Node.Type.TYPE_UNSPECIFIED) {
        return side;
      }
      boolean isSwitch = byGuid.getOrDefault(side.portGuid(), List.of()).size() > 1;
      return new Side(
          isSwitch ? Node.Type.SWITCH : Node.Type.CA,
          side.nodeGuid(),
          side.portGuid(),
          side.lid(),
          side.number(),
          side.description());
    }

    Side of(Entry entry, Name peer) {
      if (entry.peerGuid().isPresent()) {
        long guid = entry.peerGuid().getAsLong();
        return new Side(Node.Type.CA, guid, guid, peer.lid(), peer.number(), peer.description());
      }
      // Before a subnet manager has run, every LID is 0 and only the descriptions tell.
      List<Entry> found = byBothEnds.get(List.of(peer, entry.name()));
      if (found == null && peer.lid() != 0) {
        found = byLid.get(new Name(peer.lid(), peer.number(), ""));
      }
      if (found != null && found.size() == 1) {
        return found.getFirst().own();
      }
      String cable =
          "Port %s is cabled to port %s of %s at LID %s"
              .formatted(
                  entry.own().number(),
                  peer.number(),
                  Findings.quote(peer.description()),
                  peer.lid());
      if (found == null) {
        throw Findings.cutOff(
            entry.line(),
            cable + ", but that port has no line, as with --switches-only or --cas-only.");
      }
      throw Findings.refusal(
          entry.line(),
          "%s, which fits lines %s and %s. Import iblinkinfo -l or ibnetdiscover, which give GUIDs."
              .formatted(cable, found.get(0).line(), found.get(1).line()));
    }

    private static <K> Map<K, List<Entry>> index(List<Entry> entries, Function<Entry, K> key) {
      return entries.stream().collect(Collectors.groupingBy(key));
    }
  }
}
