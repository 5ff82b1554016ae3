package dev.weft.kit.limit;

import dev.weft.kit.error.ApiException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.management.MemoryUsage;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.ToLongFunction;

/** The size of this process's heap, and a last guard for what no {@link Share} counts. */
public final class Heap {
  static final String ENLARGE = "give Weft a larger heap with -Xmx in WEFT_JAVA_OPTS";

  private static final long MAX_BYTES = Runtime.getRuntime().maxMemory();
  private static final long IDLE_BYTES = Math.min(48 << 20, MAX_BYTES / 2);
  // Only the old generation has a threshold. Some collectors give it less than the whole heap.
  private static final List<MemoryPoolMXBean> OLD =
      ManagementFactory.getMemoryPoolMXBeans().stream()
          .filter(pool -> pool.getType() == MemoryType.HEAP && pool.isUsageThresholdSupported())
          .toList();
  private static final long FULL_BYTES =
      Math.min(MAX_BYTES / 10 * 7, sumOfOld(MemoryUsage::getMax) / 10 * 9);
  private static final long LOOK_INTERVAL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final int RESTS_PER_COLLECTION = 10;

  private static final AtomicBoolean LOOKING = new AtomicBoolean();
  private static volatile long nextLookNanos = System.nanoTime();
  private static volatile boolean full;

  private Heap() {}

  /** A part of what an idle Weft leaves free. */
  public static long percent(int percent) {
    return (MAX_BYTES - IDLE_BYTES) / 100 * percent;
  }

  /** Sizes a store that drops its oldest: as wanted, or as many as fit in a part of the heap. */
  public static int fit(int wanted, int bytesEach, int percent) {
    return (int) Math.min(wanted, percent(percent) / bytesEach);
  }

  /** Refuses to make anything more while live objects fill most of the heap. */
  public static void checkNotFull() {
    if (System.nanoTime() - nextLookNanos >= 0 && LOOKING.compareAndSet(false, true)) {
      try {
        look();
      } finally {
        LOOKING.set(false);
      }
    }
    if (full) {
      throw ApiException.resourceExhausted(
              "HEAP_FULL",
              "What Weft holds is over its limit of %d MiB, of a heap of %d MiB. Delete something, or %s."
                  .formatted(FULL_BYTES >> 20, MAX_BYTES >> 20, ENLARGE))
          .withErrno("ENOMEM");
    }
  }

  /** Only a collection tells what is live, so there is one only when the heap may be full. */
  private static void look() {
    long start = System.nanoTime();
    boolean mayBeFull = sumOfOld(MemoryUsage::getUsed) > FULL_BYTES;
    if (mayBeFull) {
      System.gc();
    }
    // Not the whole heap: other threads have been filling the young generation since.
    full = mayBeFull && sumOfOld(MemoryUsage::getUsed) > FULL_BYTES;
    long end = System.nanoTime();
    nextLookNanos =
        end + LOOK_INTERVAL_NANOS + (mayBeFull ? RESTS_PER_COLLECTION * (end - start) : 0);
  }

  private static long sumOfOld(ToLongFunction<MemoryUsage> figure) {
    return OLD.stream().map(MemoryPoolMXBean::getUsage).mapToLong(figure).sum();
  }
}
