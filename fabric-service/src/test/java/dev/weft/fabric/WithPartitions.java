package dev.weft.fabric;

import com.google.protobuf.Message;
import dev.weft.api.v1.CreatePartitionRequest;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.GetPartitionRequest;
import dev.weft.api.v1.GetPkeyTableRequest;
import dev.weft.api.v1.ListPartitionsRequest;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.Partition;
import dev.weft.api.v1.PartitionServiceGrpc;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;

/** Gives each test a small fabric, and short ways to call PartitionService on it. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class WithPartitions {
  final Rig rig = new Rig();
  final Lab lab = new Lab(rig, "lab");
  List<Node> hosts;

  @BeforeEach
  void generate() {
    generate(4, 6);
  }

  void generate(int radix, int hostCount) {
    rig.generate("lab", Fabric.LinkLayer.INFINIBAND, radix, hostCount);
    hosts = lab.nodes().stream().filter(node -> node.getType() == Node.Type.CA).toList();
    lab.events();
  }

  @AfterEach
  void deleteFabric() {
    rig.deleteFabric("lab", true);
  }

  @AfterAll
  void stop() {
    rig.close();
  }

  PartitionServiceGrpc.PartitionServiceBlockingStub api() {
    return PartitionServiceGrpc.newBlockingStub(rig.channel);
  }

  Partition create(String pkey, String text) {
    return api()
        .createPartition(lab.request(CreatePartitionRequest.class, "pkey: '" + pkey + "' " + text));
  }

  <T extends Message> T on(String pkey, Class<T> type, String text) {
    return Lab.parse(type, "name: 'fabrics/lab/partitions/" + pkey + "' " + text);
  }

  Partition get(String pkey) {
    return api().getPartition(on(pkey, GetPartitionRequest.class, ""));
  }

  List<Partition> list() {
    return api().listPartitions(lab.request(ListPartitionsRequest.class, "")).getPartitionsList();
  }

  String guid(int host) {
    return hosts.get(host).getGuid();
  }

  String table(int host) {
    return table(guid(host) + "/ports/1");
  }

  /** A port's table as {@code index:pkey}, for each index in use. */
  String table(String port) {
    String name = "fabrics/lab/nodes/" + port + "/pkeyTable";
    return api()
        .getPkeyTable(GetPkeyTableRequest.newBuilder().setName(name).build())
        .getEntriesList()
        .stream()
        .map(entry -> entry.getIndex() + ":" + entry.getPkey())
        .collect(Collectors.joining(" "));
  }
}
