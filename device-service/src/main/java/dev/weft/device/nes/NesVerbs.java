package dev.weft.device.nes;

import dev.weft.api.v1.Limits;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.VerbsHooks;
import dev.weft.device.verbs.WorkQueue;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.kit.error.ApiException;

/** Where an NE020's verbs differ from the standard's. */
record NesVerbs(Limits limits, Driver driver) implements VerbsHooks {
  @Override
  public int firstQpn() {
    return NesModel.RESERVED_NUMBERS;
  }

  @Override
  public int firstCqn() {
    return NesModel.RESERVED_NUMBERS;
  }

  /** A queue has 32, 128 or 512 slots, of which two take no request. */
  @Override
  public int sendQueueSize(int asked) {
    int slots = 32;
    while (slots - NesModel.SPARE_SLOTS < asked) {
      slots *= 4;
    }
    return Math.min(slots - NesModel.SPARE_SLOTS, limits.getMaxQpWr());
  }

  @Override
  public int receiveQueueSize(int asked) {
    return sendQueueSize(asked);
  }

  @Override
  public void posting(QueuePair qp, WorkQueue queue, WorkRequest request) {
    if (request.isRead() && request.sges().size() > 1) {
      throw Errors.invalid(
          "TOO_MANY_SGES", "A read on a nes adapter takes one SGE. Post one read for each.");
    }
  }

  @Override
  public void closed(ApiException why) {
    driver.shutDown();
  }

  @Override
  public void destroyed(Object object) {
    if (object instanceof QueuePair qp) {
      driver.onDestroyed(qp.qpn());
    }
  }
}
