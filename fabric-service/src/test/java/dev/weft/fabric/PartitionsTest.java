package dev.weft.fabric;

import static dev.weft.fabric.Rig.refusal;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.rpc.Code;
import dev.weft.api.v1.CreatePartitionRequest;
import dev.weft.api.v1.DeletePartitionRequest;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.ListNodesRequest;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.Partition;
import dev.weft.api.v1.PartitionMembersRequest;
import dev.weft.api.v1.RemovePartitionMembersRequest;
import dev.weft.api.v1.SetPartitionQosRequest;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PartitionsTest extends WithPartitions {
  @Test
  void theNarrowestEntryGivesAPortItsMembership() {
    assertThat(list()).extracting(Partition::getPkey).containsExactly("0x7fff");
    String portGuid = lab.port(guid(1) + "/ports/1").getGuid();
    Partition made =
        create(
            "0x8012",
            member("ALL_CAS", "membership: LIMITED") + member(guid(0), "") + member(portGuid, ""));

    assertThat(made.getName()).isEqualTo("fabrics/lab/partitions/0x12");
    assertThat(get("0x0012")).isEqualTo(made);
    assertThat(List.of(table(0), table(1))).containsOnly("0:0xffff 1:0x8012");
    assertThat(table(2)).isEqualTo("0:0xffff 1:0x12");
    assertThat(table("leaf0000/ports/2")).isEqualTo("0:0xffff");
    assertThat(lab.eventTypes()).containsExactly("PARTITION_CREATED");

    add("0x12", member(guid(0), ""));
    assertThat(lab.epoch()).as("a change that changes nothing makes no epoch").isEqualTo(2);
  }

  @Test
  void indexesStayWhereTheyAreThroughChangesAndARestart() {
    var _ = rig.join("w", 1);
    rig.attach("a", "ib", "lab", guid(0));
    Stream.of("0x30", "0x20", "0x10").forEach(key -> create(key, member(guid(0), "")));
    delete("0x30");
    add("0x7fff", member(guid(0), "membership: LIMITED"));
    assertThat(table(0)).isEqualTo("0:0x7fff 2:0x8020 3:0x8010");

    add("0x10", member(guid(0), "index0: true"));
    api()
        .setPartitionQos(
            on(
                "0x20",
                SetPartitionQosRequest.class,
                "qos {rate_limit_gbps: 2.5 service_level: 3}"));
    assertThat(rig.entry("a").getPorts(0).getPkeysList()).containsExactly(0x8010, 0x7FFF, 0x8020);
    List<Partition> before = list();
    rig.restart();

    assertThat(list()).isEqualTo(before);
    assertThat(table(0)).isEqualTo("0:0x8010 1:0x7fff 2:0x8020");
    assertThat(table(1)).isEqualTo("0:0xffff");
    assertThat(rig.entry("a").getPorts(0).getPkeysList()).containsExactly(0x8010, 0x7FFF, 0x8020);
  }

  @Test
  void randomChangesNeverMoveAKeyThatStays() {
    var random = new Random(3);
    IntStream.rangeClosed(1, 6).forEach(key -> create("0x" + key, ""));
    Map<String, String> indexes = new HashMap<>();
    Set<String> expected = new HashSet<>(Set.of("0xffff"));
    for (int step = 0; step < 80; step++) {
      int key = random.nextInt(1, 7);
      String who = List.of("ALL", guid(0), guid(1)).get(random.nextInt(3));
      api().setPartitionMembers(on("0x" + key, PartitionMembersRequest.class, member(who, "")));
      expected.add("0x800" + key);
      expected.removeIf(pkey -> who.equals(guid(1)) && pkey.equals("0x800" + key));
      if (step == 40) {
        rig.restart();
      }
      Map<String, String> now = new HashMap<>();
      Splitter.on(' ')
          .withKeyValueSeparator(':')
          .split(table(0))
          .forEach((at, pkey) -> now.put(pkey, at));
      indexes.keySet().retainAll(expected);
      assertThat(now).as("step %d", step).containsOnlyKeys(expected).containsAllEntriesOf(indexes);
      indexes = now;
    }
  }

  @Test
  void membersCoverNodesThatComeLater() {
    String late = "0x00aa000000000100";
    assertThat(create("0x5", member(late, "")).getUnknownGuidsList()).containsExactly(late);
    create("0x6", member("ALL_CAS", "membership: LIMITED"));

    lab.addNode("type: CA port_count: 2 guid: '" + late + "'");
    assertThat(table(late + "/ports/2")).isEqualTo("0:0xffff 1:0x8005 2:0x6");
    assertThat(get("0x5").getUnknownGuidsList()).isEmpty();

    lab.removeNode(late, false);
    assertThat(get("0x5").getUnknownGuidsList()).containsExactly(late);
    remove("0x5", late);
    assertThat(get("0x5").getMembersList()).isEmpty();
  }

  @Test
  void eighteenThousandMembersAreStoredAndGoWithTheirFabric() {
    deleteFabric();
    generate(44, 18_000);
    var request = lab.request(CreatePartitionRequest.class, "pkey: '0x12'").toBuilder();
    String token = "";
    do {
      var page =
          rig.fabrics.listNodes(
              lab.request(ListNodesRequest.class, "page_size: 10000 page_token: '" + token + "'"));
      page.getNodesList().stream()
          .filter(node -> node.getType() == Node.Type.CA)
          .forEach(node -> request.addMembersBuilder().setGuid(node.getGuid()));
      token = page.getNextPageToken();
    } while (!token.isEmpty());
    assertThat(api().createPartition(request.build()).getMembersCount()).isEqualTo(18_000);
    remove("0x12", request.getMembers(0).getGuid());
    rig.restart();

    assertThat(get("0x12").getMembersCount()).isEqualTo(17_999);
    assertThat(table(request.getMembers(0).getGuid() + "/ports/1")).isEqualTo("0:0xffff");
    assertThat(table(request.getMembers(17_999).getGuid() + "/ports/1")).endsWith("1:0x8012");
    deleteFabric();
    generate();
    rig.restart();
    assertThat(list()).hasSize(1);
  }

  @Test
  void badRequestsAreRefusedAndChangeNothing() {
    create("0x1", member(guid(0), "index0: true"));
    for (String pkey : List.of("18", "0x0", "0x8000", "0x10012", "0x")) {
      refusal(Code.INVALID_ARGUMENT, "INVALID_PKEY", () -> create(pkey, ""));
    }
    refusal(Code.ALREADY_EXISTS, "PARTITION_EXISTS", () -> create("0x8001", ""));
    refusal(Code.NOT_FOUND, "PARTITION_NOT_FOUND", () -> add("0x2", ""));
    refusal(Code.INVALID_ARGUMENT, "INVALID_GUID", () -> create("0x2", member("leaf0000", "")));
    refusal(
        Code.INVALID_ARGUMENT, "INVALID_QOS", () -> create("0x2", "qos {rate_limit_gbps: nan}"));
    refusal(
        Code.INVALID_ARGUMENT,
        "MEMBER_REPEATED",
        () -> add("0x1", member("ALL", "") + member("ALL", "membership: LIMITED")));
    refusal(
        Code.FAILED_PRECONDITION,
        "INDEX0_TAKEN",
        () -> create("0x2", member("ALL", "index0: true")));
    refusal(Code.FAILED_PRECONDITION, "DEFAULT_PARTITION", () -> delete("0x7fff"));
    refusal(Code.FAILED_PRECONDITION, "STILL_A_MEMBER", () -> remove("0x7fff", guid(0)));
    assertThat(lab.epoch()).isEqualTo(2);

    rig.generate("eth", Fabric.LinkLayer.ETHERNET, 4, 2);
    var onEthernet = Lab.parse(CreatePartitionRequest.class, "parent: 'eth' pkey: '0x2'");
    refusal(Code.FAILED_PRECONDITION, "NO_PARTITIONS", () -> api().createPartition(onEthernet));
  }

  private static String member(String guid, String text) {
    return "members {guid: '%s' %s} ".formatted(guid, text);
  }

  private void add(String pkey, String members) {
    api().addPartitionMembers(on(pkey, PartitionMembersRequest.class, members));
  }

  private void remove(String pkey, String guid) {
    api()
        .removePartitionMembers(
            on(pkey, RemovePartitionMembersRequest.class, "guids: '" + guid + "'"));
  }

  private void delete(String pkey) {
    api().deletePartition(on(pkey, DeletePartitionRequest.class, ""));
  }
}
