package dev.weft.it.sim;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.SendWr.Opcode;
import dev.weft.api.v1.Sge;
import java.util.List;

/** A work request as it was posted, and what is wrong with it on purpose. */
record Request(SendWr wr, Mistake mistake) {
  /** Each has the status that it gives on an RC QP of InfiniBand's transport. */
  enum Mistake {
    NONE(Completion.Status.SUCCESS),
    /** The rkey, or a datagram's qkey. */
    WRONG_KEY(Completion.Status.REM_ACCESS_ERR),
    PAST_THE_REGION(Completion.Status.REM_ACCESS_ERR),
    NO_RIGHT(Completion.Status.REM_ACCESS_ERR),
    /** The region at one end is deleted soon after the post, so it may yet succeed. */
    LOSES_ITS_REGION(Completion.Status.REM_ACCESS_ERR),
    TOO_LONG(Completion.Status.REM_INV_REQ_ERR);

    final Completion.Status status;

    Mistake(Completion.Status status) {
      this.status = status;
    }
  }

  /** Says whether it can succeed. */
  boolean isSound() {
    return mistake == Mistake.NONE || mistake == Mistake.LOSES_ITS_REGION;
  }

  boolean isWrite() {
    return wr.getOpcode() == Opcode.RDMA_WRITE || wr.getOpcode() == Opcode.RDMA_WRITE_WITH_IMM;
  }

  boolean isRead() {
    return wr.getOpcode() == Opcode.RDMA_READ || wr.getOpcode() == Opcode.RDMA_READ_WITH_INV;
  }

  boolean isAtomic() {
    return wr.getOpcode() == Opcode.ATOMIC_CMP_AND_SWP
        || wr.getOpcode() == Opcode.ATOMIC_FETCH_AND_ADD;
  }

  boolean hasImmediate() {
    return wr.getOpcode() == Opcode.SEND_WITH_IMM || wr.getOpcode() == Opcode.RDMA_WRITE_WITH_IMM;
  }

  boolean takesReceive() {
    return hasImmediate()
        || wr.getOpcode() == Opcode.SEND
        || wr.getOpcode() == Opcode.SEND_WITH_INV;
  }

  int length() {
    return wr.getData().size() + wr.getSgesList().stream().mapToInt(Sge::getLength).sum();
  }

  /** The peer's bytes that it reads or changes. */
  List<Sge> target() {
    return List.of(Sge.newBuilder().setAddress(wr.getRemoteAddress()).setLength(length()).build());
  }

  boolean overlaps(Request other) {
    return wr.getRemoteAddress() < other.wr.getRemoteAddress() + other.length()
        && other.wr.getRemoteAddress() < wr.getRemoteAddress() + length();
  }

  @Override
  public String toString() {
    return wr.getOpcode() + " " + wr.getWrId();
  }
}
