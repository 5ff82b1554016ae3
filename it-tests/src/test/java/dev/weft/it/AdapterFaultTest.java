package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.End;
import dev.weft.it.rig.IwarpPair;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.WeftUp;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Faults that are set on an adapter, as its peer meets them. */
class AdapterFaultTest {
  private static final String GENERIC = "'model': 'iwarp'";

  private final Rest rest = WeftUp.shared().rest();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          badCrc    | SEND       | false | false | (0x20, 0x02)
          badCrc    | RDMA_WRITE | true  | true  | (0x20, 0x02)
          wrongStag | RDMA_WRITE | false | true  | (0x11, 0x00)
          wrongStag | RDMA_READ  | true  | false | (0x01, 0x00)
          wrongMsn  | SEND       | true  | true  | (0x12, 0x03)
          wrongMsn  | RDMA_READ  | false | false | (0x12, 0x03)
          """)
  void theNthFpduIsSpoiltAndDrawsTheRightTerminate(
      String kind, String opcode, boolean onSockets, boolean markers, String code) {
    try (var pair = new IwarpPair(rest, onSockets, GENERIC, "'markers': " + markers)) {
      pair.inject(pair.a, "'%s': {'nth': 3}".formatted(kind));
      JsonNode local = pair.sender.register(900);
      JsonNode remote = pair.receiver.register(900);
      for (int fpdu = 1; fpdu <= 3; fpdu++) {
        assertThat(pair.receiver.qpState()).isEqualTo("RTS");
        if (!opcode.equals("SEND")) {
          String status = pair.sender.rdma(opcode, local, remote);
          assertThat(fpdu == 3 || status.equals("SUCCESS")).as(status).isTrue();
        } else {
          pair.send(900);
          if (fpdu < 3) {
            pair.assertDelivered();
          }
        }
      }

      assertThat(pair.failureOf(pair.receiver)).contains("sent a Terminate", code);
      assertThat(pair.failureOf(pair.sender)).contains("peer sent a Terminate", code);
    }
  }

  @Test
  void aSeedPicksTheSameFpduEachTime() {
    assertThat(writesUntilFailure()).isGreaterThan(0).isEqualTo(writesUntilFailure());
  }

  @ParameterizedTest
  @CsvSource({"iwarp, false", "nes, false", "iwarp, true", "nes, true"})
  void anyCuttingPackingAndReorderingPlacesTheSameBytes(String model, boolean onSockets) {
    long firstSeed = new Random().nextInt(1, 1 << 30);
    try (var pair = new IwarpPair(rest, onSockets, "'model': '%s'".formatted(model), "")) {
      for (long seed = firstSeed; seed < firstSeed + 5; seed++) {
        var random = new Random(seed * 0x9E3779B97F4A7C15L);
        for (String adapter : List.of(pair.a, pair.b)) {
          rest.post(adapter + "/faults:reset", "{}");
          if (random.nextBoolean()) {
            pair.inject(adapter, "'pack': {}");
          }
          if (random.nextInt(4) > 0) {
            pair.inject(
                adapter,
                "'split': {'maxSize': %d}, 'seed': %d".formatted(16 << random.nextInt(10), seed));
          }
          if (!onSockets && random.nextBoolean()) {
            pair.inject(
                adapter,
                "'shuffle': {'window': %d}, 'seed': %d".formatted(random.nextInt(2, 65), seed));
          }
        }
        if (!onSockets && seed == firstSeed + 3) {
          for (String kind : List.of("reorder", "duplicate", "drop")) {
            pair.injectOnCable("'%s': {'probability': 0.02}, 'seed': %d".formatted(kind, seed));
          }
        }
        try {
          pair.send(random.ints(4, 1, 300).toArray());
          pair.assertDelivered();
          pair.sender.roundTrip(pair.receiver.register(random.nextInt(1, 60_000)), seed);
        } catch (AssertionError e) {
          throw new AssertionError("From seed %d, at seed %d".formatted(firstSeed, seed), e);
        }
      }
      rest.post(name(pair.sender.connection()) + ":disconnect", "{}");
      pair.once(name(pair.receiver.connection()), c -> c.get("state").asString().equals("CLOSED"));
      assertThat(pair.receiver.qpState()).isNotEqualTo("ERR");
    }
  }

  @Test
  void aFaultKeepsItsTimesAndGoesWithItsAdapter() {
    try (var pair = new IwarpPair(rest, false, GENERIC, "")) {
      String later = pair.inject(pair.a, "'badCrc': {}, 'startDelay': '3600s'");
      String brief = pair.inject(pair.a, "'wrongMsn': {}, 'duration': '0.05s'");
      JsonNode other = rest.post(pair.fabric + "/faults", "{'adapter': '%s', 'pack': {}}", pair.b);
      assertThat(other.get("adapter").asString()).isEqualTo(pair.b);
      pair.once(brief, fault -> fault.get("state").asString().equals("ENDED"));
      rest.delete(pair.inject(pair.a, "'badCrc': {}"));

      pair.send(10);
      pair.assertDelivered();
      assertThat(rest.list(pair.a + "/faults").stream().map(End::name))
          .containsExactlyInAnyOrder(later, brief);

      rest.delete(pair.a + "?force=true");
      assertThat(rest.list(pair.fabric + "/faults").stream().map(End::name))
          .containsExactly(name(other));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'split': {}|either sizes",
        "'split': {'sizes': [0]}|sizes",
        "'shuffle': {'window': 4}|real sockets",
        "'pack': {'fpdus': 1}|fpdus",
        "'badCrc': {'probability': 2}|probability",
        "'badCrc': {'probability': 0.5, 'nth': 2}|one of them",
        "'outOfMemory': {}|pack, split",
        "'linkDown': {}|on a cable",
        "'pack': {}, 'node': 'x'|no node"
      })
  void aFaultThatCouldNotWorkIsRefused(String fieldsAndWords) {
    List<String> parts = List.of(fieldsAndWords.split("\\|", -1));
    String adapter = name(rest.post("adapters", "{'model': 'iwarp', 'hostAddress': '127.0.0.1'}"));

    rest.tryPost(adapter + "/faults", "{" + parts.getFirst() + "}").refused(400, parts.getLast());

    assertThat(rest.list(adapter + "/faults")).isEmpty();
    rest.delete(adapter);
  }

  private int writesUntilFailure() {
    try (var pair = new IwarpPair(rest, false, GENERIC, "")) {
      pair.inject(pair.a, "'wrongStag': {'probability': 0.2}, 'seed': 7");
      JsonNode local = pair.sender.register(8);
      JsonNode remote = pair.receiver.register(8);
      int writes = 0;
      while (writes < 100 && pair.sender.rdma("RDMA_WRITE", local, remote).equals("SUCCESS")) {
        writes++;
      }
      assertThat(pair.failureOf(pair.receiver)).contains("invalid STag");
      return writes;
    }
  }
}
