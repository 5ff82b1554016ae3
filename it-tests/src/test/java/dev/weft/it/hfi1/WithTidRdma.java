package dev.weft.it.hfi1;

import static dev.weft.it.rig.End.name;
import static dev.weft.it.rig.HandQp.sges;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.HandQp;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import tools.jackson.databind.JsonNode;

/** Two hfi1 adapters whose QPs have agreed on TID RDMA. */
abstract class WithTidRdma extends WithTwoHfis {
  static final int SEGMENT = 256 * 1024;
  static final int MIB = 4 * SEGMENT;
  static final int WRITE_REQ = 0xE0;
  static final int WRITE_RESP = 0xE1;
  static final int WRITE_DATA = 0xE2;
  static final int WRITE_DATA_LAST = 0xE3;
  static final int READ_REQ = 0xE4;
  static final int READ_RESP = 0xE5;
  static final int RESYNC = 0xE6;
  static final int TID_ACK = 0xE7;

  static final String DEFAULTS = "'tidRdma': {}";

  /** No RNR retry is allowed, and no ACK comes too late. */
  static final String PATIENT = RTS.replace("'rnrRetry': 2", "'rnrRetry': 0");

  /**
   * For tests that wait out a timeout: 268 ms. What they assert also holds if a stall causes more
   * timeouts than the loss does.
   */
  static final String PROMPT = PATIENT.replace("'timeout': 22", "'timeout': 16");

  void negotiate(String tidRdmaOptions, String rts) {
    make(1, "'tidRdma': {" + tidRdmaOptions + "}");
    negotiate(a, b, 4096, rts);
  }

  void negotiate(HandQp from, HandQp to, int mtu, String rts) {
    greet(from, to, mtu, rts);
    until(() -> isSettled(from, "ENABLED") && isSettled(to, "ENABLED"));
    // It passes behind the hidden requests, so that no later capture sees those.
    from.send(0, "RDMA_WRITE", "").ok();
    to.send(0, "RDMA_WRITE", "").ok();
    from.expect("0:SUCCESS");
    to.expect("0:SUCCESS");
  }

  /** Wires two QPs, and has their first request pass. */
  void greet(HandQp from, HandQp to, int mtu, String rts) {
    wire(from, to, mtu, 0, rts);
    wire(to, from, mtu, 0, rts);
    from.send(0, "RDMA_WRITE", "").ok();
    from.expect("0:SUCCESS");
  }

  boolean isSettled(HandQp qp, String state) {
    return negotiation(qp).get("state").asString().equals(state);
  }

  JsonNode tidRdma(HandQp qp) {
    return insides(qp).get("tidRdma");
  }

  JsonNode negotiation(HandQp qp) {
    return insides(qp)
        .get("qps")
        .valueStream()
        .filter(each -> name(each).equals(name(qp.qp())))
        .findAny()
        .orElseThrow()
        .get("opfn");
  }

  long counter(HandQp qp, String name) {
    return tidRdma(qp).get("counters").get(name).asLong();
  }

  /** Has a write to b or read from it, and checks the bytes. Returns the packets that a saw. */
  List<Packet> transfer(String opcode, int length) {
    JsonNode near = a.register(length);
    JsonNode far = b.register(length);
    boolean reads = opcode.equals("RDMA_READ");
    byte[] data = new byte[Math.min(length, MIB)];
    new Random(length).nextBytes(data);
    String base64 = Base64.getEncoder().encodeToString(data);
    int offset = length - data.length;
    rest.post(name(reads ? far : near) + ":write", "{'offset': %d, 'data': '%s'}", offset, base64);
    List<Packet> packets =
        capture(
            a,
            () -> {
              a.send(1, opcode, sges(near) + remote(far)).ok();
              JsonNode done = a.expect("1:SUCCESS").getFirst();
              assertThat(done.get("opcode").asString()).isEqualTo(opcode);
            });
    JsonNode landed =
        rest.post(
            name(reads ? near : far) + ":read",
            "{'offset': %d, 'length': %d}",
            offset,
            data.length);
    assertThat(landed.get("data").asString().equals(base64)).as("the same bytes").isTrue();
    assertNothingHeld();
    return packets;
  }

  /** Posts a write between two new regions. Returns the remote one. */
  JsonNode postWrite(HandQp from, HandQp to, int length) {
    JsonNode far = to.register(length);
    from.send(1, "RDMA_WRITE", sges(from.register(length)) + remote(far)).ok();
    return far;
  }

  /** Loses the nth packet of an opcode on a's cable, or with 0 all of them. */
  String drop(int opcode, int nth) {
    return hosts.inject(
        "'fabricPort': '%s', 'drop': {'opcode': %d, 'nth': %d}",
        hosts.port(hosts.a()), opcode, nth);
  }

  void assertNothingHeld() {
    for (JsonNode view : List.of(tidRdma(a), tidRdma(b))) {
      assertThat(view.get("flowsInUse").asInt()).isZero();
      assertThat(view.get("tidEntriesInUse").asInt()).isZero();
      assertThat(view.get("flowWaiters")).isEmpty();
      assertThat(view.get("tidWaiters")).isEmpty();
    }
  }

  static List<Packet> only(int opcode, List<Packet> packets) {
    return packets.stream().filter(packet -> packet.opcode() == opcode).toList();
  }
}
