package dev.weft.cli.host;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.kit.rpc.Gate;
import dev.weft.kit.rpc.Token;
import java.io.IOException;
import java.net.InetAddress;
import java.util.Random;
import org.junit.jupiter.api.Test;

class EndpointsTest {
  @Test
  void twoStartsThatDrawTheSamePortsGetDifferentPairsBeforeEitherListens() throws IOException {
    InetAddress loopback = InetAddress.getLoopbackAddress();

    var open = new Endpoints.Security(Token.NONE, new Gate(Token.NONE), null);
    Endpoints first = Endpoints.onFreePorts(loopback, open, new Random(1));
    Endpoints second = Endpoints.onFreePorts(loopback, open, new Random(1));

    assertThat(second.httpPort()).isNotIn(first.httpPort(), first.grpcPort());
    assertThat(second.grpcPort()).isNotEqualTo(first.httpPort());
  }
}
