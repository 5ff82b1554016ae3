package dev.weft.cm;

import static dev.weft.cm.Deployment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.google.rpc.Code;
import dev.weft.api.v1.Connection;
import dev.weft.api.v1.ConnectionServiceGrpc.ConnectionServiceBlockingStub;
import dev.weft.api.v1.CreateConnectionRequest;
import dev.weft.api.v1.CreateListenerRequest;
import dev.weft.api.v1.DeleteConnectionRequest;
import dev.weft.api.v1.DeleteListenerRequest;
import dev.weft.api.v1.DisconnectConnectionRequest;
import dev.weft.api.v1.GetConnectionRequest;
import dev.weft.api.v1.GetTidTablesRequest;
import dev.weft.api.v1.ListConnectionsRequest;
import dev.weft.api.v1.Listener;
import dev.weft.api.v1.Model.Transport;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.TidTables;
import dev.weft.cm.FakeAdapters.Adapter;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.IdempotencyKeys;
import dev.weft.testkit.TestDatabase;
import io.grpc.Metadata;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.MetadataUtils;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;

/** One deployment for a class of tests, and two fresh adapters, on different workers, for each. */
abstract class ServiceFixture {
  static final int PORT = 7471;
  static Deployment weft;

  Adapter a;
  Adapter b;

  @BeforeAll
  static void deploy() {
    weft = new Deployment();
  }

  @AfterAll
  static void stop() {
    weft.close();
  }

  @AfterEach
  void keptToTheProtocol() {
    assertThat(weft.<List<String>>with(all -> List.copyOf(all.violations))).isEmpty();
  }

  void adapters(Transport transport) {
    a = weft.addAdapter(transport, "w1");
    b = weft.addAdapter(transport, "w2");
  }

  CreateListenerRequest.Builder listener() {
    return CreateListenerRequest.newBuilder().setAdapter(b.entry.getName()).setPort(PORT);
  }

  Listener listen(boolean autoAccept) {
    return weft.api().createListener(listener().setAutoAccept(autoAccept).build());
  }

  CreateConnectionRequest.Builder request() {
    return CreateConnectionRequest.newBuilder()
        .setAdapter(a.entry.getName())
        .setPeer(b.entry.getName())
        .setPort(PORT);
  }

  Connection connect(CreateConnectionRequest.Builder request) {
    return weft.api().createConnection(request.build());
  }

  Connection get(String name) {
    return weft.api().getConnection(GetConnectionRequest.newBuilder().setName(name).build());
  }

  Connection disconnect(String name) {
    var request = DisconnectConnectionRequest.newBuilder().setName(name);
    return weft.api().disconnectConnection(request.build());
  }

  void delete(String name, boolean force) {
    var request = DeleteConnectionRequest.newBuilder().setName(name).setForce(force);
    var _ = weft.api().deleteConnection(request.build());
  }

  void delete(Listener listener) {
    var request = DeleteListenerRequest.newBuilder().setName(listener.getName());
    var _ = weft.api().deleteListener(request.build());
  }

  List<Connection> connections(Adapter adapter) {
    var request = ListConnectionsRequest.newBuilder().setAdapter(adapter.entry.getName());
    return weft.api().listConnections(request.build()).getConnectionsList();
  }

  /** Waits for the one request that b has. */
  Connection waitingRequest() {
    var request =
        ListConnectionsRequest.newBuilder()
            .setAdapter(b.entry.getName())
            .setState(Connection.State.REQUESTED)
            .build();
    eventually(
        () -> assertThat(weft.api().listConnections(request).getConnectionsList()).hasSize(1));
    return weft.api().listConnections(request).getConnections(0);
  }

  TidTables tables(Adapter adapter) {
    String name = adapter.entry.getName() + "/tidTables";
    return weft.api().getTidTables(GetTidTablesRequest.newBuilder().setName(name).build());
  }

  List<Qp.State> qps(Adapter adapter) {
    return weft.with(_ -> adapter.qps.values().stream().map(qp -> qp.state).toList());
  }

  void assertNoTids(Adapter adapter) {
    assertThat(tables(adapter).getTids().getInUse()).isZero();
    assertThat(tables(adapter).getAtids().getInUse()).isZero();
    assertThat(weft.<Integer>with(_ -> adapter.streams.size())).isZero();
  }

  void assertEnded(String name, Connection.State state, String reason) {
    Connection connection = get(name);
    assertThat(connection.getState() + " " + connection.getCloseReason())
        .isEqualTo(state + " " + reason);
  }

  static double ended(String reason) {
    var counter =
        weft.kit().meters().find("weft.cm.connections.ended").tag("reason", reason).counter();
    return counter == null ? 0 : counter.count();
  }

  List<String> savedStates(Adapter adapter) {
    return TestDatabase.query(
        weft.jdbcUrl,
        "select state from cm.connections where adapter_uid = " + adapter.entry.getUid());
  }

  static ConnectionServiceBlockingStub withKey(String key) {
    var headers = new Metadata();
    headers.put(IdempotencyKeys.HEADER, key);
    return weft.api().withInterceptors(MetadataUtils.newAttachHeadersInterceptor(headers));
  }

  static ApiException refused(Code code, String reason, ThrowingCallable call) {
    StatusRuntimeException failure = catchThrowableOfType(StatusRuntimeException.class, call);
    assertThat(failure).as("a refusal for " + reason).isNotNull();
    ApiException error = ApiException.from(failure);
    assertThat(error.code() + " " + error.reason())
        .as(error.getMessage())
        .isEqualTo(code + " " + reason);
    return error;
  }
}
