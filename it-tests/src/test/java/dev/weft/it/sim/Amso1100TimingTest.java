package dev.weft.it.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import dev.weft.api.v1.CreateCqRequest;
import dev.weft.api.v1.CreateMrRequest;
import dev.weft.api.v1.Fault;
import dev.weft.device.amso1100.Amso1100Engine;
import dev.weft.device.amso1100.Driver;
import dev.weft.device.amso1100.Ethernet;
import dev.weft.device.worker.AdapterModel;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What an Ammasso does in its own time, on a simulated clock. */
class Amso1100TimingTest {
  private final Scenario scenario =
      LongStream.iterate(0, seed -> seed + 1)
          .mapToObj(Scenario::new)
          .filter(drawn -> drawn.is(AdapterModel.AMSO1100))
          .findFirst()
          .orElseThrow();
  private final Clock clock = new Clock(scenario.random);
  private final Trace trace = new Trace(clock, scenario, null);
  private final Host host =
      new Host(1, "a", scenario, clock, new Network(scenario, clock, trace), trace);
  private final Driver driver = ((Amso1100Engine) host.engine).driver();

  @AfterEach
  void close() {
    host.close();
  }

  @Test
  void aRingThatStandsStillFillsUpAndIsClearedAfterSixSeconds() {
    Ethernet ethernet = driver.claimedEthernet();
    List<ByteString> frames = Collections.nCopies(340, ByteString.copyFrom(new byte[60]));
    pause();
    assertThatThrownBy(() -> ethernet.send(frames, 0))
        .hasMessageContaining("frames[322]: The transmit ring is full");

    clock.run(6 * Clock.SECOND - 1);
    assertThat(ethernet.view().getTransmitTimeouts()).isZero();
    clock.run(1);
    assertThat(ethernet.view().getTransmitTimeouts()).isOne();
    assertThat(ethernet.view().getTransmit().getDropped()).isEqualTo(340 - 18);

    ethernet.send(frames.subList(0, 1), 0);
    host.engine.onFaults(List.of());
    clock.run(Clock.SECOND);
    assertThat(ethernet.view().getTransmit().getPackets()).isOne();
  }

  @Test
  void aRequestThatIsNeverAnsweredFailsAfterSixtySecondsAndNotBefore() {
    pause();
    CompletableFuture<Boolean> call =
        host.verbs.hooks().carry(CreateCqRequest.getDefaultInstance(), () -> true);

    clock.run(60 * Clock.SECOND - 1);
    assertThat(call).isNotDone();
    clock.run(1);
    assertThatThrownBy(() -> call.getNow(false)).hasMessageContaining("did not answer CQ_CREATE");
  }

  @Test
  void theLargestRegionLeavesTheLoopToOthersWhileItsPagesAreSent() {
    var largest = CreateMrRequest.newBuilder().setLength(0xFFFF_FFFFL).build();
    CompletableFuture<Boolean> call = host.verbs.hooks().carry(largest, () -> true);
    CompletableFuture<Boolean> doneAtAnothersTurn =
        CompletableFuture.supplyAsync(call::isDone, host.shard.loop());

    clock.run(Clock.MILLI);

    assertThat(doneAtAnothersTurn).isCompletedWithValue(false);
    assertThat(call).isCompletedWithValue(true);
  }

  private void pause() {
    Fault.Builder fault = Fault.newBuilder();
    var _ = fault.getFirmwarePauseBuilder();
    host.engine.onFaults(List.of(fault.build()));
  }
}
