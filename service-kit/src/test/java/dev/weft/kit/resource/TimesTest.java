package dev.weft.kit.resource;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TimesTest {
  @Test
  void textIsThatOfTheJdk() {
    for (int seed = 0; seed < 200; seed++) {
      var random = new Random(seed);
      long second = random.nextLong(-100_000_000_000L, 400_000_000_000L);
      for (int unit = 1; unit <= 1_000_000_000; unit *= 10) {
        for (int nanos : new int[] {unit, random.nextInt(1_000_000_000) / unit * unit}) {
          Instant time = Instant.ofEpochSecond(second, nanos);
          assertThat(Times.text(time)).as("seed %d", seed).isEqualTo(time.toString());
        }
      }
    }
  }
}
