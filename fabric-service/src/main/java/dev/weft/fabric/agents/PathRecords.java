package dev.weft.fabric.agents;

import dev.weft.fabric.partitions.PartitionSet;
import dev.weft.fabric.partitions.Qos;
import dev.weft.fabric.routing.Walk;
import dev.weft.fabric.topology.Topology;
import dev.weft.wire.ib.Pkey;
import dev.weft.wire.mad.CmPath;
import dev.weft.wire.mad.Mad;
import dev.weft.wire.mad.MadField;
import dev.weft.wire.mad.MadHeader;
import dev.weft.wire.mad.Sa.PathRecord;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The PathRecords that a query asks for: one for each pair of ports that can talk. */
final class PathRecords {
  private static final int MAX_MTU = 4096;

  /** Bounds the work on a query that names no port, in a fabric where few can talk. */
  private static final int MAX_PAIRS = 65_536;

  private final Subnet subnet;
  private final PartitionSet partitions;
  private final byte[] query;

  private PathRecords(Subnet subnet, byte[] query) {
    this.subnet = subnet;
    this.query = query;
    partitions = PartitionSet.of(subnet.epoch);
  }

  static Stream<byte[]> matching(Subnet subnet, byte[] query) {
    var paths = new PathRecords(subnet, query);
    int[] from =
        paths.lids(PathRecord.BY_SLID, PathRecord.SLID, PathRecord.BY_SGID, PathRecord.SGID_GUID);
    int[] to =
        paths.lids(PathRecord.BY_DLID, PathRecord.DLID, PathRecord.BY_DGID, PathRecord.DGID_GUID);
    return IntStream.range(0, (int) Math.min(MAX_PAIRS, (long) from.length * to.length))
        .mapToObj(pair -> paths.between(from[pair / to.length], to[pair % to.length]))
        .flatMap(Optional::stream);
  }

  /** The LIDs that one end of the path may have. */
  private int[] lids(int byLid, MadField lid, int byGid, MadField guid) {
    Topology cabled = subnet.cabled;
    IntStream lids =
        Administrator.gives(query, byLid)
            ? IntStream.of(lid.get(query)).filter(given -> cabled.portOfLid(given) != Topology.NONE)
            : cabled.addressedPorts().map(cabled::lid);
    boolean anyGuid = !Administrator.gives(query, byGid);
    return lids.filter(each -> anyGuid || guidOf(each) == guid.getLong(query)).toArray();
  }

  private long guidOf(int lid) {
    return subnet.portGuid(subnet.cabled.portOfLid(lid));
  }

  private Optional<byte[]> between(int slid, int dlid) {
    int source = subnet.cabled.portOfLid(slid);
    Walk walk = MadRouter.bothWays(subnet, source, dlid);
    int pkey = sharedPkey(source, subnet.cabled.portOfLid(dlid));
    if (walk == null || pkey == 0) {
      return Optional.empty();
    }
    Qos qos = partitions.qos(Pkey.key(pkey));
    byte[] record = new byte[MadHeader.MAD_LENGTH];
    PathRecord.DGID_PREFIX.set(record, Mad.LINK_LOCAL_PREFIX);
    PathRecord.DGID_GUID.set(record, guidOf(dlid));
    PathRecord.SGID_PREFIX.set(record, Mad.LINK_LOCAL_PREFIX);
    PathRecord.SGID_GUID.set(record, guidOf(slid));
    PathRecord.DLID.set(record, dlid);
    PathRecord.SLID.set(record, slid);
    PathRecord.REVERSIBLE.set(record, 1);
    PathRecord.PKEY.set(record, pkey);
    PathRecord.SL.set(record, qos.serviceLevel());
    int mtu = Qos.mtuCode(qos.mtuWithin(MAX_MTU));
    PathRecord.MTU.set(record, PathRecord.EXACTLY | mtu);
    PathRecord.RATE.set(
        record, PathRecord.EXACTLY | CmPath.rateCode(qos.rateWithin(mbps(source, walk))));
    PathRecord.PACKET_LIFE.set(record, PathRecord.EXACTLY | Mad.RESPONSE_TIME);
    return Optional.of(record);
  }

  /** The source's P_Key for the first partition in which the two may talk, or 0. */
  private int sharedPkey(int source, int destination) {
    boolean any = !Administrator.gives(query, PathRecord.BY_PKEY);
    for (int pkey : partitions.table(subnet.cabled, source)) {
      if (pkey != 0 && (any || Pkey.key(pkey) == Pkey.key(PathRecord.PKEY.get(query)))) {
        int other = partitions.pkeyOf(subnet.cabled, destination, Pkey.key(pkey));
        if (other != 0 && (source == destination || Pkey.isFull(pkey | other))) {
          return pkey;
        }
      }
    }
    return 0;
  }

  /** The signalling rate of the slowest link. */
  private int mbps(int source, Walk walk) {
    List<Integer> ports = walk.ports().isEmpty() ? List.of(source) : walk.ports();
    return ports.stream()
        .mapToInt(port -> (int) (subnet.active.rate(port).signalKbps() / 1_000))
        .min()
        .orElseThrow();
  }
}
