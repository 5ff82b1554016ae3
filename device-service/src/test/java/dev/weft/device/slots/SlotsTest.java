package dev.weft.device.slots;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.NavigableSet;
import java.util.Random;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

class SlotsTest {
  @Test
  void behavesAsAMapAndHandsOutFreeNumbersInACycle() {
    var random = new Random(1);
    var slots = new Slots<Integer>(2, 300);
    NavigableSet<Integer> used = new TreeSet<>();
    int last = 299;
    for (int step = 0; step < 20_000; step++) {
      assertThat(slots.isFull()).isEqualTo(used.size() == 298);
      boolean filling = step / 2_000 % 2 == 0;
      if (!slots.isFull() && random.nextInt(20) < (filling ? 19 : 1)) {
        do {
          last = last == 299 ? 2 : last + 1;
        } while (!used.add(last));
        assertThat(slots.nextFree()).isEqualTo(last);
        slots.put(last, last);
      } else if (!used.isEmpty()) {
        int number = List.copyOf(used).get(random.nextInt(used.size()));
        used.remove(number);
        slots.remove(number);
        assertThat(slots.get(number)).isNull();
      }
      assertThat(slots.values()).isEqualTo(List.copyOf(used));
    }
    assertThat(slots.get(-1)).isNull();
  }
}
