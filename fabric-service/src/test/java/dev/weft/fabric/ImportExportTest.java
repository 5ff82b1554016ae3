package dev.weft.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.api.HttpBody;
import com.google.common.collect.Streams;
import com.google.protobuf.ByteString;
import com.google.rpc.Code;
import dev.weft.api.v1.CablingServiceGrpc;
import dev.weft.api.v1.CreateFabricRequest;
import dev.weft.api.v1.CreateFaultRequest;
import dev.weft.api.v1.DeleteNodeRequest;
import dev.weft.api.v1.Dragonfly;
import dev.weft.api.v1.ExportFabricRequest;
import dev.weft.api.v1.ExportServiceGrpc;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.Fault;
import dev.weft.api.v1.FaultServiceGrpc;
import dev.weft.api.v1.Port;
import dev.weft.api.v1.RailOptimized;
import dev.weft.api.v1.Route;
import dev.weft.api.v1.Torus;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Imports, generators and exports through the API. */
class ImportExportTest {
  @AutoClose private static final Rig rig = new Rig();

  @Test
  void anUncabledPortWithARateIsJustDown() {
    Fabric fabric =
        rig.importFile(
            "edge",
            """
            SW 7 23 0x0002c90200000001 4x SDR 'edge switch A'
            SW 7 22 0x0002c90200000001 4x QDR 'edge switch A'
            SW 7 1 0x0002c90200000001 4x QDR - CA 9 1 0x0002c90300000101 ( 'edge switch A' - 'n1' )
            CA 9 1 0x0002c90300000101 4x QDR - SW 7 1 0x0002c90200000001 ( 'n1' - 'edge switch A' )
            """);

    assertThat(fabric.getLinkCount()).isEqualTo(1);
    assertThat(fabric.getWarningsList()).isEmpty();
    for (int number : new int[] {22, 23}) {
      Port port = rig.port("fabrics/edge/nodes/edge switch A/ports/" + number);
      assertThat(port.getState()).isEqualTo(Port.State.DOWN);
      assertThat(port.getPeer()).isEmpty();
    }
    assertThat(rig.metrics("edge").lines())
        .filteredOn(line -> line.startsWith("infiniband_switch_uplink_info"))
        .singleElement()
        .asString()
        .contains("port=\"1\"");
  }

  @Test
  void aListingOfUncabledPortsAloneLoads() {
    Fabric fabric = rig.importFile("bare", "SW 7 22 0x0002c90200000001 4x QDR 'edge switch A'");

    assertThat(fabric.getSwitchCount()).isEqualTo(1);
    assertThat(fabric.getWarningsList()).containsExactly("Line 1: This node has no cables.");
  }

  @Test
  void eachGeneratorGivesARoutedFabricThatAnExportCopies() {
    var rails = RailOptimized.newBuilder().setHosts(40);
    assertRoutedAndCopied(
        request("rails").setRailOptimized(rails), "node01 mlx5_0", "node40 mlx5_7");
    assertRoutedAndCopied(
        request("fly").setDragonfly(Dragonfly.getDefaultInstance()),
        "host00000 HCA-1",
        "host00071 HCA-1");
    assertRoutedAndCopied(
        request("torus").setTorus(Torus.getDefaultInstance()), "host00000 HCA-1", "switch-3-2");
  }

  @Test
  void anExportLeavesOutWhatIsDownOrRemoved() {
    Fabric whole = rig.generate("worn", LinkLayer.INFINIBAND, 4, 8);
    var _ =
        FaultServiceGrpc.newBlockingStub(rig.channel)
            .createFault(
                CreateFaultRequest.newBuilder()
                    .setParent("fabrics/worn")
                    .setFabricPort("fabrics/worn/nodes/leaf0000/ports/3")
                    .setLinkDown(Fault.LinkDown.getDefaultInstance())
                    .build());
    var _ =
        CablingServiceGrpc.newBlockingStub(rig.channel)
            .deleteNode(
                DeleteNodeRequest.newBuilder()
                    .setName("fabrics/worn/nodes/host00003 HCA-1")
                    .build());

    Fabric copy = rig.importFile("worn-copy", export("worn", "ibnetdiscover"));
    assertThat(copy.getCaCount()).isEqualTo(7);
    assertThat(copy.getLinkCount()).isEqualTo(whole.getLinkCount() - 2);
    assertThat(copy.getWarningsList()).isEmpty();
    assertThat(export("worn", "dot")).containsOnlyOnce("style=dashed").doesNotContain("host00003");
  }

  @Test
  void ethernetIsExportedWithoutLids() {
    rig.generate("eth", LinkLayer.ETHERNET, 4, 4);

    assertThat(export("eth", "ibnetdiscover")).contains("lid 0").doesNotContainPattern("lid [1-9]");
    assertThat(export("eth", "dot")).startsWith("graph \"fabrics/eth\" {");
    Rig.refusal(Code.FAILED_PRECONDITION, "NO_LIDS", () -> export("eth", "lfts"));
    assertThat(Rig.refusal(Code.INVALID_ARGUMENT, "UNKNOWN_FORMAT", () -> export("eth", "xml")))
        .contains("ibnetdiscover, lfts, slurm or dot");
  }

  private static void assertRoutedAndCopied(
      CreateFabricRequest.Builder ask, String from, String to) {
    Fabric fabric = rig.fabrics.createFabric(ask.build());
    String copy = ask.getId() + "-copy";
    String text = export(ask.getId(), "ibnetdiscover");

    assertThat(rig.trace(ask.getId(), from, to).getResult()).isEqualTo(Route.Result.DELIVERED);
    assertThat(rig.importFile(copy, text).getWarningsList()).isEmpty();
    assertThat(export(copy, "")).isEqualTo(text);
    assertThat(export(copy, "lfts").lines())
        .filteredOn(line -> line.startsWith("Unicast lids"))
        .hasSize(fabric.getSwitchCount());
  }

  private static CreateFabricRequest.Builder request(String id) {
    return CreateFabricRequest.newBuilder().setId(id);
  }

  private static String export(String fabric, String format) {
    var request = ExportFabricRequest.newBuilder().setName(fabric).setFormat(format).build();
    return Streams.stream(ExportServiceGrpc.newBlockingStub(rig.channel).exportFabric(request))
        .map(HttpBody::getData)
        .reduce(ByteString.EMPTY, ByteString::concat)
        .toStringUtf8();
  }
}
