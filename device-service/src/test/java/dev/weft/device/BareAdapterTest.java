package dev.weft.device;

import static dev.weft.device.Work.recv;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.AsyncEvent;
import dev.weft.api.v1.CreateQpRequest;
import dev.weft.api.v1.CreateSrqRequest;
import dev.weft.api.v1.Qp;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.memory.RegionFiles;
import dev.weft.device.meters.ModelMeters;
import dev.weft.device.verbs.Commons;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.SharedReceiveQueue;
import dev.weft.device.verbs.Verbs;
import dev.weft.device.worker.AdapterModel;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.limit.Budget;
import dev.weft.kit.limit.Share;
import dev.weft.testkit.TestDatabase;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One adapter with no engine: its events, and the bounds that keep it from filling the heap. */
class BareAdapterTest {
  private final String database = TestDatabase.create();
  @AutoClose private final ServiceKit kit = new ServiceKit("device", database);
  @AutoClose private final EventLoop loop = new EventLoop("bounds");
  private final Budget budget = new Budget(Share.QUEUED, 100_000);
  private Verbs verbs;

  @BeforeEach
  void makeAdapter(@TempDir Path folder) {
    kit.events().open("workers/w");
    var entry =
        AdapterEntry.newBuilder().setName("adapters/a").setModel(AdapterModel.IB.describe());
    var commons =
        new Commons(
            kit.journal(),
            kit.events()::row,
            new RegionFiles(folder, 0, () -> 0),
            new Budget(Share.STORED, Long.MAX_VALUE),
            budget,
            new Random());
    verbs = new Verbs(entry.build(), loop, commons, new ModelMeters(kit.meters(), "ib"));
    loop.await(verbs::initialize);
  }

  @Test
  void unpolledCompletionsCountUntilTheyArePolled() {
    QueuePair qp = loop.call(() -> verbs.createQp(CreateQpRequest.getDefaultInstance()));
    Runnable post = () -> qp.post(qp.receives(), qp.prepare(recv(1)));
    loop.await(() -> qp.fail("So that each receive completes."));

    assertThatThrownBy(() -> loop.await(() -> repeat(1_000, post)))
        .hasMessageContaining("queued work and unpolled completions");

    loop.await(() -> qp.receives().cq().poll(1, new CompletableFuture<>()));
    loop.await(post);
  }

  @Test
  void whateverBecomesOfWorkItsShareIsGivenBack() {
    for (long seed = 0; seed < 20; seed++) {
      var random = new Random(seed);
      loop.await(() -> churn(random));
      assertThat(budget.usedBytes()).as("seed %d", seed).isZero();
    }
  }

  @Test
  void eventsThatPostgresCannotTakeAreCountedAndNotKept() throws Exception {
    Runnable raise = () -> verbs.events().raise(AsyncEvent.Type.QP_FATAL, "adapters/a/qps/2", "");
    loop.call(verbs.ledger()::commit).await();
    try (var connection = DriverManager.getConnection(database);
        var statement = connection.createStatement()) {
      connection.setAutoCommit(false);
      statement.execute("lock table device.events");
      loop.await(raise);
      String waiting = "select count(*) from pg_locks where not granted";
      Rig.waitFor(() -> !TestDatabase.query(database, waiting).equals(List.of("0")));
      repeat(120, () -> loop.await(() -> repeat(100, raise)));
      assertThat(kit.meters().get("weft.journal.queued").gauge().value()).isZero();
    }

    String lost = "select attributes ->> 'count' from device.events where type = 'EVENTS_LOST'";
    Rig.waitFor(() -> TestDatabase.query(database, lost).equals(List.of("2000")));
    assertThat(loop.call(verbs.events()::recent)).hasSize(1_000);
  }

  @Test
  void aPortThatGetsItsLidAndComesUpSaysBoth() {
    var down = AdapterEntry.Port.newBuilder().setNumber(2).build();
    var up = down.toBuilder().setLid(9).setActive(true).build();

    loop.await(
        () ->
            List.of(List.of(down), List.of(up), List.<AdapterEntry.Port>of())
                .forEach(verbs.events()::follow));

    assertThat(loop.call(verbs.events()::recent))
        .extracting(event -> event.getType() + " " + event.getPort())
        .containsExactly("LID_CHANGE 2", "PORT_ACTIVE 2", "PORT_ERR 2");
  }

  private void churn(Random random) {
    SharedReceiveQueue srq = verbs.createSrq(CreateSrqRequest.getDefaultInstance());
    QueuePair own = verbs.createQp(CreateQpRequest.getDefaultInstance());
    QueuePair sharing =
        verbs.createQp(CreateQpRequest.newBuilder().setSrq(srq.view().getName()).build());
    for (int step = 0; step < 300; step++) {
      QueuePair qp = random.nextBoolean() ? own : sharing;
      var wr = recv(step).toBuilder().setTimes(random.nextInt(3)).build();
      switch (random.nextInt(8)) {
        case 0, 1 -> own.post(own.receives(), own.prepare(wr));
        case 2, 3 -> srq.post(wr);
        case 4 -> {
          if (qp.state() != Qp.State.ERR && qp.nextReceive() != null && random.nextBoolean()) {
            qp.receives().succeed(0);
          }
        }
        case 5 -> qp.fail("By chance.");
        case 6 -> qp.reset();
        default -> qp.receives().cq().poll(2, new CompletableFuture<>());
      }
    }
    verbs.deleteQp(own, true);
    verbs.deleteSrq(srq, true);
  }

  private static void repeat(int times, Runnable step) {
    for (int i = 0; i < times; i++) {
      step.run();
    }
  }
}
