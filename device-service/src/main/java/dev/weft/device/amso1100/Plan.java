package dev.weft.device.amso1100;

import dev.weft.api.v1.Amso1100.Request;
import dev.weft.api.v1.BatchCreateQpsRequest;
import dev.weft.api.v1.CreateCqRequest;
import dev.weft.api.v1.CreateMrRequest;
import dev.weft.api.v1.CreateQpRequest;
import dev.weft.api.v1.DeleteCqRequest;
import dev.weft.api.v1.DeleteMrRequest;
import dev.weft.api.v1.DeletePdRequest;
import dev.weft.api.v1.DeleteQpRequest;
import dev.weft.api.v1.ModifyQpRequest;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.amso1100.Handle.Kind;
import dev.weft.device.memory.Rights;
import dev.weft.device.responder.Responders;
import dev.weft.device.verbs.CompletionQueue;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.ProtectionDomain;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.Verbs;
import dev.weft.kit.error.ApiException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The requests that the driver makes of one verbs call, and the handles that they are given. */
final class Plan {
  private static final int PAGE_BYTES = 4_096;
  private static final int LOCAL_READ = 0x08;
  private static final int LOCAL_WRITE = 0x10;
  private static final int REMOTE_READ = 0x20;
  private static final int REMOTE_WRITE = 0x40;
  private static final int REGISTER_WORDS = 4;
  private static final int PBL_WORDS = 2;

  private final Verbs verbs;
  private final Resources resources;
  private final int bodyBytes;
  private final ArrayDeque<Handle> granted = new ArrayDeque<>();
  private final Errand errand;
  private OptionalInt newPd = OptionalInt.empty();

  /** Refuses at once a call that names something unknown. */
  Plan(Object call, Verbs verbs, Resources resources, int messageBytes) {
    this.verbs = verbs;
    this.resources = resources;
    bodyBytes = messageBytes - Message.HEADER_BYTES;
    errand = new Errand(() -> resources.discard(granted));
    switch (call) {
      case CreateCqRequest cq -> {
        verbs.cqs().checkFree(cq.getId());
        var _ = createCq(cq.getCqe());
      }
      case CreateQpRequest qp -> createQp(qp, pdOf(qp.getPd()));
      case BatchCreateQpsRequest batch -> createQps(batch);
      case CreateMrRequest mr -> register(mr, pdOf(mr.getPd()));
      case Responders.Needs needs -> serve(needs);
      case ModifyQpRequest change -> modify(change);
      case DeleteMrRequest mr -> destroy(verbs.mrs().require(mr.getName()));
      case DeleteQpRequest qp -> deleteQp(qp);
      case DeleteCqRequest cq -> deleteCq(cq);
      case DeletePdRequest pd -> deletePd(pd);
      default -> {} // A PD is the host's alone.
    }
  }

  <T> CompletableFuture<T> run(Requests requests, Supplier<T> call) {
    return requests.run(errand, () -> resources.apply(granted, newPd, call));
  }

  private int pdOf(String name) {
    return resources.idOf(verbs.pdOrDefault(name));
  }

  /** The PD is made last, with the rest, so the requests name the id that it is to have. */
  private void serve(Responders.Needs needs) {
    newPd = OptionalInt.of(resources.nextPdId());
    createQp(needs.qp(), newPd.getAsInt());
    register(needs.region(), newPd.getAsInt());
  }

  /** Returns the CQ's handle, which is known once the firmware has answered. */
  private IntSupplier createCq(int cqe) {
    int depth = (cqe == 0 ? verbs.limits().getMaxCqe() : cqe) + 1;
    return create(Request.CQ_CREATE, Kind.CQ, () -> Message.words(depth));
  }

  private void createQps(BatchCreateQpsRequest batch) {
    for (int i = 0; i < batch.getQpsCount(); i++) {
      try {
        createQp(batch.getQps(i), pdOf(batch.getQps(i).getPd()));
      } catch (ApiException e) {
        throw e.prefixed("qps[" + i + "]: ");
      }
    }
  }

  private void createQp(CreateQpRequest qp, int pd) {
    verbs.qps().checkFree(qp.getId());
    IntSupplier sendCq = qp.getSendCq().isEmpty() ? createCq(0) : existingCq(qp.getSendCq());
    IntSupplier recvCq = qp.getRecvCq().isEmpty() ? sendCq : existingCq(qp.getRecvCq());
    var _ =
        create(
            Request.QP_CREATE,
            Kind.QP,
            () ->
                Message.words(
                    pd,
                    sendCq.getAsInt(),
                    recvCq.getAsInt(),
                    depth(qp.getMaxSendWr()),
                    depth(qp.getMaxRecvWr()),
                    verbs.limits().getMaxQpInitRdAtom(),
                    verbs.limits().getMaxQpRdAtom()));
  }

  private int depth(int asked) {
    return (asked == 0 ? verbs.limits().getMaxQpWr() : asked) + 1;
  }

  private IntSupplier existingCq(String name) {
    return resources.handleOf(verbs.cqs().require(name))::number;
  }

  /** NSMR_REGISTER carries the page addresses that fit, and NSMR_PBL messages the rest. */
  private void register(CreateMrRequest mr, int pd) {
    verbs.mrs().checkFree(mr.getId());
    if (mr.getLength() == 0) {
      throw Errors.invalid("INVALID_LENGTH", "length must be at least 1.").withErrno("EINTR");
    }
    Errors.checkAtMost("length", mr.getLength(), verbs.limits().getMaxMrSize());
    int rights = Rights.ofRegion(mr.getAccessList());
    int access =
        LOCAL_READ
            | ((rights & Rights.LOCAL_WRITE) == 0 ? 0 : LOCAL_WRITE)
            | ((rights & Rights.REMOTE_READ) == 0 ? 0 : REMOTE_READ)
            | ((rights & Rights.REMOTE_WRITE) == 0 ? 0 : REMOTE_WRITE);
    int pages = (int) Math.ceilDiv(mr.getLength(), PAGE_BYTES);
    int inFirst = Math.min(pages, pagesAfter(REGISTER_WORDS));
    IntSupplier region =
        create(
            Request.NSMR_REGISTER,
            Kind.MR,
            () -> withPages(0, inFirst, pd, access, (int) mr.getLength(), inFirst));
    for (int next = inFirst; next < pages; next += pagesAfter(PBL_WORDS)) {
      int first = next;
      int count = Math.min(pages - first, pagesAfter(PBL_WORDS));
      errand.then(
          Request.NSMR_PBL, () -> withPages(first, count, region.getAsInt(), count), _ -> {});
    }
  }

  private int pagesAfter(int words) {
    return (bodyBytes - words * Integer.BYTES) / Long.BYTES;
  }

  /** A page's address is its offset in the region's file. */
  private static ByteBuffer withPages(int first, int count, int... words) {
    ByteBuffer body = ByteBuffer.allocate(words.length * Integer.BYTES + count * Long.BYTES);
    body.put(Message.words(words));
    for (long page = first; page < first + count; page++) {
      body.putLong(page * PAGE_BYTES);
    }
    return body;
  }

  private void modify(ModifyQpRequest change) {
    QpAttributes set = change.getAttributes();
    errand.then(
        Request.QP_MODIFY,
        resources.handleOf(verbs.qps().require(change.getName())).number(),
        change.getStateValue() == 0
            ? Firmware.NO_CHANGE
            : QpStates.of(QpStates.asked(change.getState())),
        set.hasMaxRdAtomic() ? set.getMaxRdAtomic() : Firmware.NO_CHANGE,
        set.hasMaxDestRdAtomic() ? set.getMaxDestRdAtomic() : Firmware.NO_CHANGE);
  }

  // The host itself refuses to delete what is in use, so such a call sends nothing.

  private void deleteQp(DeleteQpRequest call) {
    QueuePair qp = verbs.qps().require(call.getName());
    if (call.getForce() || qp.connection().isEmpty()) {
      destroyQps(Set.of(qp));
    }
  }

  private void deleteCq(DeleteCqRequest call) {
    CompletionQueue cq = verbs.cqs().require(call.getName());
    if (call.getForce() || cq.users().isEmpty()) {
      destroyQps(cq.users());
      if (!cq.isAutomatic()) {
        destroy(cq);
      }
    }
  }

  private void deletePd(DeletePdRequest call) {
    ProtectionDomain pd = verbs.pds().require(call.getName());
    if (call.getForce() && !pd.equals(verbs.pdOrDefault(""))) {
      destroyQps(pd.qps());
      pd.regions().forEach(this::destroy);
    }
  }

  private void destroyQps(Collection<QueuePair> qps) {
    Set<QueuePair> doomed = new LinkedHashSet<>(qps);
    doomed.forEach(this::destroy);
    doomed.stream()
        .flatMap(qp -> Stream.of(qp.sends().cq(), qp.receives().cq()))
        .distinct()
        .filter(cq -> cq.isAutomatic() && doomed.containsAll(cq.users()))
        .forEach(this::destroy);
  }

  private void destroy(Object object) {
    Handle handle = resources.handleOf(object);
    errand.then(handle.kind().destroy, handle.number());
  }

  private IntSupplier create(Request request, Kind kind, Supplier<ByteBuffer> body) {
    int[] number = {0};
    errand.then(
        request,
        body,
        reply -> {
          number[0] = reply.word(0);
          granted.add(new Handle(kind, reply.word(0), reply.word(1)));
        });
    return () -> number[0];
  }
}
