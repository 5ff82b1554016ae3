package dev.weft.it.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.device.worker.AdapterModel;
import dev.weft.it.sim.Simulation.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** See docs/simulation.md. */
class SimulationTest {
  private static final long SEEDS = Long.getLong("sim.seeds", 600);
  private static final Long REPLAYED = Long.getLong("sim.seed");

  @Test
  @Timeout(value = 2, unit = TimeUnit.HOURS)
  void everyModelKeepsEveryRuleUnderSeededFaults() {
    if (REPLAYED != null) {
      Simulation.play(REPLAYED, System.out::println);
      return;
    }
    Map<String, List<Outcome>> byModel =
        LongStream.range(0, SEEDS)
            .mapToObj(seed -> Simulation.play(seed, null))
            .collect(Collectors.groupingBy(Outcome::model, TreeMap::new, Collectors.toList()));

    assertThat(byModel).hasSize(AdapterModel.values().length);
    assertThat(byModel.get("models/hfi1").stream().mapToLong(Outcome::tidSegments).sum())
        .as("TID RDMA segments")
        .isGreaterThan(SEEDS / 10);
    byModel.forEach(
        (model, runs) -> {
          long packets = runs.stream().mapToLong(Outcome::packets).sum();
          long succeeded = runs.stream().mapToLong(Outcome::succeeded).sum();
          long connections = runs.stream().mapToLong(Outcome::connections).sum();
          System.out.printf(
              "%s: %d seeds, %d packets, %d requests succeeded, %d ends connected%n",
              model, runs.size(), packets, succeeded, connections);
          assertThat(succeeded)
              .as("requests that succeeded on " + model)
              .isGreaterThan(10L * runs.size());
          assertThat(connections)
              .as("ends that connected on " + model)
              .isGreaterThan(runs.size() / 2);
        });
  }

  @Test
  void aSeedGivesTheSameTraceEachTime() {
    for (long seed = 0; seed < 20; seed++) {
      List<String> first = new ArrayList<>();
      List<String> second = new ArrayList<>();
      Outcome traced = Simulation.play(seed, first::add);
      Simulation.play(seed, second::add);

      assertThat(second).as("seed " + seed).isEqualTo(first);
      assertThat(Simulation.play(seed, null)).as("seed %d, untraced", seed).isEqualTo(traced);
    }
  }
}
