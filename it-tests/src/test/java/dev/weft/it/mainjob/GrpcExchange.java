package dev.weft.it.mainjob;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.util.Durations;
import dev.weft.api.v1.Access;
import dev.weft.api.v1.AdapterServiceGrpc;
import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Connection;
import dev.weft.api.v1.ConnectionServiceGrpc;
import dev.weft.api.v1.CqServiceGrpc;
import dev.weft.api.v1.CreateAdapterRequest;
import dev.weft.api.v1.CreateConnectionRequest;
import dev.weft.api.v1.CreateListenerRequest;
import dev.weft.api.v1.CreateMrRequest;
import dev.weft.api.v1.GetQpRequest;
import dev.weft.api.v1.MemoryServiceGrpc;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.PollCqRequest;
import dev.weft.api.v1.PostSendRequest;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpServiceGrpc;
import dev.weft.api.v1.ReadMrRequest;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.Sge;
import dev.weft.api.v1.WriteMrRequest;
import dev.weft.it.rig.Deployment;
import dev.weft.it.rig.End;
import dev.weft.it.rig.OpenCall;
import io.grpc.ManagedChannel;
import io.grpc.StatusException;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.reflection.v1.ServerReflectionGrpc;
import io.grpc.reflection.v1.ServerReflectionRequest;
import io.grpc.reflection.v1.ServiceResponse;
import java.util.List;

/** The iWARP exchange, by a stock gRPC client on the gateway's one address. */
final class GrpcExchange implements AutoCloseable {
  private final ManagedChannel channel;

  GrpcExchange(Deployment weft) {
    channel = OpenCall.channel(weft);
  }

  void checkHealthAndReflection() {
    assertThat(
            HealthGrpc.newBlockingStub(channel)
                .check(HealthCheckRequest.getDefaultInstance())
                .getStatus())
        .isEqualTo(HealthCheckResponse.ServingStatus.SERVING);
    var reflection = ServerReflectionGrpc.newBlockingV2Stub(channel).serverReflectionInfo();
    try {
      reflection.write(ServerReflectionRequest.newBuilder().setListServices("").build());
      reflection.halfClose();
      assertThat(reflection.read().getListServicesResponse().getServiceList())
          .extracting(ServiceResponse::getName)
          .contains("weft.v1.FabricService", "weft.v1.QpService", "weft.v1.ConnectionService")
          .noneMatch(service -> service.contains("internal"));
    } catch (InterruptedException | StatusException e) {
      throw new AssertionError(e);
    }
  }

  byte[] writeAndReadBack(byte[] bytes) {
    String a = adapter();
    String b = adapter();
    var connections = ConnectionServiceGrpc.newBlockingStub(channel);
    connections.createListener(
        CreateListenerRequest.newBuilder()
            .setAdapter(b)
            .setPort(End.PORT)
            .setAutoAccept(true)
            .build());
    Connection connection =
        connections.createConnection(
            CreateConnectionRequest.newBuilder()
                .setAdapter(a)
                .setPeer(b)
                .setPort(End.PORT)
                .build());
    assertThat(connection.getState()).isEqualTo(Connection.State.ESTABLISHED);
    var qps = QpServiceGrpc.newBlockingStub(channel);
    Qp qp = qps.getQp(GetQpRequest.newBuilder().setName(connection.getQp()).build());

    var memory = MemoryServiceGrpc.newBlockingStub(channel);
    Mr source = region(a, bytes.length);
    Mr sink = region(a, bytes.length);
    Mr remote = region(b, bytes.length);
    memory.writeMr(
        WriteMrRequest.newBuilder()
            .setName(source.getName())
            .setData(ByteString.copyFrom(bytes))
            .build());
    qps.postSend(
        PostSendRequest.newBuilder()
            .setName(qp.getName())
            .addRequests(request(SendWr.Opcode.RDMA_WRITE, source, remote).setUnsignaled(true))
            .addRequests(request(SendWr.Opcode.RDMA_READ, sink, remote).setWrId(-1))
            .build());
    var poll =
        PollCqRequest.newBuilder().setName(qp.getSendCq()).setTimeout(Durations.fromSeconds(30));
    assertThat(CqServiceGrpc.newBlockingStub(channel).pollCq(poll.build()).getCompletionsList())
        .containsExactly(
            Completion.newBuilder()
                .setWrId(-1)
                .setStatus(Completion.Status.SUCCESS)
                .setOpcode(Completion.Opcode.RDMA_READ)
                .setByteLen(bytes.length)
                .setQpn(qp.getQpn())
                .build());
    return memory
        .readMr(ReadMrRequest.newBuilder().setName(sink.getName()).build())
        .getData()
        .toByteArray();
  }

  private String adapter() {
    return AdapterServiceGrpc.newBlockingStub(channel)
        .createAdapter(CreateAdapterRequest.newBuilder().setModel("iwarp").build())
        .getName();
  }

  private Mr region(String adapter, int length) {
    return MemoryServiceGrpc.newBlockingStub(channel)
        .createMr(
            CreateMrRequest.newBuilder()
                .setParent(adapter)
                .setLength(length)
                .addAllAccess(
                    List.of(
                        Access.Flag.LOCAL_WRITE, Access.Flag.REMOTE_WRITE, Access.Flag.REMOTE_READ))
                .build());
  }

  private static SendWr.Builder request(SendWr.Opcode opcode, Mr local, Mr remote) {
    return SendWr.newBuilder()
        .setOpcode(opcode)
        .addSges(
            Sge.newBuilder()
                .setAddress(local.getAddress())
                .setLength((int) local.getLength())
                .setLkey(local.getLkey()))
        .setRemoteAddress(remote.getAddress())
        .setRkey(remote.getRkey());
  }

  @Override
  public void close() {
    channel.shutdownNow();
  }
}
