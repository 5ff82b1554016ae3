package dev.weft.fabric.formats;

import dev.weft.fabric.routing.ForwardingTables;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Takes the lines of {@code opensm-lfts.dump}, or of {@code dump_fts}. A table goes to the switch
 * with its GUID, and an entry to the port with its GUID, whose LID may be another.
 */
final class LftReader {
  private static final int NONE = Topology.NONE;
  private static final byte NO_ROUTE = (byte) ForwardingTables.NO_ROUTE;
  private static final int MAX_PORT_FIELD = 999;
  private static final int MAX_OTHER_LINES = 1_000_000;
  private static final Pattern HEADER =
      Pattern.compile("Unicast\\h+lids\\h.{0,400}?guid\\h+0x(\\p{XDigit}{1,16})\\b");
  private static final Pattern DAMAGED = Pattern.compile("\\W*(0x|Unicast\\h)");
  private static final Pattern TRAILER = Pattern.compile("\\h*\\d+\\h+(valid\\h+)?lids\\h+dumped");
  private static final Pattern FILLER = Pattern.compile("\\h*($|#|Lid\\h+Out|Port\\h+Info)");

  private final Topology topology;
  private final NodeTable nodes;
  private final Findings findings = new Findings();
  private final Map<Long, Integer> portOfGuid = new HashMap<>();
  private final int[] headerLineOfNode;
  private final byte[][] tables;
  private final BitSet routedLids = new BitSet();
  private final BitSet warnedLids = new BitSet(); // The dump's: each comes again in every table.
  private int line;
  private int otherLines;
  private int openedOn; // The line of the open table's header, or 0.
  private int firstHeaderLine;
  private int node = NONE;
  private int tableCount;

  LftReader(Topology topology) {
    this.topology = topology;
    nodes = topology.nodes();
    tables = ForwardingTables.blank(topology);
    headerLineOfNode = new int[nodes.count()];
    topology.addressedPorts().forEach(port -> portOfGuid.put(topology.derivedGuid(port), port));
    topology.addressedPorts().forEach(port -> portOfGuid.put(topology.portGuid(port), port));
  }

  void take(String text) {
    line++;
    if (takeEntry(new Line(text))) {
      return;
    }
    // A few megabytes unzip to billions of empty lines, and the fabric's changes would wait.
    if (++otherLines > MAX_OTHER_LINES) {
      throw refusal("Over a million lines are not entries. Send opensm-lfts.dump as it is.");
    }
    Matcher header = HEADER.matcher(text);
    if (header.find()) {
      open(Long.parseUnsignedLong(header.group(1), 16));
    } else if (TRAILER.matcher(text).lookingAt()) {
      openedOn = 0;
    } else if (openedOn != 0 && DAMAGED.matcher(text).lookingAt()) {
      throw refusal(
          Findings.quote(text) + " is damaged. An entry is a LID and a port, as in 0x0004 012.");
    } else if (openedOn != 0 && !FILLER.matcher(text).lookingAt()) {
      findings.warn(line, Findings.quote(text) + " is not part of a table, and is skipped.");
    }
  }

  LftFile finish() {
    if (firstHeaderLine == 0) {
      throw LftFile.refusal(
          "No line starts a table with \"Unicast lids\". Send OpenSM's opensm-lfts.dump as UTF-8"
              + " text or gzipped, with curl --data-binary.");
    }
    if (tableCount == 0) {
      line = firstHeaderLine;
      throw refusal(
          "Neither this switch nor any other of the dump is in the fabric. Import the topology"
              + " that the dump was made on.");
    }
    if (openedOn != 0) {
      findings.warn(openedOn, "This table has no \"lids dumped\" line. The file may be cut off.");
    }
    List<String> warnings = new ArrayList<>(findings.warnings());
    warnOfMissing(
        "no table for",
        topology
            .addressedPorts()
            .filter(p -> topology.onSwitch(p) && tables[topology.nodeOf(p)].length == 0),
        "switches",
        warnings);
    warnOfMissing(
        "no route to",
        IntStream.range(1, topology.lidLimit())
            .filter(lid -> !routedLids.get(lid))
            .map(topology::portOfLid)
            .filter(port -> port != NONE),
        "LIDs",
        warnings);
    return new LftFile(new ForwardingTables(tables), tableCount, warnings);
  }

  private void open(long guid) {
    openedOn = line;
    firstHeaderLine = firstHeaderLine == 0 ? line : firstHeaderLine;
    node = nodes.withGuid(guid);
    if (node == NONE || !nodes.isSwitch(node)) {
      node = NONE;
      findings.warn(
          line, "The fabric has no switch " + Names.guid(guid) + ". Its table is skipped.");
      return;
    }
    if (headerLineOfNode[node] != 0) {
      throw refusal(
          "Switch %s also has a table on line %s. Keep one of the two."
              .formatted(Names.guid(guid), headerLineOfNode[node]));
    }
    headerLineOfNode[node] = line;
    tables[node] = new byte[topology.lidLimit()];
    Arrays.fill(tables[node], NO_ROUTE);
    tableCount++;
  }

  /** Takes {@code 0x0004 012 # Switch portguid 0x10: 'leaf'}. There are millions, so no regex. */
  private boolean takeEntry(Line entry) {
    var _ = entry.advance();
    long dumpLid = entry.guid();
    int number = entry.decimal();
    if (entry.isBroken()
        || entry.isInsideWord()
        || dumpLid >>> Character.SIZE != 0
        || number > MAX_PORT_FIELD) {
      return false;
    }
    boolean inDescription = entry.until("portguid").contains("'");
    long guid = entry.guid();
    addEntry((int) dumpLid, number, inDescription || entry.isBroken() ? 0 : guid);
    return true;
  }

  private void addEntry(int dumpLid, int number, long guid) {
    if (openedOn == 0) {
      throw refusal(
          "This entry follows no \"Unicast lids\" line with a switch's GUID. Send the whole dump.");
    }
    if (node == NONE || number == ForwardingTables.NO_ROUTE) {
      return;
    }
    if (number > nodes.portCount(node)) {
      findings.warn(line, "This switch has no port " + number + ". The entry is skipped.");
      return;
    }
    int port = destination(dumpLid, guid);
    if (port == NONE) {
      warnOnce(
          dumpLid,
          () ->
              "No port of the fabric has %s. Its entries are skipped."
                  .formatted(guid == 0 ? "LID " + dumpLid : "GUID " + Names.guid(guid)));
      return;
    }
    int lid = topology.lid(port) + dumpLid % (1 << topology.lmc(port));
    if (tables[node][lid] != NO_ROUTE) {
      warnOnce(
          dumpLid,
          () ->
              "An earlier entry already routes LID %s, of %s. This one is skipped."
                  .formatted(lid, name(port)));
      return;
    }
    tables[node][lid] = (byte) number;
    routedLids.set(lid);
  }

  /** Tries the LID first, since one port's derived GUID can be the real one of the next. */
  private int destination(int dumpLid, long guid) {
    int port = topology.portOfLid(dumpLid);
    return guid == 0
            || (port != NONE
                && (guid == topology.portGuid(port) || guid == topology.derivedGuid(port)))
        ? port
        : portOfGuid.getOrDefault(guid, NONE);
  }

  private void warnOfMissing(String lack, IntStream ports, String things, List<String> warnings) {
    int[] missing = ports.toArray();
    if (missing.length > 0) {
      warnings.add(
          "The dump has %s %s of the fabric's %s, starting with %s."
              .formatted(lack, missing.length, things, name(missing[0])));
    }
  }

  private String name(int port) {
    int owner = topology.nodeOf(port);
    return Findings.quote(nodes.description(owner)) + " (" + Names.guid(nodes.guid(owner)) + ")";
  }

  private void warnOnce(int dumpLid, Supplier<String> message) {
    if (!warnedLids.get(dumpLid)) {
      warnedLids.set(dumpLid);
      findings.warn(line, message.get());
    }
  }

  private ApiException refusal(String cause) {
    return Findings.onLine(line, LftFile.refusal(cause));
  }
}
