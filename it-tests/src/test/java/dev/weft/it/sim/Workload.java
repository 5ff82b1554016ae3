package dev.weft.it.sim;

import com.google.protobuf.ByteString;
import dev.weft.api.v1.Access;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.SendWr.Opcode;
import dev.weft.api.v1.Sge;
import dev.weft.device.worker.AdapterModel;
import dev.weft.it.sim.Request.Mistake;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;

/** Draws one QP's requests: every opcode and flag that its model and its type have. */
final class Workload {
  static final int QKEY = 0x1234;

  private static final int TID_SEGMENT = 64 * Host.PAGE;

  private final Scenario scenario;
  private final Random random;
  private final Host local;
  private final Host remote;
  private final Qp qp;
  private final List<Opcode> opcodes;

  /** The peer's bytes that reads and writes meet on, which shows their order. */
  private final Sge window;

  /** The peer's word that all its atomics change. */
  private final Sge word;

  private final List<Request> unfencedReads = new ArrayList<>();
  private final Deque<Mr> invalidated = new ArrayDeque<>();
  private Runnable deregistration;
  private long wordAfterAll;
  private int bulkLeft;
  private long lastId;

  Workload(Scenario scenario, Host local, Host remote, Qp qp) {
    this.scenario = scenario;
    this.local = local;
    this.remote = remote;
    this.qp = qp;
    random = scenario.random;
    opcodes = new ArrayList<>(scenario.model.getOpcodesList());
    opcodes.addAll(List.of(Opcode.SEND, Opcode.RDMA_WRITE, Opcode.RDMA_WRITE, Opcode.RDMA_READ));
    if (qp.getType() != Qp.Type.RC) {
      opcodes.retainAll(
          qp.getType() == Qp.Type.UD
              ? List.of(Opcode.SEND, Opcode.SEND_WITH_IMM)
              : List.of(
                  Opcode.SEND,
                  Opcode.SEND_WITH_IMM,
                  Opcode.RDMA_WRITE,
                  Opcode.RDMA_WRITE_WITH_IMM,
                  Opcode.LOCAL_INV,
                  Opcode.REG_MR));
    }
    bulkLeft = scenario.bulky && qp.getType() == Qp.Type.RC ? scenario.oneOf(0, 0, 2, 4) : 0;
    window = remote.fresh(bulkLeft > 0 ? Host.MAX_BULK : 2 * scenario.maxSend, Host.PAGE);
    word = remote.fresh(Long.BYTES, Long.BYTES);
    wordAfterAll =
        ByteBuffer.wrap(remote.memory.expected(List.of(word)))
            .order(ByteOrder.LITTLE_ENDIAN)
            .getLong();
  }

  /** An empty write, which lets an iWARP responder begin to send, and starts OPFN. */
  Request opening() {
    return new Request(at(begin(Opcode.RDMA_WRITE), window).build(), Mistake.NONE);
  }

  Request next() {
    Opcode opcode = opcodes.get(random.nextInt(opcodes.size()));
    boolean bulk = bulkLeft > 0 && scenario.oneIn(scenario.favoursTidRdma() ? 2 : 3);
    if (bulk) {
      bulkLeft--;
      opcode = scenario.oneOf(Opcode.RDMA_WRITE, Opcode.RDMA_READ);
    }
    int length = bulk ? bulkLength() : length();
    SendWr.Builder wr = begin(opcode);
    switch (opcode) {
      case SEND, SEND_WITH_IMM -> carry(wr, length);
      case SEND_WITH_INV -> carry(wr, length).setInvalidateRkey(remote.register(1).getRkey());
      case RDMA_WRITE, RDMA_WRITE_WITH_IMM ->
          at(
              carry(wr, length),
              qp.getType() == Qp.Type.RC && !scenario.oneIn(3)
                  ? inWindow(length)
                  : remote.fresh(length, alignment(length)));
      case RDMA_READ ->
          at(
              wr.addAllSges(
                  entries(length, readSges(), part -> local.fresh(part, alignment(length)))),
              inWindow(length));
      case RDMA_READ_WITH_INV ->
          at(
              wr.addSges(Host.part(local.register(length + 1), 0, length + 1)),
              inWindow(length + 1));
      case ATOMIC_CMP_AND_SWP, ATOMIC_FETCH_AND_ADD -> atomic(wr);
      default -> changeKey(wr);
    }
    return fenced(new Request(wr.build(), Mistake.NONE));
  }

  /** Draws a request that is wrong in one way. */
  Request mistaken() {
    int length =
        scenario.bulky && qp.getType() == Qp.Type.RC ? bulkLength() : Math.max(1, length());
    if (qp.getType() == Qp.Type.UD) {
      return new Request(
          carry(begin(Opcode.SEND), length).setRemoteQkey(QKEY + 1).build(), Mistake.WRONG_KEY);
    }
    boolean reliable = qp.getType() == Qp.Type.RC;
    if (reliable && scenario.oneIn(4)) {
      return new Request(carry(begin(Opcode.SEND), scenario.maxSend + 1).build(), Mistake.TOO_LONG);
    }
    if (reliable && scenario.oneIn(2)) {
      return doomed(length);
    }
    Mistake mistake = scenario.oneOf(Mistake.WRONG_KEY, Mistake.PAST_THE_REGION, Mistake.NO_RIGHT);
    SendWr.Builder wr =
        reliable && mistake != Mistake.NO_RIGHT && scenario.oneIn(2)
            ? begin(Opcode.RDMA_READ).addSges(local.fresh(length, alignment(length)))
            : carry(begin(Opcode.RDMA_WRITE), length);
    switch (mistake) {
      case WRONG_KEY -> at(wr, window).setRkey(window.getLkey() ^ 1);
      case NO_RIGHT -> at(wr, Host.part(remote.source, 0, length));
      default -> at(wr, Host.part(remote.register(Host.PAGE), Host.PAGE, length));
    }
    return new Request(wr.build(), mistake);
  }

  /** Returns what deletes the region that the last request is to lose. */
  Runnable takeDeregistration() {
    return deregistration;
  }

  /** Draws a receive of the peer's, which has room for any sound message. */
  List<Sge> peerBuffer() {
    int room = scenario.maxSend + (qp.getType() == Qp.Type.UD ? ReceiveChecker.GRH_BYTES : 0);
    return entries(room, 4, part -> remote.fresh(part, 1));
  }

  private Request doomed(int length) {
    Mr own = local.register(length);
    Mr peers = remote.register(length);
    deregistration =
        scenario.oneIn(2) ? () -> local.deregister(own) : () -> remote.deregister(peers);
    SendWr.Builder wr =
        begin(scenario.oneOf(Opcode.RDMA_WRITE, Opcode.RDMA_READ))
            .addSges(Host.part(own, 0, length));
    return new Request(at(wr, Host.part(peers, 0, length)).build(), Mistake.LOSES_ITS_REGION);
  }

  private SendWr.Builder begin(Opcode opcode) {
    SendWr.Builder wr =
        SendWr.newBuilder()
            .setWrId(++lastId)
            .setOpcode(opcode)
            .setUnsignaled(scenario.oneIn(4))
            .setFence(scenario.oneIn(10));
    if (opcode == Opcode.SEND_WITH_IMM || opcode == Opcode.RDMA_WRITE_WITH_IMM) {
      wr.setImmData(
          random.nextLong() >>> (Long.SIZE - Byte.SIZE * scenario.model.getImmDataBytes()));
    }
    return qp.getType() == Qp.Type.UD ? wr.setRemoteQkey(QKEY) : wr;
  }

  /** Lengths gather at the edges of packets. */
  private int length() {
    int most = qp.getType() == Qp.Type.UD ? scenario.mtu : scenario.maxSend;
    int length =
        switch (random.nextInt(4)) {
          case 0 -> scenario.oneOf(0, 1, 3, 60);
          case 1 -> scenario.mtu * random.nextInt(1, 7) + random.nextInt(-1, 2);
          default -> random.nextInt(most);
        };
    return Math.min(length, most);
  }

  private int bulkLength() {
    return scenario.oneOf(
        TID_SEGMENT,
        2 * TID_SEGMENT,
        Host.PAGE * random.nextInt(TID_SEGMENT / Host.PAGE, Host.MAX_BULK / Host.PAGE + 1));
  }

  /** Only whole pages go by TID RDMA. */
  private static int alignment(int length) {
    return length >= TID_SEGMENT ? Host.PAGE : 1;
  }

  private int offsetIn(long room, int length) {
    return random.nextInt((int) room - length + 1) / alignment(length) * alignment(length);
  }

  private int readSges() {
    return scenario.isIwarp() && !scenario.is(AdapterModel.IWARP) ? 1 : 4;
  }

  private SendWr.Builder carry(SendWr.Builder wr, int length) {
    boolean inline = length > 0 && length <= qp.getMaxInlineData() && scenario.oneIn(3);
    wr.setSolicited(scenario.oneIn(4));
    if (inline && length < 100 && scenario.oneIn(2)) {
      return wr.setData(ByteString.copyFrom(scenario.bytes(length)));
    }
    int alignment = alignment(length);
    return wr.setInline(inline)
        .addAllSges(
            entries(
                length,
                4,
                part ->
                    Host.part(
                        local.source,
                        offsetIn(local.source.getLength(), part) / alignment * (long) alignment,
                        part)));
  }

  /** Cuts a length into entries, of which some may be empty. */
  private List<Sge> entries(int length, int most, IntFunction<Sge> place) {
    List<Sge> sges = new ArrayList<>();
    int left = length;
    while (sges.size() < most && (left > 0 || scenario.oneIn(4))) {
      int part =
          sges.size() == most - 1 || scenario.oneIn(2)
              ? left
              : random.nextInt(left + 1) / alignment(length) * alignment(length);
      sges.add(place.apply(part));
      left -= part;
    }
    return sges;
  }

  private Sge inWindow(int length) {
    // Short requests keep to its start, where they are likely to meet.
    int room = length >= TID_SEGMENT ? window.getLength() : 2 * scenario.maxSend;
    return window.toBuilder().setAddress(window.getAddress() + offsetIn(room, length)).build();
  }

  private static SendWr.Builder at(SendWr.Builder wr, Sge target) {
    return wr.setRemoteAddress(target.getAddress()).setRkey(target.getLkey());
  }

  private void atomic(SendWr.Builder wr) {
    at(wr, word).addSges(local.fresh(Long.BYTES, Long.BYTES)).setCompareAdd(random.nextLong());
    if (wr.getOpcode() == Opcode.ATOMIC_FETCH_AND_ADD) {
      wordAfterAll += wr.getCompareAdd();
    } else if (scenario.oneIn(3)) {
      wr.setSwap(random.nextLong());
    } else {
      wr.setCompareAdd(wordAfterAll).setSwap(random.nextLong());
      wordAfterAll = wr.getSwap();
    }
  }

  /** Registers a region again once it is seen to be free, or else invalidates a new one. */
  private void changeKey(SendWr.Builder wr) {
    Mr oldest = invalidated.peek();
    if (oldest != null
        && wr.getOpcode() == Opcode.REG_MR
        && local.memory.stateOf(oldest.getRkey()) == Mr.State.FREE) {
      wr.setRkey(invalidated.remove().getRkey() ^ 1).addAccess(Access.Flag.LOCAL_WRITE);
    } else {
      invalidated.add(local.register(1));
      wr.setOpcode(Opcode.LOCAL_INV)
          .setInvalidateRkey(invalidated.getLast().getRkey())
          .setUnsignaled(false);
    }
  }

  /** Only a fence keeps a read from seeing a later write. */
  private Request fenced(Request request) {
    Request safe = request;
    if (request.isWrite() && unfencedReads.stream().anyMatch(request::overlaps)) {
      safe = new Request(request.wr().toBuilder().setFence(true).build(), Mistake.NONE);
    }
    if (safe.wr().getFence()) {
      unfencedReads.clear();
    }
    if (safe.isRead()) {
      unfencedReads.add(safe);
    }
    return safe;
  }
}
