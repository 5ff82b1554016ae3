package dev.weft.device.amso1100;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.Amso1100.Queue;
import dev.weft.api.v1.Amso1100Options;
import java.util.ArrayDeque;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RingsTest {
  @Test
  void aQueueOfAnySizeKeepsItsOrderAndHoldsOneMessageFewerThanItsSlots() {
    long seed = new Random().nextLong();
    var random = new Random(seed);
    for (int slots = 2; slots < 20; slots++) {
      var registers =
          new Registers(Amso1100Options.newBuilder().setQueueSlots(slots).build(), 0, 0);
      Queue.Kind kind = random.nextBoolean() ? Queue.Kind.REQUESTS : Queue.Kind.REPLIES;
      var queue = new MessageQueue(0, kind, registers, new Cells());
      var expected = new ArrayDeque<Integer>();
      for (int step = 0; step < 2_000; step++) {
        assertThat(queue.isFull()).as("seed %d", seed).isEqualTo(expected.size() == slots - 1);
        if (!queue.isFull() && random.nextBoolean()) {
          expected.add(step);
          queue.put(new Message(1, 0, step, Message.words(-step)));
        } else if (!expected.isEmpty()) {
          Message taken = requireNonNull(queue.take());
          assertThat(taken.context()).as("seed %d", seed).isEqualTo((long) expected.element());
          assertThat(taken.word(0)).as("seed %d", seed).isEqualTo(-expected.remove());
        }
      }
    }
  }

  @Test
  void theCellFreedLastIsReusedFirstAndAPageIsAddedOnlyWhenAllAreTaken() {
    var cells = new Cells();
    IntStream.range(0, Cells.PER_PAGE).forEach(i -> assertThat(cells.take()).isEqualTo(i));
    cells.free(7);
    cells.free(100);

    assertThat(new int[] {cells.take(), cells.take(), cells.pages()}).containsExactly(100, 7, 1);
    assertThat(cells.get(100)).isZero();
    assertThat(cells.take()).isEqualTo(Cells.PER_PAGE);
    assertThat(cells.pages()).isEqualTo(2);
  }
}
