package dev.weft.fabric;

import static com.google.rpc.Code.FAILED_PRECONDITION;
import static com.google.rpc.Code.INVALID_ARGUMENT;
import static dev.weft.fabric.MadClient.DATA;
import static dev.weft.fabric.MadClient.MAD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.api.v1.AnalyzeRoutesRequest;
import dev.weft.api.v1.CreateEndpointRequest;
import dev.weft.api.v1.CreateFabricRequest;
import dev.weft.api.v1.CreatePartitionRequest;
import dev.weft.api.v1.Endpoint;
import dev.weft.api.v1.EndpointServiceGrpc;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.ListPartitionsRequest;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.Partition;
import dev.weft.api.v1.PartitionServiceGrpc;
import dev.weft.api.v1.Port;
import dev.weft.api.v1.RerouteFabricRequest;
import dev.weft.api.v1.Route;
import dev.weft.api.v1.RoutingServiceGrpc;
import java.io.IOException;
import java.net.DatagramPacket;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

/** A fabric that waits for an external subnet manager. */
@SuppressWarnings("ByteBufferBackingArray") // Each buffer is a whole array.
class ExternalManagerTest {
  private static final int INVALID_VALUE = 0x1C;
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

  @Test
  void everyTableReadsBackAsSetAtOnceAndAfterARestart() throws IOException {
    long seed = new Random().nextLong();
    var random = new Random(seed);
    int port = open("tables");
    Map<List<Integer>, ByteBuffer> expected = new HashMap<>();
    try (var client = MadClient.connected(port, "leaf0000")) {
      for (int i = 0; i < 300; i++) {
        List<Integer> slot =
            switch (random.nextInt(5)) {
              case 0 -> List.of(0x16, random.nextInt(4));
              case 1 -> List.of(0x17, random.nextInt(5) << 8 | random.nextInt(5));
              case 2 -> List.of(0x18, random.nextInt(1, 5) << 16 | random.nextInt(5));
              case 3 -> List.of(0x19, random.nextInt(768));
              default -> List.of(0x1B, random.nextInt(32));
            };
        byte[] data = new byte[64];
        random.nextBytes(data);
        expected.put(slot, ByteBuffer.wrap(data));
        assertThat(client.status(set(slot.get(0), slot.get(1)).put(DATA, data)))
            .as("seed %s", seed)
            .isZero();
        assertThat(read(client, slot)).as("seed %s", seed).isEqualTo(expected.get(slot));
      }
      assertThat(client.status(set(0x19, 768))).as("past the last LID").isEqualTo(INVALID_VALUE);
      assertThat(client.status(set(0x19, -1))).isEqualTo(INVALID_VALUE);
      assertThat(client.status(set(0x17, 5))).as("no such port").isEqualTo(INVALID_VALUE);
    }
    RIG.restart();

    try (var client = MadClient.connected(port, "leaf0000")) {
      for (var slot : expected.entrySet()) {
        assertThat(read(client, slot.getKey())).as("seed %s", seed).isEqualTo(slot.getValue());
      }
    }
  }

  @Test
  void aRequestThatTheManagerIgnoresTimesOut() throws IOException {
    try (var manager = MadClient.connected(open("deaf"), "leaf0000")) {
      MadClient.exchange(manager.control, manager.controlMessage(9).putInt(16, 1));

      ByteBuffer relayed = manager.ask(local(0x20, 0));
      assertThat(relayed.get(MAD + 3)).as("still a Get").isEqualTo((byte) 1);
      assertThat(relayed.getInt(16)).isZero();
      var timeout = new DatagramPacket(new byte[288], 288);
      manager.data.receive(timeout);
      assertThat(ByteBuffer.wrap(timeout.getData()).getInt(16)).isEqualTo(MadClient.TIMED_OUT);
    }
  }

  @Test
  void aRequestInFlightTimesOutWhenItsFabricIsDeleted() throws IOException {
    int port = open("doomed");
    try (var manager = MadClient.connected(port, "leaf0000");
        var tool = MadClient.connected(port, "leaf0000")) {
      MadClient.exchange(manager.control, manager.controlMessage(9).putInt(16, 1));
      MadClient.send(tool.data, local(0x20, 0).array());
      var datagram = new DatagramPacket(new byte[288], 288);
      manager.data.receive(datagram);

      RIG.deleteFabric("fabrics/doomed", true);

      tool.data.receive(datagram);
      assertThat(ByteBuffer.wrap(datagram.getData()).getInt(16)).isEqualTo(MadClient.TIMED_OUT);
    }
  }

  @Test
  void portStateChangeStaysUntilItIsCleared() throws IOException {
    try (var client = MadClient.connected(open("news"), "leaf0000")) {
      ByteBuffer clear = set(0x12, 0).put(DATA + 11, (byte) 4);
      assertThat(client.ask(clear).get(DATA + 11) & 4).isZero();
      var lab = new Lab(RIG, "news");

      var _ = lab.inject("leaf0001/ports/3", "link_down {}");
      assertThat(client.ask(local(0x12, 0)).get(DATA + 11) & 4).as("another's link").isZero();
      var _ = lab.inject("leaf0000/ports/3", "link_down {}");
      assertThat(client.ask(set(0x12, 0)).get(DATA + 11) & 4).isEqualTo(4);
      assertThat(client.ask(clear).get(DATA + 11) & 4).isZero();
    }
  }

  @Test
  void partitionsListTheNodesThatAreThereNow() throws IOException {
    try (var client = MadClient.connected(open("members"), "host00000")) {
      var lab = new Lab(RIG, "members");
      int nodes = lab.nodes().size();
      assertThat(client.status(set(0x16, 0).putInt(DATA, 0xFFFF_8012))).isZero();
      await().until(() -> memberCounts(lab).equals(List.of(1, nodes)));

      lab.addNode("type: CA description: 'late'");
      await().until(() -> memberCounts(lab).equals(List.of(1, nodes + 1)));

      lab.removeNode("host00000 HCA-1", true);
      await().until(() -> memberCounts(lab).equals(List.of(nodes)));
    }
  }

  private static List<Integer> memberCounts(Lab lab) {
    return PartitionServiceGrpc.newBlockingStub(RIG.channel)
        .listPartitions(lab.request(ListPartitionsRequest.class, ""))
        .getPartitionsList()
        .stream()
        .map(Partition::getMembersCount)
        .toList();
  }

  /** Makes a fabric with a MAD socket, and returns its UDP port. */
  private static int open(String id) throws IOException {
    int port = MadClient.freePort();
    var request =
        CreateEndpointRequest.newBuilder()
            .setParent(create("id: '" + id + "'").getName())
            .setMad(Endpoint.Mad.newBuilder().setUdpPort(port));
    var _ = EndpointServiceGrpc.newBlockingStub(RIG.channel).createEndpoint(request.build());
    return port;
  }

  /** A Get to the client's own node. */
  private static ByteBuffer local(int attribute, int modifier) {
    return MadClient.get(0x81, 0xFFFF, attribute, modifier).putInt(MAD + 32, -1);
  }

  private static ByteBuffer set(int attribute, int modifier) {
    return local(attribute, modifier).put(MAD + 3, (byte) 2);
  }

  private static ByteBuffer read(MadClient client, List<Integer> slot) throws IOException {
    return client.ask(local(slot.get(0), slot.get(1))).slice(DATA, 64);
  }

  private static Fabric create(String fields) {
    return RIG.fabrics.createFabric(
        Lab.parse(
            CreateFabricRequest.class,
            "subnet_manager: EXTERNAL fat_tree { radix: 4 hosts: 6 } " + fields));
  }
}
