package dev.weft.device.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.Mr;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.Sge;
import dev.weft.api.v1.TidRdma;
import dev.weft.api.v1.TidRdmaOptions;
import dev.weft.device.Work;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Mixed TID and ordinary requests, both ways at once, on a wire that does its worst. */
class TidRdmaPropertyTest extends WithTidEnds {
  private static final int PAGES = 400;
  private static final int REQUESTS = 12;

  private final TidRdma.Counters.Builder reached = TidRdma.Counters.newBuilder();

  /** One direction's requests, which all meet in one remote region, and a model of the memory. */
  private static final class Traffic {
    final End from;
    final List<String> due = new ArrayList<>();
    final List<Runnable> checks = new ArrayList<>();

    Traffic(End from, End to, Random random) {
      this.from = from;
      byte[] data = Work.randomBytes(random.nextLong(), PAGES * PAGE);
      byte[] model = Work.randomBytes(random.nextLong(), PAGES * PAGE);
      Mr local = from.mr(data);
      Mr remote = to.mr(model);
      boolean afterRead = false;
      boolean mixed = random.nextInt(3) > 0; // Only a long run of one kind reaches a sync point.
      boolean reads = random.nextBoolean();
      for (int id = 1; id <= REQUESTS; id++) {
        int length =
            mixed && random.nextInt(4) == 0
                ? random.nextInt(5 * PAGE)
                : PAGE * random.nextInt(64, 330);
        int at = PAGE * random.nextInt(64);
        SendWr.Builder request;
        if (mixed ? random.nextInt(3) == 0 : reads) {
          // The pieces are swapped, so the pages of one TID need not be adjacent.
          int cut = PAGE * random.nextInt(length / PAGE + 1);
          Mr sink = from.mr(length + 1);
          Sge[] pieces = {Work.sge(sink, length - cut, cut), Work.sge(sink, 0, length - cut)};
          request = Work.read(id, remote, at, pieces);
          byte[] expected = new byte[length + 1];
          System.arraycopy(model, at, expected, length - cut, cut);
          System.arraycopy(model, at + cut, expected, 0, length - cut);
          checks.add(() -> assertThat(Arrays.mismatch(from.read(sink), expected)).isEqualTo(-1));
          afterRead = true;
        } else {
          int start = random.nextInt(PAGE);
          request = Work.write(id, remote, at, Work.sge(local, start, length)).setFence(afterRead);
          System.arraycopy(data, start, model, at, length);
          afterRead = false;
        }
        from.post(request);
        due.add(id + ":SUCCESS");
      }
      checks.add(() -> assertThat(Arrays.mismatch(to.read(remote), model)).isEqualTo(-1));
    }

    void check() {
      assertThat(from.qp.view().getStateReason()).isEmpty();
      assertThat(Work.outcomes(from.poll())).isEqualTo(due);
      checks.forEach(Runnable::run);
    }
  }

  @Test
  void allCompletesInOrderWithTheRightBytesAndLeaksNothing() {
    forEachSeed(30, this::run);
    assertThat(
            List.of(
                reached.getResyncs(),
                reached.getSequenceNaks(),
                reached.getRnrNaks(),
                reached.getStalePackets(),
                reached.getSyncPoints()))
        .doesNotContain(0L);
  }

  private void run(Random random) {
    generation = random.nextBoolean() ? 0xF_FFFE - random.nextInt(4) : random.nextInt(100);
    negotiate(
        attributes()
            .setPathMtu(random.nextInt(3) == 0 ? 8192 : 4096)
            .setMaxRdAtomic(1 + random.nextInt(8)),
        TidRdmaOptions.newBuilder()
            .setFlows(random.nextInt(3))
            .setTidEntries(64 * random.nextInt(6))
            .build());
    double rate = random.nextInt(4) * 0.01;
    List<List<byte[]>> late = List.of(new ArrayList<>(), new ArrayList<>());
    pair.wire =
        bytes -> {
          pair.sent.clear();
          List<byte[]> held = late.get(pair.sender);
          List<byte[]> arriving = new ArrayList<>();
          // Data is most of the packets, and the few others are what recovery turns on.
          double chance = bytes.length > PAGE ? rate / 4 : rate * 2;
          // Below 1 it is lost, below 2 overtaken, and below 3 it comes again later.
          double fate = random.nextDouble() / chance;
          if (fate >= 2) {
            arriving.add(bytes);
          }
          if (fate >= 1 && fate < 3) {
            held.add(bytes);
          }
          if (!held.isEmpty() && random.nextInt(50) == 0) {
            arriving.add(held.remove(random.nextInt(held.size())));
          }
          return arriving;
        };
    var forth = new Traffic(a, b, random);
    var back = new Traffic(b, a, random);
    pair.run();

    forth.check();
    back.check();
    assertNothingHeld();
    view(a).getCounters().getAllFields().forEach(reached::setField);
    view(b).getCounters().getAllFields().forEach(reached::setField);
  }
}
