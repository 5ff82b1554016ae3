package dev.weft.cm;

import static com.google.rpc.Code.FAILED_PRECONDITION;
import static com.google.rpc.Code.NOT_FOUND;
import static com.google.rpc.Code.UNAVAILABLE;
import static dev.weft.api.v1.Connection.State.CLOSED;
import static dev.weft.api.v1.Connection.State.ESTABLISHED;
import static dev.weft.api.v1.Connection.State.FAILED;
import static dev.weft.cm.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.Connection;
import dev.weft.api.v1.GetListenerRequest;
import dev.weft.api.v1.IbOutcome;
import dev.weft.api.v1.IbParameters;
import dev.weft.api.v1.Listener;
import dev.weft.api.v1.Model.Transport;
import dev.weft.api.v1.Qp;
import dev.weft.kit.rpc.Channels;
import dev.weft.testkit.TestDatabase;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(
    value = Transport.class,
    names = {"IWARP", "INFINIBAND"})
class RecoveryTest extends ServiceFixture {
  @Parameter Transport transport;

  @BeforeEach
  void makeAdapters() {
    adapters(transport);
  }

  @Test
  void aRestartedServiceAdoptsWhatWasEstablishedAndEndsTheRest() {
    Listener listener = listen(true);
    Connection closed = disconnect(connect(request()).getName());
    Connection active = withKey("k" + transport).createConnection(request().build());
    Connection passive = get(active.getPeerConnection());
    var _ = weft.api().createListener(listener().setPort(1).build());
    Connection pending = connect(request().setPort(1).setAsync(true));
    Connection waiting = waitingRequest();

    weft.stopCm();
    weft.startCm();

    assertThat(get(active.getName())).isEqualTo(active);
    assertThat(get(passive.getName())).isEqualTo(passive);
    Connection later = get(closed.getName());
    assertThat(later.toBuilder().clearIb().clearCmEvents().build())
        .isEqualTo(closed.toBuilder().clearIb().clearCmEvents().build());
    assertThat(later.getCmEventsList()).containsAll(closed.getCmEventsList());
    assertThat(later.getCmEventsList().getLast().getType().name())
        .isEqualTo(transport == Transport.IWARP ? "DISCONNECTED" : "TIMEWAIT_EXIT");
    assertThat(getListener(listener)).isEqualTo(listener);
    assertThat(withKey("k" + transport).createConnection(request().build())).isEqualTo(active);
    assertEnded(pending.getName(), FAILED, "INTERRUPTED");
    assertEnded(waiting.getName(), FAILED, "INTERRUPTED");
    assertThat(tables(a).getTids().getInUse()).isOne();
    assertThat(tables(b).getStids().getInUse()).isEqualTo(2);

    assertThat(disconnect(active.getName()).getCloseReason()).isEqualTo("DISCONNECTED");
    assertEnded(passive.getName(), CLOSED, "DISCONNECTED");
    assertNoTids(a);
    assertNoTids(b);
    assertThat(qps(a)).hasSize(2);
    assertThat(connect(request()).getState()).isEqualTo(ESTABLISHED);
  }

  @Test
  void aRestartChangesNothingInAConnectionThatIsOver() {
    listen(true);
    Connection closed = disconnect(connect(request()).getName());
    List<String> ends = List.of(closed.getName(), closed.getPeerConnection());
    eventually(
        () ->
            assertThat(ends)
                .noneMatch(name -> get(name).getIb().getState() == IbOutcome.State.TIMEWAIT));
    List<Connection> before = ends.stream().map(this::get).toList();

    weft.stopCm();
    weft.startCm();

    assertThat(ends.stream().map(this::get).toList()).isEqualTo(before);
  }

  @Test
  void whatWasNeverCommittedIsUndone() {
    listen(true);
    Connection active = connect(request());

    weft.stopCm();
    TestDatabase.query(
        weft.jdbcUrl,
        "delete from cm.connections where name = '%s'; delete from cm.listeners"
            .formatted(active.getName()));
    weft.startCm();

    assertEnded(active.getPeerConnection(), CLOSED, "PEER_LOST");
    eventually(
        () -> {
          assertNoTids(a);
          assertNoTids(b);
          assertThat(qps(a)).isEmpty();
          assertThat(qps(b)).containsExactly(Qp.State.ERR);
          assertThat(heldListeners()).isEmpty();
        });
  }

  @Test
  void aRestartedWorkerLosesItsConnectionsAndListensAgain() {
    Listener gap = weft.api().createListener(listener().setPort(1).build());
    Listener listener = listen(true);
    delete(gap);
    Connection active = connect(request());

    weft.killWorker("w2");
    weft.startWorker("w2");

    assertThat(tables(b).getStids().getInUse()).as("a call waits for the stream").isOne();
    assertEnded(active.getPeerConnection(), CLOSED, "WORKER_RESTARTED");
    eventually(() -> assertEnded(active.getName(), CLOSED, "PEER_LOST"));
    assertNoTids(a);
    assertThat(qps(a)).containsExactly(Qp.State.ERR);
    eventually(() -> assertThat(heldListeners()).isEqualTo(Map.of(PORT, listener.getStid())));
    assertThat(connect(request()).getState()).isEqualTo(ESTABLISHED);
  }

  @Test
  void aConnectThatBeatsARestartedWorkersListenerIsUnavailableAndNotRefused() {
    listen(true);
    weft.killWorker("w2");
    weft.with(_ -> b.slowToListen = true);
    weft.startWorker("w2");

    refused(UNAVAILABLE, "INTERRUPTED", () -> connect(request()));
    refused(FAILED_PRECONDITION, "NO_LISTENER", () -> connect(request().setPort(PORT + 1)));
    if (transport == Transport.INFINIBAND) { // UD has ports of its own.
      var lookUp = request().setIb(IbParameters.newBuilder().setQpType(Qp.Type.UD));
      refused(FAILED_PRECONDITION, "NO_LISTENER", () -> connect(lookUp));
    }

    weft.with(
        _ -> {
          b.catchUp();
          return null;
        });
    assertThat(connect(request()).getState()).isEqualTo(ESTABLISHED);

    weft.with(_ -> b.listeners.remove(PORT)); // An outage that is over explains nothing.
    refused(FAILED_PRECONDITION, "NO_LISTENER", () -> connect(request()));
  }

  @Test
  void aSilentWorkersConnectionsEndAndItIsToldSoWhenItReturns() {
    listen(true);
    Connection active = connect(request());

    weft.stopWorker("w2");

    eventually(() -> assertEnded(active.getPeerConnection(), CLOSED, "WORKER_LOST"));
    eventually(() -> assertEnded(active.getName(), CLOSED, "PEER_LOST"));
    assertThat(qps(a)).containsExactly(Qp.State.ERR);

    weft.startWorker("w2");

    eventually(() -> assertThat(qps(b)).containsExactly(Qp.State.ERR));
    assertNoTids(b);
    assertThat(connect(request()).getState()).isEqualTo(ESTABLISHED);
  }

  @Test
  void aConnectThatFailedCanBeRepeatedUnderItsId() {
    var request = request().setId("again" + transport);
    refused(FAILED_PRECONDITION, "NO_LISTENER", () -> connect(request));
    listen(true);

    Connection made = connect(request);

    assertThat(made.getState()).isEqualTo(ESTABLISHED);
    assertThat(savedStates(a)).containsExactly("ESTABLISHED");
    assertThat(qps(a)).containsExactly(Qp.State.RTS);
  }

  @Test
  void aListenersWorkerThatHasLostPostgresMakesAConnectUnavailableAndNotRejected() {
    var request = request().setId("outage" + transport);
    listen(true);
    weft.with(_ -> b.databaseAway = true);

    refused(UNAVAILABLE, "INTERRUPTED", () -> connect(request));

    weft.with(_ -> b.databaseAway = false);
    assertThat(connect(request).getState()).isEqualTo(ESTABLISHED);
    assertThat(qps(a)).containsExactly(Qp.State.RTS);
  }

  @Test
  void aWorkerThatDiesWhileTheFabricServiceIsAwayIsLostToo() {
    listen(true);
    Connection active = connect(request());

    weft.stopDirectory();
    weft.killWorker("w2");

    eventually(() -> assertEnded(active.getPeerConnection(), CLOSED, "WORKER_LOST"));
    eventually(() -> assertEnded(active.getName(), CLOSED, "PEER_LOST"));
    weft.startDirectory();
    weft.startWorker("w2");
    eventually(weft::checkReady);
  }

  @Test
  void withoutAStreamOnlyReadsAndDeletesWork() {
    Listener listener = listen(true);
    Connection kept = connect(request());
    Connection doomed = connect(request());
    var _ = weft.api().createListener(listener().setPort(1).build());
    var cutOff =
        CompletableFuture.runAsync(
            () ->
                refused(
                    UNAVAILABLE,
                    "INTERRUPTED",
                    () ->
                        connect(
                            request()
                                .setAdapter(b.entry.getName())
                                .setPeer(b.entry.getName())
                                .setPort(1))),
            Channels.VIRTUAL_THREADS);
    waitingRequest();

    weft.stopWorker("w2");

    cutOff.join();
    refused(UNAVAILABLE, "WORKER_ABSENT", () -> tables(b));
    refused(UNAVAILABLE, "WORKER_ABSENT", () -> connect(request()));
    refused(UNAVAILABLE, "WORKER_ABSENT", () -> disconnect(kept.getPeerConnection()));
    weft.checkReady();
    delete(listener);
    delete(doomed.getPeerConnection(), true);
    assertEnded(doomed.getName(), CLOSED, "PEER_LOST");

    weft.startWorker("w2");

    eventually(() -> assertThat(qps(b)).containsExactly(Qp.State.RTS));
    eventually(() -> assertThat(heldListeners()).containsOnlyKeys(1));
    assertThat(disconnect(kept.getPeerConnection()).getCloseReason()).isEqualTo("DISCONNECTED");
    assertNoTids(b);
  }

  @Test
  void aDeletedAdapterTakesItsRecordsAndClosesItsPeers() {
    double before = ended("ADAPTER_DELETED");
    Listener listener = listen(true);
    Connection active = connect(request());

    weft.removeAdapter(b);

    assertGoneWithItsAdapter(listener, active);
    assertThat(ended("ADAPTER_DELETED")).isEqualTo(before + 1);
  }

  @Test
  void soDoesOneThatWasDeletedWhileTheServiceWasDown() {
    Listener listener = listen(true);
    Connection active = connect(request());

    weft.stopCm();
    weft.removeAdapter(b);
    weft.startCm();

    assertGoneWithItsAdapter(listener, active);
  }

  private void assertGoneWithItsAdapter(Listener listener, Connection active) {
    refused(NOT_FOUND, "LISTENER_NOT_FOUND", () -> getListener(listener));
    refused(NOT_FOUND, "CONNECTION_NOT_FOUND", () -> get(active.getPeerConnection()));
    String rows = "select name from cm.listeners where adapter_uid = " + b.entry.getUid();
    eventually(
        () -> {
          assertEnded(active.getName(), CLOSED, "PEER_LOST");
          assertNoTids(a);
          assertThat(qps(a)).containsExactly(Qp.State.ERR);
          assertThat(savedStates(b)).isEmpty();
          assertThat(TestDatabase.query(weft.jdbcUrl, rows)).isEmpty();
        });
  }

  private Listener getListener(Listener listener) {
    return weft.api()
        .getListener(GetListenerRequest.newBuilder().setName(listener.getName()).build());
  }

  private Map<Integer, Integer> heldListeners() {
    return weft.with(_ -> Map.copyOf(b.listeners));
  }
}
