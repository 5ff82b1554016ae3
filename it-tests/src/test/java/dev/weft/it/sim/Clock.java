package dev.weft.it.sim;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.Executor;

/** Simulated time. It runs what is due, in a seeded order, and then leaps to the next deadline. */
final class Clock {
  static final long MICRO = 1_000;
  static final long MILLI = 1_000_000;
  static final long SECOND = 1_000_000_000;

  /** Far more than any seed needs. A run that gets here is going round in circles. */
  private static final int MAX_STEPS = 3_000_000;

  /** What would be a thread in production. */
  interface Actor {
    /** The largest long if it has nothing to do. */
    long nanosToWork();

    void step();
  }

  private record Event(long due, long serial, Runnable action) {}

  private final Queue<Event> events =
      new PriorityQueue<>(Comparator.comparingLong(Event::due).thenComparingLong(Event::serial));
  private final List<Actor> actors = new ArrayList<>();
  private final Random random;
  private long now;
  private long serial;
  private int steps;

  Clock(Random random) {
    this.random = random;
  }

  long now() {
    return now;
  }

  void add(Actor actor) {
    actors.add(actor);
  }

  void after(long nanos, Runnable action) {
    events.add(new Event(now + nanos, serial++, action));
  }

  /** Runs an action at a seeded time, no further off than this. */
  void within(long nanos, Runnable action) {
    after(random.nextLong(nanos + 1), action);
  }

  /** Makes a queue whose actions each take up to this long, and keep their order. */
  Executor lane(long maxNanos) {
    return new Executor() {
      private long last;

      @Override
      public void execute(Runnable action) {
        last = Math.max(last, now + 1 + random.nextLong(maxNanos));
        after(last - now, action);
      }
    };
  }

  void run(long nanos) {
    long end = now + nanos;
    while (true) {
      long wait = events.isEmpty() ? Long.MAX_VALUE : events.element().due - now;
      Actor next = null;
      for (int i = 0, first = random.nextInt(actors.size()); i < actors.size(); i++) {
        Actor actor = actors.get((first + i) % actors.size());
        long toWork = Math.max(0, actor.nanosToWork());
        if (toWork < wait) {
          wait = toWork;
          next = actor;
        }
      }
      if (wait > end - now) {
        now = end;
        return;
      }
      now += wait;
      Broken.unless(++steps < MAX_STEPS, "it is still busy after %d steps", steps);
      if (next == null) {
        events.remove().action.run();
      } else {
        next.step();
      }
    }
  }
}
