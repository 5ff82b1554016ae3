package dev.weft.fabric.formats;

import dev.weft.api.v1.Node;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.NodeInfo;
import dev.weft.kit.resource.Names;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The {@code name=value} lines before a node's own. ibnetdiscover prints them for every node. In
 * ibsim's short form they are optional, a GUID is the start of a series, and a device id, a width
 * and a speed hold until changed.
 */
final class Preamble {
  private enum Key {
    VENDID,
    DEVID,
    SYSIMGGUID,
    SWITCHGUID,
    CAGUID,
    HCAGUIDS,
    RTGUID,
    WIDTH,
    SPEED;

    private static final Key[] ALL = values();
    private final String word = name().toLowerCase(Locale.ROOT);
  }

  private final Findings findings;
  private final Map<Key, Long> given = new EnumMap<>(Key.class); // Since the last node.
  private final Map<Node.Type, Long> nextGuids =
      new EnumMap<>(
          Map.of(
              Node.Type.CA, 0x100000L, Node.Type.SWITCH, 0x200000L, Node.Type.ROUTER, 0x300000L));
  private OptionalLong switchPortGuid = OptionalLong.empty();
  private int deviceId;
  private LinkRate rate = Rates.ASSUMED;

  Preamble(Findings findings) {
    this.findings = findings;
  }

  /** Takes a line, if it is one of these. */
  boolean take(Line line) {
    Key key = key(line);
    if (key == null) {
      return false;
    }
    long value = line.sees("0x") ? line.guid() : line.decimal();
    if (line.take("(")) {
      switchPortGuid = OptionalLong.of(line.hex());
      line.expect(")");
    }
    if (line.isBroken() || !line.atEndOrComment()) {
      throw Findings.cutOff(line.number(), line.quoted() + " has no hexadecimal value.");
    }
    if (given.put(key, value) != null) {
      throw Findings.cutOff(line.number(), key.word + " comes twice with no node line between.");
    }
    switch (key) {
      case SWITCHGUID -> nextGuids.put(Node.Type.SWITCH, value);
      case CAGUID, HCAGUIDS -> nextGuids.put(Node.Type.CA, value);
      case RTGUID -> nextGuids.put(Node.Type.ROUTER, value);
      case DEVID -> deviceId = (int) value;
      case WIDTH -> rate = Rates.withWidth(line.number(), rate, value);
      case SPEED -> rate = Rates.withSpeed(line.number(), rate, value);
      case VENDID, SYSIMGGUID -> {}
    }
    return true;
  }

  /** Says whether a node's line is due. */
  boolean isOpen() {
    return !given.isEmpty();
  }

  /** The rate of a port line that gives none. */
  LinkRate rate() {
    return rate;
  }

  /** The GUID of the next switch's port 0, if given. */
  OptionalLong switchPortGuid() {
    return switchPortGuid;
  }

  /** Completes the node whose line has come. Its id may have given a GUID. */
  NodeInfo close(int line, Node.Type type, int ports, OptionalLong idGuid, String description) {
    long guid = idGuid.orElse(nextGuids.getOrDefault(type, 0L));
    Long stated =
        given.get(
            type == Node.Type.SWITCH
                ? Key.SWITCHGUID
                : type == Node.Type.CA ? Key.CAGUID : Key.RTGUID);
    if (stated != null && stated != guid) {
      findings.warn(
          line,
          "The node's GUID is %s in its id, which counts, and %s above."
              .formatted(Names.guid(guid), Names.guid(stated)));
    }
    if (idGuid.isEmpty()) {
      nextGuids.put(type, guid + (type == Node.Type.SWITCH ? 1 : ports + 1));
    }
    var info =
        new NodeInfo(
            guid,
            type,
            ports,
            description,
            given.getOrDefault(Key.SYSIMGGUID, 0L),
            given.getOrDefault(Key.VENDID, 0L).intValue(),
            idGuid.isEmpty() || given.containsKey(Key.DEVID) ? deviceId : 0);
    given.clear();
    switchPortGuid = OptionalLong.empty();
    return info;
  }

  private static @Nullable Key key(Line line) {
    for (Key key : Key.ALL) {
      if (line.rewind().take(key.word) && line.take("=")) {
        return key;
      }
    }
    return null;
  }
}
