package dev.weft.device.rc;

import dev.weft.device.packet.Profile;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * Where a QP's requests stand: what the requester has sent and the completer has seen answered.
 * PSNs are counted without wrapping here; only the wire cuts them.
 */
final class SendWindow {

  final RetryTimer timer = new RetryTimer();
  final Credits credits = new Credits();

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
  int size;

  /** The reads and atomics in flight. */
  int fetches;

  /** The retries spent since the last progress. */
  int retries;

  private final QueuePair qp;
  private final Profile profile;

  SendWindow(QueuePair qp, Profile profile) {
    this.qp = qp;
    this.profile = profile;
    widen();
    unacked = qp.attributes().getSqPsn();
    next = unacked;
    high = unacked;
    solicited = unacked;
  }

  /** The pieces of a read go one at a time, so that it takes one of the responder's resources. */
  boolean isOpen() {
    return next - unacked < size
        && (next == unacked || cursor == null || !cursor.isRead() || next == cursor.start());
  }

  void widen() {
    size = profile.window();
  }

  /** One past the last PSN of the piece of a read that has this PSN. */
  long endOfPiece(WorkRequest read, long psn) {
    long piece = profile.packetsPerRead();
    long index = psn - read.start();
    return Math.min(read.end(), index < piece ? read.start() + piece : psn - index % piece + piece);
  }

  /** Sends again from the oldest unanswered PSN. The timer waits until those packets have gone. */
  void rewind() {
    next = unacked;
    solicited = unacked;
    cursor = qp.sends().oldestBegun();
    timer.stop();
  }

  /** Starts the retry timer afresh, if an answer is due. */
  void restartTimer(long now) {
    if (solicited <= unacked) {
      timer.stop();
    } else {
      timer.start(qp.attributes(), retries, now);
    }
  }
}
