package dev.weft.device.hfi1;

import com.google.common.collect.EvictingQueue;
import dev.weft.api.v1.Hfi1;
import dev.weft.api.v1.Hfi1Options;
import dev.weft.device.loop.EventLoop;
import dev.weft.kit.resource.Times;
import java.time.Instant;
import java.util.Arrays;
import java.util.Queue;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;

/** Each SL's congestion index, which BECNs raise and a timer lowers, and the gap that they make. */
final class CongestionControl {
  private static final int DEFAULT_ENTRIES = 128;
  private static final int DEFAULT_TIMER = 1_000;
  private static final long TIMER_UNIT_NANOS = 1_024;
  private static final int MULTIPLIER_BITS = 14;
  private static final int BITS_PER_NANO = 100;
  private static final int LOG_LENGTH = 96;

  private final Hfi1Options.Congestion settings;
  private final int[] table;
  private final long periodNanos;
  private final long largestPacketBits;
  private final EventLoop loop;
  private final EventLoop.Alarm alarm;
  private final LongConsumer setGap;
  private final int[] indexes = new int[ServiceClasses.LEVELS];

  /** When each index above the minimum next falls. */
  private final long[] fallsAt = new long[ServiceClasses.LEVELS];

  private final Queue<Hfi1.CongestionEvent> log = EvictingQueue.create(LOG_LENGTH);
  private long gapNanos;

  CongestionControl(Hfi1Options options, EventLoop loop, LongConsumer setGap) {
    settings = options.getCongestion();
    table =
        settings.getTableCount() == 0
            ? IntStream.range(0, DEFAULT_ENTRIES).toArray()
            : settings.getTableList().stream().mapToInt(Integer::intValue).toArray();
    periodNanos =
        TIMER_UNIT_NANOS * (settings.getTimer() == 0 ? DEFAULT_TIMER : settings.getTimer());
    largestPacketBits = (long) Byte.SIZE * Hfi1Model.linkMtu(options);
    this.loop = loop;
    this.setGap = setGap;
    alarm = loop.alarm(this::lower);
  }

  void onBecn(int sl, int qpn, int remoteLid) {
    if (indexes[sl] <= settings.getMinIndex()) {
      fallsAt[sl] = loop.now() + periodNanos;
    }
    int step = settings.hasIncrease() ? settings.getIncrease() : 1;
    indexes[sl] = Math.min(indexes[sl] + step, table.length - 1);
    if (settings.getThreshold() > 0 && indexes[sl] >= settings.getThreshold()) {
      log.add(
          Hfi1.CongestionEvent.newBuilder()
              .setSl(sl)
              .setQpn(qpn)
              .setRemoteLid(remoteLid)
              .setTime(Times.timestamp(Instant.now()))
              .build());
    }
    lower();
  }

  void stop() {
    alarm.cancel();
  }

  Hfi1.Congestion view() {
    Hfi1.Congestion.Builder view = Hfi1.Congestion.newBuilder().addAllLog(log);
    Arrays.stream(indexes).forEach(view::addIndexes);
    view.getPacketGapBuilder().setNanos((int) gapNanos);
    return view.build();
  }

  /** Takes off what the timer owes, and has the link follow the highest index. */
  private void lower() {
    long now = loop.now();
    int highest = 0;
    for (int sl = 0; sl < indexes.length; sl++) {
      while (indexes[sl] > settings.getMinIndex() && fallsAt[sl] <= now) {
        indexes[sl]--;
        fallsAt[sl] += periodNanos;
      }
      if (indexes[sl] > settings.getMinIndex()) {
        alarm.ringBy(fallsAt[sl]);
      }
      highest = Math.max(highest, indexes[sl]);
    }
    int multiplier = table[highest] & ((1 << MULTIPLIER_BITS) - 1);
    gapNanos =
        ((largestPacketBits * multiplier) >> (table[highest] >> MULTIPLIER_BITS)) / BITS_PER_NANO;
    setGap.accept(gapNanos);
  }
}
