package dev.weft.it.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.Labs;
import dev.weft.it.rig.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ApplyTest extends WithLab {
  private static final String SMALL =
      """
      fabrics: [{id: ID, fatTree: {radix: 4, hosts: 4}}]
      adapters: [{id: ID-a, model: ib}]
      """;

  @Test
  void everyKindIsMadeInOrderOnceAndDeleted() {
    String lab =
        """
        faults:
          - {id: brief, fabricPort: leaf0000/ports/3, linkDown: {}, duration: 1ms}
          - {node: spine0000, deadSwitch: {}, startDelay: 1h}
          - {parent: adapters/lab-a, dropCm: {message: DREQ}, startDelay: 1h}
          - {endpoint: door, apiError: {}}
        traffic: [{pattern: PERMUTATION}, {pattern: PERMUTATION}]
        connections: [{adapter: lab-a, peer: lab-b, port: 1, pkey: 0x12, privateData: aGk=}]
        listeners: [{adapter: lab-b, port: 1, autoAccept: true}]
        adapters: [{id: lab-a, model: ib}, {id: lab-b, model: ib}, {model: ib}, {model: ib}]
        endpoints: [{id: door, ufm: {port: PORT, username: u, password: hunter22}}]
        partitions: [{pkey: 0x8012, members: [{guid: ALL}]}]
        fabrics: [{fatTree: {radix: 4, hosts: 4}}]
        """
            .replace("PORT", "" + Program.freePorts());
    Map<String, String> planned = apply(lab, "--dry-run").succeeded();
    assertThat(planned).hasSize(15);
    assertThat(planned.keySet()).noneMatch(this::exists);

    assertThat(apply(lab).succeeded()).containsExactlyEntriesOf(planned);
    String fabric = planned.keySet().iterator().next();
    await().until(() -> rest.get(fabric + "/faults/brief").get("state").asString().equals("ENDED"));
    JsonNode before = rest.get(fabric);
    assertThat(apply(lab).succeeded().values()).hasSize(15).containsOnly("UNCHANGED");
    assertThat(rest.get(fabric)).isEqualTo(before);
    assertThat(rest.list("receipts").toString()).doesNotContain("hunter22");
    apply(lab.replace("hunter22", "hunter23")).failed("lab.yaml:10:", "ufm.password differs.");

    setInReceipts(String.join("|", planned.keySet()), "made", ""); // As a killed apply leaves them.
    assertThat(apply(lab).succeeded().values()).hasSize(15).containsOnly("UNCHANGED");
    assertThat(delete("--dry-run").succeeded().values()).hasSize(15).containsOnly("DELETED");
    assertThat(planned.keySet()).allMatch(this::exists);
    assertThat(delete().succeeded().values()).hasSize(15).containsOnly("DELETED");
    assertThat(planned.keySet()).noneMatch(this::exists);
    assertThat(rest.list("receipts").toString()).doesNotContain(fabric);
    assertThat(delete().succeeded().values()).containsOnly("ABSENT");
  }

  @Test
  void aMadeUpIdSaysNothingOfAPassword() {
    String lab =
        """
        fabrics: [{id: lab-secret, fatTree: {radix: 4, hosts: 4}}]
        endpoints: [{ufm: {port: %d, username: u, password: %s}}]
        """;
    Map<String, String> planned = apply(lab.formatted(8443, "one"), "--dry-run").succeeded();

    assertThat(apply(lab.formatted(8443, "two"), "--dry-run").succeeded()).isEqualTo(planned);
    assertThat(apply(lab.formatted(8444, "one"), "--dry-run").succeeded()).isNotEqualTo(planned);
  }

  @Test
  void aFabricIsImportedFromBesideTheFile() throws IOException {
    rest.post("fabrics", "{'id': 'lab-source', 'fatTree': {'radix': 4, 'hosts': 3}}");
    String topology = rest.tryGet("fabrics/lab-source:export").body();
    rest.delete("fabrics/lab-source");
    String lab = "fabrics: [{id: lab-site, file: site.topo, routingEngine: minhop}]";
    apply(lab).failed("lab.yaml:1:32:", "site.topo");
    Files.writeString(folder.resolve("site.topo"), "nonsense");
    apply(lab).failed("lab.yaml:1:32:");

    Files.writeString(folder.resolve("site.topo"), topology);
    apply(lab).succeeded();
    setInReceipts("fabrics/lab-site", "made", "");
    assertThat(apply(lab).succeeded().values()).containsExactly("UNCHANGED");
    assertThat(rest.get("fabrics/lab-site").get("routingEngine").asString()).isEqualTo("MINHOP");
    Files.writeString(folder.resolve("site.topo"), topology.replace("host00001", "other"));
    apply(lab).failed("other settings: file");
    assertThat(delete().succeeded()).containsEntry("fabrics/lab-site", "DELETED");
  }

  @Test
  void otherSettingsAreReportedAndNothingIsMade() {
    String lab = small("lab-drift") + "partitions: [{pkey: 0x5}]\n";
    String fault = "faults: [{id: f, node: spine0000, deadSwitch: {}, duration: 1h}]\n";
    apply(lab + fault).succeeded();

    String more = "traffic: [{id: t, pattern: INCAST}]\n";
    apply(lab.replace("hosts: 4", "hosts: 5") + fault + more)
        .failed("lab.yaml:1:54:", "fatTree.hosts is 4 there, and 5 here");
    apply(lab + fault.replace(", duration: 1h", ""))
        .failed("duration is 3600s there, and not set here");
    assertThat(exists("fabrics/lab-drift/traffic/t")).isFalse();
    assertThat(apply(lab).succeeded()).containsEntry("fabrics/lab-drift/faults/f", "KEPT");
    rest.post("fabrics/lab-drift/partitions/0x5:addMembers", "{'members': [{'guid': 'ALL'}]}");
    apply(lab).failed("partitions/0x5 has been changed since it was made: members");

    assertThat(delete().succeeded().values()).hasSize(4).containsOnly("DELETED");
  }

  @Test
  void whatSomeoneElseMadeUnderTheSameNameIsNeitherUsedNorDeleted() {
    apply(small("lab-twin")).succeeded();
    rest.delete("adapters/lab-twin-a");
    rest.post("adapters", "{'id': 'lab-twin-a', 'model': 'ib', 'fabric': 'lab-twin'}");

    apply(small("lab-twin")).failed("lab.yaml:2:12: adapters/lab-twin-a exists, and no lab file");
    Labs deleted = delete();
    assertThat(deleted.succeeded().values()).containsOnly("KEPT");
    assertThat(deleted.out()).contains("it holds adapters/lab-twin-a");
    assertThat(exists("adapters/lab-twin-a")).isTrue();
    assertThat(delete("--force").succeeded()).containsEntry("fabrics/lab-twin", "DELETED");
  }

  @Test
  void aFabricThatIsOnlyReferredToIsLeftAsItWas() {
    rest.post("fabrics", "{'id': 'lab-host', 'fatTree': {'radix': 4, 'hosts': 4}}");
    rest.post("adapters", "{'id': 'lab-theirs', 'model': 'ib', 'fabric': 'lab-host'}");
    rest.post("listeners", "{'adapter': 'lab-theirs', 'port': 1, 'autoAccept': true}");
    JsonNode partitions = rest.get("fabrics/lab-host/partitions");
    String lab =
        """
        adapters: [{id: lab-guest, model: ib, fabric: lab-host, node: host00003 HCA-1}]
        partitions: [{parent: lab-host, pkey: 0x7fff, members: {guid: ALL_CAS}, qos: {mtuLimit: 256}}]
        connections: [{adapter: lab-guest, peer: lab-theirs, port: 1}]
        """;
    apply(lab.replace("00003", "00009")).failed("lab.yaml:1:63:", "nor on the server");
    apply(lab).succeeded();

    assertThat(delete().succeeded())
        .containsEntry("adapters/lab-guest", "DELETED")
        .containsEntry("adapters/lab-theirs", "KEPT")
        .containsEntry("fabrics/lab-host", "KEPT");
    assertThat(rest.get("fabrics/lab-host/partitions")).isEqualTo(partitions);
    assertThat(rest.list("connections?adapter=lab-theirs")).isEmpty();
    rest.delete("fabrics/lab-host?force=true");
  }

  @Test
  void aCopyOfTheFileDeletesNothingButAMovedFileDoes() throws IOException {
    apply("adapters: [{id: lab-lone, model: cxgb3}]\nfaults: [{adapter: lab-lone, badCrc: }]")
        .succeeded();
    Path copy = Files.copy(file(), folder.resolve("copy.yaml"));

    assertThat(run("apply", copy).succeeded().values()).containsOnly("UNCHANGED");
    assertThat(run("delete", copy).succeeded().values()).containsOnly("KEPT");
    Files.delete(file());
    assertThat(run("delete", copy).succeeded()).containsEntry("adapters/lab-lone", "DELETED");
  }

  @Test
  void aRefusalTakesBackWhatThatApplyMadeAndNoMore() {
    apply(small("lab-back")).succeeded();

    apply(
            small("lab-back")
                + """
                ---
                adapters: [{id: lab-back-b, model: ib}]
                connections:
                  - {id: lab-back, adapter: lab-back-a, peer: lab-back-b, port: 9}
                """)
        .failed("lab.yaml:6:5: connections/lab-back was refused", "taken back");

    assertThat(exists("adapters/lab-back-b") || exists("connections/lab-back")).isFalse();
    assertThat(apply(small("lab-back")).succeeded().values()).hasSize(2).containsOnly("UNCHANGED");
    delete().succeeded();
  }

  @Test
  void anApplyThatWasKilledIsFinished() {
    String lab = small("lab-half") + "traffic: [{id: t, pattern: INCAST}]";
    apply(lab).succeeded();
    // As if killed between a create and its receipt, and just before a create.
    setInReceipts(".*lab-half(-a|/traffic/t)?", "made", "");
    rest.delete("fabrics/lab-half/traffic/t");

    assertThat(apply(lab).succeeded().values())
        .containsExactly("UNCHANGED", "UNCHANGED", "CREATED");
    assertThat(rest.list("receipts"))
        .noneMatch(receipt -> receipt.get("made").asString().isEmpty());
    assertThat(delete().succeeded().values()).containsOnly("DELETED");
  }

  @Test
  void anEthernetFabricHasNoPartitionsToMakeOrToLookFor() {
    String lab = "fabrics: [{id: lab-eth, linkLayer: ethernet, torus: {}}]\n";
    apply(lab + "partitions: [{pkey: 0x1}]").failed("lab.yaml:2:14:", "taken back");

    assertThat(apply(lab).succeeded().values()).containsExactly("CREATED");
    assertThat(delete().succeeded().values()).containsExactly("DELETED");
  }

  @Test
  void anUnfinishedReceiptDoesNotClaimWhatIsLaterMadeByHand() {
    apply(small("lab-late")).succeeded();
    setInReceipts(".*lab-late(-a)?", "made", "");
    rest.delete("adapters/lab-late-a");
    rest.post("adapters", "{'id': 'lab-late-a', 'model': 'ib', 'fabric': 'lab-late'}");

    apply(small("lab-late")).failed("adapters/lab-late-a exists, and no lab file");
    assertThat(delete().succeeded()).containsEntry("adapters/lab-late-a", "KEPT");
    rest.delete("adapters/lab-late-a");
    assertThat(delete().succeeded()).containsEntry("fabrics/lab-late", "DELETED");
  }

  @Test
  void whatOthersHaveSinceMadeInAFabricIsKept() {
    rest.post("fabrics", "{'id': 'lab-keys', 'fatTree': {'radix': 4, 'hosts': 4}}");
    apply(
            """
            partitions:
              - {parent: lab-keys, pkey: 0x5}
              - {parent: lab-keys, pkey: 0x7fff, members: {guid: ALL_CAS}}
            endpoints: [{parent: lab-keys, id: door, ufm: {port: PORT, username: u, password: p}}]
            """
                .replace("PORT", "" + Program.freePorts()))
        .succeeded();
    rest.delete("fabrics/lab-keys/partitions/0x5");
    rest.post("fabrics/lab-keys/partitions", "{'pkey': '0x5'}");
    rest.post("fabrics/lab-keys/partitions/0x7fff:setMembers", "{}");
    rest.post("fabrics/lab-keys/faults", "{'endpoint': 'door', 'apiError': {}}");

    assertThat(delete().succeeded().values()).hasSize(4).containsOnly("KEPT");
    assertThat(delete("--force").succeeded().values())
        .containsExactly("DELETED", "DELETED", "KEPT", "KEPT");
    rest.delete("fabrics/lab-keys");
  }

  @Test
  void aFileAtTheSamePathOnAnotherMachineIsAnotherFile() {
    apply(small("lab-far")).succeeded();
    setInReceipts(".*lab-far(-a)?", "host", "another-machine");
    assertThat(delete().out()).contains("lab.yaml on another-machine");

    assertThat(apply(small("lab-near")).succeeded()).hasSize(2);
    assertThat(delete("--force").succeeded()).hasSize(2);
    assertThat(apply(small("lab-far")).succeeded().values()).containsOnly("UNCHANGED");
    assertThat(delete().succeeded().values()).containsOnly("KEPT");
    assertThat(delete("--force").succeeded().values()).containsOnly("DELETED");
  }

  @Test
  void anEditOfAnEntryWithNoIdMakesNoSecondResource() {
    apply(small("lab-edit") + "traffic: [{pattern: INCAST}]").succeeded();

    apply(small("lab-edit") + "traffic: [{pattern: ALL_TO_ALL}]")
        .failed("lab.yaml:3:11: This looks like an edit of fabrics/lab-edit/traffic/");
    assertThat(rest.list("fabrics/lab-edit/traffic")).hasSize(1);
    assertThat(delete().succeeded()).containsEntry("fabrics/lab-edit", "DELETED");
  }

  @Test
  void aRefusalLeavesWhatOthersMadeWhileTheApplyRan() {
    String lab =
        small("lab-race")
            + """
            listeners: [{adapter: lab-race-a, port: 1}]
            connections: [{id: lab-race, adapter: lab-race-a, peer: lab-race-a, port: 1}]
            traffic: [{id: t, pattern: INCAST}]
            """;
    var applying = CompletableFuture.supplyAsync(() -> apply(lab), Thread.ofVirtual()::start);
    String waiting = "connections?adapter=lab-race-a&state=REQUESTED";
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> exists("connections/lab-race") && !rest.list(waiting).isEmpty());
    rest.post("fabrics/lab-race/traffic", "{'id': 't', 'pattern': 'INCAST'}");
    rest.post(rest.list(waiting).getFirst().get("name").asString() + ":accept", "{}");

    applying.join().failed("fabrics/lab-race is left: it holds fabrics/lab-race/traffic/t");
    assertThat(exists("adapters/lab-race-a")).isFalse();
    assertThat(delete().succeeded()).containsEntry("fabrics/lab-race/traffic/t", "KEPT");
    assertThat(delete("--force").succeeded()).containsEntry("fabrics/lab-race", "DELETED");
  }

  private void setInReceipts(String resources, String field, String value) {
    for (JsonNode receipt : rest.list("receipts")) {
      if (receipt.get("resource").asString().matches(resources)) {
        rest.post("receipts", "%s", receipt.asObject().put(field, value));
      }
    }
  }

  private static String small(String id) {
    return SMALL.replace("ID", id);
  }
}
