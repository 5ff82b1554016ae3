package dev.weft.fabric;

import static com.google.rpc.Code.FAILED_PRECONDITION;
import static com.google.rpc.Code.INVALID_ARGUMENT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.weft.api.v1.AnalyzeRoutesRequest;
import dev.weft.api.v1.CreateFabricRequest;
import dev.weft.api.v1.CreatePartitionRequest;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.PartitionServiceGrpc;
import dev.weft.api.v1.Port;
import dev.weft.api.v1.RerouteFabricRequest;
import dev.weft.api.v1.Route;
import dev.weft.api.v1.RoutingServiceGrpc;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

/** A fabric that waits for an external subnet manager. */
class ExternalManagerTest {
  private static final Rig RIG = new Rig();

  @AfterAll
  static void stop() {
    RIG.close();
  }

  @Test
  void staysUnconfiguredThroughRecablingAndARestart() {
    assertThat(create("id: 'bare'").getSubnetManager()).isEqualTo(Fabric.SubnetManager.EXTERNAL);
    var lab = new Lab(RIG, "bare");
    lab.addNode("type: SWITCH description: 'extra'");
    lab.addNode("type: CA description: 'late'");
    lab.addCable("extra/ports/1", "late/ports/1", "");
    assertThat(lab.eventTypes()).contains("PORT_INIT").doesNotContain("PORT_ACTIVE");
    RIG.restart();

    assertThat(RIG.ports("bare"))
        .allMatch(port -> port.getLid() == 0)
        .allMatch(p -> p.getState() == (p.getPeer().isEmpty() ? Port.State.DOWN : Port.State.INIT));
    List<Node> hosts = lab.nodes().stream().filter(n -> n.getType() == Node.Type.CA).toList();
    assertThat(RIG.trace("bare", hosts.get(0).getGuid(), hosts.get(1).getGuid()).getResult())
        .isEqualTo(Route.Result.NO_ROUTE);
    var analysis =
        RoutingServiceGrpc.newBlockingStub(RIG.channel)
            .analyzeRoutes(AnalyzeRoutesRequest.newBuilder().setName(lab.name).build());
    assertThat(analysis.getUnreachableHostCount()).isEqualTo(hosts.size());
  }

  @Test
  void refusesToDoTheManagersWork() {
    create("id: 'theirs'");
    var lab = new Lab(RIG, "theirs");
    var reroute = RerouteFabricRequest.newBuilder().setName(lab.name).build();
    var partition = lab.request(CreatePartitionRequest.class, "pkey: '0x12'");

    Rig.refusal(
        FAILED_PRECONDITION,
        "EXTERNAL_SUBNET_MANAGER",
        () -> RoutingServiceGrpc.newBlockingStub(RIG.channel).rerouteFabric(reroute));
    Rig.refusal(
        FAILED_PRECONDITION,
        "EXTERNAL_SUBNET_MANAGER",
        () -> PartitionServiceGrpc.newBlockingStub(RIG.channel).createPartition(partition));
    assertThat(lab.epoch()).isEqualTo(1);
    Rig.refusal(INVALID_ARGUMENT, "NO_LIDS", () -> create("link_layer: ETHERNET"));
    Rig.refusal(INVALID_ARGUMENT, "INVALID_ROUTING_ENGINE", () -> create("routing_engine: MINHOP"));
  }

  private static Fabric create(String fields) {
    return RIG.fabrics.createFabric(
        Lab.parse(
            CreateFabricRequest.class,
            "subnet_manager: EXTERNAL fat_tree { radix: 4 hosts: 6 } " + fields));
  }
}
