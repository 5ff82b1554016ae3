package dev.weft.it.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.CreateConnectionRequest;
import dev.weft.api.v1.CreateListenerRequest;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.Sge;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.device.worker.AdapterModel;
import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Faults that seeds have found, played by hand, since a seed's run changes with the code. */
class ScriptedRunTest {
  private Scenario scenario;
  private Clock clock;
  private Trace trace;
  private Network network;
  @AutoClose private Host a;
  @AutoClose private Host b;

  @Test
  void aTidWriteWhoseRequesterVanishesAfterAskingGivesItsFlowBack() {
    start(Scenario::favoursTidRdma);
    var pair = new Pair(scenario, clock, trace, Qp.Type.RC, a, b);
    pair.wire();
    pair.active.post(pair.active.workload.opening());
    clock.run(Clock.SECOND);

    Sge target = b.fresh(Host.MAX_BULK, Host.PAGE);
    var write =
        SendWr.newBuilder()
            .setWrId(2)
            .setOpcode(SendWr.Opcode.RDMA_WRITE)
            .addSges(Host.part(a.source, 0, Host.MAX_BULK))
            .setRemoteAddress(target.getAddress())
            .setRkey(target.getLkey());
    pair.active.post(new Request(write.build(), Request.Mistake.NONE));
    a.step();
    pair.active.destroy();
    clock.run(Clock.MILLI);
    assertThat(b.tidRdma().getFlowsInUse()).isEqualTo(1);

    clock.run(120 * Clock.SECOND);
    assertThat(b.tidRdma().getFlowsInUse()).isZero();
    assertThat(pair.passive.qp.state()).isEqualTo(Qp.State.ERR);
  }

  @Test
  void aStreamThatSendsOnAPathWithNoMtuTimesOut() {
    start(drawn -> drawn.is(AdapterModel.IWARP));
    var manager = new Manager(scenario, clock, trace, List.of(a, b));
    clock.run(Clock.SECOND);
    var _ = manager.call().listen(b.entry, CreateListenerRequest.newBuilder().setPort(1).build());
    clock.run(Clock.SECOND);
    ConnectionRecord active =
        manager.connect(a, b, CreateConnectionRequest.newBuilder().setPort(1)).orElseThrow();
    clock.run(Clock.SECOND);
    ConnectionRecord passive = active.peer();

    network.forgetAdapters();
    manager.call();
    passive
        .endpoint()
        .accept(
            "",
            new byte[1],
            error -> {
              throw error;
            });
    clock.run(120 * Clock.SECOND);

    assertThat(passive.fields().getCloseReason()).isEqualTo("TIMED_OUT");
  }

  /** Takes the first seed that suits. */
  private void start(Predicate<Scenario> suits) {
    for (long seed = 0; a == null; seed++) {
      scenario = new Scenario(seed);
      if (suits.test(scenario)) {
        clock = new Clock(scenario.random);
        trace = new Trace(clock, scenario, null);
        network = new Network(scenario, clock, trace);
        a = new Host(1, "a", scenario, clock, network, trace);
        b = new Host(2, "b", scenario, clock, network, trace);
      }
    }
  }
}
