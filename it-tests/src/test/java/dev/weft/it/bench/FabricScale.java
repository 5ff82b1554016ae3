package dev.weft.it.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.End;
import dev.weft.it.rig.HandQp;
import dev.weft.it.rig.MadSocket;
import dev.weft.it.rig.OpenSm;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.Ufm;
import dev.weft.it.rig.WeftUp;
import dev.weft.testkit.SharedFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.springframework.util.FileSystemUtils;
import tools.jackson.databind.JsonNode;

/**
 * The fabric service's features, on a fat tree of so many hosts. Small changes are repeated a fixed
 * number of times, so their rows show what the fabric's size adds to each.
 */
final class FabricScale {
  private static final String FABRIC = "fabrics/scale";

  private final Rest rest;
  private final Growth.Pass pass;
  private final int size;
  private final int repeats;
  private final List<String> hosts;

  private FabricScale(Rest rest, int size, Growth.Pass pass) {
    this.rest = rest;
    this.pass = pass;
    this.size = size;
    repeats = Math.min(20, size / 10);
    pass.keep(
        "Generate a fat tree",
        () -> rest.post("fabrics", "{'id': 'scale', 'fatTree': {'hosts': %d}}", size));
    hosts =
        rest.list(FABRIC + "/nodes").stream()
            .filter(node -> node.get("type").asString().equals("CA"))
            .map(End::name)
            .toList();
  }

  /** Takes 40 hosts or more. */
  static void run(WeftUp weft, int size, Growth.Pass pass) throws IOException {
    var scale = new FabricScale(weft.rest(), size, pass);
    scale.shapes();
    scale.published();
    scale.dump();
    scale.openSm();
    scale.reads();
    scale.adapters();
    scale.multicast();
    scale.partitions();
    scale.faults();
    scale.cabling();
    scale.ufm();
    scale.traffic();
    scale.smallFabrics();
    scale.deleteAll();
  }

  /** Apart from the rest, whose next pass would otherwise meet a cold JVM. */
  static void restart(WeftUp weft, int size, Growth.Pass pass) {
    var scale = new FabricScale(weft.rest(), size, new Growth.Pass(weft, false));
    scale.smallFabrics();
    pass.time("Restart with the fat tree and the fabrics of 8", weft::killAndRestart);
    scale.deleteAll();
  }

  private void shapes() {
    byte[] file = rest.download(FABRIC + ":export").body();
    pass.time("Import it", () -> rest.tryUpload("fabrics:import?id=scale-copy", file).ok());
    rest.delete("fabrics/scale-copy");
    int side = (int) Math.round(Math.cbrt(size / 10.0));
    shape("torus", "{'dimensions': %s, 'hostsPerSwitch': 10}", List.of(side, side, side));
    shape(
        "dragonfly",
        "{'switchesPerGroup': 10, 'hostsPerSwitch': 10, 'globalLinksPerSwitch': 10, 'groups': %d}",
        Math.max(2, size / 100));
    shape("railOptimized", "{'hosts': %d}", size / 8);
  }

  private void shape(String kind, String shape, Object extent) {
    String name = "fabrics/scale-shape";
    pass.time(
        "Generate a " + kind,
        () ->
            rest.post("fabrics", "{'id': 'scale-shape', '%s': %s}".formatted(kind, shape), extent));
    String port = rest.get(name + "/linkLoads?pageSize=1").at("/linkLoads/0/port").asString();
    pass.time(
        "Cut and mend a cable of the " + kind,
        () -> rest.delete(fault(name, port, "'linkDown': {}")));
    rest.delete(name);
  }

  /** A DGX cluster of 622 nodes, or at the large size, Ranger's 5,418. */
  private void published() throws IOException {
    String name = "fabrics/scale-real";
    byte[] file = sample(size < 5_000 ? "dgx-ndr.topo" : "ranger-sdr.topo.gz");
    pass.time(
        "DGX or Ranger: import", () -> rest.tryUpload("fabrics:import?id=scale-real", file).ok());
    pass.time("DGX or Ranger: reroute", () -> rest.post(name + ":reroute", "{}"));
    for (String suffix : List.of(":export", ":export?format=slurm", ":analyze", "/map")) {
      pass.time("DGX or Ranger: GET " + suffix, () -> rest.download(name + suffix));
    }
    pass.time("DGX or Ranger: ALL_TO_ALL", () -> runTraffic(name, "ALL_TO_ALL"));
    rest.delete(name);
  }

  /** A dump has a line for each switch and LID, so it grows a hundredfold. */
  private void dump() {
    String name = quarter("");
    var dump = new AtomicReference<byte[]>();
    pass.time(
        "Dump the tables of a quarter of the hosts",
        () -> dump.set(rest.download(name + ":export?format=lfts").body()));
    pass.time("Load that dump", () -> rest.tryUpload(name + ":loadRoutes", dump.get()).ok());
    rest.delete(name);
  }

  private void openSm() throws IOException {
    String name = quarter("'subnetManager': 'EXTERNAL', ");
    Path folder = Files.createTempDirectory("weft-opensm-");
    try {
      var socket = MadSocket.local(rest, name, folder);
      pass.time("OpenSM brings up a quarter of the hosts", () -> OpenSm.start(socket, "").kill());
    } finally {
      FileSystemUtils.deleteRecursively(folder);
    }
    rest.delete(name);
  }

  private String quarter(String fields) {
    return End.name(rest.post("fabrics", "{" + fields + "'fatTree': {'hosts': %d}}", size / 4));
  }

  private void reads() {
    for (String list : List.of("nodes", "cables")) {
      pass.time("List all " + list, () -> rest.list(FABRIC + "/" + list));
    }
    for (String list : List.of("nodes/-/ports", "linkLoads")) {
      pass.time(
          "List as many " + list + " as hosts",
          () -> rest.download(FABRIC + "/" + list + "?pageSize=" + size));
    }
    repeat("Find a host's nodes", i -> rest.get(FABRIC + "/nodes?host=host0000" + i % 10));
    repeat(
        "Trace", i -> rest.get(FABRIC + ":trace?from=" + hosts.get(i) + "&to=" + hosts.getLast()));
    for (String format : List.of("ibnetdiscover", "slurm", "dot")) {
      download(":export?format=" + format);
    }
    pass.time("Reroute", () -> rest.post(FABRIC + ":reroute", "{}"));
    List.of(":analyze", "/map", "/activity", "/metrics").forEach(this::download);
  }

  private void adapters() {
    IntConsumer create =
        i -> rest.post("adapters", "{'id': 'scale-%d', 'model': 'ib', 'fabric': 'scale'}", i);
    pass.keep("Create an adapter on each fifth host", () -> times(size / 5, create));
    pass.time("List them", () -> rest.list("adapters?fabric=scale"));
    pass.time("Delete a quarter", () -> times(size / 20, i -> rest.delete("adapters/scale-" + i)));
  }

  private void partitions() {
    String all = FABRIC + "/partitions";
    String conf =
        IntStream.range(0, size / 10)
            .mapToObj(
                i ->
                    hosts.subList(10 * i, 10 * i + 10).stream()
                        .map(FabricScale::guid)
                        .collect(joining(",", "p%1$d=%1$d:".formatted(i + 1), ";\n")))
            .collect(joining());
    pass.keep(
        "Import a partition for each ten hosts",
        () -> rest.tryUpload(all + ":import", conf.getBytes(UTF_8)).ok());
    repeat("Get a partition", _ -> rest.get(all + "/0x1"));
    repeat(
        "Add a member",
        i -> rest.post(all + "/0x1:addMembers", "{'members': [{'guid': '%s'}]}", guid(far(i))));
    repeat(
        "Remove a member",
        i -> rest.post(all + "/0x1:removeMembers", "{'guids': ['%s']}", guid(far(i))));
    pass.time(
        "Put all hosts in a partition",
        () -> rest.post(all, "{'pkey': '0x7000', 'members': [{'guid': 'ALL_CAS'}]}"));
  }

  private void multicast() {
    String groups = FABRIC + "/multicastGroups";
    String all = hosts.stream().map(h -> '"' + h + "/ports/1\"").collect(joining(","));
    pass.time("Put all hosts in a group", () -> rest.post(groups, "{'members': [%s]}", all));
    JsonNode group = rest.list(groups).getFirst();
    String adapter = "adapters/scale-" + size / 20;
    HandQp sender = HandQp.datagrams(rest, adapter);
    JsonNode ah =
        rest.post(
            adapter + "/ahs", "{'dlid': %s, 'dgid': %s}", group.get("mlid"), group.get("mgid"));
    String to = "'ah': '%s', 'remoteQpn': 16777215, 'remoteQkey': 1".formatted(End.name(ah));
    repeat(
        "Send to that group",
        _ -> {
          sender.send(1, "SEND", to).ok();
          sender.expect("1:SUCCESS");
        });
    String one = "{'members': ['%s/ports/1']}";
    repeat("Leave that group", i -> rest.post(End.name(group) + ":leave", one, far(i)));
    pass.time(
        "Create a group for each tenth host",
        () -> times(size / 10, i -> rest.post(groups, one, far(i))));
    pass.time("List the groups", () -> rest.list(groups));
  }

  private void faults() {
    repeat("Cut a host's cable", i -> fault(FABRIC, far(i) + "/ports/1", "'linkDown': {}"));
    pass.time("Cut a leaf's uplink", () -> fault(FABRIC, "leaf0000/ports/36", "'linkDown': {}"));
    pass.time(
        "Kill a spine",
        () -> rest.post(FABRIC + "/faults", "{'node': 'spine0000', 'deadSwitch': {}}"));
    pass.time("Reset those", () -> rest.post(FABRIC + "/faults:reset", "{}"));
    String errors = "'symbolErrors': {'perSecond': 5}";
    pass.time(
        "Give each tenth host symbol errors",
        () -> times(size / 10, i -> fault(FABRIC, hosts.get(i) + "/ports/1", errors)));
    pass.time("Clear all counters", () -> rest.post(FABRIC + ":clearCounters", "{}"));
    pass.time("Reset the symbol errors", () -> rest.post(FABRIC + "/faults:reset", "{}"));
  }

  private void cabling() {
    String port = hosts.getLast() + "/ports/1";
    String cable =
        "{'fabricPort': '%s', 'peerPort': %s}".formatted(port, rest.get(port).get("peer"));
    repeat(
        "Unplug and plug a host",
        _ -> {
          rest.delete(FABRIC + "/cables/" + guid(hosts.getLast()) + "-1");
          rest.post(FABRIC + "/cables", cable);
        });
    repeat(
        "Add and delete a node",
        _ -> rest.delete(End.name(rest.post(FABRIC + "/nodes", "{'type': 'CA'}"))));
  }

  private void ufm() {
    Ufm ufm = Ufm.open(rest, FABRIC, "");
    for (String list : List.of("ports", "systems", "links", "pkeys?guids_data=true")) {
      pass.time("UFM: " + list, () -> ufm.http().download("/resources/" + list));
    }
    pass.time("UFM: events", () -> ufm.http().download("/app/events"));
    repeat("UFM: one port", i -> ufm.view(hosts.get(i) + "/ports/1"));
    repeat(
        "UFM: add to a pkey",
        i ->
            ufm.call(
                "POST", "/resources/pkeys", "{'pkey': '0x7001', 'guids': ['%s']}", guid(far(i))));
    rest.delete(ufm.endpoint());
  }

  private void traffic() {
    for (String pattern : List.of("ALL_TO_ALL", "PERMUTATION")) {
      pass.time("Start, read and stop " + pattern, () -> runTraffic(FABRIC, pattern));
    }
  }

  private void runTraffic(String fabric, String pattern) {
    String name = End.name(rest.post(fabric + "/traffic", "{'pattern': '%s'}", pattern));
    assertThat(rest.get(name).get("totalBytesPerSecond").asString()).isNotEqualTo("0");
    rest.delete(name);
  }

  private void smallFabrics() {
    String small = "{'id': 'scale-%d', 'fatTree': {'radix': 4, 'hosts': 8}}";
    pass.keep(
        "Create a fabric of 8 for each 20 hosts",
        () -> times(size / 20, i -> rest.post("fabrics", small, i)));
  }

  private void deleteAll() {
    pass.time(
        "Delete the fabrics of 8", () -> times(size / 20, i -> rest.delete("fabrics/scale-" + i)));
    pass.time("Delete the fat tree, with all on it", () -> rest.delete(FABRIC + "?force=true"));
  }

  private String fault(String fabric, String port, String kind) {
    return End.name(rest.post(fabric + "/faults", "{'fabricPort': '%s', " + kind + "}", port));
  }

  private void download(String suffix) {
    pass.time("GET " + suffix, () -> rest.download(FABRIC + suffix));
  }

  private void repeat(String work, IntConsumer call) {
    pass.time(work + ", " + repeats + " times", () -> times(repeats, call));
  }

  private String far(int index) {
    return hosts.reversed().get(index);
  }

  private static byte[] sample(String name) throws IOException {
    return Files.readAllBytes(SharedFiles.get("topologies/" + name));
  }

  private static void times(int count, IntConsumer call) {
    IntStream.range(0, count).forEach(call);
  }

  private static String guid(String node) {
    return node.substring(node.lastIndexOf('/') + 1);
  }
}
