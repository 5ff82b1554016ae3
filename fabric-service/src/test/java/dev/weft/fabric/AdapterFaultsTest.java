package dev.weft.fabric;

import static dev.weft.fabric.Rig.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.rpc.Code;
import dev.weft.api.v1.Event;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.Fault;
import dev.weft.api.v1.Model;
import dev.weft.kit.directory.DirectoryCache;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Faults of an adapter, as the fabric service keeps them and a worker learns of them. */
class AdapterFaultsTest {
  @Test
  void aFaultReachesItsAdaptersEntrySurvivesARestartAndGoesWithTheAdapter() {
    try (var rig = new Rig()) {
      Model model = ScriptedWorker.MODELS.getLast().toBuilder().addFaults("pack").build();
      var _ = new ScriptedWorker(rig.channel, "w", 1, List.of(model));
      await().until(() -> rig.isLive("w"));
      rig.generate("lab", LinkLayer.ETHERNET, 4, 4);
      rig.generate("other", LinkLayer.ETHERNET, 4, 4);
      String node = rig.attach("a", "iwarp", "lab", "").getNode();
      var lab = new Lab(rig, "lab");
      refusal(Code.INVALID_ARGUMENT, "INVALID_FAULT", () -> lab.inject("pack {}"));
      refusal(Code.INVALID_ARGUMENT, "INVALID_FAULT", () -> lab.inject("adapter: 'a' bad_crc {}"));
      refusal(
          Code.INVALID_ARGUMENT,
          "INVALID_FAULT",
          () -> new Lab(rig, "other").inject("adapter: 'a' pack {}"));
      lab.events();

      Fault fault = lab.inject("adapter: 'a' pack { fpdus: 3 }");

      assertThat(lab.events())
          .extracting(Event::getMessage)
          .containsExactly("The pack fault on adapters/a started.");
      String nodeId = node.substring(node.lastIndexOf('/') + 1);
      assertThat(lab.node(nodeId).getUnresponsive()).isFalse();

      rig.restart();
      try (DirectoryCache directory = rig.watch()) {
        assertThat(directory.requireAdapter("a").getFaultsList())
            .extracting(Fault::getPack)
            .containsExactly(fault.getPack());
        lab.lift(fault);
        assertThat(directory.requireAdapter("a").getFaultsList()).isEmpty();

        lab.inject("adapter: 'a' pack {} start_delay { nanos: 50000000 }");
        await().until(() -> directory.requireAdapter("a").getFaultsCount() == 1);
      }
      lab.removeNode(nodeId, true);
      assertThat(lab.listFaults()).isEmpty();
    }
  }
}
