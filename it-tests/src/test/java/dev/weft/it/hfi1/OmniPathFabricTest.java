package dev.weft.it.hfi1;

import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.HandQp;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.TwoHosts;
import dev.weft.it.rig.WeftUp;
import org.junit.jupiter.api.Test;

/** Omni-Path fabrics, as each tool shows them. */
class OmniPathFabricTest {
  private final Rest rest = WeftUp.shared().rest();

  @Test
  void twoAdaptersConnectAndSend() {
    try (TwoHosts hosts = TwoHosts.on(rest, "hfi1")) {
      var connection = hosts.tryConnect("").ok();
      var a = new HandQp(rest, hosts.a(), rest.get(connection.get("qp").asString()));
      a.send(1, "RDMA_WRITE", "").ok();
      a.expect("1:SUCCESS");
      assertThat(a.port().get("speed").asString()).isEqualTo("EDR");
    }
  }
}
