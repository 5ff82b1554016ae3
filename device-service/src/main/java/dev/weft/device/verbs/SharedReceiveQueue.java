package dev.weft.device.verbs;

import dev.weft.api.v1.AsyncEvent;
import dev.weft.api.v1.ModifySrqRequest;
import dev.weft.api.v1.RecvWr;
import dev.weft.api.v1.Srq;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Receives that wait for a message on any of several QPs. */
public final class SharedReceiveQueue {
  /** What is stored about it. Its PD is given by id. */
  record Shape(String id, String pd, int maxWr, int limit) {}

  final Set<QueuePair> users = new HashSet<>();
  Shape shape;
  private final Verbs verbs;
  private final Queue<WorkRequest> receives = new ArrayDeque<>(0);

  SharedReceiveQueue(Verbs verbs, Shape shape) {
    this.verbs = verbs;
    this.shape = shape;
  }

  static void checkSizes(Verbs verbs, int maxWr, int limit) {
    Errors.checkAtMost("maxWr", maxWr, verbs.limits().getMaxSrqWr());
    if (limit > maxWr) {
      throw Errors.invalid(
          "LIMIT_EXCEEDED", "limit is %d, but may be at most maxWr, %d.".formatted(limit, maxWr));
    }
  }

  public void modify(ModifySrqRequest request) {
    int maxWr = request.hasMaxWr() ? request.getMaxWr() : shape.maxWr;
    int limit = request.hasLimit() ? request.getLimit() : shape.limit;
    checkSizes(verbs, maxWr, limit);
    if (maxWr < receives.size()) {
      throw Errors.invalid(
          "SRQ_TOO_SMALL",
          "maxWr is %d, but %s holds %d receives.".formatted(maxWr, name(), receives.size()));
    }
    reshape(maxWr, limit);
  }

  public void post(RecvWr wr) {
    WorkRequest receive = WorkRequest.of(wr, verbs.limits());
    if (receives.size() == shape.maxWr) {
      throw Errors.full(
          "QUEUE_FULL",
          "The SRQ holds its limit of %d receives. Wait for a message, or raise maxWr with :modify."
              .formatted(shape.maxWr));
    }
    verbs.budget.take(receive.footprint());
    receive.charge = receive.footprint();
    receives.add(receive);
  }

  public Srq view() {
    return Srq.newBuilder()
        .setName(name())
        .setPd(verbs.pds().nameOf(shape.pd))
        .setMaxWr(shape.maxWr)
        .setLimit(shape.limit)
        .setPosted(receives.size())
        .build();
  }

  String name() {
    return verbs.srqs().nameOf(shape.id);
  }

  /** Gives up a receive for one message. */
  @Nullable WorkRequest take() {
    WorkRequest next = receives.peek();
    if (next == null) {
      return null;
    }
    if (next.refills > 0) {
      // Several QPs may be filling it at once, so each gets a copy that reports only a failure.
      next.refills--;
      WorkRequest copy = next.copy(false);
      copy.refills = 0;
      copy.charge = 0;
      return copy;
    }
    receives.remove();
    if (receives.size() < shape.limit) {
      String message =
          "It has %d receives left, of a limit of %d.".formatted(receives.size(), shape.limit);
      verbs.events().raise(AsyncEvent.Type.SRQ_LIMIT_REACHED, name(), message);
      reshape(shape.maxWr, 0);
    }
    return next;
  }

  void discard() {
    receives.forEach(receive -> verbs.budget.give(receive.charge));
    receives.clear();
  }

  private void reshape(int maxWr, int limit) {
    shape = new Shape(shape.id, shape.pd, maxWr, limit);
    verbs.ledger.add(Tables.put(verbs.uid, shape));
  }
}
