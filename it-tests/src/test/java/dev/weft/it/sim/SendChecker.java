package dev.weft.it.sim;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Completion.Status;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.SendWr;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Judges one send queue by its posts and completions alone, and plays each request that succeeds on
 * the reference memories. It knows nothing of packets.
 */
final class SendChecker {
  private final String name;
  private final Terms terms;
  private final ReferenceMemory local;
  private final ReferenceMemory remote;
  private final List<Request> posted = new ArrayList<>();

  /** How many have completed, and how many of those did so before the first failure. */
  private int done;

  private int succeeded;
  private boolean blamed;

  SendChecker(String name, Terms terms, ReferenceMemory local, ReferenceMemory remote) {
    this.name = name;
    this.terms = terms;
    this.local = local;
    this.remote = remote;
  }

  void posted(Request request) {
    posted.add(request);
    terms.mistaken |= request.mistake() != Request.Mistake.NONE;
  }

  List<Request> succeeded() {
    return posted.subList(0, succeeded);
  }

  /** Those that the peer may carry out. A reliable one stops at the first that is wrong. */
  List<Request> admissible() {
    return terms.isReliable()
        ? posted.stream().takeWhile(Request::isSound).toList()
        : posted.stream().filter(Request::isSound).toList();
  }

  /** The bytes that a send or a write carries. */
  byte[] payload(Request request) {
    return request.wr().getData().isEmpty()
        ? local.expected(request.wr().getSgesList())
        : request.wr().getData().toByteArray();
  }

  void completed(Completion completion) {
    Broken.unless(
        posted.subList(done, posted.size()).stream()
            .anyMatch(r -> r.wr().getWrId() == completion.getWrId()),
        "%s completes %d twice, or out of order",
        name,
        completion.getWrId());
    while (posted.get(done).wr().getWrId() != completion.getWrId()) {
      passInSilence();
    }
    Request request = posted.get(done);
    if (completion.getStatus() == Status.SUCCESS) {
      Broken.unless(!request.wr().getUnsignaled(), "%s reports unsignalled %s", name, request);
      Broken.unless(
          completion.getOpcode() == completionOf(request)
              && completion.getByteLen() == request.length(),
          "%s completes %s as %s",
          name,
          request,
          completion);
      succeed(request);
    } else {
      checkFailure(request, completion.getStatus());
    }
    done++;
  }

  /** The faults have stopped and all is quiet, so nothing may be left to do. */
  void checkFinished() {
    while (done < posted.size()) {
      passInSilence();
    }
  }

  /** Allows for what the requests that did not succeed, or were not reliable, may have done. */
  void settle() {
    posted.stream()
        .skip(succeeded)
        .filter(request -> request.isRead() || request.isAtomic())
        .forEach(request -> local.forgive(request.wr().getSgesList()));
    boolean sure = terms.isReliable() || (terms.clear && !terms.mayFail && !terms.impatient);
    List<Request> doubtful =
        admissible().stream()
            .filter(request -> !sure || posted.indexOf(request) >= succeeded)
            .toList();
    doubtful.stream()
        .filter(Request::isWrite)
        .forEach(write -> remote.tolerate(write.target(), payload(write)));
    if (sure && !terms.isReliable()) {
      succeeded().stream()
          .filter(request -> request.isWrite() && request.isSound())
          .forEach(write -> remote.put(write.target(), payload(write)));
    }
    // Atomics share one word. The doubtful ones ran in order, each at most once, up to some point.
    for (Request atomic : doubtful.stream().filter(Request::isAtomic).toList()) {
      if (!Arrays.equals(remote.actual(atomic.target()), remote.expected(atomic.target()))) {
        runAtomic(atomic);
      }
    }
  }

  /** Holds that a write's bytes are all there, unless another write may have covered them. */
  void checkPlaced(Request write) {
    Broken.unless(
        posted.stream()
                .anyMatch(other -> other.isWrite() && !other.equals(write) && other.overlaps(write))
            || Arrays.equals(remote.actual(write.target()), payload(write)),
        "%s's %s is reported before all its bytes are placed",
        name,
        write);
  }

  private void passInSilence() {
    Request request = posted.get(done);
    Broken.unless(
        request.wr().getUnsignaled() && succeeded == done, "%s never completes %s", name, request);
    succeed(request);
    done++;
  }

  private void succeed(Request request) {
    Broken.unless(succeeded++ == done, "%s's %s succeeds after a failure", name, request);
    SendWr wr = request.wr();
    if (wr.getOpcode() == SendWr.Opcode.LOCAL_INV) {
      checkKey(request, wr.getInvalidateRkey(), Mr.State.FREE);
    } else if (wr.getOpcode() == SendWr.Opcode.REG_MR) {
      checkKey(request, wr.getRkey(), Mr.State.VALID);
    } else if (wr.getOpcode() == SendWr.Opcode.RDMA_READ_WITH_INV) {
      checkKey(request, wr.getSges(0).getLkey(), Mr.State.FREE);
    }
    if (!terms.isReliable()) {
      return;
    }
    Broken.unless(
        request.isSound(), "%s's %s succeeds despite %s", name, request, request.mistake());
    if (request.isWrite()) {
      remote.put(request.target(), payload(request));
      checkPlaced(request);
    } else if (request.isRead() || request.isAtomic()) {
      local.put(wr.getSgesList(), remote.expected(request.target()));
      local.check(wr.getSgesList(), "what " + name + "'s " + request + " fetched");
      if (request.isAtomic()) {
        runAtomic(request);
      }
    }
  }

  private void checkKey(Request request, int key, Mr.State state) {
    Broken.unless(local.stateOf(key) == state, "%s's %s leaves no %s key", name, request, state);
  }

  private void runAtomic(Request atomic) {
    SendWr wr = atomic.wr();
    ByteBuffer word = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    long old = word.put(remote.expected(atomic.target())).getLong(0);
    if (wr.getOpcode() == SendWr.Opcode.ATOMIC_FETCH_AND_ADD) {
      word.putLong(0, old + wr.getCompareAdd());
    } else if (old == wr.getCompareAdd()) {
      word.putLong(0, wr.getSwap());
    }
    byte[] next = new byte[Long.BYTES];
    word.get(0, next);
    remote.put(atomic.target(), next);
  }

  private void checkFailure(Request request, Status status) {
    boolean fits =
        switch (status) {
          case WR_FLUSH_ERR -> true;
          case RETRY_EXC_ERR -> terms.isReliable();
          case RNR_RETRY_EXC_ERR -> terms.impatient;
          case LOC_PROT_ERR -> request.mistake() == Request.Mistake.LOSES_ITS_REGION;
          default ->
              terms.iwarp
                  ? request.mistake() != Request.Mistake.NONE
                  : status == request.mistake().status;
        };
    Broken.unless(
        fits && terms.excuseFailure(),
        "%s's %s fails with %s, for no reason",
        name,
        request,
        status);
    if (status != Status.WR_FLUSH_ERR) {
      // On iWARP a Terminate may name a request while earlier ones still wait, which are flushed.
      Broken.unless(
          !blamed && (terms.iwarp || succeeded == done),
          "%s's %s fails with %s, and is not flushed",
          name,
          request,
          status);
      blamed = true;
    }
  }

  private static Completion.Opcode completionOf(Request request) {
    return switch (request.wr().getOpcode()) {
      case RDMA_WRITE, RDMA_WRITE_WITH_IMM -> Completion.Opcode.RDMA_WRITE;
      case RDMA_READ, RDMA_READ_WITH_INV -> Completion.Opcode.RDMA_READ;
      case ATOMIC_CMP_AND_SWP -> Completion.Opcode.COMP_SWAP;
      case ATOMIC_FETCH_AND_ADD -> Completion.Opcode.FETCH_ADD;
      case LOCAL_INV -> Completion.Opcode.LOCAL_INV;
      case REG_MR -> Completion.Opcode.REG_MR;
      default -> Completion.Opcode.SEND;
    };
  }
}
