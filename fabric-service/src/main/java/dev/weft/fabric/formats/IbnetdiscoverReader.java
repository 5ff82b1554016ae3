package dev.weft.fabric.formats;

import dev.weft.api.v1.Node;
import dev.weft.fabric.formats.Listing.Address;
import dev.weft.fabric.formats.Listing.CableEnd;
import dev.weft.fabric.formats.Listing.NodeLine;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.NodeInfo;
import dev.weft.fabric.topology.Speed;
import dev.weft.fabric.topology.Topology;
import dev.weft.fabric.topology.TopologyBuilder;
import dev.weft.kit.error.ApiException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads the output of ibnetdiscover: plain, grouped ({@code -g}) or full ({@code -f}).
 *
 * <pre>
 * vendid=0x2c9
 * caguid=0x100
 * Ca 2 "H-0000000000000100" # "node01 HCA-1"
 * [1](101) "S-0000000000000010"[13] # lid 2 lmc 0 "leaf" lid 12 4xDDR
 * </pre>
 */
final class IbnetdiscoverReader {
  private static final int MAX_DESCRIPTION_LENGTH = 255;
  private static final char NOT_TEXT = '\uFFFD';

  // In these patterns a space stands for any white space or none, and <name> for a field.
  private static final Pattern INDENT = Pattern.compile("[\\h\\f\\uFEFF]*+");
  private static final Pattern HEADING = pattern("#|$|Chassis \\d|Non-Chassis Nodes|Hostname:");
  private static final Pattern ATTRIBUTE_START =
      pattern("(?:vendid|devid|sysimgguid|switchguid|caguid|rtguid)=");
  private static final Pattern ATTRIBUTE = pattern("(\\w+)=0x<hex>(?:\\(<hex>\\))? (?:#.*)?");
  private static final Pattern NODE_START = pattern("(?:Switch|Ca|Hca|Rt) \\d++ (?:\"|$)");
  private static final Pattern NODE =
      pattern(
          "(Switch|Ca|Rt) <int> \"[SHR]-<hex>\" # \"(.*)\""
              + " (?:(?:base|enhanced) port 0 lid <int> lmc <int>|\\(scp\\))? ");
  private static final Pattern PORT_START = pattern("\\[\\d++\\] (?:[\\[(\"]|$)");
  private static final Pattern PORT =
      pattern(
          "\\[(?<number>\\d{1,9})\\](?:\\[ext \\d++\\])? (?:\\((?<guid>\\p{XDigit}{1,16})\\))?"
              + " \"[SHR]-(?<peer>\\p{XDigit}{1,16})\" \\[(?<peerNumber>\\d{1,9})\\]"
              + "(?:\\[ext \\d++\\])? (?:\\(\\p{XDigit}++\\))?"
              + " # (?:lid (?<lid>\\d{1,9}) lmc (?<lmc>\\d{1,9}))? \"");
  private static final Pattern PORT_TAIL = pattern("\" lid <int>\\h++(\\S++)(.*)");
  private static final Pattern FULL_DETAILS = pattern(" s=\\d++ w=\\d++ v=\\d");
  private static final Pattern RATE = Pattern.compile("(1|2|4|8|12)[xX](\\w+)");
  private static final Pattern UNNAMED_RATE = Pattern.compile("\\?\\?\\?|undefined");
  private static final Pattern PORTS_LISTING = pattern("(?:SW|CA|RT) \\d++ \\d++ 0x");
  private static final Pattern IBLINKINFO = pattern(".{0,60}\\] ==\\(");
  private static final Pattern IBSIM_NODE = pattern("\\w++ \\d++ \"(?![SHR]-)[^\"]++\"");

  private final Findings findings;
  private final List<NodeLine> nodes = new ArrayList<>();
  private final List<Address> addresses = new ArrayList<>();
  private final List<CableEnd> ends = new ArrayList<>();
  private final Map<String, Long> attributes = new HashMap<>(); // Of the node whose line is next.
  private final Map<String, LinkRate> rates = new HashMap<>();
  private int line;
  private int firstStrayLine; // Of those since the last line of data.
  private int strayCount;
  private String firstStray = "";
  private boolean full;

  private IbnetdiscoverReader(Findings findings) {
    this.findings = findings;
  }

  static Listing read(String text, Findings findings) {
    var reader = new IbnetdiscoverReader(findings);
    boolean endsInLine = !text.endsWith("\n") && !text.endsWith("\r");
    for (var lines = text.lines().iterator(); lines.hasNext(); ) {
      reader.take(INDENT.matcher(lines.next()).replaceFirst(""), endsInLine && !lines.hasNext());
    }
    return reader.finish();
  }

  private void take(String text, boolean mayBeCut) {
    line++;
    if (starts(PORT_START, text)) {
      reportStrays();
      port(text, mayBeCut);
    } else if (starts(ATTRIBUTE_START, text)) {
      reportStrays();
      attribute(text);
    } else if (starts(NODE_START, text)) {
      reportStrays();
      node(text);
    } else if (!starts(HEADING, text)) {
      stray(text);
    }
  }

  private void attribute(String text) {
    Matcher match = ATTRIBUTE.matcher(text);
    if (!match.matches()) {
      throw Findings.cutOff(line, Findings.quote(text) + " has no hexadecimal value.");
    }
    if (attributes.put(match.group(1), hex(match.group(2))) != null) {
      throw Findings.cutOff(line, match.group(1) + " comes twice with no node line between.");
    }
    if (match.group(3) != null) {
      attributes.put("portguid", hex(match.group(3)));
    }
  }

  private void node(String text) {
    Matcher match = NODE.matcher(text);
    if (!match.matches()) {
      throw starts(IBSIM_NODE, text)
          ? otherForm("ibsim's short form")
          : Findings.cutOff(line, Findings.quote(text) + " is not a whole node line.");
    }
    Node.Type type =
        switch (match.group(1)) {
          case "Switch" -> Node.Type.SWITCH;
          case "Rt" -> Node.Type.ROUTER;
          default -> Node.Type.CA;
        };
    long guid = hex(match.group(3));
    if (type == Node.Type.SWITCH) {
      long portGuid = attributes.getOrDefault("portguid", guid);
      addresses.add(
          new Address(
              line, nodes.size(), 1, portGuid, number(match.group(5)), number(match.group(6))));
    }
    var info =
        new NodeInfo(
            guid,
            type,
            number(match.group(2)),
            description(match.group(4)),
            attributes.getOrDefault("sysimgguid", 0L),
            attributes.getOrDefault("vendid", 0L).intValue(),
            attributes.getOrDefault("devid", 0L).intValue());
    nodes.add(new NodeLine(line, info));
    TopologyBuilder.checkLimit(nodes.size(), Topology.MAX_LID, "unicast LIDs");
    attributes.clear();
  }

  private String description(String text) {
    if (text.length() > MAX_DESCRIPTION_LENGTH) {
      throw Findings.refusal(line, "The description is over 255 characters long. Shorten it.");
    }
    String description = text.replace('\0', NOT_TEXT);
    if (description.indexOf(NOT_TEXT) >= 0) {
      findings.warn(line, "The description has bytes that are not UTF-8 text, shown as U+FFFD.");
    }
    return description;
  }

  private void port(String text, boolean mayBeCut) {
    if (nodes.isEmpty() || !attributes.isEmpty()) {
      throw Findings.cutOff(line, "This port has no Switch, Ca or Rt line before it.");
    }
    Matcher head = PORT.matcher(text);
    // The peer's description lies between the two, and may itself hold quotes.
    Matcher tail = PORT_TAIL.matcher(text.substring(Math.max(0, text.lastIndexOf('"'))));
    if (!head.lookingAt()
        || !tail.matches()
        || (mayBeCut && full && !starts(FULL_DETAILS, tail.group(3)))) {
      throw Findings.cutOff(
          line, Findings.quote(text) + " is not a whole port line, with a peer, a LID and a rate.");
    }
    full = starts(FULL_DETAILS, tail.group(3));
    TopologyBuilder.checkLimit(ends.size() + 1L, TopologyBuilder.MAX_PORTS, "ports");
    int node = nodes.size() - 1;
    int number = number(head.group("number"));
    NodeInfo info = nodes.getLast().info();
    if (info.type() != Node.Type.SWITCH) {
      String guid = head.group("guid");
      addresses.add(
          new Address(
              line,
              node,
              number,
              guid != null ? hex(guid) : info.guid() + number,
              number(head.group("lid")),
              number(head.group("lmc"))));
    }
    ends.add(
        new CableEnd(
            line,
            node,
            number,
            hex(head.group("peer")),
            number(head.group("peerNumber")),
            number(tail.group(1)),
            rate(tail.group(2)),
            mayBeCut));
  }

  private @Nullable LinkRate rate(String word) {
    LinkRate known = rates.get(word);
    if (known != null || UNNAMED_RATE.matcher(word).find()) {
      return known;
    }
    Matcher match = RATE.matcher(word);
    for (Speed speed : Speed.values()) {
      if (match.matches() && speed.name().equals(match.group(2))) {
        var rate = new LinkRate(number(match.group(1)), speed);
        rates.put(word, rate);
        return rate;
      }
    }
    throw Findings.cutOff(
        line, Findings.quote(word) + " is not a width and a speed from 1xSDR to 12xXDR.");
  }

  private void stray(String text) {
    if (starts(PORTS_LISTING, text)) {
      throw otherForm("a ports listing (ibnetdiscover -p)");
    }
    if (starts(IBLINKINFO, text)) {
      throw otherForm("the output of iblinkinfo");
    }
    if (strayCount++ == 0) {
      firstStrayLine = line;
      firstStray = text;
    }
  }

  /** Prompts and banners around the data are expected. Anything inside it is worth a warning. */
  private void reportStrays() {
    if (strayCount > 0 && !nodes.isEmpty()) {
      findings.warn(
          firstStrayLine,
          "Skipped %s%s, which ibnetdiscover does not print."
              .formatted(
                  Findings.quote(firstStray),
                  strayCount > 1 ? " and " + (strayCount - 1) + " more lines" : ""));
    }
    strayCount = 0;
  }

  private Listing finish() {
    if (!attributes.isEmpty()) {
      throw Findings.cutOff(line, "The file ends before this record's Switch, Ca or Rt line.");
    }
    if (nodes.isEmpty()) {
      String cause =
          strayCount > 0
              ? Findings.quote(firstStray) + " is not part of a topology, and no node follows."
              : line == 0 ? "The file is empty." : "The file ends before its first node.";
      throw Findings.refusal(
          strayCount > 0 ? firstStrayLine : Math.max(line, 1),
          cause + " Send the output of ibnetdiscover as UTF-8 text, with curl --data-binary.");
    }
    // Discovery reaches a node only over a cable.
    if (ends.isEmpty() || ends.getLast().node() != nodes.size() - 1) {
      throw Findings.cutOff(nodes.getLast().line(), "The file ends before this node's ports.");
    }
    return new Listing(nodes, addresses, ends, line);
  }

  private ApiException otherForm(String form) {
    return Findings.refusal(
        line,
        "This is "
            + form
            + ", which Weft does not read. Import the output of plain ibnetdiscover.");
  }

  private static boolean starts(Pattern pattern, String text) {
    return pattern.matcher(text).lookingAt();
  }

  private static long hex(String digits) {
    return Long.parseUnsignedLong(digits, 16);
  }

  private static int number(@Nullable String digits) {
    return digits == null ? 0 : Integer.parseInt(digits);
  }

  private static Pattern pattern(String shape) {
    return Pattern.compile(
        shape
            .replace(" ", "\\h*+")
            .replace("<hex>", "(\\p{XDigit}{1,16})")
            .replace("<int>", "(\\d{1,9})"),
        Pattern.DOTALL);
  }
}
