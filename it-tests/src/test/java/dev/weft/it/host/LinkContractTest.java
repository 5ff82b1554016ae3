package dev.weft.it.host;

import static dev.weft.it.host.Ends.assertCloses;
import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.End;
import dev.weft.it.rig.Linked;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** What an iWARP stream promises, across the fabric and on a real socket alike. */
@ParameterizedClass(name = "hostAddress \"{0}\"")
@ValueSource(strings = {"", Linked.LOOPBACK})
class LinkContractTest {
  private final Rest rest = WeftUp.shared().rest();
  private final Linked pair;

  LinkContractTest(String hostAddress) {
    pair = Linked.at(rest, "iwarp", hostAddress);
  }

  @AfterEach
  void deleteAdapters() {
    pair.close();
  }

  @Test
  void theEndsKnowEachOtherAndPrivateDataArrives() {
    var active = new End(rest, pair.tryConnect("'privateData': 'aGk=',").ok());
    JsonNode passive = active.peer().connection();

    assertThat(passive.get("peerConnection").asString()).isEqualTo(name(active.connection()));
    assertThat(passive.get("peerPrivateData").asString()).isEqualTo("aGk=");
    assertThat(passive.get("peerPort")).isEqualTo(active.connection().get("localPort"));
    assertThat(passive.get("peerAddress")).isEqualTo(rest.get(pair.a()).get("ipAddress"));
  }

  @Test
  void anySizeArrivesWholeWithAndWithoutMarkers() {
    var random = new Random(5);
    for (boolean markers : new boolean[] {false, true}) {
      var active = new End(rest, pair.tryConnect("'mpa': {'markers': " + markers + "},").ok());
      End passive = active.peer();
      for (int bits = 4; bits <= 20; bits += 4) {
        active.roundTrip(passive.register(1 + random.nextInt(1 << bits)), bits);
      }
      passive.roundTrip(active.register(600_001), 1);
    }
  }

  @Test
  void aDisconnectLetsQueuedWorkFinish() {
    End active = pair.connect();
    End passive = active.peer();
    // More than any window or socket holds.
    JsonNode source = active.register(32 << 20);
    JsonNode sink = passive.register(32 << 20);
    String lastBytes = "{'offset': " + ((32 << 20) - 3) + ", %s}";
    rest.post(name(source) + ":write", lastBytes, "\"data\": \"ZW5k\"");

    active.postRdma("RDMA_WRITE", source, sink);
    rest.post(name(active.connection()) + ":disconnect", "{}");

    assertThat(active.poll(1).getFirst().get("status").asString()).isEqualTo("SUCCESS");
    assertCloses(active, "DISCONNECTED");
    assertCloses(passive, "DISCONNECTED");
    JsonNode placed = rest.post(name(sink) + ":read", lastBytes, "\"length\": 3");
    assertThat(placed.get("data").asString()).isEqualTo("ZW5k");
  }

  @Test
  void anAbortResetsThePeerAndFlushesItsWork() {
    End active = pair.connect();
    End passive = active.peer();
    passive.postRecv(1, passive.register(8));

    rest.post(name(active.connection()) + ":abort", "{}");

    assertCloses(passive, "RESET");
    assertThat(passive.poll(1).getFirst().get("status").asString()).isEqualTo("WR_FLUSH_ERR");
  }

  @Test
  void aWriteOutOfBoundsIsTerminatedAndPlacesNothing() {
    End active = pair.connect();
    End passive = active.peer();
    JsonNode small = passive.register(8);

    active.postRdma("RDMA_WRITE", active.register(End.randomBytes(1, 9)), small);

    assertThat(assertCloses(active, "TERMINATED")).contains("The peer sent");
    assertThat(assertCloses(passive, "TERMINATED")).contains("This end sent");
    assertThat(passive.read(small)).containsOnly(0);
  }

  @Test
  void aDeletedListenerRefusesAndItsPortCanBeUsedAtOnce() {
    rest.delete(name(pair.listener()));
    JsonNode error = pair.tryConnect("").refused(400, "Nothing listens");
    assertThat(error.at("/details/0/reason").asString()).isEqualTo("NO_LISTENER");

    rest.post(
        "listeners", "{'adapter': '%s', 'port': %d, 'autoAccept': true}", pair.b(), pair.port());
    assertThat(pair.connect().qpState()).isEqualTo("RTS");
  }

  @Test
  void aDownLinkHoldsDataBackUntilItReturns() {
    End active = pair.connect();
    End passive = active.peer();
    JsonNode buffer = passive.register(100);
    JsonNode message = active.register(End.randomBytes(2, 100));
    passive.postRecv(1, buffer);
    String poll = rest.get(passive.qp()).get("recvCq").asString() + ":poll";
    JsonNode b = rest.get(pair.b());
    JsonNode fault =
        rest.post(
            b.get("fabric").asString() + "/faults",
            "{'fabricPort': %s, 'linkDown': {}}",
            b.at("/fabricPorts/0"));

    active.postSend(2, message);
    JsonNode early = rest.post(poll, "{'timeout': '0.3s'}");
    rest.delete(name(fault));

    assertThat(early.get("completions")).isEmpty();
    assertThat(passive.poll(1).getFirst().get("status").asString()).isEqualTo("SUCCESS");
    assertThat(passive.read(buffer)).isEqualTo(active.read(message));
  }

  @Test
  void trafficCountsAtBothPorts() {
    End active = pair.connect();
    JsonNode sink = active.peer().register(1 << 20);
    long sent = words(pair.a(), "portXmitData");
    long received = words(pair.b(), "portRcvData");

    active.postRdma("RDMA_WRITE", active.register(1 << 20), sink);

    long payload = (1 << 20) / 4;
    await()
        .untilAsserted(
            () -> {
              assertThat(words(pair.a(), "portXmitData") - sent)
                  .isBetween(payload, payload * 51 / 50);
              assertThat(words(pair.b(), "portRcvData") - received)
                  .isBetween(payload, payload * 51 / 50);
            });
  }

  private long words(String adapter, String counter) {
    String port = rest.get(adapter).at("/fabricPorts/0").asString();
    return rest.get(port).get("counters").get(counter).asLong();
  }
}
