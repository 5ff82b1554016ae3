package dev.weft.fabric;

import static dev.weft.fabric.MadClient.DATA;
import static dev.weft.fabric.MadClient.MAD;
import static dev.weft.fabric.MadClient.TIMED_OUT;
import static dev.weft.fabric.MadClient.get;
import static dev.weft.fabric.MadClient.nodeInfoAlong;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.rpc.Code;
import dev.weft.api.v1.CreateEndpointRequest;
import dev.weft.api.v1.DeleteEndpointRequest;
import dev.weft.api.v1.Endpoint;
import dev.weft.api.v1.EndpointServiceGrpc;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.Node;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The MAD socket's protocol, on three leaves of two hosts each under two spines. */
@SuppressWarnings("ByteBufferBackingArray") // Each buffer is a whole array.
class MadSocketTest {
  private static final int INVALID_VALUE = 0x1C;
  private static final int UNSUPPORTED_ATTRIBUTE = 0x0C;

  private static Rig rig;
  private static int fabricCount;

  private Lab lab;
  private String endpoint;
  private int port;

  @BeforeAll
  static void start() {
    rig = new Rig();
  }

  @AfterAll
  static void stop() {
    rig.close();
  }

  @BeforeEach
  void open() throws IOException {
    String id = "lab" + ++fabricCount;
    var _ = rig.generate(id, LinkLayer.INFINIBAND, 4, 6);
    lab = new Lab(rig, id);
    port = MadClient.freePort();
    endpoint = open(Endpoint.Mad.newBuilder().setUdpPort(port));
  }

  @AfterEach
  void deleteFabric() {
    rig.deleteFabric(lab.name, true);
  }

  @Test
  void aDirectedRouteFollowsOnlyLinksThatAreUp() throws IOException {
    try (var client = MadClient.connected(port, "host00000")) {
      ByteBuffer spine = client.ask(nodeInfoAlong(1, 4));
      assertThat(spine.getLong(DATA + 12)).isEqualTo(guid("spine0001"));
      assertThat(spine.get(DATA + 36)).as("the port it came in by").isEqualTo((byte) 1);
      assertThat(spine.getInt(MAD + 2)).as("a returning GetResp").isEqualTo(0x0181_8000);
      assertThat(client.status(nodeInfoAlong(1, 2, 1))).as("through a host").isEqualTo(TIMED_OUT);
      assertThat(client.status(nodeInfoAlong(1, 5))).as("no such port").isEqualTo(TIMED_OUT);

      var _ = lab.inject("leaf0000/ports/4", "link_down {}");

      assertThat(client.status(nodeInfoAlong(1, 4))).isEqualTo(TIMED_OUT);
      assertThat(client.status(get(1, lid("spine0001"), 0x11, 0))).as("rerouted").isZero();
    }
  }

  @Test
  void deadAndHungNodesTimeOutAndTheManagerMovesOffThem() throws IOException {
    var _ = lab.inject("node: 'leaf0002' dead_switch {}");
    var _ = lab.inject("node: 'host00000 HCA-1' unresponsive_host {}");

    try (var client = MadClient.connected(port, "")) {
      for (String node : List.of("leaf0002", "host00005 HCA-1", "host00000 HCA-1")) {
        assertThat(client.status(get(1, lid(node), 0x11, 0))).as(node).isEqualTo(TIMED_OUT);
        assertThat(client.status(get(4, lid(node), 0x12, 0))).as(node).isEqualTo(TIMED_OUT);
      }
      assertThat(client.status(nodeInfoAlong(1, 1))).isEqualTo(TIMED_OUT);
      assertThat(client.status(get(1, 999, 0x11, 0))).isEqualTo(TIMED_OUT);
      int manager = client.ask(get(1, lid("leaf0001"), 0x15, 0)).getChar(DATA + 18);
      assertThat(manager).isEqualTo(lid("host00001 HCA-1"));
      assertThat(client.status(get(3, manager, 0x01, 0))).isZero();
    }
  }

  @Test
  void aFaultOfAUfmEndpointSilencesNoNode() throws IOException {
    try (var _ = new ListeningGateway(rig.channel);
        var client = MadClient.connected(port, "host00000")) {
      var ufm =
          lab.request(
              CreateEndpointRequest.class,
              "id: 'ufm' ufm {port: 8443 username: 'u' password: 'p'}");
      var _ = EndpointServiceGrpc.newBlockingStub(rig.channel).createEndpoint(ufm);

      var _ = lab.inject("endpoint: 'ufm' api_error {}");

      assertThat(client.status(nodeInfoAlong(1))).isZero();
    }
  }

  @Test
  void aRefusedSetChangesNothing() throws IOException {
    int leaf = lid("leaf0000");
    try (var client = MadClient.connected(port, "")) {
      ByteBuffer disable = get(1, leaf, 0x15, 3).put(MAD + 3, (byte) 2);
      disable
          .put(DATA, client.ask(get(1, leaf, 0x15, 3)), DATA, 64)
          .putChar(DATA + 32, (char) 0x30);

      assertThat(client.status(copy(disable).putChar(DATA + 16, (char) 77)))
          .as("a LID")
          .isEqualTo(INVALID_VALUE);
      assertThat(client.status(copy(disable).put(DATA + 29, (byte) 8)))
          .as("12X")
          .isEqualTo(INVALID_VALUE);
      assertThat(client.status(copy(disable).putInt(MAD + 20, 0)))
          .as("port 0")
          .isEqualTo(INVALID_VALUE);
      assertThat(client.status(copy(disable).putInt(MAD + 20, 5)))
          .as("port 5")
          .isEqualTo(INVALID_VALUE);
      assertThat(client.status(copy(disable).putChar(MAD + 16, (char) 0x19)))
          .as("a table")
          .isEqualTo(UNSUPPORTED_ATTRIBUTE);
      assertThat(lab.listFaults()).isEmpty();

      assertThat(client.status(disable)).isZero();
      assertThat(client.status(disable)).as("again").isZero();
      assertThat(lab.listFaults()).hasSize(1);
    }
  }

  @Test
  void aDescriptionIsUtf8EvenAtANodeWithNoCable() throws IOException {
    var _ = lab.addNode("type: CA port_count: 1 description: 'x%s'".formatted("é".repeat(31)));

    try (var client = MadClient.connected(port, lab.nodes().getLast().getGuid())) {
      ByteBuffer reply = client.ask(nodeInfoAlong().putChar(MAD + 16, (char) 0x10));
      assertThat(new String(reply.array(), DATA, 64, UTF_8)).isEqualTo("x" + "é".repeat(31) + "\0");
    }
  }

  @Test
  void manyClientsAreServedAndThoseThatVanishFreeTheirSlots() throws IOException {
    List<MadClient> clients = new ArrayList<>();
    for (int i = 0; i < 60; i++) {
      clients.add(MadClient.connected(port, "host0000" + i % 6));
    }
    for (int i = 0; i < 60; i++) {
      assertThat(clients.get(i).ask(nodeInfoAlong()).getLong(DATA + 12))
          .isEqualTo(guid("host0000" + i % 6 + " HCA-1"));
    }

    try (MadClient survivor = clients.removeLast()) {
      clients.forEach(MadClient::close);

      await().until(() -> clientCount() == 1);
      assertThat(survivor.status(nodeInfoAlong(1))).isZero();
      var _ = MadClient.exchange(survivor.control, survivor.controlMessage(2));
      assertThat(clientCount()).isZero();
    }
  }

  @Test
  void aClientBeyondTheLastSlotIsRefusedUntilOneIsFree() throws IOException {
    List<MadClient> clients = new ArrayList<>();
    try {
      do {
        clients.add(new MadClient(port));
      } while (clients.getLast().connect("") && clients.size() <= 256);
      assertThat(datagrams("refused")).isEqualTo(1);
      assertThat(clientCount()).isEqualTo(clients.size() - 1);

      clients.getFirst().close();

      await().until(() -> clients.getLast().connect(""));
      assertThat(clients.getLast().status(nodeInfoAlong(1))).isZero();
    } finally {
      clients.forEach(MadClient::close);
    }
  }

  @Test
  void aToolRunsOnlyOnANodeThatExists() throws IOException {
    List<Node> nodes = lab.nodes();
    Node last = nodes.getLast();
    nodes.subList(0, nodes.size() - 1).forEach(node -> lab.removeNode(node.getGuid(), true));
    try (var client = MadClient.connected(port, "")) {
      assertThat(client.ask(nodeInfoAlong()).getLong(DATA + 12))
          .isEqualTo(Long.decode(last.getGuid()));

      lab.removeNode(last.getGuid(), true);

      assertThat(client.status(nodeInfoAlong())).isEqualTo(TIMED_OUT);
      assertThat(client.connect("")).isFalse();
    }
  }

  @Test
  void anUnknownHostAndAnotherClientsSlotAreRefused() throws IOException {
    try (var client =
            MadClient.connected(port, "H-" + lab.node("host00003 HCA-1").getGuid().substring(2));
        var stale = new MadClient(port)) {
      assertThat(stale.connect("nowhere")).isFalse();
      assertThat(MadClient.exchange(stale.control, client.controlMessage(2)).getInt(8)).isZero();

      assertThat(client.ask(nodeInfoAlong()).getLong(DATA + 12)).isEqualTo(guid("host00003 HCA-1"));
      assertThat(datagrams("refused")).isEqualTo(2);
    }
  }

  @Test
  void aSocketComesBackAfterARestartAndFreesItsAddressWhenDeleted() throws IOException {
    rig.restart();
    try (var client = MadClient.connected(port, "")) {
      assertThat(client.status(nodeInfoAlong(1))).isZero();
    }

    var request = DeleteEndpointRequest.newBuilder().setName(endpoint).build();
    var _ = EndpointServiceGrpc.newBlockingStub(rig.channel).deleteEndpoint(request);

    try (var _ = new DatagramSocket(port, InetAddress.getLoopbackAddress())) {
      Rig.refusal(
          Code.ALREADY_EXISTS,
          "ADDRESS_IN_USE",
          () -> open(Endpoint.Mad.newBuilder().setUdpPort(port)));
    }
  }

  @Test
  void aBusyClientSeesTimeoutsWhenItsSocketIsDeleted() throws IOException {
    var request = DeleteEndpointRequest.newBuilder().setName(endpoint).build();
    var endpoints = EndpointServiceGrpc.newBlockingStub(rig.channel);
    try (var client = MadClient.connected(port, "")) {
      var deleted = CompletableFuture.supplyAsync(() -> endpoints.deleteEndpoint(request));
      int status;
      do {
        status = client.status(nodeInfoAlong(1));
      } while (status == 0);

      assertThat(status).isEqualTo(TIMED_OUT);
      var _ = deleted.join();
    }
  }

  @Test
  void everyMalformedDatagramIsCountedAndEveryRequestIsAnswered() throws IOException {
    long seed = ThreadLocalRandom.current().nextLong();
    var random = new Random(seed);
    int[] classes = {1, 0x81, 3, 4, 0x32};
    int[] attributes = {1, 0x10, 0x11, 0x12, 0x15, 0x16, 0x19, 0x1D, 0x20, 0x35, 0xFF90, 0x77};
    int[] methods = {1, 1, 1, 2, 0x12, 0x15};
    int rounds = 4_000;
    try (var client = MadClient.connected(port, "")) {
      for (int round = 0; round < rounds; round++) {
        byte[] junk = new byte[random.nextInt(1, 400)];
        random.nextBytes(junk);
        if (junk.length == 288) {
          junk[MAD] = 2;
        }
        MadClient.send(client.control, junk);
        MadClient.send(client.data, junk);

        int type = 3 + random.nextInt(6);
        ByteBuffer control =
            client.controlMessage(type).putInt(12, random.nextInt()).putLong(16, random.nextLong());
        assertThat(MadClient.exchange(client.control, control).capacity())
            .as("seed %d", seed)
            .isEqualTo(80);

        ByteBuffer request =
            get(
                pick(random, classes),
                random.nextInt(13),
                pick(random, attributes),
                random.nextInt(6));
        request.put(MAD + 3, (byte) pick(random, methods)).put(MAD + 7, (byte) random.nextInt(3));
        for (int flips = random.nextInt(40); flips > 0; flips--) {
          request.put(
              MAD + 4 + random.nextInt(140),
              (byte) (random.nextBoolean() ? random.nextInt(5) : random.nextInt()));
        }
        ByteBuffer reply = client.ask(request.putLong(MAD + 8, round));
        assertThat(reply.getLong(MAD + 8)).as("seed %d", seed).isEqualTo(round);
        assertThat(reply.get(MAD + 3) < 0).as("seed %d", seed).isEqualTo(reply.getInt(16) == 0);
      }
      assertThat(datagrams("malformed")).as("seed %d", seed).isEqualTo(2 * rounds);
      assertThat(datagrams("failed")).as("seed %d", seed).isZero();
      assertThat(datagrams("answered")).as("seed %d", seed).isGreaterThan(rounds / 4.0);
    }
  }

  private String open(Endpoint.Mad.Builder mad) {
    var request = CreateEndpointRequest.newBuilder().setParent(lab.name).setMad(mad).build();
    return EndpointServiceGrpc.newBlockingStub(rig.channel).createEndpoint(request).getName();
  }

  private double clientCount() {
    return rig.kit.meters().get("weft.mad.clients").tag("endpoint", endpoint).gauge().value();
  }

  private double datagrams(String outcome) {
    return rig.kit
        .meters()
        .get("weft.mad.datagrams")
        .tags("endpoint", endpoint, "outcome", outcome)
        .counter()
        .count();
  }

  private int lid(String node) {
    return lab.node(node).getLid();
  }

  private long guid(String node) {
    return Long.decode(lab.node(node).getGuid());
  }

  private static int pick(Random random, int[] choices) {
    return choices[random.nextInt(choices.length)];
  }

  private static ByteBuffer copy(ByteBuffer message) {
    return ByteBuffer.wrap(message.array().clone());
  }
}
