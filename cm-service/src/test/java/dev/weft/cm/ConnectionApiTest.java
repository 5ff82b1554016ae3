package dev.weft.cm;

import static com.google.protobuf.ByteString.copyFromUtf8;
import static com.google.rpc.Code.ALREADY_EXISTS;
import static com.google.rpc.Code.DEADLINE_EXCEEDED;
import static com.google.rpc.Code.FAILED_PRECONDITION;
import static com.google.rpc.Code.INVALID_ARGUMENT;
import static com.google.rpc.Code.NOT_FOUND;
import static com.google.rpc.Code.RESOURCE_EXHAUSTED;
import static dev.weft.api.v1.Connection.State.CLOSED;
import static dev.weft.api.v1.Connection.State.CONNECTING;
import static dev.weft.api.v1.Connection.State.ESTABLISHED;
import static dev.weft.api.v1.Connection.State.FAILED;
import static dev.weft.api.v1.Connection.State.REJECTED;
import static dev.weft.api.v1.Connection.State.REQUESTED;
import static dev.weft.cm.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.Duration;
import dev.weft.api.v1.AbortConnectionRequest;
import dev.weft.api.v1.AcceptConnectionRequest;
import dev.weft.api.v1.Connection;
import dev.weft.api.v1.GetListenerRequest;
import dev.weft.api.v1.ListConnectionsRequest;
import dev.weft.api.v1.ListListenersRequest;
import dev.weft.api.v1.Listener;
import dev.weft.api.v1.Model.Transport;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.RejectConnectionRequest;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Channels;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(
    value = Transport.class,
    names = {"IWARP", "INFINIBAND"})
class ConnectionApiTest extends ServiceFixture {
  @Parameter Transport transport;

  @BeforeEach
  void makeAdapters() {
    adapters(transport);
  }

  @Test
  void connectAnswersOnceBothEndsAreEstablishedAndCommitted() {
    Listener listener = listen(true);
    Connection active = connect(request().setPrivateData(copyFromUtf8("hello")));

    assertThat(savedStates(a)).containsExactly("ESTABLISHED");
    assertThat(savedStates(b)).containsExactly("ESTABLISHED");
    Connection passive = get(active.getPeerConnection());
    assertThat(List.of(active.getState(), passive.getState())).containsOnly(ESTABLISHED);
    assertThat(passive.getPeerConnection()).isEqualTo(active.getName());
    assertThat(passive.getPeerPrivateData()).isEqualTo(padded("hello", 56));
    assertThat(passive.getListener()).isEqualTo(listener.getName());
    assertThat(passive.getStid()).isEqualTo(64);
    assertThat(passive.getPeerPort()).isEqualTo(active.getLocalPort());
    assertThat(passive.getPeerAddress()).isEqualTo(active.getLocalAddress());
    assertThat(active.getAtid()).isEqualTo(0x10000);
    assertThat(tables(a).getAtids().getInUse()).isZero();
    assertThat(tables(a).getTids().getInUse()).isOne();
    assertThat(qps(a)).containsExactly(Qp.State.RTS);
    assertThat(qps(b)).containsExactly(Qp.State.RTS);
  }

  @Test
  void disconnectClosesBothEndsAndTheQpLastsUntilTheRecordIsDeleted() {
    listen(true);
    Connection active = connect(request());
    refused(FAILED_PRECONDITION, "WRONG_CONNECTION_STATE", () -> delete(active.getName(), false));

    assertThat(disconnect(active.getPeerConnection()).getState()).isEqualTo(CLOSED);

    assertThat(savedStates(a)).containsExactly("CLOSED");
    assertEnded(active.getName(), CLOSED, "DISCONNECTED");
    assertNoTids(a);
    assertNoTids(b);
    assertThat(qps(a)).containsExactly(isIb() ? Qp.State.ERR : Qp.State.RESET);
    assertThat(disconnect(active.getName()).getState()).isEqualTo(CLOSED);
    delete(active.getName(), false);
    assertThat(qps(a)).isEmpty();
    assertThat(qps(b)).hasSize(1);
    assertThat(savedStates(a)).isEmpty();
    refused(NOT_FOUND, "CONNECTION_NOT_FOUND", () -> get(active.getName()));
  }

  @Test
  void aRequestWaitsThroughBadAcceptsForAGoodOne() {
    listen(false);
    assertThat(connect(request().setId("c" + transport).setAsync(true)).getState())
        .isEqualTo(CONNECTING);
    var accept = AcceptConnectionRequest.newBuilder().setName(waitingRequest().getName());

    refused(FAILED_PRECONDITION, "QP_UNUSABLE", () -> accept(accept.clone().setQp("99")));
    refused(
        INVALID_ARGUMENT,
        "PRIVATE_DATA_TOO_LONG",
        () -> accept(accept.clone().setPrivateData(zeros(isIb() ? 197 : 509))));
    refused(FAILED_PRECONDITION, "WRONG_CONNECTION_STATE", () -> disconnect(accept.getName()));
    assertThat(get(accept.getName()).getState()).isEqualTo(REQUESTED);

    String qp = weft.with(_ -> b.newQp());
    assertThat(accept(accept.setQp(qp).setPrivateData(copyFromUtf8("yes"))).getQp()).isEqualTo(qp);
    assertThat(get("c" + transport).getState()).isEqualTo(ESTABLISHED);
    assertThat(get("c" + transport).getPeerPrivateData()).isEqualTo(padded("yes", 196));
    refused(FAILED_PRECONDITION, "WRONG_CONNECTION_STATE", () -> accept(accept));

    delete(accept.getName(), true);
    assertThat(qps(b)).as("the user's own QP stays").containsExactly(Qp.State.ERR);
    assertThat(get("c" + transport).getState()).isEqualTo(CLOSED);
  }

  @Test
  void aRejectGivesTheInitiatorItsReasonAndData() {
    listen(false);
    var refusal =
        CompletableFuture.supplyAsync(
            () -> refused(FAILED_PRECONDITION, "REJECTED", () -> connect(request())),
            Channels.VIRTUAL_THREADS);
    var reject = RejectConnectionRequest.newBuilder().setName(waitingRequest().getName());

    Connection passive =
        weft.api().rejectConnection(reject.setPrivateData(copyFromUtf8("no")).build());

    ApiException error = refusal.join();
    assertThat(passive.getState()).isEqualTo(REJECTED);
    assertThat(error.metadata("errno")).isEqualTo("ECONNREFUSED");
    assertThat(error.metadata("rejectCode")).isEqualTo(isIb() ? "28" : "");
    assertThat(Base64.getDecoder().decode(error.metadata("privateData")))
        .isEqualTo(padded("no", 148).toByteArray());
    assertThat(error.metadata("connection")).isEqualTo(passive.getPeerConnection());
    assertThat(get(passive.getPeerConnection()).getQp()).isEmpty();
    assertThat(qps(a)).isEmpty();
    assertNoTids(a);
  }

  @Test
  void aConnectThatFailsKeepsItsRecordButNotItsQp() {
    ApiException error = refused(FAILED_PRECONDITION, "NO_LISTENER", () -> connect(request()));
    assertThat(error.getMessage()).contains("Nothing listens on 10.0.0.", ":7471");
    assertThat(error.metadata("rejectCode")).isEqualTo(isIb() ? "8" : "");
    assertEnded(error.metadata("connection"), REJECTED, "NO_LISTENER");

    error =
        refused(
            FAILED_PRECONDITION,
            "UNREACHABLE",
            () -> connect(request().setPeerAddress("10.9.9.9")));
    assertThat(error.metadata("errno")).isEqualTo("EHOSTUNREACH");

    listen(false);
    var brief = Duration.newBuilder().setNanos(50_000_000);
    error = refused(DEADLINE_EXCEEDED, "TIMED_OUT", () -> connect(request().setTimeout(brief)));
    assertEnded(error.metadata("connection"), FAILED, "TIMED_OUT");
    assertThat(savedStates(a)).containsExactlyInAnyOrder("REJECTED", "FAILED", "FAILED");
    assertThat(qps(a)).isEmpty();
    eventually(() -> assertNoTids(b));
  }

  @Test
  void badInputLeavesNothing() {
    double adapterErrors = ended("ADAPTER_ERROR");
    listen(true);
    var other = weft.addAdapter(isIb() ? Transport.IWARP : Transport.INFINIBAND, "w1").entry;
    var far =
        FakeAdapters.entry(1_000 + a.entry.getUid(), "far" + transport, transport, "w1").toBuilder()
            .setFabricUid(99)
            .build();
    weft.addAdapter(far);

    refused(NOT_FOUND, "ADAPTER_NOT_FOUND", () -> connect(request().setPeer("nobody")));
    refused(
        INVALID_ARGUMENT, "TRANSPORT_MISMATCH", () -> connect(request().setPeer(other.getName())));
    refused(INVALID_ARGUMENT, "FABRIC_MISMATCH", () -> connect(request().setPeer(far.getName())));
    refused(INVALID_ARGUMENT, "INVALID_ADDRESS", () -> connect(request().setPeerAddress("host")));
    refused(INVALID_ARGUMENT, "INVALID_ID", () -> connect(request().setId("a/b")));
    refused(INVALID_ARGUMENT, "INVALID_NAME", () -> connect(request().setQp("adapters/z/qps/1")));
    for (long seconds : new long[] {-1, 0, 3_601}) {
      var timeout = Duration.newBuilder().setSeconds(seconds);
      refused(INVALID_ARGUMENT, "INVALID_FIELD", () -> connect(request().setTimeout(timeout)));
    }
    int limit = isIb() ? 56 : 508;
    refused(
        INVALID_ARGUMENT,
        "PRIVATE_DATA_TOO_LONG",
        () -> connect(request().setPrivateData(zeros(limit + 1))));
    refused(FAILED_PRECONDITION, "QP_UNUSABLE", () -> connect(request().setQp("99")));
    refused(FAILED_PRECONDITION, "QP_UNUSABLE", () -> connect(request().setQp("9").setAsync(true)));

    assertThat(connections(a)).isEmpty();
    assertThat(savedStates(a)).isEmpty();
    assertThat(qps(a)).isEmpty();
    assertNoTids(a);
    connect(request().setId("d" + transport).setPrivateData(zeros(limit)));
    refused(ALREADY_EXISTS, "CONNECTION_EXISTS", () -> connect(request().setId("d" + transport)));
    assertThat(ended("ADAPTER_ERROR")).isEqualTo(adapterErrors);
  }

  @Test
  void concurrentConnectsFillTheTidTableAndNoMore() {
    listen(true);
    for (int round = 0; round < 2; round++) {
      IntStream.range(0, 32)
          .mapToObj(
              _ ->
                  CompletableFuture.supplyAsync(() -> connect(request()), Channels.VIRTUAL_THREADS))
          .toList()
          .forEach(CompletableFuture::join);
    }

    ApiException error = refused(RESOURCE_EXHAUSTED, "TID_TABLE_FULL", () -> connect(request()));

    assertThat(error.metadata("errno")).isEqualTo("ENOMEM");
    assertThat(qps(a)).hasSize(64);
    List<Connection> all = new ArrayList<>();
    var page = ListConnectionsRequest.newBuilder().setAdapter(a.entry.getName()).setPageSize(10);
    do {
      var answer = weft.api().listConnections(page.build());
      all.addAll(answer.getConnectionsList());
      page.setPageToken(answer.getNextPageToken());
    } while (!page.getPageToken().isEmpty());
    assertThat(all).extracting(Connection::getTid).doesNotHaveDuplicates().hasSize(64);
    assertThat(all)
        .allSatisfy(
            c -> assertThat(get(c.getPeerConnection()).getPeerPort()).isEqualTo(c.getLocalPort()));
  }

  @Test
  void listenersTakePortsAndStids() {
    Listener first = listen(true);
    refused(ALREADY_EXISTS, "PORT_IN_USE", () -> listen(true));
    List<Listener> more =
        IntStream.range(0, 3)
            .mapToObj(_ -> weft.api().createListener(listener().setPort(0).build()))
            .toList();
    assertThat(more).extracting(Listener::getStid).containsExactly(65, 66, 67);
    assertThat(more).extracting(Listener::getPort).doesNotHaveDuplicates().doesNotContain(0);
    refused(
        RESOURCE_EXHAUSTED,
        "STID_TABLE_FULL",
        () -> weft.api().createListener(listener().setPort(1).build()));

    delete(first);

    var get = GetListenerRequest.newBuilder().setName(first.getName()).build();
    refused(NOT_FOUND, "LISTENER_NOT_FOUND", () -> weft.api().getListener(get));
    var list = ListListenersRequest.newBuilder().setAdapter(b.entry.getName()).build();
    assertThat(weft.api().listListeners(list).getListenersList()).hasSameElementsAs(more);
    assertThat(listen(true).getStid()).isEqualTo(first.getStid());
  }

  @Test
  void aFullBacklogAndADeletedListenerReject() {
    Listener listener = weft.api().createListener(listener().setBacklog(1).build());
    Connection first = connect(request().setAsync(true));
    Connection waiting = waitingRequest();

    ApiException error = refused(FAILED_PRECONDITION, "REJECTED", () -> connect(request()));
    assertThat(error.metadata("rejectCode")).isEqualTo(isIb() ? "3" : "");
    assertThat(connections(b)).hasSize(1);

    delete(listener);
    eventually(() -> assertEnded(waiting.getName(), REJECTED, "NO_LISTENER"));
    eventually(() -> assertThat(get(first.getName()).getState()).isEqualTo(REJECTED));
  }

  @Test
  void anAdapterConnectsToItselfAndAnAbortEndsBothEnds() {
    a = b;
    listen(true);
    Connection active = connect(request());
    assertThat(tables(b).getTids().getInUse()).isEqualTo(2);

    var abort = AbortConnectionRequest.newBuilder().setName(active.getName()).build();
    assertThat(weft.api().abortConnection(abort).getCloseReason()).isEqualTo("ABORTED");

    assertEnded(active.getPeerConnection(), CLOSED, isIb() ? "DISCONNECTED" : "RESET");
    assertThat(qps(b)).containsExactly(Qp.State.ERR, Qp.State.ERR);
    assertNoTids(b);
    assertThat(ended("ABORTED")).isPositive();
  }

  private Connection accept(AcceptConnectionRequest.Builder request) {
    return weft.api().acceptConnection(request.build());
  }

  private boolean isIb() {
    return transport == Transport.INFINIBAND;
  }

  private ByteString padded(String text, int ibLength) {
    return copyFromUtf8(text).concat(zeros(isIb() ? ibLength - text.length() : 0));
  }

  private static ByteString zeros(int count) {
    return ByteString.copyFrom(new byte[count]);
  }
}
