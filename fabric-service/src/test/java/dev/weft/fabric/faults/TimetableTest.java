package dev.weft.fabric.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Duration;
import dev.weft.api.v1.Fault;
import dev.weft.fabric.Samples;
import dev.weft.fabric.topology.FatTrees;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TimetableTest {
  private static final Topology TREE = FatTrees.generate(Samples.fatTree(4, 2));
  private static final int PORT = 0;
  private static final int PEER = TREE.peer(PORT);

  @Test
  void replayingAnIntervalCountsWhatWatchingEachMillisecondWould() {
    for (int seed = 0; seed < 500; seed++) {
      var random = new Random(seed);
      List<Injection> faults = randomFaults(random);
      long from = random.nextInt(100);
      long to = from + 1 + random.nextInt(200);
      var set = new FaultSet(to, faults);
      long falls = 0;
      long counted = 0;
      long retrainings = 0;
      for (long time = from + 1; time <= to; time++) {
        var then = new FaultSet(time - 1, faults);
        LinkRate before = FaultSet.rateAt(faults, TREE.rate(PORT), time - 1);
        LinkRate after = FaultSet.rateAt(faults, TREE.rate(PORT), time);
        boolean fell = before != null && after == null;
        falls += fell ? 1 : 0;
        counted += fell && !set.isPoweredOff(TREE.nodeOf(PORT), time) ? 1 : 0;
        retrainings += before != null && after != null && !before.equals(after) ? 1 : 0;
        if ((before == null) != (after == null)) {
          assertThat(then.nextChange()).as("the timer, seed %s", seed).isEqualTo(time);
        }
      }

      assertThat(PortHistory.replay(set, from, TREE, PORT, false))
          .as("seed %s", seed)
          .isEqualTo(new PortHistory(PORT, falls, counted, retrainings));
    }
  }

  @Test
  void aPacketFaultMeetsOnlyItsDirectionWhileItIsInForce() {
    var drop = Fault.newBuilder().setDrop(Fault.Chance.getDefaultInstance());
    Injection both = onCable("b", drop.setDirection(Fault.Direction.BOTH), 0, 9);
    Injection in = onCable("r", drop.setDirection(Fault.Direction.RECEIVE), 0, 9);
    Injection out = onCable("t", drop.setDirection(Fault.Direction.TRANSMIT), 0, 9);
    var set = new FaultSet(5, List.of(out, in, both, onCable("over", drop, 0, 5)));

    assertThat(set.onPacketsLeaving(PORT)).containsExactly(both, out);
    assertThat(set.onPacketsLeaving(PEER)).containsExactly(both, in);
    assertThat(set.onPacketsLeaving(PEER + 1)).isEmpty();
  }

  private static List<Injection> randomFaults(Random random) {
    List<Injection> faults = new ArrayList<>();
    for (int start = random.nextInt(50), end; start < 250; start = end + random.nextInt(3)) {
      end = start + 1 + random.nextInt(120);
      int up = 1 + random.nextInt(6);
      var flap = Fault.newBuilder().setSeed(random.nextLong());
      flap.getFlapBuilder()
          .setDown(millis(1 + random.nextInt(6)))
          .setUp(millis(up))
          .setJitter(millis(random.nextInt(up)));
      faults.add(onCable("flap" + start, flap, start, end));
    }
    for (int i = random.nextInt(6); i > 0; i--) {
      int start = random.nextInt(250);
      int end = start + 1 + random.nextInt(40);
      var fault = Fault.newBuilder();
      switch (random.nextInt(3)) {
        case 0 -> fault.setLinkDown(Fault.LinkDown.getDefaultInstance());
        case 1 -> fault.setDegrade(Fault.Degrade.newBuilder().setWidth("1X"));
        default -> fault.setVanishedHost(Fault.VanishedHost.getDefaultInstance());
      }
      faults.add(
          fault.hasVanishedHost()
              ? new Injection(
                  "f" + i, fault.build(), 0, Topology.NONE, Topology.NONE, 0, start, end)
              : onCable("f" + i, fault, start, end));
    }
    return faults;
  }

  private static Injection onCable(String id, Fault.Builder settings, long start, long end) {
    return new Injection(id, settings.build(), TREE.nodeOf(PORT), PORT, PEER, 0, start, end);
  }

  private static Duration millis(int millis) {
    return Duration.newBuilder().setNanos(millis * 1_000_000).build();
  }
}
