package dev.weft.it.cxgb3;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.End;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** Neighbours, the L2T and the MTU table, under real traffic. */
class Cxgb3LinkTest extends WithT3s {
  private static final int LENGTH_AND_CRC = 6;
  private static final int TAGGED_HEADER = 14;
  private static final int MIN_DDP_SEGMENT = 128;
  private static final int SEGMENTS = 40;

  @ParameterizedTest
  @CsvSource({
    "1500, false, 8, 1460",
    "1500, true, 8, 1448",
    "1499, false, 7, 1452",
    "100, false, 1, 128",
    "9600, false, 14, 8960"
  })
  void theLinkMtuPicksAnIndexAndThatTheSizeOfRealSegments(
      int mtu, boolean timestamps, int index, int segmentSize) {
    String a = t3("'options': {'cxgb3': {'tcpTimestamps': " + timestamps + "}},");
    String b = listening(t3());
    rest.post(a + "/cxgb3:setMtu", "{'mtu': %d}", mtu);
    End end = End.connect(rest, a, b);

    assertThat(column(entries(a, "TID"), "mtuIndex", "segmentSize"))
        .containsExactly(index + " " + segmentSize);
    assertThat(column(entries(b, "TID"), "mtuIndex")).as("the peer's").containsExactly("" + index);
    int whole =
        SEGMENTS * (Math.max(MIN_DDP_SEGMENT, segmentSize - LENGTH_AND_CRC) - TAGGED_HEADER);
    assertThat(packetsToWrite(end, a, whole)).isEqualTo(SEGMENTS);
    assertThat(packetsToWrite(end, a, whole + 1)).isEqualTo(SEGMENTS + 1);
  }

  @Test
  void connectsToAnUnresolvedNeighbourShareAnEntryAndGoInOrderAfterOneWrite() {
    String a = t3();
    String b = listening(t3());
    neighbour(a, b, "HOLD", "");
    List<End> ends = List.of(startConnect(a, b), startConnect(a, b));
    assertThat(column(driver(a).get("l2t"), "index", "state", "references", "queued"))
        .containsExactly("1 RESOLVING 2 2");
    assertThat(sent(a, "ACT_OPEN_REQ") + sent(a, "L2T_WRITE_REQ")).isZero();

    JsonNode neighbour = neighbour(a, b, "RESOLVE", "");

    ends.forEach(end -> awaitState(end, "ESTABLISHED"));
    assertThat(column(driver(a).get("messages"), "opcode", "tid"))
        .containsSequence("L2T_WRITE_REQ 1", "ACT_OPEN_REQ 65536", "ACT_OPEN_REQ 65537");
    assertThat(sent(a, "L2T_WRITE_REQ")).isOne();
    assertThat(neighbour.get("mac")).isEqualTo(driver(b).at("/smt/0/mac"));
  }

  @Test
  void aNeighbourThatFailsEndsTheConnectsThatWaitForIt() {
    String a = t3();
    String b = listening(t3());
    neighbour(a, b, "HOLD", "");
    End end = startConnect(a, b);

    neighbour(a, b, "FAIL", "");

    assertThat(cmEvents(awaitState(end, "FAILED"))).endsWith("CONNECT_ERROR -113 EHOSTUNREACH");
    assertThat(inUse(a, "atids")).isZero();
    End.connect(rest, a, b);
  }

  @Test
  void aConnectThatTimesOutInTheQueueLeavesNothing() {
    String a = t3();
    String b = listening(t3());
    neighbour(a, b, "HOLD", "");

    tryConnect(a, b, "'timeout': '0.1s',").refused(504, "100 ms");

    neighbour(a, b, "RESOLVE", "");
    assertThat(inUse(a, "atids") + sent(a, "ACT_OPEN_REQ")).isZero();
  }

  @Test
  void aStaleEntryStillSendsAndHasItsNeighbourCheckedAgain() {
    String a = t3();
    String b = listening(t3());
    End.connect(rest, a, b);

    neighbour(a, b, "EXPIRE", "");
    assertThat(words(driver(a), "l2t/0/state")).isEqualTo("STALE");
    End.connect(rest, a, b);

    assertThat(words(driver(a), "l2t/0/state", "neighbours/0/state")).isEqualTo("VALID REACHABLE");
    assertThat(List.of(sent(a, "ARP_REQ"), sent(a, "L2T_WRITE_REQ"))).containsExactly(2L, 1L);
  }

  @Test
  void aWrongMacStopsTheDataUntilNegativeAdviceHasItLookedUpAgain() {
    String a = t3();
    String b = listening(t3());
    End end = End.connect(rest, a, b);
    String right = words(driver(a), "l2t/0/mac");

    neighbour(a, b, "RESOLVE", "'mac': '02:00:00:00:00:01',");
    assertThat(words(driver(a), "l2t/0/mac")).isEqualTo("02:00:00:00:00:01");
    end.roundTrip(end.peer().register(100), 1);

    assertThat(column(end.now().get("trace"), "opcode", "detail"))
        .contains("ABORT_REQ_RSS RTX_NEG_ADVICE");
    assertThat(words(driver(a), "l2t/0/mac")).isEqualTo(right);
  }

  private long packetsToWrite(End end, String adapter, int length) {
    String port = words(rest.get(adapter), "fabricPorts/0");
    JsonNode source = end.register(length);
    JsonNode sink = end.peer().register(length);
    long before = rest.get(port).at("/counters/portXmitPkts").asLong();
    assertThat(end.rdma("RDMA_WRITE", source, sink)).isEqualTo("SUCCESS");
    return rest.get(port).at("/counters/portXmitPkts").asLong() - before;
  }
}
