package dev.weft.device.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.OpfnNegotiation.State;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.TidRdmaOptions;
import dev.weft.device.Work;
import dev.weft.wire.ib.Opcode;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The hidden compare-and-swap. */
class OpfnTest extends WithTidEnds {
  @Test
  void itNeedsNoReadDepthAndGivesNoCompletion() {
    join(attributes().setMaxRdAtomic(0).setMaxDestRdAtomic(0), DEFAULTS, DEFAULTS);
    greet();

    assertThat(states()).containsOnly(State.ENABLED);
    assertThat(sent(Opcode.COMPARE_SWAP))
        .isNotEmpty()
        .allMatch(cas -> cas.address() == -1 && cas.compare() == 0x018007EE00201841L);
    assertThat(pair.sent).allMatch(bytes -> parse(bytes).extended());
    b.expect();
  }

  @Test
  void whatWasPostedBeforeTheAgreementIsOrdinary() {
    join(attributes(), DEFAULTS, DEFAULTS);
    a.post(write(1, 8 * SEGMENT), write(2, SEGMENT));
    pair.run();
    a.expect("1:SUCCESS", "2:SUCCESS");
    assertThat(opcodes()).noneMatch(Opcode::isTid);

    transfer(write(3, SEGMENT));
    assertThat(sent(Opcode.TID_WRITE_REQ)).hasSize(1);
  }

  @Test
  void aLostReplyIsGivenAgain() {
    join(attributes(), DEFAULTS, DEFAULTS);
    drop(Opcode.ATOMIC_ACKNOWLEDGE, 1, 3);
    greet();
    assertThat(states()).containsOnly(State.ENABLED);
    transfer(read(1, SEGMENT));
  }

  @Test
  void runningOutOfRetriesLeavesTidRdmaOffWithNoError() {
    join(attributes(), DEFAULTS, TidRdmaOptions.newBuilder().setDisabled(true).build());
    drop(Opcode.COMPARE_SWAP, 1, 8);
    greet();
    assertThat(sent(Opcode.COMPARE_SWAP)).hasSize(8);
    assertThat(states()).containsExactly(State.DECLINED, State.UNWANTED);

    transfer(write(1, SEGMENT));
    assertThat(opcodes()).noneMatch(Opcode::isTid);
  }

  @Test
  void aDeadPeerFailsTheRequestBehindIt() {
    join(attributes(), DEFAULTS, TidRdmaOptions.newBuilder().setDisabled(true).build());
    drop(Opcode.COMPARE_SWAP, 1, Integer.MAX_VALUE);
    greet();
    a.post(write(1, 8), write(2, 8));
    pair.run();
    a.expect("1:RETRY_EXC_ERR", "2:WR_FLUSH_ERR");
  }

  @Test
  void itIsNotFlushedToTheUser() {
    join(attributes(), DEFAULTS, DEFAULTS);
    drop(Opcode.COMPARE_SWAP, 1, Integer.MAX_VALUE);
    greet();
    assertThat(a.qp.state()).isEqualTo(Qp.State.RTS);
    assertThat(a.qp.sends().occupied()).isZero();
    a.post(Work.send(1));
    a.qp.fail("The test says so.");
    a.expect("1:WR_FLUSH_ERR");
    assertThat(contexts.get(a).negotiationOf(a.qp)).isEmpty();
  }

  private List<State> states() {
    return Stream.of(a, b)
        .map(end -> contexts.get(end).negotiationOf(end.qp).orElseThrow().getState())
        .toList();
  }
}
