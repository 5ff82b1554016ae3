package dev.weft.device.cxgb3;

import com.google.common.math.IntMath;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.VerbsHooks;
import dev.weft.device.verbs.WorkQueue;
import dev.weft.device.verbs.WorkRequest;

/** The T3's work queues, which are rings of a power of two. */
final class T3Queues implements VerbsHooks {
  private static final int MIN_RECEIVE_RING = 16;

  @Override
  public int sendQueueSize(int asked) {
    return IntMath.ceilingPowerOfTwo(asked);
  }

  /** One entry of the ring always stays empty. */
  @Override
  public int receiveQueueSize(int asked) {
    return Math.max(MIN_RECEIVE_RING, IntMath.ceilingPowerOfTwo(asked + 1)) - 1;
  }

  @Override
  public void posting(QueuePair qp, WorkQueue queue, WorkRequest request) {
    if (request.isRead() && request.sges().size() > 1) {
      throw Errors.invalid(
          "TOO_MANY_SGES", "A read on a cxgb3 takes one entry in sges. Post a read for each.");
    }
  }
}
