package dev.weft.cm;

import static dev.weft.cm.SimulatedPair.AUTO_PORT;
import static dev.weft.cm.SimulatedPair.MANUAL_PORT;
import static dev.weft.cm.SimulatedPair.outcome;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.weft.api.internal.v1.Cpl;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.QpEvent;
import dev.weft.api.internal.v1.RdmaInit;
import dev.weft.api.internal.v1.RdmaTerminate;
import dev.weft.api.v1.Model.Transport;
import dev.weft.api.v1.Qp;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Trace;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IwarpPairTest {
  private final SimulatedPair pair = new SimulatedPair(Transport.IWARP, 0);

  /** Each start-up frame that was sent, after its key. */
  private final List<String> sent = new ArrayList<>();

  @Test
  void aConnectNegotiatesCrcDepthsAndTheEmptyWrite() {
    rewrite("none", "");
    ConnectionRecord active = pair.connect(AUTO_PORT);

    assertThat(sent).containsExactly("500200048010c010", "5002000480108010");
    assertThat(
            String.join(" ", active.trace().entries().stream().map(Trace.Entry::opcode).toList()))
        .isEqualTo(
            "BIND_QP QP_RPL ACT_OPEN_REQ ACT_ESTABLISH TX_DATA TX_DMA_ACK RX_DATA RX_DATA_ACK"
                + " RDMA_INIT QP_RPL");
    assertThat(settings(active)).isEqualTo("initiator=true crc=true 16/16 rtr=WRITE");
    assertThat(settings(active.peer())).isEqualTo("initiator=false crc=true 16/16 rtr=WRITE");
  }

  @Test
  void framesMayComeAByteAtATime() {
    pair.fakes.frames =
        whole ->
            IntStream.range(0, whole.getFirst().size())
                .mapToObj(i -> whole.getFirst().substring(i, i + 1))
                .toList();

    ConnectionRecord active = pair.connect(AUTO_PORT);

    assertThat(List.of(outcome(active), outcome(active.peer()))).containsOnly("ESTABLISHED");
  }

  @ParameterizedTest
  @CsvSource({
    "00010000,         40010000,         16/8 rtr=none", // Revision 1.
    "00020000,         40020000,         16/8 rtr=none", // Revision 2 without the enhanced words.
    "1002000400010002, 5002000400100001, 16/1 rtr=none",
    "100200048001c001, 5002000480108001, 16/1 rtr=WRITE", // Offers Write and Read.
    "100200043fff3fff, 500200043fff3fff, 16/16 rtr=none"
  })
  void aResponderAnswersInTheRequestsOwnForm(String request, String reply, String settings) {
    rewrite("Req", request);

    ConnectionRecord active = pair.connect(AUTO_PORT);

    assertThat(sent.getLast()).isEqualTo(reply);
    assertThat(settings(active.peer())).isEqualTo("initiator=false crc=true " + settings);
  }

  @ParameterizedTest
  @CsvSource({
    "Req, 00030000,         FAILED RESET",
    "Rep, 40010201,         FAILED PROTOCOL_ERROR",
    "Rep, 5002000480108011, FAILED PROTOCOL_ERROR", // An ORD above our IRD.
    "Rep, 50020004c0100010, FAILED PROTOCOL_ERROR" // Only the empty Send.
  })
  void aFrameThatCannotBeUsedEndsTheHandshake(String key, String frame, String outcome) {
    rewrite(key, frame);

    assertThat(outcome(pair.connect(AUTO_PORT))).isEqualTo(outcome);
    pair.assertNothingHeld();
  }

  @ParameterizedTest
  @CsvSource({
    "CONN_RESET, ECONNRESET",
    "ARP_MISS, EHOSTUNREACH",
    "CONN_TIMEDOUT, ETIMEDOUT",
    "TCAM_FULL, ENOMEM",
    "GENERAL, EIO"
  })
  void aFailedOpenGivesItsErrnoAndFreesTheAtid(Cpl.Status status, String errno) {
    pair.ignored = HostMessage::hasActOpenReq;
    ConnectionRecord active = pair.connect(AUTO_PORT);

    pair.a.up(active.fields().getAtid(), DeviceMessage.newBuilder().setActOpenRpl(status));
    pair.run();

    assertThat(active.ending().error().metadata("errno")).isEqualTo(errno);
    pair.assertNothingHeld();
  }

  @Test
  void aPeerThatNeverRepliesIsAbortedAtTheDeadlineAndNotBefore() {
    ConnectionRecord active = pair.connect(MANUAL_PORT);

    pair.advance(Duration.ofSeconds(60).minusNanos(1));
    assertThat(outcome(active)).isEqualTo("CONNECTING");
    pair.advance(Duration.ofNanos(1));

    assertThat(outcome(active)).isEqualTo("FAILED TIMED_OUT");
    assertThat(active.trace().entries()).extracting(Trace.Entry::opcode).contains("ABORT_REQ");
    assertThat(outcome(active.peer())).isEqualTo("FAILED RESET");
    pair.assertNothingHeld();
  }

  @Test
  void aStreamThatBringsNoRequestIsAbortedAndLeavesNoRecord() {
    pair.ignored = HostMessage::hasTxData;
    ConnectionRecord active = pair.startConnect(AUTO_PORT, 600);

    pair.advance(Duration.ofSeconds(60));

    assertThat(pair.records()).containsExactly(active);
    assertThat(outcome(active)).isEqualTo("FAILED RESET");
    pair.assertNothingHeld();
  }

  @Test
  void anOrderlyCloseEndsTheSameInAnyOrderCrossingOrNot() {
    for (int seed = 0; seed < 60; seed++) {
      var closing = new SimulatedPair(Transport.IWARP, seed);
      ConnectionRecord active = closing.connect(AUTO_PORT);
      List<ConnectionRecord> ends = List.of(active, active.peer());

      ends.subList(seed % 3 / 2, Math.min(2, seed % 3 + 1)).forEach(e -> e.endpoint().disconnect());
      closing.run();

      assertThat(ends)
          .as("seed %d", seed)
          .allMatch(end -> outcome(end).equals("CLOSED DISCONNECTED"))
          .allMatch(end -> closing.qp(end).state == Qp.State.RESET);
      closing.assertNothingHeld();
    }
  }

  @Test
  void aCloseThatThePeerNeverAnswersBecomesAnAbort() {
    ConnectionRecord active = pair.connect(AUTO_PORT);
    pair.ignored = message -> message.hasCloseConReq() && message.getAdapterUid() == 2;

    active.endpoint().disconnect();
    pair.advance(Duration.ofSeconds(59));
    assertThat(outcome(active)).isEqualTo("DISCONNECTING");
    pair.advance(Duration.ofSeconds(1));

    assertThat(outcome(active)).isEqualTo("CLOSED TIMED_OUT");
    pair.assertNothingHeld();
  }

  @Test
  void aTerminateThatOvertakesTheHandOverStillClosesInOrder() {
    ConnectionRecord active = pair.startConnect(AUTO_PORT, 60);
    pair.runUntil(
        () -> active.trace().entries().stream().anyMatch(e -> e.opcode().equals("RDMA_INIT")));

    var terminate = RdmaTerminate.newBuilder().setDescription("no buffer");
    pair.inject(active, DeviceMessage.newBuilder().setRdmaTerminate(terminate));

    assertThat(outcome(active)).isEqualTo("CLOSED TERMINATED");
    assertThat(active.fields().getCloseMessage()).isEqualTo("The peer sent a Terminate: no buffer");
    assertThat(outcome(active.peer())).isEqualTo("CLOSED DISCONNECTED");
    pair.assertNothingHeld();
  }

  @ParameterizedTest
  @CsvSource({"CLOSE_REQUESTED, DISCONNECTED, DISCONNECTED", "WITHDRAWN, QP_WITHDRAWN, RESET"})
  void aQpsUserCanEndItsConnection(QpEvent.Kind kind, String here, String there) {
    ConnectionRecord active = pair.connect(AUTO_PORT);

    var event = QpEvent.newBuilder().setConnection(active.name()).setKind(kind);
    pair.inject(active, DeviceMessage.newBuilder().setQpEvent(event));

    assertThat(outcome(active)).isEqualTo("CLOSED " + here);
    assertThat(outcome(active.peer())).isEqualTo("CLOSED " + there);
    pair.assertNothingHeld();
  }

  /** Replaces what follows the key in the frames of one direction. */
  private void rewrite(String key, String hex) {
    pair.fakes.frames =
        whole -> {
          ByteString frameKey = whole.getFirst().substring(0, 16);
          sent.add(HexFormat.of().formatHex(whole.getFirst().substring(16).toByteArray()));
          return frameKey.toStringUtf8().contains(key)
              ? List.of(frameKey.concat(ByteString.fromHex(hex)))
              : whole;
        };
  }

  private String settings(ConnectionRecord record) {
    RdmaInit init = pair.qp(record).init;
    return "initiator=%s crc=%s %d/%d rtr=%s"
        .formatted(
            init.getInitiator(),
            init.getCrc(),
            init.getIrd(),
            init.getOrd(),
            init.getRtr().name().replace("RTR_UNSPECIFIED", "none"));
  }
}
