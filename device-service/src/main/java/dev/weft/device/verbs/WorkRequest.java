package dev.weft.device.verbs;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Limits;
import dev.weft.api.v1.RecvWr;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.Sge;
import dev.weft.device.memory.DomainMemory;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.memory.Rights;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A posted send, write, read or receive, and a link in its queue. */
public final class WorkRequest {
  private final long wrId;
  private final Completion.Opcode opcode;
  private final List<Sge> sges;
  private final int length;
  private final SendWr send;
  @Nullable WorkRequest next;
  boolean begun;
  private long start;
  private long end = Long.MAX_VALUE;

  private WorkRequest(
      long wrId, Completion.Opcode opcode, List<Sge> sges, SendWr send, Limits limits) {
    Errors.checkAtMost("The number of sges", sges.size(), limits.getMaxSge());
    long total = 0;
    for (Sge sge : sges) {
      total += Integer.toUnsignedLong(sge.getLength());
    }
    Errors.checkAtMost("The total length", total, limits.getMaxMsgSize());
    this.wrId = wrId;
    this.opcode = opcode;
    this.sges = sges;
    this.length = Math.toIntExact(total);
    this.send = send;
  }

  public static WorkRequest of(SendWr wr, Limits limits) {
    Completion.Opcode opcode =
        switch (wr.getOpcode()) {
          case SEND -> Completion.Opcode.SEND;
          case RDMA_WRITE -> Completion.Opcode.RDMA_WRITE;
          case RDMA_READ -> Completion.Opcode.RDMA_READ;
          case OPCODE_UNSPECIFIED, UNRECOGNIZED ->
              throw Errors.invalid(
                  "INVALID_OPCODE", "Set opcode to SEND, RDMA_WRITE or RDMA_READ.");
        };
    return new WorkRequest(wr.getWrId(), opcode, wr.getSgesList(), wr, limits);
  }

  public static WorkRequest of(RecvWr wr, Limits limits) {
    return new WorkRequest(
        wr.getWrId(),
        Completion.Opcode.RECV,
        wr.getSgesList(),
        SendWr.getDefaultInstance(),
        limits);
  }

  public boolean isSend() {
    return opcode == Completion.Opcode.SEND;
  }

  public boolean isRead() {
    return opcode == Completion.Opcode.RDMA_READ;
  }

  public List<Sge> sges() {
    return sges;
  }

  /** The bytes in all its entries. */
  public int length() {
    return length;
  }

  public long remoteAddress() {
    return send.getRemoteAddress();
  }

  public int rkey() {
    return send.getRkey();
  }

  /** Checks that its local memory is there, with the rights that its opcode needs. */
  public @Nullable MemoryFault check(DomainMemory memory) {
    boolean fills = isRead() || opcode == Completion.Opcode.RECV;
    return memory.check(sges, fills ? Rights.LOCAL_WRITE : Rights.LOCAL_READ);
  }

  /** Notes the PSNs or the stream bytes that it takes, from {@code start} to below {@code end}. */
  public void span(long start, long end) {
    this.start = start;
    this.end = end;
  }

  public long start() {
    return start;
  }

  /** {@link Long#MAX_VALUE} until it has a span. */
  public long end() {
    return end;
  }

  /** The request after this one, if the transport has begun it. */
  public @Nullable WorkRequest nextBegun() {
    return next != null && next.begun ? next : null;
  }

  /** Names it in a sentence. */
  public String describe() {
    return opcode + " " + Long.toUnsignedString(wrId);
  }

  boolean isSignalled() {
    return !send.getUnsignaled();
  }

  Completion.Builder completion(Completion.Status status, int byteLength, int qpn) {
    return Completion.newBuilder()
        .setWrId(wrId)
        .setStatus(status)
        .setOpcode(opcode)
        .setByteLen(byteLength)
        .setQpn(qpn);
  }
}
