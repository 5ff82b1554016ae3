package dev.weft.device.rc;

import dev.weft.device.packet.Profile;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import org.jspecify.annotations.Nullable;

/**
 * Where a QP's requests stand: what the requester has sent and the completer has seen answered.
 * PSNs are counted without wrapping here; only the wire cuts them.
 */
public final class SendWindow {

  final RetryTimer timer = new RetryTimer();
  final Credits credits = new Credits();

  /** The oldest PSN that has not been answered. */
  public long unacked;

  /** The PSN to send next. It goes back when packets are lost. */
  public long next;

  /** One past the highest PSN ever sent. */
  long high;

  /** One past the last PSN that asked for an answer. The retry timer waits for no other. */
  long solicited;

  /** The request that {@link #next} is in, or null if that is a fresh one. */
  @Nullable WorkRequest cursor;

  /** How many PSNs may be unanswered: 0 during an RNR wait, and 1 after a timeout. */
  int size;

  /** The reads and atomics in flight. */
  public int fetches;

  /** The retries spent since the last progress. */
  int retries;

  @Nullable SendExtension extension;

  /** A hidden request has gone unanswered. It is sent again only when another needs it to pass. */
  boolean dormant;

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
    if (dormant && firstVisibleFrom(qp.sends().oldest()) == null) {
      return false;
    }
    if (cursor != null && cursor.isExtended() && size > 1) {
      return true; // The extension has limits of its own.
    }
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

  /** Says whether it is waiting out an RNR NAK. */
  public boolean awaitsReceiver() {
    return size == 0;
  }

  /** A depth that SQD has lowered to 0 must not strand what was posted before. */
  public boolean admitsFetch() {
    return fetches < Math.max(1, qp.attributes().getMaxRdAtomic());
  }

  /** Counts a read or an atomic, which is one message to the responder. */
  public void beginFetch() {
    fetches++;
    credits.begin(false);
  }

  /** The request that {@link #unacked} is in. An extension may hold earlier ones, answered. */
  @Nullable WorkRequest unanswered() {
    WorkRequest request = qp.sends().oldestBegun();
    while (request != null && request.end() <= unacked) {
      request = request.nextBegun();
    }
    return request;
  }

  /** The request itself, or if that is hidden the next, which has begun or is the first fresh. */
  @Nullable WorkRequest firstVisibleFrom(@Nullable WorkRequest begun) {
    if (begun == null || !begun.isHidden()) {
      return begun;
    }
    return begun.nextBegun() != null ? begun.nextBegun() : qp.sends().fresh();
  }

  /** Sends again from the oldest unanswered PSN. The timer waits until those packets have gone. */
  public void rewind() {
    next = unacked;
    solicited = unacked;
    cursor = unanswered();
    timer.stop();
  }

  /** Starts the retry timer afresh, if an answer is due. */
  public void restartTimer(long now) {
    if (solicited <= unacked) {
      timer.stop();
    } else {
      timer.start(qp.attributes(), retries, now);
    }
  }
}
