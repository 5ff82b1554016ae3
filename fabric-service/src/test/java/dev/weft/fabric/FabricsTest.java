package dev.weft.fabric;

import static dev.weft.fabric.Rig.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.rpc.Code;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.GetNodeRequest;
import dev.weft.api.v1.ListNodesRequest;
import dev.weft.api.v1.ListNodesResponse;
import dev.weft.api.v1.NarrowPortCounters;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.Port;
import dev.weft.api.v1.PortCounters;
import dev.weft.api.v1.Route;
import dev.weft.testkit.TestDatabase;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class FabricsTest {
  private static final String LOGIN = "fabrics/lab/nodes/0x0200000400000100";

  private final Rig rig = new Rig();

  @AfterEach
  void stop() {
    rig.close();
  }

  @Test
  void anImportShowsItsNodesPortsAndRoutes() {
    Fabric fabric = rig.importFile("lab", Samples.GROUPED);

    assertThat(
            List.of(
                fabric.getSwitchCount(),
                fabric.getCaCount(),
                fabric.getRouterCount(),
                fabric.getLinkCount()))
        .containsExactly(5, 3, 1, 10);
    Node login = node("fabrics/lab/nodes/login01 HCA-1");
    assertThat(login.getName()).isEqualTo(LOGIN);
    assertThat(login.getLid()).isEqualTo(2);
    assertThat(login.getDeviceId()).isEqualTo(0x6282);
    assertThat(rig.port(LOGIN + "/ports/2"))
        .isEqualTo(
            Port.newBuilder()
                .setName(LOGIN + "/ports/2")
                .setState(Port.State.ACTIVE)
                .setGuid("0x0200000400000102")
                .setLid(6)
                .setLmc(1)
                .setPhysicalState(Port.PhysicalState.LINK_UP)
                .setWidth("1X")
                .setSpeed("SDR")
                .setPeer("fabrics/lab/nodes/0x0200000400000021/ports/13")
                .setCounters(PortCounters.getDefaultInstance())
                .setNarrowCounters(NarrowPortCounters.getDefaultInstance())
                .build());
    Port uncabled = rig.port("fabrics/lab/nodes/split-leaf/ports/80");
    assertThat(uncabled.getState()).isEqualTo(Port.State.DOWN);
    assertThat(uncabled.getPeer()).isEmpty();

    Route route = rig.trace("lab", LOGIN, "gpu01 mlx5_0");
    assertThat(route.getResult()).isEqualTo(Route.Result.DELIVERED);
    assertThat(route.getEgressPortsList()).hasSize(5).startsWith(LOGIN + "/ports/1");
    assertThat(route.getEgressPortsList().stream().map(name -> rig.port(name).getPeer()))
        .containsExactlyElementsOf(route.getIngressPortsList())
        .endsWith("fabrics/lab/nodes/0x0200000400000204/ports/1");
    assertThat(rig.trace("lab", "split-leaf", "0x200000400000010").getEgressPortsCount())
        .isEqualTo(2);
  }

  @Test
  void badRequestsAreRefusedAndChangeNothing() {
    Fabric lab = rig.importFile("lab", Samples.GROUPED);

    String cut = Samples.GROUPED.substring(0, Samples.GROUPED.length() - 3);
    assertThat(refusal(Code.INVALID_ARGUMENT, "INVALID_TOPOLOGY", () -> rig.importFile("cut", cut)))
        .startsWith("Line " + cut.lines().count() + ": ");
    refusal(Code.INVALID_ARGUMENT, "INVALID_TOPOLOGY", () -> rig.importFile("empty", ""));
    refusal(Code.ALREADY_EXISTS, "FABRIC_EXISTS", () -> rig.importFile("lab", Samples.FULL));
    refusal(
        Code.INVALID_ARGUMENT,
        "RESERVED_ID",
        () -> rig.importFile("default-ethernet", Samples.FULL));
    refusal(
        Code.INVALID_ARGUMENT,
        "FABRIC_TOO_LARGE",
        () -> rig.generate("big", LinkLayer.INFINIBAND, 64, 48_000));
    refusal(Code.NOT_FOUND, "FABRIC_NOT_FOUND", () -> rig.trace("cut", "a", "b"));
    refusal(Code.NOT_FOUND, "NODE_NOT_FOUND", () -> rig.trace("lab", LOGIN, "nobody"));
    refusal(Code.NOT_FOUND, "PORT_NOT_FOUND", () -> rig.port(LOGIN + "/ports/3"));
    refusal(Code.INVALID_ARGUMENT, "INVALID_NAME", () -> rig.port(LOGIN + "/ports/x"));
    refusal(
        Code.INVALID_ARGUMENT,
        "INVALID_NAME",
        () -> rig.trace("lab", LOGIN, "fabrics/other/nodes/0x1"));
    assertThat(
            refusal(
                Code.INVALID_ARGUMENT,
                "AMBIGUOUS_NODE",
                () -> rig.trace("lab", LOGIN, "ISR9288 Voltaire sFB-12")))
        .contains("0x0200000400000010, 0x0200000400000011");

    assertThat(rig.listFabrics()).containsExactly(lab);
    assertThat(TestDatabase.query(rig.jdbcUrl, "select count(*) from fabric.nodes"))
        .containsExactly("9");
  }

  @Test
  void aRestartKeepsEverythingAndMovesNoRoute() {
    rig.importFile("lab", Samples.GROUPED.replace("lid 8 ", "lid 4 "));
    rig.generate("eth", LinkLayer.ETHERNET, 4, 8);
    rig.generate("gone", LinkLayer.INFINIBAND, 4, 8);
    rig.deleteFabric("gone", false);
    List<Object> before = everything();
    assertThat(rig.listFabrics().getLast().getWarningsList()).hasSize(1);
    assertThat(rig.ports("eth")).isNotEmpty().allMatch(port -> port.getLid() == 0);

    rig.restart();

    assertThat(everything()).isEqualTo(before);
    assertThat(TestDatabase.query(rig.jdbcUrl, "select count(*) from fabric.forwarding_tables"))
        .containsExactly("11");

    // Only stored tables, and no fresh routing, can give this.
    TestDatabase.query(
        rig.jdbcUrl,
        "update fabric.forwarding_tables set port_by_lid = set_byte(port_by_lid, 4, 255)");
    rig.restart();
    assertThat(rig.trace("lab", LOGIN, "gpu01 mlx5_0").getResult())
        .isEqualTo(Route.Result.NO_ROUTE);
  }

  @Test
  void pagesGiveEachNodeOnce() {
    rig.generate("tree", LinkLayer.INFINIBAND, 4, 16);

    List<Node> paged = new ArrayList<>();
    var request = ListNodesRequest.newBuilder().setParent("fabrics/tree").setPageSize(7);
    do {
      ListNodesResponse page = rig.fabrics.listNodes(request.build());
      paged.addAll(page.getNodesList());
      request.setPageToken(page.getNextPageToken());
    } while (!request.getPageToken().isEmpty());

    assertThat(paged).hasSize(36).doesNotHaveDuplicates().isEqualTo(nodes("tree"));
  }

  private List<Object> everything() {
    List<Node> hosts = nodes("eth");
    return List.of(
        rig.listFabrics(),
        nodes("lab"),
        hosts,
        rig.ports("lab"),
        rig.ports("eth"),
        rig.metrics("lab").replaceAll(".*_duration_seconds.*", ""),
        hosts.stream().map(to -> rig.trace("eth", "host00000 HCA-1", to.getName())).toList());
  }

  private Node node(String name) {
    return rig.fabrics.getNode(GetNodeRequest.newBuilder().setName(name).build());
  }

  private List<Node> nodes(String fabric) {
    return rig.fabrics
        .listNodes(ListNodesRequest.newBuilder().setParent(fabric).build())
        .getNodesList();
  }
}
