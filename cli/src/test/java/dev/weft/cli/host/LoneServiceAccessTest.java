package dev.weft.cli.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.kit.rpc.Gate;
import dev.weft.kit.rpc.Token;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import org.junit.jupiter.api.Test;

class LoneServiceAccessTest {
  @Test
  void withoutATokenItsProbesRefuseAForeignHostOrOrigin() throws IOException {
    var gate = new Gate(Token.NONE);
    var endpoints =
        Endpoints.onFreePorts(
            InetAddress.getLoopbackAddress(), new Endpoints.Security(Token.NONE, gate, null));
    var service = LoneService.of("fabric", List.of(), () -> {}, gate);

    try (var _ = Ports.open(endpoints, service.servlet(), service.grpcServices())) {
      assertThat(probe(endpoints, "Host: localhost")).startsWith("HTTP/1.1 200");
      assertThat(probe(endpoints, "Host: a.example")).contains("HTTP/1.1 403", "FOREIGN_HOST");
      assertThat(probe(endpoints, "Host: localhost\r\nOrigin: http://a.example"))
          .contains("HTTP/1.1 403", "FOREIGN_ORIGIN");
    }
  }

  private static String probe(Endpoints endpoints, String headers) throws IOException {
    try (var socket = new Socket(endpoints.address(), endpoints.httpPort())) {
      socket
          .getOutputStream()
          .write(("GET /livez HTTP/1.0\r\n" + headers + "\r\n\r\n").getBytes(UTF_8));
      return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }
  }
}
