package dev.weft.fabric;

import static dev.weft.fabric.Rig.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.rpc.Code;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.Adapter;
import dev.weft.api.v1.Cable;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.GetCableRequest;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.Port;
import dev.weft.api.v1.Route;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Two spines and three leaves, with ten LIDs in use, and port 2 of the last leaf free. */
class CablingTest {
  private static final String FIRST_HOST = "host00000 HCA-1";
  private static final String FREE = "leaf0002/ports/2";

  private final Rig rig = new Rig();
  private final Lab lab = new Lab(rig, "lab");

  @BeforeEach
  void generate() {
    rig.generate("lab", LinkLayer.INFINIBAND, 4, 5);
    lab.events();
  }

  @AfterEach
  void stop() {
    rig.close();
  }

  @Test
  void aNewHostGetsAGuidThenALidAndRoutesAndGivesThemBack() {
    Node node = lab.addNode("type: CA description: 'new'");
    assertThat(node.getLid()).isZero();
    Cable cable = lab.addCable("new/ports/1", FREE, "width: '2X'");

    assertThat(cable).returns("2X", Cable::getWidth).returns("EDR", Cable::getSpeed);
    assertThat(cable.getPeerPort()).isEqualTo(node.getName() + "/ports/1");
    assertThat(
            lab.cabling().getCable(GetCableRequest.newBuilder().setName(cable.getName()).build()))
        .isEqualTo(cable);
    assertThat(lab.node("new").getLid()).isEqualTo(11);
    assertThat(rig.trace("lab", FIRST_HOST, "new").getResult()).isEqualTo(Route.Result.DELIVERED);
    assertThat(lab.eventTypes())
        .containsSubsequence(
            "NODE_CREATED", "CABLE_CREATED", "PORT_ACTIVE", "PORT_ACTIVE", "FABRIC_REROUTED");

    lab.inject(FREE, "degrade {width: '1X'}");
    lab.events();
    lab.removeNode("new", false);
    assertThat(lab.eventTypes())
        .containsExactly(
            "CABLE_DELETED",
            "NODE_DELETED",
            "FAULT_ENDED",
            "PORT_DOWN",
            "PORT_DOWN",
            "FABRIC_REROUTED");
    assertThat(lab.listFaults()).isEmpty();
    assertThat(lab.falls(FREE)).isEqualTo(1);
    refusal(Code.NOT_FOUND, "NODE_NOT_FOUND", () -> lab.node(node.getGuid()));
    assertThat(lab.addNode("type: SWITCH guid: '" + node.getGuid() + "'"))
        .returns(11, Node::getLid)
        .returns(36, Node::getPortCount);
  }

  @Test
  void anAdapterFollowsItsNodesCablesAndLosesTheLastOnlyByForce() {
    rig.join("w", 1);
    lab.addNode("type: CA description: 'dual' port_count: 2 lmc: 2");
    lab.addCable("dual/ports/2", FREE, "");
    rig.attach("a", "ib", "lab", "dual");
    lab.addCable("dual/ports/1", "spine0000/ports/4", "");
    assertThat(rig.entry("a").getPortsList())
        .extracting(AdapterEntry.Port::getLid)
        .containsExactly(16, 12);

    lab.removeCable(FREE, false);
    assertThat(rig.entry("a").getPortsList()).singleElement().returns(1, p -> p.getNumber());
    long epoch = lab.epoch();
    refusal(Code.FAILED_PRECONDITION, "NODE_IN_USE", () -> lab.removeCable("dual/ports/1", false));
    refusal(Code.FAILED_PRECONDITION, "NODE_IN_USE", () -> lab.removeNode("dual", false));
    assertThat(
            refusal(
                Code.FAILED_PRECONDITION, "NODE_IN_USE", () -> lab.removeNode("spine0000", false)))
        .contains("adapters/a", "force=true");
    assertThat(lab.epoch()).isEqualTo(epoch);

    lab.removeNode("dual", true);
    assertThat(lab.eventTypes()).containsOnlyOnce("ADAPTER_CREATED", "ADAPTER_DELETED");
    refusal(Code.NOT_FOUND, "ADAPTER_NOT_FOUND", () -> rig.entry("a"));
    rig.restart();
    refusal(Code.NOT_FOUND, "ADAPTER_NOT_FOUND", () -> rig.adapter("a"));
  }

  @Test
  void aDefaultFabricGrowsAroundWhatUsersHaveChanged() {
    rig.join("w", 1);
    Adapter first = rig.attach("first", "ib", "", "");
    var fabric = new Lab(rig, "default-infiniband");
    fabric.removeNode("host00003 HCA-1", false);
    fabric.addNode("type: ROUTER description: 'mine'");
    fabric.addCable("mine/ports/1", "leaf0000/ports/9", "");
    fabric.inject("leaf0000/ports/9", "link_down {}");
    List<Adapter> others =
        IntStream.range(0, 20).mapToObj(_ -> rig.attach("", "ib", "", "")).toList();

    assertThat(others)
        .allMatch(
            other ->
                rig.trace(fabric.name, first.getNode(), other.getNode()).getResult()
                    == Route.Result.DELIVERED);
    assertThat(fabric.port("mine/ports/1").getState()).isEqualTo(Port.State.DOWN);
    List<Node> nodes = fabric.nodes();
    assertThat(nodes.stream().map(Node::getGuid)).doesNotHaveDuplicates();
    assertThat(nodes.stream().map(Node::getLid)).doesNotHaveDuplicates();
    rig.restart();
    assertThat(fabric.nodes()).isEqualTo(nodes);
  }

  @Test
  void badEditsAreRefusedAndChangeNothing() {
    String portGuid = lab.port(FIRST_HOST + "/ports/1").getGuid();
    for (String guid : List.of(portGuid, lab.node("leaf0000").getGuid())) {
      refusal(
          Code.ALREADY_EXISTS, "GUID_IN_USE", () -> lab.addNode("type: CA guid: '" + guid + "'"));
    }
    refusal(Code.INVALID_ARGUMENT, "INVALID_GUID", () -> lab.addNode("type: CA guid: '0x0'"));
    refusal(
        Code.INVALID_ARGUMENT, "INVALID_NODE", () -> lab.addNode("type: CA description: '\\n'"));
    refusal(Code.INVALID_ARGUMENT, "INVALID_NODE", () -> lab.addNode("type: SWITCH lmc: 1"));
    refusal(Code.INVALID_ARGUMENT, "INVALID_CABLE", () -> lab.addCable(FREE, FREE, ""));
    refusal(
        Code.FAILED_PRECONDITION, "PORT_IN_USE", () -> lab.addCable(FREE, "leaf0000/ports/1", ""));
    refusal(
        Code.INVALID_ARGUMENT,
        "INVALID_RATE",
        () -> lab.addCable(FREE, "spine0000/ports/4", "speed: 'fast'"));
    refusal(Code.NOT_FOUND, "CABLE_NOT_FOUND", () -> lab.removeCable(FREE, true));

    assertThat(lab.epoch()).isEqualTo(1);
    assertThat(lab.events()).isEmpty();
  }

  @Test
  void aCableThatWouldPassTheLidLimitIsRefused() {
    lab.addNode("type: CA description: 'a' port_count: 200 lmc: 7");
    lab.addNode("type: CA description: 'b' port_count: 200 lmc: 7");
    for (int number = 1; number <= 191; number++) {
      lab.addCable("a/ports/" + number, "b/ports/" + number, "");
    }

    refusal(
        Code.INVALID_ARGUMENT,
        "FABRIC_TOO_LARGE",
        () -> lab.addCable("a/ports/192", "b/ports/192", ""));
    lab.removeCable("a/ports/7", false);
    assertThat(lab.addCable("a/ports/192", "b/ports/192", "").getState())
        .isEqualTo(Port.State.ACTIVE);
  }
}
