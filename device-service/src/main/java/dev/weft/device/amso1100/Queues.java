package dev.weft.device.amso1100;

import static java.util.Objects.requireNonNull;

import dev.weft.api.v1.Amso1100.Queue;
import dev.weft.api.v1.ListAmso1100QueuesRequest;
import dev.weft.api.v1.ListAmso1100QueuesResponse;
import dev.weft.device.slots.Slots;
import dev.weft.device.verbs.CompletionQueue;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkQueue;
import dev.weft.kit.resource.Page;
import java.util.HashMap;
import java.util.Map;

/** The queues from index 3 up: each QP's sends and receives, and each CQ, with their hints. */
final class Queues {
  private static final int NOTIFY_NONE = 1;
  private static final int NOTIFY_NEXT = 2;
  private static final int NOTIFY_SOLICITED = 3;
  private static final int ARMED_AND_WAIT_FOR_DMA = 0x81;

  private final Mailbox mailbox;
  private final Slots<Ring> byIndex = new Slots<>(0, HandleTable.QUEUE_INDEXES);
  private final Map<WorkQueue, WorkRing> work = new HashMap<>();
  private final Map<CompletionQueue, CqRing> cqs = new HashMap<>();

  Queues(Mailbox mailbox) {
    this.mailbox = mailbox;
  }

  void add(CompletionQueue cq, Handle handle) {
    var ring = new CqRing(handle.number(), cq);
    cqs.put(cq, ring);
    byIndex.put(ring.index, ring);
    mailbox.onHint(ring.index, () -> ring.completionHandler.run());
  }

  void add(QueuePair qp, Handle handle) {
    add(new WorkRing(handle.number(), Queue.Kind.SENDS, qp, qp.sends()));
    add(new WorkRing(handle.receiveQueue(), Queue.Kind.RECEIVES, qp, qp.receives()));
  }

  void remove(CompletionQueue cq) {
    Ring ring = requireNonNull(cqs.remove(cq));
    mailbox.ignoreHints(ring.index);
    remove(ring);
  }

  void remove(QueuePair qp) {
    remove(requireNonNull(work.remove(qp.sends())));
    remove(requireNonNull(work.remove(qp.receives())));
  }

  /** The host fills a slot and hints with its running total, and the firmware takes the hint. */
  void post(WorkQueue queue) {
    WorkRing ring = requireNonNull(work.get(queue));
    ring.freeSlots();
    ring.produce();
    mailbox.toAdapter.write(HintFifo.pack(ring.index, ++ring.total));
    int hint = mailbox.toAdapter.read();
    if (byIndex.get(hint >>> 16) instanceof WorkRing hinted) {
      hinted.hinted = hint & 0xFFFF;
    }
  }

  void completed(CompletionQueue cq) {
    CqRing ring = ringOf(cq);
    ring.consume(ring.pending() + 1 - cq.pending()); // Those that have been polled or blanked.
    ring.produce();
  }

  void arm(CompletionQueue cq, boolean solicitedOnly) {
    CqRing ring = ringOf(cq);
    boolean wantsAny = !solicitedOnly || (ring.armed != 0 && ring.notificationType == NOTIFY_NEXT);
    ring.notificationType = wantsAny ? NOTIFY_NEXT : NOTIFY_SOLICITED;
    ring.armed = ARMED_AND_WAIT_FOR_DMA;
  }

  /** The adapter hints once for each arming, and the hint runs the CQ's handler. */
  void notifyHost(CompletionQueue cq, Runnable handler) {
    CqRing ring = ringOf(cq);
    ring.armed = 0;
    ring.completionHandler = handler;
    mailbox.hint(ring.index);
  }

  ListAmso1100QueuesResponse list(ListAmso1100QueuesRequest request) {
    Page<Integer> page =
        Page.ofIndexes(
            0,
            HandleTable.QUEUE_INDEXES,
            index -> byIndex.get(index) != null,
            request.getParent(),
            request.getPageSize(),
            request.getPageToken());
    return ListAmso1100QueuesResponse.newBuilder()
        .addAllQueues(page.map(index -> requireNonNull(byIndex.get(index)).view().build()))
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private void add(WorkRing ring) {
    work.put(ring.queue, ring);
    byIndex.put(ring.index, ring);
  }

  private void remove(Ring ring) {
    byIndex.remove(ring.index);
    ring.close();
  }

  private CqRing ringOf(CompletionQueue cq) {
    return requireNonNull(cqs.get(cq));
  }

  private final class WorkRing extends Ring {
    final QueuePair qp;
    final WorkQueue queue;
    int total;
    int hinted;

    WorkRing(int index, Queue.Kind kind, QueuePair qp, WorkQueue queue) {
      super(index, kind, queue.capacity() + 1, mailbox.cells);
      this.qp = qp;
      this.queue = queue;
    }

    /** Moves the consumer past the requests whose completions have been polled. */
    void freeSlots() {
      consume(pending() - queue.occupied());
    }

    @Override
    Queue.Builder view() {
      freeSlots();
      return super.view().setResource(qp.name()).setHinted(hinted);
    }
  }

  private final class CqRing extends Ring {
    final CompletionQueue cq;
    int notificationType = NOTIFY_NONE;
    int armed;
    Runnable completionHandler = () -> {};

    CqRing(int index, CompletionQueue cq) {
      super(index, Queue.Kind.COMPLETIONS, cq.capacity() + 1, mailbox.cells);
      this.cq = cq;
    }

    @Override
    Queue.Builder view() {
      consume(pending() - cq.pending());
      return super.view()
          .setResource(cq.name())
          .setNotificationType(notificationType)
          .setArmed(armed);
    }
  }
}
