package dev.weft.cm;

import static dev.weft.cm.SimulatedPair.AUTO_PORT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.Connection.State;
import dev.weft.api.v1.Model.Transport;
import dev.weft.api.v1.Qp;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Endpoint;
import dev.weft.cm.connection.Reason;
import dev.weft.cm.connection.Registry;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Whatever happens to connections, all that they took comes back. */
class LeakTest {
  private static final int SEEDS = Integer.getInteger("weft.seeds", 500);

  @ParameterizedTest
  @EnumSource(
      value = Transport.class,
      names = {"IWARP", "INFINIBAND"})
  void underLossRepeatsRacesAndRestarts(Transport transport) {
    int established = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
      try {
        established += play(transport, seed);
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("seed " + seed + ": " + e.getMessage(), e);
      }
    }
    assertThat(established).as("the runs got as far as connections").isGreaterThan(SEEDS);
  }

  @Test
  void aClosedRecordTakesItsQpAfterAnHour() {
    var pair = new SimulatedPair(Transport.IWARP, 0);
    pair.connect(AUTO_PORT).endpoint().disconnect();

    pair.advance(Registry.CLOSED_LIFETIME.minusSeconds(1));
    assertThat(pair.a.qps).hasSize(1);
    pair.advance(Duration.ofSeconds(1));

    assertThat(pair.records()).isEmpty();
    pair.assertNothingHeld();
  }

  @Test
  void theOldestClosedRecordsGoWhenThereAreTooMany() {
    var pair = new SimulatedPair(Transport.IWARP, 0);
    ConnectionRecord oldest = pair.connect(9);
    for (int i = 0; i < Registry.MAX_CLOSED; i++) {
      pair.connect(9);
    }

    assertThat(pair.records()).hasSize(Registry.MAX_CLOSED - Registry.EXPIRED_TOGETHER);
    assertThat(oldest.isDeleted()).isTrue();
  }

  /** Returns how many ends came up. */
  private static int play(Transport transport, int seed) {
    var pair = new SimulatedPair(transport, seed);
    var random = new Random(~seed);
    pair.fakes.copies = _ -> new int[] {0, 1, 1, 1, 1, 2}[random.nextInt(6)];
    for (int i = 0; i < 25; i++) {
      pair.startConnect(1 + random.nextInt(3), 1 + random.nextInt(30));
      for (int actions = random.nextInt(4); actions > 0; actions--) {
        for (int steps = random.nextInt(30); steps > 0; steps--) {
          pair.step();
        }
        disturb(pair, random);
      }
    }
    pair.fakes.copies = _ -> 1;
    pair.advance(Duration.ofMinutes(2));
    for (ConnectionRecord record : pair.records()) {
      assertThat(record.state()).isNotIn(State.DISCONNECTING, State.CONNECTING);
      if (record.state() == State.ESTABLISHED) {
        assertThat(pair.qp(record).state).isEqualTo(Qp.State.RTS);
        record.endpoint().disconnect();
      }
    }
    pair.advance(Duration.ofMinutes(2));
    int cameUp = (int) pair.records().stream().filter(ConnectionRecord::cameUp).count();
    pair.advance(Duration.ofMinutes(58)); // A request whose initiator's REJ was lost waits so long.
    pair.assertNothingHeld();
    assertThat(pair.records()).allMatch(ConnectionRecord::isOver);
    return cameUp;
  }

  private static void disturb(SimulatedPair pair, Random random) {
    List<ConnectionRecord> records = pair.records();
    List<ConnectionRecord> waiting =
        records.stream().filter(r -> r.endpoint() != null && r.endpoint().awaitsUser()).toList();
    Endpoint request = waiting.isEmpty() ? null : waiting.getFirst().endpoint();
    ConnectionRecord any = records.get(random.nextInt(records.size()));
    var adapter = random.nextBoolean() ? pair.a : pair.b;
    int choice = random.nextInt(40);
    if (choice < 8 && request != null) {
      request.accept(choice == 0 ? "no such QP" : "", new byte[1], _ -> {});
    } else if (choice < 12 && request != null) {
      request.reject(Reason.REJECTED.because("No."), new byte[1]);
    } else if (choice < 20 && any.endpoint() != null && any.state() == State.ESTABLISHED) {
      any.endpoint().disconnect();
    } else if (choice < 26) {
      pair.manager.registry().abort(any, Reason.ABORTED.because("Stop."));
    } else if (choice < 30 && any.isOver() && records.size() > 1) {
      var _ = pair.manager.delete(any);
    } else if (choice < 38) {
      pair.jump(Duration.ofMillis(random.nextInt(2_500)));
    } else {
      if (choice == 39) {
        pair.fakes.restart(adapter.entry.getWorker());
      }
      pair.attach(adapter);
    }
  }
}
