package dev.weft.it.sim;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Completion.Status;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.RecvWr;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.Sge;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Judges one QP's receives against what its peer has posted. */
final class ReceiveChecker {
  /** A datagram's payload follows the room for a GRH. */
  static final int GRH_BYTES = 40;

  private final String name;
  private final Terms terms;
  private final ReferenceMemory memory;
  private final SendChecker sender;

  /** The receives that have not completed, oldest first. An SRQ's are shared with other QPs. */
  private final Map<Long, RecvWr> waiting;

  private final boolean shared;
  private long lastId;
  private int delivered;
  private boolean failed;

  ReceiveChecker(
      String name, Terms terms, ReferenceMemory memory, SendChecker sender, Map<Long, RecvWr> srq) {
    this.name = name;
    this.terms = terms;
    this.memory = memory;
    this.sender = sender;
    shared = srq != null;
    waiting = shared ? srq : new LinkedHashMap<>();
  }

  void posted(RecvWr receive) {
    waiting.put(receive.getWrId(), receive);
  }

  void completed(Completion completion) {
    long id = completion.getWrId();
    Broken.unless(
        waiting.containsKey(id)
            && (shared ? id > lastId : id == waiting.keySet().iterator().next()),
        "%s completes receive %d twice, or out of order",
        name,
        id);
    lastId = id;
    List<Sge> buffer = waiting.remove(id).getSgesList();
    Status status = completion.getStatus();
    if (status != Status.SUCCESS) {
      Broken.unless(
          status == Status.WR_FLUSH_ERR ? terms.excuseFailure() : terms.mistaken && !failed,
          "%s's receive %d fails with %s, for no reason",
          name,
          id,
          status);
      failed = true;
      memory.forgive(buffer);
      return;
    }
    Broken.unless(!failed, "%s's receive %d succeeds after a failure", name, id);
    Stream<Request> candidates = sender.admissible().stream().filter(Request::takesReceive);
    if (terms.isReliable()) {
      candidates = candidates.skip(delivered).limit(1);
    } else if (terms.clear) {
      candidates = candidates.skip(delivered);
    }
    Request message =
        candidates.filter(sent -> matches(sent, completion, buffer)).findFirst().orElse(null);
    Broken.unless(
        message != null,
        "%s's receive %d is not the whole of a message that is due: %s",
        name,
        id,
        completion);
    delivered++;
    if (message.isWrite()) {
      sender.checkPlaced(message);
    }
    if (completion.hasInvalidatedRkey()) {
      Broken.unless(
          memory.stateOf(completion.getInvalidatedRkey()) == Mr.State.FREE,
          "%s leaves its key valid",
          message);
    }
    if (!terms.isReliable()) {
      memory.forgive(buffer); // It may hold a GRH, or the start of a message that was given up.
    } else if (!message.isWrite()) {
      memory.put(buffer, sender.payload(message));
    }
  }

  /** Holds that all that was reported as delivered has been. */
  void checkDelivered() {
    long sent = sender.succeeded().stream().filter(r -> r.isSound() && r.takesReceive()).count();
    boolean lossless = terms.isReliable() || (terms.clear && !terms.mayFail && !terms.impatient);
    Broken.unless(
        !lossless || delivered >= sent, "%s got %d of %d messages", name, delivered, sent);
  }

  /** Its QP is in ERR. */
  void checkFlushed() {
    Broken.unless(
        shared || waiting.isEmpty(), "%s never completes receives %s", name, waiting.keySet());
  }

  /** A QP that was destroyed may have been filling a receive. */
  void settle() {
    waiting.values().forEach(receive -> memory.forgive(receive.getSgesList()));
  }

  private boolean matches(Request sent, Completion completion, List<Sge> buffer) {
    int from = terms.type == Qp.Type.UD ? GRH_BYTES : 0;
    int to = from + sent.length();
    boolean invalidates = sent.wr().getOpcode() == SendWr.Opcode.SEND_WITH_INV;
    return completion.getByteLen() == to
        && completion.getOpcode()
            == (sent.isWrite() ? Completion.Opcode.RECV_RDMA_WITH_IMM : Completion.Opcode.RECV)
        && completion.hasImmData() == sent.hasImmediate()
        && completion.getImmData() == sent.wr().getImmData()
        && completion.hasInvalidatedRkey() == invalidates
        && completion.getInvalidatedRkey() == sent.wr().getInvalidateRkey()
        && (sent.isWrite()
            || Arrays.equals(
                memory.actual(buffer), from, to, sender.payload(sent), 0, sent.length()));
  }
}
