package dev.weft.device.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpAttributes;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.TidRdma;
import dev.weft.api.v1.TidRdmaOptions;
import dev.weft.device.Work;
import dev.weft.device.packet.Profile;
import dev.weft.device.tid.ReceiveContext;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.OpaFraming;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Psn;
import dev.weft.wire.ib.TransportPacket;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/** Gives each test two ends that speak TID RDMA, on a fake clock. */
abstract class WithTidEnds extends WithTwoEnds {
  static final int PAGE = 4096;
  static final int SEGMENT = 64 * PAGE;
  static final TidRdmaOptions DEFAULTS = TidRdmaOptions.getDefaultInstance();

  private static final Profile PROFILE =
      new Profile(Psn.BITS_31, 8192, Completion.Status.LOC_QP_OP_ERR, false);

  final Map<End, ReceiveContext> contexts = new HashMap<>();
  RcPair pair;

  /** That of every flow, to begin with. */
  int generation = 5;

  // The regions of the last transfer.
  Mr source;
  Mr sink;

  static QpAttributes.Builder attributes() {
    return QpAttributes.newBuilder().setTimeout(14).setMaxRdAtomic(16).setMaxDestRdAtomic(16);
  }

  void join(QpAttributes.Builder attributes, TidRdmaOptions forA, TidRdmaOptions forB) {
    RandomGenerator fixed =
        new RandomGenerator() {
          @Override
          public long nextLong() {
            return generation;
          }

          @Override
          public int nextInt(int bound) {
            return generation;
          }
        };
    contexts.clear();
    contexts.put(a, new ReceiveContext(forA, fixed, () -> pair.now, _ -> true));
    contexts.put(b, new ReceiveContext(forB, fixed, () -> pair.now, _ -> true));
    pair =
        new RcPair(
            List.of(a, b),
            attributes,
            PROFILE,
            new OpaFraming(),
            end -> contexts.get(end).newTransport(end.qp, PROFILE, () -> false));
  }

  /** Has the first request pass, which starts the negotiation. */
  void greet() {
    a.post(Work.send(0).setOpcode(SendWr.Opcode.RDMA_WRITE));
    pair.run();
    a.expect("0:SUCCESS");
  }

  void negotiate(QpAttributes.Builder attributes, TidRdmaOptions options) {
    join(attributes, options, options);
    greet();
    pair.sent.clear();
  }

  void negotiate() {
    negotiate(attributes(), DEFAULTS);
  }

  SendWr.Builder write(int id, int length) {
    source = a.mr(Work.randomBytes(id, length));
    sink = b.mr(length);
    return Work.write(id, sink, 0, Work.sge(source, 0, length));
  }

  SendWr.Builder read(int id, int length) {
    source = b.mr(Work.randomBytes(id, length));
    sink = a.mr(length);
    return Work.read(id, source, 0, Work.sge(sink, 0, length));
  }

  /** Carries out a write or a read, and checks its bytes and that it leaves nothing held. */
  void transfer(SendWr.Builder request) {
    a.post(request);
    pair.run();
    a.expect(request.getWrId() + ":SUCCESS");
    End receiver = request.getOpcode() == SendWr.Opcode.RDMA_READ ? a : b;
    assertThat(receiver.read(sink))
        .isEqualTo(Work.randomBytes(request.getWrId(), (int) sink.getLength()));
    assertThat(List.of(a.qp.state(), b.qp.state())).containsOnly(Qp.State.RTS);
    assertNothingHeld();
  }

  void assertNothingHeld() {
    for (End end : List.of(a, b)) {
      TidRdma view = view(end);
      assertThat(view.getFlowsInUse()).as("flows").isZero();
      assertThat(view.getTidEntriesInUse()).as("TID entries").isZero();
      assertThat(view.getFlowWaitersCount() + view.getTidWaitersCount()).as("waiters").isZero();
    }
  }

  TidRdma view(End end) {
    return contexts.get(end).view();
  }

  List<TransportPacket> sent(Opcode opcode) {
    return pair.sent.stream().map(WithTidEnds::parse).filter(p -> p.opcode() == opcode).toList();
  }

  List<Opcode> opcodes() {
    return pair.sent.stream().map(bytes -> parse(bytes).opcode()).toList();
  }

  /** Loses the packets of an opcode from one to another, counted from 1. */
  void drop(Opcode opcode, int first, int last) {
    int[] seen = {0};
    var before = pair.wire;
    pair.wire =
        bytes ->
            parse(bytes).opcode() == opcode && ++seen[0] >= first && seen[0] <= last
                ? List.of()
                : before.apply(bytes);
  }

  /** Changes each packet of an opcode, under a good ICRC. */
  void spoil(Opcode opcode, Consumer<TransportPacket> change) {
    pair.wire =
        bytes -> {
          TransportPacket packet = parse(bytes.clone());
          if (packet.opcode() == opcode) {
            change.accept(packet);
          }
          return List.of(reseal(packet));
        };
  }

  static byte[] reseal(TransportPacket packet) {
    var envelope = new Envelope();
    envelope.dlid = 1;
    new OpaFraming().seal(0, envelope, packet);
    return packet.bytes();
  }

  static TransportPacket parse(byte[] bytes) {
    var view = new TransportPacket();
    assertThat(view.parse(bytes, 8, bytes.length - 4)).isNull();
    return view;
  }
}
