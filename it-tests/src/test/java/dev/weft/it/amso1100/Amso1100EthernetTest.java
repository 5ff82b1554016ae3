package dev.weft.it.amso1100;

import static dev.weft.it.amso1100.Card.assertErrno;
import static dev.weft.it.amso1100.Card.base64;
import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Raw frames through the descriptor rings and across the fabric. */
class Amso1100EthernetTest {
  private static final String EVERYONE = "ff:ff:ff:ff:ff:ff";

  private final Rest rest = WeftUp.shared().rest();
  private final Card a = Card.make(rest, "");
  private final Card b = Card.make(rest, "");

  private static String mac(Card card) {
    return card.insides().at("/ethernet/macAddress").asString();
  }

  private static String frame(String destination, int length) {
    byte[] bytes = End.randomBytes(length, length);
    return base64(
        ByteBuffer.wrap(bytes).put(HexFormat.ofDelimiter(":").parseHex(destination)).array());
  }

  private Rest.Answer send(int fragmentBytes, List<String> frames) {
    String list = String.join("\", \"", frames);
    return a.call("sendFrames", "{'frames': ['%s'], 'fragmentBytes': %d}", list, fragmentBytes);
  }

  private static List<String> receive(Card card, int count) {
    List<String> all = new ArrayList<>();
    while (all.size() < count) {
      JsonNode some =
          card.call("receiveFrames", "{'timeout': '30s', 'max': 256}").ok().get("frames");
      assertThat(some).isNotEmpty();
      some.forEach(frame -> all.add(frame.asString()));
    }
    return all;
  }

  private String port(Card card) {
    return rest.get(card.name()).at("/fabricPorts/0").asString();
  }

  @Test
  void framesOfAnySizeAndCutArriveInOrderAsTheRingsWrapAndCountOnThePorts() {
    long seed = new Random().nextLong();
    var random = new Random(seed);
    String to = mac(b);
    long octets = 0;
    for (int round = 0; round < 12; round++) {
      int[] lengths = random.ints(30, 60, 1515).toArray();
      List<String> frames = Arrays.stream(lengths).mapToObj(length -> frame(to, length)).toList();
      octets += Arrays.stream(lengths).map(length -> length + 4).sum();

      send(random.nextInt(200, 2000), frames).ok();

      assertThat(receive(b, frames.size())).as("seed %d", seed).isEqualTo(frames);
    }
    assertThat(a.number("/ethernet/transmit/packets")).isEqualTo(360);
    assertThat(b.read(4, 0x800_1000 + 4092, 4)).isEqualTo("%08x".formatted(360 % 256));
    assertThat(rest.get(port(a)).at("/counters/portXmitPkts").asInt()).isEqualTo(360);
    assertThat(rest.get(port(b)).at("/counters/portRcvData").asLong()).isEqualTo(octets / 4);
  }

  @Test
  void aBroadcastReachesEveryOtherAndAUnicastOnlyItsOwner() {
    Card c = Card.make(rest, "");
    List<String> frames =
        List.of(frame("02:99:99:99:99:99", 60), frame(mac(b), 61), frame(EVERYONE, 62));

    send(0, frames).ok();

    assertThat(receive(b, 2)).isEqualTo(frames.subList(1, 3));
    assertThat(receive(c, 1)).isEqualTo(frames.subList(2, 3));
    assertThat(a.number("/ethernet/receive/packets")).isZero();
    JsonNode sent = rest.get(port(a)).get("counters");
    assertThat(sent.get("portXmitPkts").asInt()).as("those that had a taker").isEqualTo(2);
    assertThat(sent.get("portMulticastXmitPkts").asInt()).isOne();

    Card late = Card.make(rest, "");
    send(0, frames.subList(2, 3)).ok();
    assertThat(receive(late, 1)).isEqualTo(frames.subList(2, 3));
  }

  @Test
  void aFrameMarkedBufOvIsDroppedAndTheNextIsDelivered() {
    assertErrno(a.call("setMtu", "{'mtu': 9001}"), "EINVAL");
    assertErrno(send(0, List.of(frame(mac(b), 1515))), "EMSGSIZE");
    assertThat(a.call("setMtu", "{'mtu': 9000}").ok().get("bufferBytes").asInt()).isEqualTo(9024);
    String largest = frame(mac(b), 1552 - 8);

    send(0, List.of(frame(mac(b), 1552 - 7), largest)).ok();

    assertThat(receive(b, 1)).containsExactly(largest);
    assertThat(b.number("/ethernet/receive/dropped")).isOne();
    assertThat(b.number("/ethernet/bufferOverflows")).isOne();
    b.call("setMtu", "{'mtu': 9000}").ok();
    List<String> jumbo = List.of(frame(mac(b), 9014));
    send(0, jumbo).ok();
    assertThat(receive(b, 1)).isEqualTo(jumbo);
  }

  @Test
  void aLostOrDamagedFrameDoesNotComeAgain() {
    String faults = rest.get(a.name()).get("fabric").asString() + "/faults";
    for (String kind : List.of("drop", "corrupt")) {
      String body = "{'fabricPort': '%s', '%s': {'probability': 1}}";
      String fault = name(rest.post(faults, body, port(a), kind));
      int sent = a.number("/ethernet/transmit/packets");
      send(0, Collections.nCopies(100, frame(mac(b), 60))).ok();
      await().until(() -> a.number("/ethernet/transmit/packets") == sent + 100);
      rest.delete(fault);
    }

    send(0, List.of(frame(mac(b), 61))).ok();

    assertThat(receive(b, 1)).containsExactly(frame(mac(b), 61));
  }

  @Test
  void aPauseHoldsFramesInTheRingUntilItIsLifted() {
    a.pause();
    send(0, List.of(frame(mac(b), 61))).ok();
    assertThat(a.read(4, 0x800_1000, 4)).as("READY, 61").isEqualTo("0001003d");

    rest.post(a.name() + "/faults:reset", "{}");
    assertThat(receive(b, 1)).containsExactly(frame(mac(b), 61));
  }
}
