package dev.weft.cli.rping;

import com.google.protobuf.ByteString;
import com.google.protobuf.Empty;
import com.google.protobuf.Message;
import com.google.protobuf.util.Durations;
import com.google.rpc.Code;
import dev.weft.api.v1.AcceptConnectionRequest;
import dev.weft.api.v1.Access;
import dev.weft.api.v1.Adapter;
import dev.weft.api.v1.Completion;
import dev.weft.api.v1.Connection;
import dev.weft.api.v1.ConnectionServiceGrpc;
import dev.weft.api.v1.CqServiceGrpc;
import dev.weft.api.v1.CreateConnectionRequest;
import dev.weft.api.v1.CreateMrRequest;
import dev.weft.api.v1.CreatePdRequest;
import dev.weft.api.v1.CreateQpRequest;
import dev.weft.api.v1.DeleteConnectionRequest;
import dev.weft.api.v1.DeletePdRequest;
import dev.weft.api.v1.DisconnectConnectionRequest;
import dev.weft.api.v1.GetConnectionRequest;
import dev.weft.api.v1.MemoryServiceGrpc;
import dev.weft.api.v1.ModifyQpRequest;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.PollCqRequest;
import dev.weft.api.v1.PostRecvRequest;
import dev.weft.api.v1.PostSendRequest;
import dev.weft.api.v1.Qp;
import dev.weft.api.v1.QpServiceGrpc;
import dev.weft.api.v1.ReadMrRequest;
import dev.weft.api.v1.SendWr;
import dev.weft.api.v1.Sge;
import dev.weft.api.v1.WriteMrRequest;
import dev.weft.kit.error.ApiException;
import dev.weft.wire.rping.Advertisement;
import io.grpc.MethodDescriptor;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** One end of an rping connection: a QP and its buffers, in a PD of their own. */
final class Link {
  private static final Duration PEER_TIMEOUT = Duration.ofSeconds(30);
  private static final int POLL_MILLIS = 250;

  /** The connection closed in an orderly way. */
  static final class Disconnected extends IllegalStateException {
    private static final long serialVersionUID = 1;

    Disconnected() {
      super("the peer disconnected in the middle of a ping.");
    }
  }

  private final Session session;
  private final Adapter adapter;
  private final String pd;
  private final Qp qp;
  private final Mr inbox;
  private final Mr outbox;
  private String connection = "";

  Link(Session session, Adapter adapter) {
    this.session = session;
    this.adapter = adapter;
    var domain = CreatePdRequest.newBuilder().setParent(adapter.getName());
    pd = session.call(MemoryServiceGrpc.getCreatePdMethod(), domain.build()).getName();
    session.atEnd(
        MemoryServiceGrpc.getDeletePdMethod(),
        DeletePdRequest.newBuilder().setName(pd).setForce(true).build());
    var pair = CreateQpRequest.newBuilder().setParent(adapter.getName()).setPd(pd);
    qp =
        session.call(
            QpServiceGrpc.getCreateQpMethod(), pair.setMaxSendWr(4).setMaxRecvWr(4).build());
    inbox = register(Advertisement.LENGTH);
    outbox = register(Advertisement.LENGTH);
  }

  void connect(CreateConnectionRequest.Builder target) {
    target.setAdapter(adapter.getName()).setQp(qp.getName()).setAsync(true);
    own(session.call(ConnectionServiceGrpc.getCreateConnectionMethod(), target.build()));
    // One that is already DISCONNECTING says why only once it has closed.
    Connection outcome =
        awaitThat(now -> now.getState() == Connection.State.ESTABLISHED || now.hasCloseTime());
    if (outcome.hasCloseTime()) {
      throw new IllegalStateException("cannot connect. " + outcome.getCloseMessage());
    }
  }

  /** Accepts, with a receive posted before the client can send. */
  void accept(Connection request) {
    own(request);
    var init = ModifyQpRequest.newBuilder().setName(qp.getName()).setState(Qp.State.INIT);
    if (!request.getPkey().isEmpty()) {
      int port = Integer.parseInt(adapter.getFabricPorts(0).replaceFirst(".*/", ""));
      init.getAttributesBuilder().setPort(port).setPkeyIndex(0).getAccessBuilder();
    }
    session.call(QpServiceGrpc.getModifyQpMethod(), init.build());
    postReceive();
    session.call(
        ConnectionServiceGrpc.getAcceptConnectionMethod(),
        AcceptConnectionRequest.newBuilder().setName(connection).setQp(qp.getName()).build());
  }

  void disconnect() {
    session.call(
        ConnectionServiceGrpc.getDisconnectConnectionMethod(),
        DisconnectConnectionRequest.newBuilder().setName(connection).build());
  }

  Mr register(int length, Access.Flag... remoteRights) {
    return session.call(
        MemoryServiceGrpc.getCreateMrMethod(),
        CreateMrRequest.newBuilder()
            .setParent(adapter.getName())
            .setPd(pd)
            .setLength(length)
            .addAccess(Access.Flag.LOCAL_WRITE)
            .addAllAccess(List.of(remoteRights))
            .build());
  }

  void store(Mr region, byte[] bytes) {
    var write = WriteMrRequest.newBuilder().setName(region.getName());
    session.call(
        MemoryServiceGrpc.getWriteMrMethod(), write.setData(ByteString.copyFrom(bytes)).build());
  }

  byte[] load(Mr region, int length) {
    var read = ReadMrRequest.newBuilder().setName(region.getName()).setLength(length);
    return session.call(MemoryServiceGrpc.getReadMrMethod(), read.build()).getData().toByteArray();
  }

  /** What the last receive holds. */
  Advertisement received() {
    return Advertisement.decode(load(inbox, Advertisement.LENGTH));
  }

  void postReceive() {
    var post = PostRecvRequest.newBuilder().setName(qp.getName());
    post.addRequestsBuilder().addSges(sge(inbox, Advertisement.LENGTH));
    post(QpServiceGrpc.getPostRecvMethod(), post.build());
  }

  void advertise(Mr region) {
    store(
        outbox,
        new Advertisement(region.getAddress(), region.getRkey(), (int) region.getLength())
            .encode());
    postSend();
  }

  /** Sends the last advertisement, or zeros if there has been none. */
  void postSend() {
    post(
        SendWr.newBuilder()
            .setOpcode(SendWr.Opcode.SEND)
            .addSges(sge(outbox, Advertisement.LENGTH)));
  }

  void postRdma(SendWr.Opcode opcode, Mr local, int length, Advertisement remote) {
    post(
        SendWr.newBuilder()
            .setOpcode(opcode)
            .addSges(sge(local, length))
            .setRemoteAddress(remote.address())
            .setRkey(remote.rkey()));
  }

  /** Waits for this many work requests to succeed. */
  void complete(int count) {
    long deadline = System.nanoTime() + PEER_TIMEOUT.toNanos();
    var poll =
        PollCqRequest.newBuilder()
            .setName(qp.getSendCq())
            .setTimeout(Durations.fromMillis(POLL_MILLIS));
    for (int left = count; left > 0; ) {
      if (System.nanoTime() - deadline > 0) {
        throw new IllegalStateException(
            "the peer was silent for %d s. Is it rping?".formatted(PEER_TIMEOUT.toSeconds()));
      }
      List<Completion> some =
          session
              .call(CqServiceGrpc.getPollCqMethod(), poll.setMax(left).build())
              .getCompletionsList();
      some.forEach(this::check);
      left -= some.size();
    }
  }

  private void check(Completion done) {
    if (done.getStatus() == Completion.Status.WR_FLUSH_ERR) {
      throw ended(done.getFlushReason());
    }
    if (done.getStatus() != Completion.Status.SUCCESS) {
      throw new IllegalStateException(
          "%s failed with %s.".formatted(done.getOpcode(), done.getStatus()));
    }
    if (done.getOpcode() == Completion.Opcode.RECV && done.getByteLen() != Advertisement.LENGTH) {
      throw new IllegalStateException("received bogus data, size " + done.getByteLen() + ".");
    }
  }

  private void post(SendWr.Builder request) {
    post(
        QpServiceGrpc.getPostSendMethod(),
        PostSendRequest.newBuilder().setName(qp.getName()).addRequests(request).build());
  }

  private <Q extends Message> void post(MethodDescriptor<Q, Empty> method, Q request) {
    try {
      session.call(method, request);
    } catch (ApiException e) {
      throw e.code() == Code.FAILED_PRECONDITION ? ended(e.getMessage()) : e;
    }
  }

  /** Says why the QP left service: best in the connection's words, if that is ending too. */
  private IllegalStateException ended(String qpReason) {
    long patience = System.nanoTime() + Duration.ofSeconds(2).toNanos();
    Connection last =
        awaitThat(
            now ->
                now.hasCloseTime()
                    || (now.getState() == Connection.State.ESTABLISHED
                        && System.nanoTime() - patience > 0));
    return last.getCloseReason().equals("DISCONNECTED")
        ? new Disconnected()
        : new IllegalStateException(
            "the connection failed. " + (last.hasCloseTime() ? last.getCloseMessage() : qpReason));
  }

  private Connection awaitThat(Predicate<Connection> wanted) {
    return session.await(() -> Optional.of(read()).filter(wanted));
  }

  private Connection read() {
    return session.call(
        ConnectionServiceGrpc.getGetConnectionMethod(),
        GetConnectionRequest.newBuilder().setName(connection).build());
  }

  private void own(Connection made) {
    connection = made.getName();
    session.atEnd(
        ConnectionServiceGrpc.getDeleteConnectionMethod(),
        DeleteConnectionRequest.newBuilder().setName(connection).setForce(true).build());
  }

  private static Sge.Builder sge(Mr region, int length) {
    return Sge.newBuilder()
        .setAddress(region.getAddress())
        .setLength(length)
        .setLkey(region.getLkey());
  }
}
