package dev.weft.device.verbs;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Limits;
import dev.weft.api.v1.RecvWr;
import dev.weft.api.v1.SendWr;
import dev.weft.device.memory.DomainMemory;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.memory.Rights;
import dev.weft.device.memory.SgList;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A posted request: a link in its queue, and then its own completion. Once it has completed it may
 * be posted again, so a transport keeps none past the end of the task that completes it.
 */
public final class WorkRequest implements Cloneable {
  /** About the heap that one takes, less its entries. */
  private static final int FOOTPRINT = 256;

  private final long wrId;
  private final SendWr.Opcode opcode;
  final Operation operation;
  private SgList sges;
  private final int length;
  private long remoteAddress;
  private int rkey;
  private boolean signalled = true;
  private boolean fenced;
  private boolean solicited;
  private boolean copiesAtPost;
  private boolean hasImmediate;
  private long immediate;
  private boolean invalidates;
  private int invalidateKey;
  private long compareAdd;
  private long swap;
  private long compareAddMask;
  private long swapMask;
  private int rights;
  @Nullable AddressVector destination;
  private int remoteQpn;
  private int remoteQkey;

  // What a receive learns of its message.
  private boolean takenByWrite;
  private boolean datagram;
  private int slid;
  private byte sl;
  private boolean grh;

  // Its outcome.
  Completion.Status status = Completion.Status.SUCCESS;
  int byteLength;
  @Nullable String flushReason;

  /** The slots of its queue that it holds until it is polled. */
  int heldSlots;

  /** How many more messages a receive takes after the next one. */
  long refills;

  /** The bytes of the worker's budget that it gives back when it retires. */
  int charge;

  long postedAtNanos;
  @Nullable Poster poster;
  @Nullable WorkQueue queue;
  @Nullable WorkRequest nextDone;
  @Nullable WorkRequest next;
  boolean begun;
  long serial;
  private boolean hidden;
  private boolean extended;
  private long start;
  private long end = Long.MAX_VALUE;

  private WorkRequest(
      long wrId, SendWr.Opcode opcode, Operation operation, SgList sges, Limits limits) {
    long total = sges.totalLength();
    Errors.checkAtMost("The number of sges", sges.size(), limits.getMaxSge());
    Errors.checkAtMost("The total length", total, limits.getMaxMsgSize());
    this.wrId = wrId;
    this.opcode = opcode;
    this.operation = operation;
    this.sges = sges;
    length = operation.isAtomic() ? Long.BYTES : operation.isLocal() ? 0 : Math.toIntExact(total);
  }

  public static WorkRequest of(SendWr wr, Limits limits) {
    SendWr.Opcode opcode = wr.getOpcode();
    SgList sges =
        wr.getData().isEmpty()
            ? SgList.of(wr.getSgesList())
            : SgList.inline(wr.getData().toByteArray());
    var request = new WorkRequest(wr.getWrId(), opcode, Operation.of(opcode), sges, limits);
    request.remoteAddress = wr.getRemoteAddress();
    request.rkey = wr.getRkey();
    request.signalled = !wr.getUnsignaled();
    request.fenced = wr.getFence();
    request.solicited = wr.getSolicited();
    request.copiesAtPost = wr.getInline() && wr.getData().isEmpty();
    request.hasImmediate =
        opcode == SendWr.Opcode.SEND_WITH_IMM || opcode == SendWr.Opcode.RDMA_WRITE_WITH_IMM;
    request.immediate = wr.getImmData();
    request.invalidates = opcode == SendWr.Opcode.SEND_WITH_INV;
    request.invalidateKey = wr.getInvalidateRkey();
    request.compareAdd = wr.getCompareAdd();
    request.swap = wr.getSwap();
    long plainMask = request.isCompareSwap() ? -1 : 0;
    request.compareAddMask = wr.hasCompareAddMask() ? wr.getCompareAddMask() : plainMask;
    request.swapMask = wr.hasSwapMask() ? wr.getSwapMask() : -1;
    request.rights = opcode == SendWr.Opcode.REG_MR ? Rights.ofRegion(wr.getAccessList()) : 0;
    request.remoteQpn = wr.getRemoteQpn();
    request.remoteQkey = wr.getRemoteQkey();
    return request;
  }

  public static WorkRequest of(RecvWr wr, Limits limits) {
    SgList sges = SgList.of(wr.getSgesList());
    var request =
        new WorkRequest(
            wr.getWrId(), SendWr.Opcode.OPCODE_UNSPECIFIED, Operation.RECEIVE, sges, limits);
    Errors.checkAtMost("times", wr.getTimes(), Long.MAX_VALUE);
    request.refills = Math.max(1, wr.getTimes()) - 1;
    return request;
  }

  /** A transport's own compare-and-swap, which needs no memory and has no completion. */
  static WorkRequest hidden(long remoteAddress, long compare, Limits limits) {
    SendWr.Builder wr =
        SendWr.newBuilder()
            .setOpcode(SendWr.Opcode.ATOMIC_CMP_AND_SWP)
            .setRemoteAddress(remoteAddress)
            .setCompareAdd(compare);
    WorkRequest request = of(wr.build(), limits);
    request.hidden = true;
    return request;
  }

  public boolean isHidden() {
    return hidden;
  }

  /** How many requests its queue had taken, once it took this one. */
  public long serial() {
    return serial;
  }

  /** Notes that a model's extension of the transport carries it out. */
  public void noteExtended() {
    extended = true;
  }

  public boolean isExtended() {
    return extended;
  }

  public long wrId() {
    return wrId;
  }

  /** Not set on a receive. */
  public SendWr.Opcode opcode() {
    return opcode;
  }

  /** Says whether it is a send of any kind. */
  public boolean isSend() {
    return operation == Operation.SEND;
  }

  public boolean isRead() {
    return operation == Operation.READ;
  }

  public boolean isAtomic() {
    return operation.isAtomic();
  }

  public boolean isCompareSwap() {
    return operation == Operation.COMPARE_SWAP;
  }

  /** Says whether it is a read or an atomic: only a response completes it, and ORD counts it. */
  public boolean fetches() {
    return isRead() || isAtomic();
  }

  public SgList sges() {
    return sges;
  }

  /** The bytes that it moves, or that a receive has room for. */
  public int length() {
    return length;
  }

  public long remoteAddress() {
    return remoteAddress;
  }

  public int rkey() {
    return rkey;
  }

  public boolean isSolicited() {
    return solicited;
  }

  public boolean hasImmediate() {
    return hasImmediate;
  }

  public long immediate() {
    return immediate;
  }

  /** Says whether it is a send that invalidates {@link #invalidateKey} at the peer. */
  public boolean invalidates() {
    return invalidates;
  }

  public int invalidateKey() {
    return invalidateKey;
  }

  public long compareAdd() {
    return compareAdd;
  }

  public long swap() {
    return swap;
  }

  public long compareAddMask() {
    return compareAddMask;
  }

  public long swapMask() {
    return swapMask;
  }

  /** Where a datagram goes: what its address handle held when it was posted. */
  public @Nullable AddressVector destination() {
    return destination;
  }

  public int remoteQpn() {
    return remoteQpn;
  }

  public int remoteQkey() {
    return remoteQkey;
  }

  /** Notes on a receive that its message asked for a notification. */
  public void noteSolicited(boolean asked) {
    solicited = asked;
  }

  /** Notes on a receive the immediate data that came with a send or a write. */
  public void noteImmediate(long data, boolean withWrite) {
    hasImmediate = true;
    immediate = data;
    takenByWrite = withWrite;
  }

  /** Notes on a receive the key that its message invalidated. */
  public void noteInvalidated(int key) {
    invalidates = true;
    invalidateKey = key;
  }

  /** Notes on a receive where its datagram came from. */
  public void noteSource(int qpn, int lid, int serviceLevel, boolean hasGrh) {
    datagram = true;
    remoteQpn = qpn;
    slid = lid;
    sl = (byte) serviceLevel;
    grh = hasGrh;
  }

  /** Checks that its local memory is there, with the rights that its opcode needs. */
  public @Nullable MemoryFault check(DomainMemory memory) {
    return memory.check(sges, operation.carriesBytes() ? Rights.LOCAL_READ : Rights.LOCAL_WRITE);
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
    return (operation == Operation.RECEIVE ? "RECV" : opcode.name())
        + " "
        + Long.toUnsignedString(wrId);
  }

  /** Says whether a user gets its completion. */
  boolean isReported() {
    return signalled || status != Completion.Status.SUCCESS;
  }

  /** Says whether its completion notifies a CQ that is armed for solicited events. */
  boolean isUrgent() {
    return status != Completion.Status.SUCCESS || (solicited && operation == Operation.RECEIVE);
  }

  WorkQueue queue() {
    return Objects.requireNonNull(queue);
  }

  int footprint() {
    return FOOTPRINT + sges.footprint();
  }

  /** Copies a request that is in no queue. */
  WorkRequest copy(boolean signalledCopy) {
    try {
      var copy = (WorkRequest) clone();
      copy.signalled = signalledCopy;
      return copy;
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }

  /** Readies it for a queue, which may not be its first. */
  void enqueue(WorkQueue into) {
    queue = into;
    next = null;
    begun = false;
    extended = false;
    end = Long.MAX_VALUE;
  }

  /** Readies a receive for another message. */
  void refill() {
    refills--;
    solicited = false;
    hasImmediate = false;
    takenByWrite = false;
    invalidates = false;
  }

  /** Gives back what it holds, once its completion has been taken or is not wanted. */
  void retire() {
    queue().release(heldSlots, charge);
    heldSlots = 0;
    charge = 0;
  }

  boolean isFenced() {
    return fenced;
  }

  /** Takes its bytes out of registered memory, if it is inline. */
  void copyInline(DomainMemory memory) {
    if (copiesAtPost) {
      byte[] bytes = new byte[length];
      Errors.checkSges(memory.gather(sges, 0, bytes, 0, length));
      sges = SgList.inline(bytes);
      copiesAtPost = false;
    }
  }

  /** Carries out a LOCAL_INV or a REG_MR. */
  @Nullable MemoryFault changeKey(DomainMemory memory) {
    return operation == Operation.REGISTER
        ? memory.register(rkey, rights)
        : memory.invalidate(invalidateKey);
  }

  Completion completion() {
    Completion.Builder completion =
        Completion.newBuilder()
            .setWrId(wrId)
            .setStatus(status)
            .setOpcode(operation.completesAs)
            .setByteLen(byteLength)
            .setQpn(queue().qp.qpn());
    if (flushReason != null) {
      completion.setFlushReason(flushReason);
    } else if (operation == Operation.RECEIVE && status == Completion.Status.SUCCESS) {
      describeMessage(completion);
    }
    return completion.build();
  }

  private void describeMessage(Completion.Builder completion) {
    if (takenByWrite) {
      completion.setOpcode(Completion.Opcode.RECV_RDMA_WITH_IMM);
    }
    if (hasImmediate) {
      completion.setImmData(immediate);
    }
    if (invalidates) {
      completion.setInvalidatedRkey(invalidateKey);
    }
    if (datagram) {
      completion.setSrcQp(remoteQpn).setSlid(slid).setSl(sl).setGrh(grh);
    }
  }
}
