package dev.weft.device.rc;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** A responder's resources: the reads and atomics to answer, in order, and the atomics' results. */
final class FetchQueue {
  /** A flood of duplicates gets no further. A requester has far fewer in flight. */
  private static final int MAX_EXEMPT = 512;

  private final List<Fetch> waiting = new ArrayList<>(0);
  private final Deque<Fetch> spare = new ArrayDeque<>(0);
  private int exempt;

  // The latest atomics, as a ring of pairs: a PSN, and what it found.
  private long[] results = {};
  private int saved;
  private int nextResult;

  boolean isEmpty() {
    return waiting.isEmpty();
  }

  /** How many hold a resource. */
  int serving() {
    return waiting.size() - exempt;
  }

  boolean takesExempt() {
    return exempt < MAX_EXEMPT;
  }

  Fetch first() {
    return waiting.getFirst();
  }

  void removeFirst() {
    remove(0);
  }

  void clear() {
    waiting.clear();
    exempt = 0;
  }

  /** Queues one in its place, for the caller to fill in. It replaces any that has its PSNs. */
  Fetch add(long psn, int packets, boolean duplicate) {
    int place = waiting.size();
    for (; place > 0 && waiting.get(place - 1).endPsn > psn; place--) {
      if (waiting.get(place - 1).firstPsn < psn + packets) {
        remove(place - 1);
      }
    }
    Fetch fetch = spare.isEmpty() ? new Fetch() : spare.pop();
    fetch.psn = psn;
    fetch.firstPsn = psn;
    fetch.endPsn = psn + packets;
    fetch.repeated = duplicate;
    fetch.exempt = false;
    fetch.atomic = false;
    fetch.server = null;
    waiting.add(place, fetch);
    if (duplicate) {
      exempt(fetch);
    }
    return fetch;
  }

  void exempt(Fetch fetch) {
    exempt += fetch.exempt ? 0 : 1;
    fetch.exempt = true;
  }

  /** Queues an atomic's answer, and keeps the results of the latest {@code depth} or more. */
  Fetch addAtomic(long psn, long original, int depth) {
    if (results.length < 2 * depth) {
      long[] larger = new long[2 * depth];
      for (int i = 0; i < 2 * saved; i++) {
        larger[i] = results[Math.floorMod(nextResult - 2 * saved + i, results.length)];
      }
      results = larger;
      nextResult = 2 * saved;
    }
    results[nextResult] = psn;
    results[nextResult + 1] = original;
    nextResult = (nextResult + 2) % results.length;
    saved = Math.min(saved + 1, results.length / 2);
    return answerAtomic(psn, original, false);
  }

  /** Answers a duplicate with its saved result. The requester no longer waits for an older one. */
  void repeatAtomic(long psn) {
    for (int i = 0; i < 2 * saved; i += 2) {
      if (results[i] == psn) {
        var _ = answerAtomic(psn, results[i + 1], true);
      }
    }
  }

  private Fetch answerAtomic(long psn, long original, boolean duplicate) {
    Fetch fetch = add(psn, 1, duplicate);
    fetch.atomic = true;
    fetch.original = original;
    return fetch;
  }

  private void remove(int index) {
    Fetch gone = waiting.remove(index);
    exempt -= gone.exempt ? 1 : 0;
    spare.push(gone);
  }
}
