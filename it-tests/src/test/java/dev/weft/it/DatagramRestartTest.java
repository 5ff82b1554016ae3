package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.it.rig.HandQp;
import dev.weft.it.rig.Rest;
import dev.weft.it.rig.TwoHosts;
import dev.weft.it.rig.WeftUp;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class DatagramRestartTest {
  @Test
  void groupsHandlesAttachmentsAndPathsSurviveAKill(@TempDir Path folder) {
    try (var weft = new WeftUp("--data", folder.resolve("data").toString())) {
      Rest rest = weft.rest();
      TwoHosts hosts = TwoHosts.on(rest, "ib");
      HandQp ud = HandQp.datagrams(rest, hosts.a());
      JsonNode group =
          rest.post(hosts.fabric() + "/multicastGroups", "{'members': ['%s']}", name(ud.port()));
      JsonNode ah = rest.post(hosts.a() + "/ahs", "{'dlid': 49152, 'dgid': 'ff12::c000', 'sl': 2}");
      JsonNode attached = rest.post(name(ud.qp()) + ":attachMulticast", "{'mgid': 'ff12::c000'}");
      HandQp rc = HandQp.on(rest, hosts.a(), "RC");
      rc.wireTo(1, 2);
      JsonNode armed =
          rc.modify("RTS", "'altDlid': 2, 'altDgid': 'fe80::2', 'pathMigState': 'REARM'").ok();

      weft.killAndRestart();

      assertThat(rest.get(name(group))).isEqualTo(group);
      assertThat(rest.get(name(ah))).isEqualTo(ah);
      assertThat(ud.now().get("multicastGids")).hasSize(1).isEqualTo(attached.get("multicastGids"));
      assertThat(rc.now().get("attributes")).isEqualTo(armed.get("attributes"));
    }
  }
}
