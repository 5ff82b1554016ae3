package dev.weft.device.rc;

import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkQueue;
import dev.weft.device.verbs.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * Where a QP's requests stand: what the requester has sent and the completer has seen answered.
 * PSNs are counted without wrapping here; only the wire has 24 bits.
 */
final class SendWindow {
  static final long NEVER = Long.MAX_VALUE;
  static final int PACKETS = 256;

  /** The oldest PSN that has not been answered. */
  long unacked;

  /** The PSN to send next. It goes back when packets are lost. */
  long next;

  /** One past the highest PSN ever sent. */
  long high;

  /** One past the last PSN that asked for an answer. The retry timer waits for no other. */
  long solicited;

  /** The request that {@link #next} is in, or null if that is a fresh one. */
  @Nullable WorkRequest cursor;

  /** How many PSNs may be unanswered: 0 during an RNR wait, and 1 after a timeout. */
  int size = PACKETS;

  int readsInFlight;

  /** When the retry timer or the RNR wait ends. */
  long deadline = NEVER;

  SendWindow(int firstPsn) {
    unacked = firstPsn;
    next = firstPsn;
    high = firstPsn;
    solicited = firstPsn;
  }

  boolean isOpen() {
    return next - unacked < size;
  }

  /** Sends again from the oldest unanswered PSN. The timer waits until those packets have gone. */
  void rewind(WorkQueue sends) {
    next = unacked;
    solicited = unacked;
    cursor = sends.oldestBegun();
    deadline = NEVER;
  }

  /** Starts the retry timer afresh, if an answer is due. */
  void restartTimer(QueuePair qp, long now) {
    int given = qp.attributes().getTimeout();
    int code = given == 0 ? RcTransport.PATIENT_TIMEOUT_CODE : given;
    deadline =
        solicited <= unacked
            ? NEVER
            : now + (4_096L << Math.max(code, RcTransport.MIN_TIMEOUT_CODE));
  }
}
