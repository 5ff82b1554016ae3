package dev.weft.cli.demo;

import com.google.protobuf.ByteString;
import com.google.protobuf.util.Durations;
import com.google.rpc.Code;
import dev.weft.api.v1.Access;
import dev.weft.api.v1.Adapter;
import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Connection;
import dev.weft.api.v1.ConnectionServiceGrpc;
import dev.weft.api.v1.CqServiceGrpc;
import dev.weft.api.v1.CreateConnectionRequest;
import dev.weft.api.v1.CreateMrRequest;
import dev.weft.api.v1.DeleteConnectionRequest;
import dev.weft.api.v1.DeleteMrRequest;
import dev.weft.api.v1.FabricServiceGrpc;
import dev.weft.api.v1.GetPortRequest;
import dev.weft.api.v1.GetQpRequest;
import dev.weft.api.v1.MemoryServiceGrpc;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.PollCqRequest;
import dev.weft.api.v1.PortCounters;
import dev.weft.api.v1.PostSendRequest;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpServiceGrpc;
import dev.weft.api.v1.ReadMrRequest;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.Sge;
import dev.weft.api.v1.TraceRouteRequest;
import dev.weft.api.v1.WriteMrRequest;
import dev.weft.cli.client.Client;
import java.io.PrintStream;
import java.util.List;
import java.util.random.RandomGenerator;

/** Connects a lab's adapters, writes random bytes, reads them back, and shows the ports' counts. */
record Exchange(Client weft, Lab lab, String id, PrintStream out) {
  private static final int LENGTH = 1 << 20;

  /** Returns the name of the route's last port. */
  String run() {
    Qp qp = connect();
    List<String> route =
        weft.call(
                FabricServiceGrpc.getTraceRouteMethod(),
                TraceRouteRequest.newBuilder()
                    .setName(lab.initiator().getFabric())
                    .setFrom(lab.initiator().getNode())
                    .setTo(lab.target().getNode())
                    .build())
            .getEgressPortsList();
    List<PortCounters> before = route.stream().map(this::counters).toList();

    writeAndReadBack(qp);
    out.println("  RDMA-wrote 1 MiB of random bytes and RDMA-read them back: equal");

    out.println("  Each port on the route sent, headers included:");
    for (int hop = 0; hop < route.size(); hop++) {
      PortCounters after = counters(route.get(hop));
      out.printf(
          "    %,d bytes in %d packets  %s%n",
          4 * (after.getPortXmitData() - before.get(hop).getPortXmitData()),
          after.getPortXmitPkts() - before.get(hop).getPortXmitPkts(),
          route.get(hop));
    }
    return route.getLast();
  }

  private Qp connect() {
    Lab.unless(
        Code.NOT_FOUND,
        () ->
            weft.call(
                ConnectionServiceGrpc.getDeleteConnectionMethod(),
                DeleteConnectionRequest.newBuilder()
                    .setName("connections/" + id)
                    .setForce(true)
                    .build()));
    Connection connection =
        weft.call(
            ConnectionServiceGrpc.getCreateConnectionMethod(),
            CreateConnectionRequest.newBuilder()
                .setId(id)
                .setAdapter(lab.initiator().getName())
                .setPeer(lab.target().getName())
                .setPort(Lab.PORT)
                .build());
    out.printf(
        "  Connected: %s is %s on TID %d, with %s%n",
        connection.getName(), connection.getState(), connection.getTid(), connection.getQp());
    return weft.call(
        QpServiceGrpc.getGetQpMethod(),
        GetQpRequest.newBuilder().setName(connection.getQp()).build());
  }

  private void writeAndReadBack(Qp qp) {
    Mr source = register(lab.initiator(), "source");
    Mr remote = register(lab.target(), "target");
    Mr sink = register(lab.initiator(), "sink");
    byte[] random = new byte[LENGTH];
    RandomGenerator.getDefault().nextBytes(random);
    ByteString sent = ByteString.copyFrom(random);
    weft.call(
        MemoryServiceGrpc.getWriteMrMethod(),
        WriteMrRequest.newBuilder().setName(source.getName()).setData(sent).build());

    complete(qp, SendWr.Opcode.RDMA_WRITE, source, remote);
    complete(qp, SendWr.Opcode.RDMA_READ, sink, remote);

    ByteString received =
        weft.call(
                MemoryServiceGrpc.getReadMrMethod(),
                ReadMrRequest.newBuilder().setName(sink.getName()).build())
            .getData();
    if (!received.equals(sent)) {
      throw new IllegalStateException("the bytes read back differ from those written");
    }
  }

  private Mr register(Adapter adapter, String role) {
    String mrId = id + "-" + role;
    Lab.unless(
        Code.NOT_FOUND,
        () ->
            weft.call(
                MemoryServiceGrpc.getDeleteMrMethod(),
                DeleteMrRequest.newBuilder().setName(adapter.getName() + "/mrs/" + mrId).build()));
    return weft.call(
        MemoryServiceGrpc.getCreateMrMethod(),
        CreateMrRequest.newBuilder()
            .setParent(adapter.getName())
            .setId(mrId)
            .setLength(LENGTH)
            .addAccess(Access.Flag.LOCAL_WRITE)
            .addAccess(Access.Flag.REMOTE_WRITE)
            .addAccess(Access.Flag.REMOTE_READ)
            .build());
  }

  private void complete(Qp qp, SendWr.Opcode opcode, Mr local, Mr remote) {
    var request =
        SendWr.newBuilder()
            .setOpcode(opcode)
            .addSges(
                Sge.newBuilder()
                    .setAddress(local.getAddress())
                    .setLength(LENGTH)
                    .setLkey(local.getLkey()))
            .setRemoteAddress(remote.getAddress())
            .setRkey(remote.getRkey());
    weft.call(
        QpServiceGrpc.getPostSendMethod(),
        PostSendRequest.newBuilder().setName(qp.getName()).addRequests(request).build());
    List<Completion> completions =
        weft.call(
                CqServiceGrpc.getPollCqMethod(),
                PollCqRequest.newBuilder()
                    .setName(qp.getSendCq())
                    .setTimeout(Durations.fromSeconds(30))
                    .build())
            .getCompletionsList();
    if (completions.size() != 1
        || completions.getFirst().getStatus() != Completion.Status.SUCCESS) {
      throw new IllegalStateException(opcode + " gave " + completions);
    }
  }

  private PortCounters counters(String port) {
    return weft.call(
            FabricServiceGrpc.getGetPortMethod(), GetPortRequest.newBuilder().setName(port).build())
        .getCounters();
  }
}
