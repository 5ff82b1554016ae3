package dev.weft.device.verbs;

import dev.weft.api.v1.CreateQpRequest;
import dev.weft.api.v1.Limits;
import dev.weft.api.v1.Qp;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.limit.Footprint;
import dev.weft.kit.resource.Names;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Checks requests for QPs, fills in their defaults, and makes them. */
final class QpMaker {
  private static final int DEFAULT_QUEUE_DEPTH = 1_024;

  private final Verbs verbs;
  private final Limits limits;

  QpMaker(Verbs verbs) {
    this.verbs = verbs;
    limits = verbs.limits();
  }

  static int depthOr(int asked, int limit) {
    return asked == 0 ? Math.min(DEFAULT_QUEUE_DEPTH, limit) : asked;
  }

  QueuePair makeOne(CreateQpRequest request) {
    check(request);
    checkRoomFor(List.of(request));
    return make(request);
  }

  List<QueuePair> makeAll(List<CreateQpRequest> requests) {
    Set<String> chosen = new HashSet<>();
    for (int i = 0; i < requests.size(); i++) {
      CreateQpRequest request = requests.get(i);
      try {
        check(request);
        if (!request.getId().isEmpty() && !chosen.add(request.getId())) {
          throw verbs.qps().taken(request.getId());
        }
      } catch (ApiException e) {
        throw e.prefixed("qps[" + i + "]: ");
      }
    }
    checkRoomFor(requests);
    return requests.stream().map(this::make).toList();
  }

  private void check(CreateQpRequest request) {
    String parent = request.getParent();
    if (!parent.isEmpty() && !Names.qualify("adapters", parent).equals(verbs.name())) {
      throw Errors.invalid(
          "INVALID_PARENT", "parent must be " + verbs.name() + ", or be left out.");
    }
    verbs.qps().checkFree(request.getId());
    ProtectionDomain pd = verbs.pdOrDefault(request.getPd());
    for (String cq : List.of(request.getSendCq(), request.getRecvCq())) {
      if (!cq.isEmpty()) {
        verbs.cqs().require(cq).checkIntact();
      }
    }
    if (!request.getSrq().isEmpty()
        && !verbs.srqs().require(request.getSrq()).shape.pd().equals(pd.id)) {
      throw Errors.invalid("SRQ_IN_OTHER_PD", "srq must be in the QP's own PD, " + pd.name + ".");
    }
    Errors.checkAtMost("maxSendWr", request.getMaxSendWr(), limits.getMaxQpWr());
    Errors.checkAtMost("maxRecvWr", request.getMaxRecvWr(), limits.getMaxQpWr());
    Errors.checkAtMost("maxInlineData", request.getMaxInlineData(), limits.getMaxInlineData());
    var _ = sendQueueSize(request);
    var _ = receiveQueueSize(request);
    List<Qp.Type> types = verbs.model().getQpTypesList();
    if (!types.contains(typeOf(request))) {
      throw Errors.invalid(
          "INVALID_QP_TYPE",
          "%s has no %s QPs. It has %s."
              .formatted(verbs.model().getName(), typeOf(request), types));
    }
  }

  private void checkRoomFor(List<CreateQpRequest> requests) {
    verbs.qps().checkRoom(requests.size());
    int ownCqs = (int) requests.stream().filter(qp -> qp.getSendCq().isEmpty()).count();
    verbs.cqs().checkRoom(ownCqs);
    verbs.stored.checkRoom((long) requests.size() * verbs.qpBytes + (long) ownCqs * Footprint.CQ);
  }

  private QueuePair make(CreateQpRequest request) {
    int maxSendWr = sendQueueSize(request);
    int maxRecvWr = receiveQueueSize(request);
    SharedReceiveQueue srq =
        request.getSrq().isEmpty() ? null : verbs.srqs().require(request.getSrq());
    String sendCq =
        request.getSendCq().isEmpty()
            ? ownCq(maxSendWr + (srq == null ? maxRecvWr : srq.shape.maxWr()))
            : verbs.cqs().require(request.getSendCq()).id;
    int qpn = verbs.nextQpn();
    int inline = request.getMaxInlineData();
    QueuePair qp =
        verbs.addQp(
            new QueuePair.Shape(
                request.getId().isEmpty() ? Integer.toString(qpn) : request.getId(),
                qpn,
                typeOf(request),
                verbs.pdOrDefault(request.getPd()).id,
                sendCq,
                request.getRecvCq().isEmpty()
                    ? sendCq
                    : verbs.cqs().require(request.getRecvCq()).id,
                srq == null ? "" : srq.shape.id(),
                maxSendWr,
                maxRecvWr,
                inline == 0 ? limits.getMaxInlineData() : inline));
    verbs.ledger.add(Tables.put(verbs.uid, qp).asNew());
    return qp;
  }

  private String ownCq(int requests) {
    int cqe = Math.min(Math.max(Verbs.DEFAULT_CQE, requests), limits.getMaxCqe());
    CompletionQueue cq = verbs.addCq(verbs.cqId(""), cqe, true);
    verbs.ledger.add(Tables.put(verbs.uid, cq).asNew());
    return cq.id;
  }

  private int sendQueueSize(CreateQpRequest request) {
    return verbs.hooks.sendQueueSize(depthOr(request.getMaxSendWr(), limits.getMaxQpWr()));
  }

  private int receiveQueueSize(CreateQpRequest request) {
    return request.getSrq().isEmpty()
        ? verbs.hooks.receiveQueueSize(depthOr(request.getMaxRecvWr(), limits.getMaxQpWr()))
        : 0;
  }

  private static Qp.Type typeOf(CreateQpRequest request) {
    return request.getTypeValue() == 0 ? Qp.Type.RC : request.getType();
  }
}
