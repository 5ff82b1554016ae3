package dev.weft.cli.rping;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.weft.api.v1.Access;
import dev.weft.api.v1.Adapter;
import dev.weft.api.v1.Connection;
import dev.weft.api.v1.ConnectionServiceGrpc;
import dev.weft.api.v1.CreateConnectionRequest;
import dev.weft.api.v1.CreateListenerRequest;
import dev.weft.api.v1.DeleteListenerRequest;
import dev.weft.api.v1.GetListenerRequest;
import dev.weft.api.v1.ListConnectionsRequest;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.SendWr;
import dev.weft.wire.rping.Advertisement;
import dev.weft.wire.rping.PingText;
import java.util.Arrays;
import java.util.List;

/**
 * The pings of one connection, in either role.
 *
 * @param count how many, or 0 for no limit
 */
public record Rping(
    Session session, int port, int count, boolean verbose, boolean validate, boolean noCrc) {
  /** The bytes of a ping were not what they should be. */
  public static final class Mismatch extends IllegalStateException {
    private static final long serialVersionUID = 1;

    Mismatch() {
      super("data mismatch!");
    }
  }

  /** Pings a server, and disconnects. */
  public void ping(Adapter adapter, CreateConnectionRequest.Builder target, int size) {
    var link = new Link(session, adapter);
    Mr source = link.register(size, Access.Flag.REMOTE_READ);
    Mr sink = link.register(size, Access.Flag.REMOTE_WRITE);
    if (noCrc) {
      target.getMpaBuilder().setCrc(false);
    }
    link.connect(target.setPort(port));
    for (int ping = 0; count == 0 || ping < count; ping++) {
      byte[] text = PingText.of(ping, size);
      link.store(source, text);
      for (Mr lent : List.of(source, sink)) {
        link.postReceive();
        link.advertise(lent);
        link.complete(2);
      }
      review("ping data: ", link.load(sink, size), text);
    }
    link.disconnect();
  }

  /** Serves one client until it disconnects. */
  public void serve(Adapter adapter) {
    var link = new Link(session, adapter);
    Mr buffer = link.register(PingText.MAX_SIZE, Access.Flag.REMOTE_WRITE);
    link.accept(awaitClient(adapter));
    int pings = 0;
    boolean midPing = false;
    try {
      link.complete(1);
      while (true) {
        midPing = true;
        answer(link, buffer, pings++);
        midPing = false;
        link.complete(3); // The write, the send, and the next ping's receive.
      }
    } catch (Link.Disconnected e) {
      session.terminal.note("server DISCONNECT EVENT...");
      if (midPing) {
        throw e;
      }
    }
    if (pings < count) {
      throw new IllegalStateException(
          "the client left after %d of %d pings.".formatted(pings, count));
    }
  }

  private void answer(Link link, Mr buffer, int ping) {
    Advertisement source = link.received();
    if (source.length() < PingText.MIN_SIZE || source.length() > PingText.MAX_SIZE) {
      throw new IllegalStateException(
          "the client offered %s bytes, which no rping does."
              .formatted(Integer.toUnsignedString(source.length())));
    }
    link.postReceive();
    link.postRdma(SendWr.Opcode.RDMA_READ, buffer, source.length(), source);
    link.complete(1);
    byte[] text = link.load(buffer, source.length());
    review("server ping data: ", text, PingText.of(ping, text.length));
    link.postSend();
    link.complete(2);
    Advertisement sink = link.received();
    link.postReceive();
    link.postRdma(SendWr.Opcode.RDMA_WRITE, buffer, PingText.echoLength(text), sink);
    link.postSend();
  }

  private Connection awaitClient(Adapter adapter) {
    var listen = CreateListenerRequest.newBuilder().setAdapter(adapter.getName()).setPort(port);
    if (noCrc) {
      listen.getMpaBuilder().setCrc(false);
    }
    String listener =
        session.call(ConnectionServiceGrpc.getCreateListenerMethod(), listen.build()).getName();
    session.atEnd(
        ConnectionServiceGrpc.getDeleteListenerMethod(),
        DeleteListenerRequest.newBuilder().setName(listener).build());
    session.terminal.note(
        "listening on %s:%d (%s)".formatted(adapter.getIpAddress(), port, adapter.getName()));
    ListConnectionsRequest waiting =
        ListConnectionsRequest.newBuilder()
            .setAdapter(adapter.getName())
            .setState(Connection.State.REQUESTED)
            .build();
    return session.await(
        () -> {
          // Nobody can come once the listener has been deleted, and then this fails.
          session.call(
              ConnectionServiceGrpc.getGetListenerMethod(),
              GetListenerRequest.newBuilder().setName(listener).build());
          return session
              .call(ConnectionServiceGrpc.getListConnectionsMethod(), waiting)
              .getConnectionsList()
              .stream()
              .filter(request -> request.getListener().equals(listener))
              .findFirst();
        });
  }

  private void review(String label, byte[] text, byte[] expected) {
    if (validate && !Arrays.equals(text, expected)) {
      throw new Mismatch();
    }
    if (verbose) {
      String shown = new String(text, 0, PingText.echoLength(text), US_ASCII);
      session.terminal.print(label + shown.replace("\0", ""));
    }
  }
}
