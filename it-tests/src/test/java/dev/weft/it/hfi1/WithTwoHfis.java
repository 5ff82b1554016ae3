package dev.weft.it.hfi1;

import static dev.weft.it.rig.End.name;
import static dev.weft.it.rig.HandQp.sges;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.HandQp;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.TwoHosts;
import dev.weft.it.rig.WeftUp;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AfterEach;
import tools.jackson.databind.JsonNode;

/** Two hfi1 adapters on a fabric of their own, each with a QP. */
abstract class WithTwoHfis {
  /** The first LID of a fabric whose packets are all 16B. */
  static final int EXTENDED = 0xAB_0000;

  static final String HELLO = "'data': 'aGVsbG8='";

  /** No ACK comes too late, however loaded the machine is. */
  static final String RTS = HandQp.RC_RTS.replace("'timeout': 12", "'timeout': 22");

  final Rest rest = WeftUp.shared().rest();
  TwoHosts hosts;
  HandQp a;
  HandQp b;

  @AfterEach
  void deleteFabric() {
    hosts.close();
  }

  /** Both adapters get the same {@code options.hfi1}. */
  void make(int firstLid, String options) {
    String fabric =
        name(
            rest.post(
                "fabrics",
                "{'linkLayer': 'OMNI_PATH', 'firstLid': %d, 'fatTree': {'radix': 4, 'hosts': 4}}",
                firstLid));
    hosts = new TwoHosts(rest, fabric, adapter(fabric, "", options), adapter(fabric, "", options));
    use("RC");
  }

  String adapter(String fabric, String node, String options) {
    String body = "{'model': 'hfi1', 'fabric': '%s', 'node': '%s', 'options': {'hfi1': {";
    // OPFN's hidden requests would come among the packets that a test counts.
    String quiet = "'tidRdma': {'opfnDisabled': true}" + (options.isEmpty() ? "" : ", ");
    body += options.contains("tidRdma") ? "" : quiet;
    return name(rest.post("adapters", body + options + "}}}", fabric, node));
  }

  void use(String type) {
    a = type.equals("UD") ? HandQp.datagrams(rest, hosts.a()) : HandQp.on(rest, hosts.a(), type);
    b = type.equals("UD") ? HandQp.datagrams(rest, hosts.b()) : HandQp.on(rest, hosts.b(), type);
  }

  void wire(int mtu, int psn) {
    wire(a, b, mtu, psn, RTS);
    wire(b, a, mtu, psn, RTS);
  }

  static void wire(HandQp qp, HandQp peer, int mtu, int psn, String rts) {
    qp.modify("INIT", HandQp.INIT).ok();
    qp.modify(
            "RTR",
            "'dlid': %d, 'destQpn': %d, 'pathMtu': %d, 'rqPsn': %d"
                    .formatted(peer.lid(), peer.qpn(), mtu, psn)
                + HandQp.RC_RTR)
        .ok();
    qp.modify("RTS", rts.replace("'sqPsn': 0", "'sqPsn': " + psn)).ok();
  }

  /** Sends so many bytes from a to b, and waits for both completions. */
  void send(int length) {
    b.receive(9, b.register(length)).ok();
    a.send(1, "SEND", sges(a.register(length))).ok();
    a.expect("1:SUCCESS");
    b.expect("9:SUCCESS");
  }

  void sendDatagram(String address, int qpn) {
    String ah = name(rest.post(a.adapter() + "/ahs", "{" + address + "}"));
    String to = "'ah': '%s', 'remoteQpn': %d, 'remoteQkey': %d, ".formatted(ah, qpn, HandQp.QKEY);
    a.send(1, "SEND", to + HELLO).ok();
    a.expect("1:SUCCESS");
  }

  static String remote(JsonNode mr) {
    return ", 'remoteAddress': %s, 'rkey': %s".formatted(mr.get("address"), mr.get("rkey"));
  }

  JsonNode insides(HandQp qp) {
    return rest.get(qp.adapter() + "/hfi1");
  }

  /** The packets that a QP's adapter sends and receives during an action. */
  List<Packet> capture(HandQp at, Runnable action) {
    return Packet.allIn(record(at, action));
  }

  byte[] record(HandQp at, Runnable action) {
    String capture = name(rest.post(at.adapter() + "/captures", "{}"));
    action.run();
    rest.post(capture + ":stop", "{}");
    return rest.download(capture + ":download").body();
  }

  static void until(Callable<Boolean> condition) {
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofSeconds(30))
        .until(condition);
  }
}
