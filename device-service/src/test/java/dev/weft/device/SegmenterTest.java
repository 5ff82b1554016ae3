package dev.weft.device;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.Fault;
import dev.weft.device.faults.Segmenter;
import dev.weft.device.faults.StreamFaults;
import dev.weft.kit.store.ProtoText;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Where faults put each segment, written as its position and its length. */
class SegmenterTest {
  private static final int LIMIT = 1_024;

  private final Queue<Integer> fpdus = new ArrayDeque<>();
  private final StreamFaults faults =
      new StreamFaults((_, _, _) -> Objects.requireNonNullElse(fpdus.poll(), 0));
  private int given;

  @Test
  void aPackEndsAtItsCountOrWhereTheNextFpduWouldNotFit() {
    set("pack { fpdus: 3 }");
    fpdus.addAll(List.of(100, 100, 100, 100, 1000, 24));

    assertThat(take(9)).containsExactly("0+300", "300+100", "400+1024");
  }

  @Test
  void aShuffleKeepsItsOrderInAGroupThatIsNotFull() {
    set("split { sizes: 256 }", "shuffle { order: [1, 3, 4, 2] }");
    fpdus.addAll(List.of(1024, 600));

    assertThat(take(9))
        .containsExactly(
            "0+256", "512+256", "768+256", "256+256", "1024+256", "1536+88", "1280+256");
  }

  @Test
  void whatALiftedFaultHasCutStillLeavesFirst() {
    set("split { sizes: [10, 20] }");
    fpdus.addAll(List.of(48, 48));
    assertThat(take(1)).containsExactly("0+10");

    set();

    assertThat(take(9)).containsExactly("10+20", "30+10", "40+8", "48+48");
  }

  private void set(String... texts) {
    faults.follow(
        Stream.of(texts).map(text -> ProtoText.read(text, Fault.newBuilder()).build()).toList());
  }

  private List<String> take(int most) {
    Segmenter segmenter = faults.segmenter();
    List<String> segments = new ArrayList<>();
    for (int length;
        segments.size() < most
            && (length = segmenter.next(ByteBuffer.allocate(LIMIT), 0, LIMIT)) > 0;
        given += length) {
      segments.add((given + segmenter.displacement()) + "+" + length);
    }
    return segments;
  }
}
