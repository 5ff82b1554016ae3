package dev.weft.it.roce;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.End;
import dev.weft.it.rig.HandQp;
import dev.weft.it.rig.Linked;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.Series;
import dev.weft.testkit.Tshark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import tools.jackson.databind.JsonNode;

/** One roce adapter, driven over REST. */
record Roce(Rest rest, JsonNode adapter) {
  static Roce on(Rest rest, String hostAddress) {
    return of(rest, Linked.adapter(rest, "roce", hostAddress));
  }

  static Roce of(Rest rest, String adapter) {
    return new Roce(rest, rest.get(adapter));
  }

  String name() {
    return End.name(adapter);
  }

  String address() {
    return adapter.get("ipAddress").asString();
  }

  String gid() {
    return "::ffff:" + address();
  }

  /** An RC or UC QP's steps to RTS, with {@code :modify}. */
  static void wire(HandQp qp, String dgid, int destQpn) {
    boolean reliable = qp.qp().get("type").asString().equals("RC");
    String rtr =
        "'dgid': '%s', 'destQpn': %d, 'pathMtu': 1024, 'rqPsn': 0".formatted(dgid, destQpn);
    qp.modify("INIT", HandQp.INIT).ok();
    qp.modify("RTR", rtr + (reliable ? HandQp.RC_RTR : "")).ok();
    qp.modify("RTS", reliable ? HandQp.RC_RTS : "'sqPsn': 0").ok();
  }

  /** Puts a fault on its cable. */
  String inject(String fields) {
    return End.name(
        rest.post(
            adapter.get("fabric").asString() + "/faults",
            "{'fabricPort': %s, " + fields + "}",
            adapter.at("/fabricPorts/0")));
  }

  long portCounter(String counter) {
    return port().at("/counters/" + counter).asLong();
  }

  /** What a drop fault has taken on the way in. */
  long lostInwards() {
    return rest.get(port().get("peer").asString()).at("/counters/portXmitDiscards").asLong();
  }

  long count(String transportCounter) {
    return rest.get(name() + "/transportCounters").get(transportCounter).asLong();
  }

  /** How often its requester has gone back. */
  long retries() {
    return count("packetSeqErr") + count("impliedNakSeqErr") + count("localAckTimeoutErr");
  }

  /** The drops of all of the worker's roce adapters. */
  long drops(String cause) {
    return Series.scrape(rest, "/metrics")
        .one("weft_device_drops_total", "\"roce\"", '"' + cause + '"');
  }

  String startCapture() {
    return End.name(rest.post(name() + "/captures", "{}"));
  }

  /** Ends a capture, and checks that tshark reads each frame as sound RoCEv2. */
  Tshark decode(String capture, Path folder) throws IOException {
    rest.post(capture + ":stop", "{}");
    Path file = Files.createTempFile(folder, "", ".pcapng");
    var tshark = new Tshark(Files.write(file, rest.download(capture + ":download").body()));
    assertThat(tshark.fields("frame.protocols", "ip.checksum.status", "_ws.malformed"))
        .isNotEmpty()
        .allMatch(line -> line.matches("eth:ethertype:ip:udp:infiniband[^,]*,1,"));
    return tshark;
  }

  private JsonNode port() {
    return rest.get(adapter.at("/fabricPorts/0").asString());
  }
}
