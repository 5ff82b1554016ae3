package dev.weft.fabric.counters;

import static dev.weft.fabric.counters.PortCounter.PORT_RCV_DATA;
import static dev.weft.fabric.counters.PortCounter.PORT_XMIT_DATA;
import static dev.weft.fabric.counters.PortCounter.PORT_XMIT_PKTS;
import static dev.weft.fabric.counters.PortCounter.SYMBOL_ERROR_COUNTER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.kit.ServiceKit;
import dev.weft.kit.store.Row;
import dev.weft.testkit.TestDatabase;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A bank on PostgreSQL, with a clock that the test moves and commits that it delays or loses. */
class CounterBankTest {
  private static final int PORTS = 3;

  private final String jdbcUrl = TestDatabase.create();
  private final ServiceKit kit = new ServiceKit("fabric", jdbcUrl);
  private final Queue<Runnable> uncommitted = new ArrayDeque<>();
  private Instant now = Instant.parse("2030-01-01T00:00:00Z");
  private long uid;
  private CounterBank bank = new CounterBank(uid, () -> now);

  @BeforeEach
  void migrate() {
    kit.claimSchema();
  }

  @AfterEach
  void stop() {
    kit.close();
  }

  @Test
  void aRiseRunsBetweenItsTimesAndOnFromAClear() {
    commit(u -> u.rise("f", 0, SYMBOL_ERROR_COUNTER, 2.5, now.plusSeconds(1), now.plusSeconds(11)));
    assertThat(after(1, SYMBOL_ERROR_COUNTER)).isZero();
    assertThat(after(4, SYMBOL_ERROR_COUNTER)).isEqualTo(10);

    commit(u -> u.clear(0, PORTS, List.of(SYMBOL_ERROR_COUNTER)));
    crash();
    assertThat(after(2, SYMBOL_ERROR_COUNTER)).isEqualTo(5);
    assertThat(after(100, SYMBOL_ERROR_COUNTER)).isEqualTo(15);

    commit(u -> u.stop("f"));
    crash();
    assertThat(after(1, SYMBOL_ERROR_COUNTER)).isEqualTo(15);
  }

  @Test
  void givingASlowRiseAgainLosesNoFraction() {
    Instant start = now;
    for (int second = 0; second < 10; second++) {
      commit(u -> u.rise("f", 0, SYMBOL_ERROR_COUNTER, 0.5, start, null));
      now = now.plusSeconds(1);
    }
    assertThat(after(0, SYMBOL_ERROR_COUNTER)).isEqualTo(5);
  }

  @Test
  void backgroundRatesCountFromTheEndOfTheLastOnes() {
    commit(CounterBank.Update::endBackground);
    assertThat(after(3, PORT_XMIT_DATA)).isZero();
    commit(u -> u.continueBackground(rates(2_060), Micros.NEVER));
    assertThat(after(0, PORT_XMIT_DATA)).isEqualTo(6_180);
    assertThat(after(0, PORT_XMIT_PKTS)).isEqualTo(6);
    assertThat(
            TestDatabase.query(
                jdbcUrl, "select port_id, xmit_words_per_second from fabric.background_ports"))
        .containsExactly("0|2060", "1|0", "2|0");

    commit(u -> u.set(0, PORT_XMIT_DATA, 100));
    commit(u -> u.add(0, PORT_XMIT_DATA, 7));
    crash();
    commit(u -> u.add(0, PORT_XMIT_DATA, 1));
    assertThat(after(1, PORT_XMIT_DATA)).isEqualTo(2_162);
    assertThat(bank.read().background(0, PORT_XMIT_DATA)).isEqualTo(2_060);
    assertThat(bank.read().value(1, PORT_RCV_DATA)).isEqualTo(8_240);

    commit(u -> u.clear(0, PORTS, PortCounter.ALL));
    crash();
    assertThat(TestDatabase.query(jdbcUrl, "select port_id from fabric.port_counters")).isEmpty();
    assertThat(after(1, PORT_XMIT_DATA)).isEqualTo(2_060);
  }

  @Test
  void everySourceStopsAtTheTopOfSixtyFourBits() {
    commit(CounterBank.Update::endBackground);
    commit(
        u -> {
          u.continueBackground(rates(75_000_000_000L), Micros.NEVER);
          u.set(0, SYMBOL_ERROR_COUNTER, -3);
          u.rise("f", 0, SYMBOL_ERROR_COUNTER, 10, now, null);
          u.set(0, PortCounter.VL15_DROPPED, -3);
          u.add(0, PortCounter.VL15_DROPPED, 10);
        });
    crash();

    assertThat(after(1, SYMBOL_ERROR_COUNTER)).isEqualTo(-1);
    assertThat(after(0, PortCounter.VL15_DROPPED)).isEqualTo(-1);
    assertThat(after(Duration.ofDays(3_650).toSeconds(), PORT_XMIT_DATA)).isEqualTo(-1);
  }

  @Test
  void afterTheClockStepsBackCountersGoOnFromWhereTheyWere() {
    commit(u -> u.rise("f", 0, SYMBOL_ERROR_COUNTER, 1, now, null));
    assertThat(after(100, SYMBOL_ERROR_COUNTER)).isEqualTo(100);

    assertThat(after(-3_600, SYMBOL_ERROR_COUNTER)).isEqualTo(100);
    assertThat(bank.isClockBehind()).isTrue();
    commit(_ -> {});
    assertThat(after(5, SYMBOL_ERROR_COUNTER)).isEqualTo(105);
    crash();
    assertThat(after(5, SYMBOL_ERROR_COUNTER)).isEqualTo(110);
    assertThat(bank.isClockBehind()).isFalse();
  }

  @Test
  void noCounterFallsWhateverIsDelayedOrLost() {
    for (uid = 1; uid <= 12; uid++) {
      var random = new Random(uid);
      crash();
      long[] seen = new long[PortCounter.ALL.size()];
      for (int step = 0; step < 150; step++) {
        now = now.plusNanos(1_000L * random.nextInt(3_000_000));
        act(random);
        Reading reading = bank.read();
        for (PortCounter counter : PortCounter.ALL) {
          assertThat(reading.value(0, counter))
              .as("%s at step %s with seed %s", counter, step, uid)
              .isGreaterThanOrEqualTo(seen[counter.index()]);
          seen[counter.index()] = reading.value(0, counter);
        }
      }
      assertThat(List.of(seen[PORT_XMIT_DATA.index()], seen[SYMBOL_ERROR_COUNTER.index()]))
          .allMatch(value -> value > 0);
    }
  }

  private void act(Random random) {
    String source = "f" + random.nextInt(2);
    switch (random.nextInt(12)) {
      case 0 -> queue(u -> u.add(0, PORT_XMIT_DATA, random.nextInt(9)));
      case 1 -> queue(u -> u.rise(source, 0, SYMBOL_ERROR_COUNTER, random.nextInt(999), now, null));
      case 2 -> queue(u -> u.stop(source));
      case 3 -> queue(CounterBank.Update::endBackground);
      case 4, 5 -> {
        if (bank.latestBackgroundEnd() <= bank.now()) {
          queue(u -> u.continueBackground(rates(random.nextInt(1 << 30)), Micros.NEVER));
        }
      }
      case 6 -> crash();
      case 7 -> {
        now = now.minusSeconds(random.nextInt(1_000));
        commit(_ -> {}); // As the next read does.
      }
      default -> {
        if (!uncommitted.isEmpty()) {
          uncommitted.remove().run();
        }
      }
    }
  }

  /** Port 0 sends to port 1. */
  private static PortRates rates(long words) {
    return new PortRates(new long[] {words, 0, 0}, new long[] {0, words, 0}, new long[PORTS]);
  }

  private long after(long seconds, PortCounter counter) {
    now = now.plusSeconds(seconds);
    return bank.read().value(0, counter);
  }

  private void queue(Consumer<CounterBank.Update> edit) {
    CounterBank.Update update = bank.update();
    edit.accept(update);
    List<Row> rows = new ArrayList<>();
    update.close(rows);
    uncommitted.add(
        () -> {
          kit.journal().append(rows).await();
          update.publish();
        });
  }

  private void commit(Consumer<CounterBank.Update> edit) {
    queue(edit);
    uncommitted.forEach(Runnable::run);
    uncommitted.clear();
  }

  private void crash() {
    uncommitted.clear();
    bank = new CounterBank(uid, () -> now);
    CounterBank.load(kit.database(), List.of(bank));
  }
}
