package dev.weft.fabric.madsocket;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.BindException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(value = OS.LINUX, disabledReason = "Only Linux has abstract sockets")
class UnixSocketTest {
  private final String name = "weft-" + UUID.randomUUID();
  private final ByteBuffer buffer = ByteBuffer.allocateDirect(8);

  @Test
  void emptyAndOverlongDatagramsArriveAndTheirSenderIsAnswered() throws IOException {
    try (var server = UnixSocket.open(name, null);
        var client = UnixSocket.open(name + ":client", name)) {
      client.send(ByteBuffer.allocateDirect(0));
      client.send(ByteBuffer.allocateDirect(100));

      assertThat(server.receive(buffer)).isTrue();
      assertThat(buffer.limit()).isZero();
      assertThat(server.receive(buffer)).isTrue();
      assertThat(buffer.limit()).isEqualTo(8);
      server.send(buffer.limit(3));
      assertThat(client.receive(buffer)).isTrue();
      assertThat(buffer.limit()).isEqualTo(3);
    }
  }

  @Test
  void closingWakesTheReceiverAndFreesTheName() throws Exception {
    var socket = UnixSocket.open(name, null);
    var received = new FutureTask<>(() -> socket.receive(buffer));
    Thread receiver = Thread.ofPlatform().daemon().start(received);
    await().until(() -> Arrays.toString(receiver.getStackTrace()).contains("receiveFrom"));
    assertThat(UnixSocket.exists(name)).isTrue();
    assertThatThrownBy(() -> UnixSocket.open(name, null)).isInstanceOf(BindException.class);

    socket.close();

    assertThat(received.get()).isFalse();
    assertThat(UnixSocket.exists(name)).isFalse();
  }
}
