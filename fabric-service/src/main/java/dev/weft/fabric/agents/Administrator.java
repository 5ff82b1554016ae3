package dev.weft.fabric.agents;

import dev.weft.wire.mad.Mad;
import dev.weft.wire.mad.MadField;
import dev.weft.wire.mad.MadHeader;
import dev.weft.wire.mad.Sa;
import dev.weft.wire.mad.Sa.NodeRecord;
import dev.weft.wire.mad.Smp;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The subnet administrator of a fabric that manages itself. */
final class Administrator {
  /** The client library takes no more of a MAD than this, and no second MAD. */
  private static final int MAX_LENGTH = 232;

  /** The components by which a NodeRecord can be chosen. */
  private static final Map<Integer, MadField> NODE_COMPONENTS =
      Map.of(
          NodeRecord.BY_TYPE, NodeRecord.TYPE,
          NodeRecord.BY_SYSTEM_IMAGE_GUID, NodeRecord.SYSTEM_IMAGE_GUID,
          NodeRecord.BY_GUID, NodeRecord.GUID,
          NodeRecord.BY_PORT_GUID, NodeRecord.PORT_GUID);

  private Administrator() {}

  /** Turns a query into its response, and returns its length. */
  static int answer(Subnet subnet, byte[] mad) {
    int method = Mad.METHOD.get(mad);
    if (Mad.CLASS_VERSION.get(mad) != Sa.VERSION) {
      return Agents.respond(mad, Mad.BAD_VERSION);
    }
    if (method != Mad.GET && method != Mad.GET_TABLE) {
      return Agents.respond(mad, Mad.UNSUPPORTED_METHOD);
    }
    return switch (Mad.ATTRIBUTE.get(mad)) {
      case Mad.CLASS_PORT_INFO -> {
        Mad.putClassPortInfo(mad, Sa.DATA, 0);
        yield Agents.respond(mad, Mad.OK);
      }
      case NodeRecord.ID -> put(nodes(subnet, mad), NodeRecord.LENGTH, mad);
      case Sa.PathRecord.ID -> put(PathRecords.matching(subnet, mad), Sa.PathRecord.LENGTH, mad);
      default -> Agents.respond(mad, Mad.UNSUPPORTED_ATTRIBUTE);
    };
  }

  static boolean gives(byte[] query, int component) {
    return (Sa.COMPONENT_MASK.getLong(query) & component) != 0;
  }

  /** Each of the records is the first of a MAD of its own. */
  private static int put(Stream<byte[]> records, int length, byte[] mad) {
    List<byte[]> found = records.limit(2).toList();
    boolean isTable = Mad.METHOD.get(mad) == Mad.GET_TABLE;
    if (!isTable && found.size() != 1) {
      return Agents.respond(mad, found.isEmpty() ? Sa.NO_RECORDS : Sa.TOO_MANY_RECORDS);
    }
    int count = Math.min(found.size(), (MAX_LENGTH - Sa.DATA) / length);
    Arrays.fill(mad, Sa.DATA, mad.length, (byte) 0);
    for (int i = 0; i < count; i++) {
      System.arraycopy(found.get(i), Sa.DATA, mad, Sa.DATA + i * length, length);
    }
    int whole = Agents.respond(mad, Mad.OK);
    return isTable ? Sa.putTableHeader(mad, length, count) : whole;
  }

  private static Stream<byte[]> nodes(Subnet subnet, byte[] query) {
    int withLid = subnet.cabled.portOfLid(NodeRecord.LID.get(query));
    return subnet
        .cabled
        .addressedPorts()
        .filter(port -> !gives(query, NodeRecord.BY_LID) || port == withLid)
        .mapToObj(port -> node(subnet, port))
        .filter(record -> matches(record, query));
  }

  private static boolean matches(byte[] record, byte[] query) {
    return NODE_COMPONENTS.entrySet().stream()
        .filter(component -> gives(query, component.getKey()))
        .map(Map.Entry::getValue)
        .allMatch(field -> field.getLong(record) == field.getLong(query));
  }

  private static byte[] node(Subnet subnet, int port) {
    EndPort at = EndPort.startingAt(subnet.cabled, port);
    byte[] record = new byte[MadHeader.MAD_LENGTH];
    NodeRecord.LID.set(record, subnet.cabled.lid(port));
    byte[] info = SubnetAgent.read(subnet, at, Smp.NodeInfo.ID);
    System.arraycopy(info, Smp.DATA, record, NodeRecord.NODE_INFO, Smp.NodeInfo.LENGTH);
    byte[] text = SubnetAgent.read(subnet, at, Smp.NODE_DESCRIPTION);
    System.arraycopy(text, Smp.DATA, record, NodeRecord.DESCRIPTION, Smp.DATA_LENGTH);
    return record;
  }
}
