package dev.weft.it;

import static dev.weft.it.rig.End.name;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.weft.it.rig.Rest;
import dev.weft.it.rig.Ufm;
import dev.weft.it.rig.WeftUp;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The requests that UFM's open-source clients send, and what each needs of the answers. */
class UfmClientsTest {
  private static final String TOPOLOGY =
      """
      Switch 4 "S-00000000000000a0" # "leaf <1> \\ é" base port 0 lid 1 lmc 0
      [1] "H-0000000000000010"[1](11) # "gpu01 mlx5_0" lid 2 4xNDR
      [2] "H-0000000000000020"[1](21) # "gpu01 mlx5_1" lid 3 4xNDR
      [3] "H-0000000000000030"[1](31) # "gpu02 mlx5_0" lid 4 4xNDR

      Ca 1 "H-0000000000000010" # "gpu01 mlx5_0"
      [1](11) "S-00000000000000a0"[1] # lid 2 lmc 0 "leaf" lid 1 4xNDR

      Ca 1 "H-0000000000000020" # "gpu01 mlx5_1"
      [1](21) "S-00000000000000a0"[2] # lid 3 lmc 0 "leaf" lid 1 4xNDR

      Ca 1 "H-0000000000000030" # "gpu02 mlx5_0"
      [1](31) "S-00000000000000a0"[3] # lid 4 lmc 0 "leaf" lid 1 4xNDR
      """;
  private static final String LEAF = "00000000000000a0";
  private static final String A = "0000000000000011";
  private static final String B = "0000000000000021";
  private static final String C = "0000000000000031";
  private static final String PKEYS = "/resources/pkeys";

  private final Rest rest = WeftUp.shared().rest();
  private final String fabric =
      name(rest.tryUpload("fabrics:import", TOPOLOGY.getBytes(UTF_8)).ok());
  private final Ufm ufm = Ufm.open(rest, fabric, "");

  @AfterEach
  void delete() {
    rest.delete(fabric);
  }

  @Test
  void ibKubernetesAddsGuidsFromItsOwnPool() {
    String made = "0200000000000A01";
    assertThat(ufm.get("/app/ufm_version").get("ufm_release_version").asString()).startsWith("6.");

    ufm.call(
        "POST",
        PKEYS,
        "{'pkey': '0x00AB', 'index0': true, 'ip_over_ib': true, 'membership': 'full', 'guids': ['%s']}",
        made);
    assertJson(
        ufm.get(PKEYS + "/?guids_data=true").get("0xab"),
        "{'partition': 'api_pkey_0xab', 'ip_over_ib': true, 'guids': [{'guid': '0200000000000a01', 'index0': true, 'membership': 'full'}]}");
    assertThat(rest.get(fabric + "/partitions/0xab").get("unknownGuids")).hasSize(1);

    for (int repeat = 0; repeat < 2; repeat++) {
      ufm.call(
          "POST", "/actions/remove_guids_from_pkey", "{'pkey': '0x00AB', 'guids': ['%s']}", made);
      assertJson(ufm.get(PKEYS), "['0x7fff']");
    }
  }

  @Test
  void infraControllerReadsEveryFieldThatItDecodes() {
    Ufm byToken = ufm.withNewToken();
    assertThat(byToken.get("/app/smconf").propertyNames())
        .contains("subnet_prefix", "m_key", "sm_key", "sa_key", "m_key_per_port");
    assertThat(byToken.http().tryGet(PKEYS + "/0x2fb?guids_data=true&qos_conf=true"))
        .isEqualTo(new Rest.Answer(200, "{}"));

    byToken.call(
        "POST",
        PKEYS,
        "{'pkey': '0x2fb', 'ip_over_ib': false, 'membership': 'full', 'index0': true, 'guids': ['%s']}",
        A);
    byToken.call(
        "PUT",
        PKEYS + "/qos_conf",
        "{'pkey': '0x2fb', 'mtu_limit': 4, 'service_level': 3, 'rate_limit': 200.0}");

    assertJson(
        byToken.get(PKEYS + "?qos_conf=true"),
        """
        {'0x2fb': {'partition': 'api_pkey_0x2fb', 'ip_over_ib': false,
                   'qos_conf': {'mtu_limit': 4, 'service_level': 3, 'rate_limit': 200}},
         '0x7fff': {'partition': 'management', 'ip_over_ib': true,
                    'qos_conf': {'mtu_limit': 2, 'service_level': 0, 'rate_limit': 2.5}}}""");
    assertJson(
        byToken.get(PKEYS + "/0x7fff?guids_data=true"),
        "{'partition': 'management', 'ip_over_ib': true, 'guids': [], 'membership': 'full'}");
    assertThat(byToken.get(PKEYS + "?guids_data=true&qos_conf=true").get("0x2fb").propertyNames())
        .contains("guids", "qos_conf");
    assertThat(rest.get(fabric + "/partitions/0x2fb").at("/qos/mtuLimit").asInt()).isEqualTo(4096);
    List<JsonNode> ports = byToken.list("/resources/ports?sys_type=Computer");
    assertThat(texts(ports, "guid")).containsExactly(A, B, C);
    assertFields(
        ports.get(1),
        """
        {'name': '0000000000000021_1', 'systemID': '0000000000000010', 'lid': 3, 'dname': 'HCA-2/1',
         'system_name': 'gpu01', 'physical_state': 'Link Up', 'logical_state': 'Active'}""");
  }

  @Test
  void configManagerCreatesThenSetsThenRemoves() {
    Ufm strict = Ufm.open(rest, fabric, "'missingPkeyIsNotFound': true,");
    assertThat(strict.http().tryGet(PKEYS + "/0x12").status()).isEqualTo(404);
    String create =
        "{'pkey': '0x12', 'ip_over_ib': true, 'partition_name': 'blue', 'mtu_limit': 4}";
    strict.call("POST", PKEYS + "/add", create);
    assertThat(strict.tryCall("POST", PKEYS + "/add", create).status()).isEqualTo(409);
    strict.call("DELETE", PKEYS + "/0x12/guids/" + A, "");
    assertJson(
        strict.get(PKEYS + "/0x0012?guids_data=true"),
        "{'partition': 'blue', 'ip_over_ib': true, 'guids': []}");

    strict.call(
        "PUT",
        PKEYS + "/",
        "{'pkey': '0x12', 'guids': ['0x%s', '%s'], 'memberships': ['limited', 'full']}",
        A,
        B);
    assertThat(members("membership")).containsExactly("limited", "full");
    strict.call("DELETE", PKEYS + "/0x12/guids/" + A + "," + B, "");
    assertJson(strict.get(PKEYS + "/"), "['0x7fff']");
  }

  @Test
  void clientsThatEmptyAndFillAPkeyAtOnceLoseNoMember() {
    String body = "{'pkey': '0x12', 'guids': ['%s']}";
    for (int round = 0; round < 10; round++) {
      ufm.call("PUT", PKEYS, body, A);
      var removal =
          CompletableFuture.runAsync(() -> ufm.call("DELETE", PKEYS + "/0x12/guids/" + A, ""));
      ufm.call("POST", PKEYS, body, B);
      removal.join();
      assertThat(members("guid")).containsExactly(B);
    }
  }

  @Test
  void onlyPutHonoursMemberships() {
    String body = "{'pkey': '0x12', 'guids': ['%s'], '%s': ['limited']}";
    ufm.call("POST", PKEYS, body, A, "memberships");
    assertThat(members("membership")).containsExactly("full");
    ufm.call("PUT", PKEYS, body, A, "memberships");
    assertThat(members("membership")).containsExactly("limited");
    assertThat(ufm.tryCall("POST", PKEYS, body, A, "membership").status()).isEqualTo(400);
  }

  @Test
  void theManagementPartitionOutlivesItsLastListedMember() {
    ufm.call("PUT", PKEYS, "{'pkey': '0x7fff', 'guids': ['%s'], 'membership': 'limited'}", A);
    assertThat(rest.get(fabric + "/partitions/0x7fff").get("members")).hasSize(2);
    ufm.call("DELETE", PKEYS + "/0x7fff/guids/" + A, "");
    assertThat(rest.get(fabric + "/partitions/0x7fff").at("/members/0/guid").asString())
        .isEqualTo("ALL");
    assertThat(ufm.tryCall("DELETE", PKEYS + "/0x7fff", "").status()).isEqualTo(400);
  }

  @Test
  void openStackAndTheSdkSetReadAndDeleteAPkey() {
    ufm.call(
        "PUT",
        PKEYS,
        "{'guids': ['%s', '%s'], 'pkey': '0x12', 'index0': false, 'ip_over_ib': true, 'membership': 'limited'}",
        A,
        B);
    ufm.call("PUT", PKEYS, "{'guids': ['%s', '%s'], 'pkey': '0x12', 'memberships': null}", B, C);
    assertThat(members("guid")).containsExactly(B, C);
    assertThat(ufm.get(PKEYS + "/0x12?guids_data=False").has("guids")).isFalse();

    ufm.call("DELETE", PKEYS + "/0x12", "{}");
    assertThat(ufm.tryCall("DELETE", PKEYS + "/0x12", "{}").status()).isEqualTo(404);
  }

  @Test
  void slurmAddsAndRemovesEveryAdapterOfAHostlist() {
    String add = "{'hosts_names': '%s', 'pkey': '0x12', 'ip_over_ib': true, 'index0': false}";
    Ufm byToken = ufm.withNewToken();
    assertThat(byToken.tryCall("POST", PKEYS + "/hosts", add, "gpu[01-03]").status())
        .isEqualTo(404);
    assertJson(ufm.get(PKEYS), "['0x7fff']");

    byToken.call("POST", PKEYS + "/hosts", add, "gpu[01-02]");
    assertThat(members("guid")).containsExactly(A, B, C);
    String nodeOfB = "0000000000000020";
    byToken.call("POST", PKEYS, "{'pkey': '0x12', 'guids': ['%s']}", nodeOfB);
    byToken.call("DELETE", PKEYS + "/0x12/hosts/gpu%5B01,07%5D", "");
    assertThat(members("guid")).containsExactly(C);
  }

  @Test
  void theSdkLoadsSystemsPortsAndLinks() {
    List<JsonNode> systems = ufm.list("/resources/systems");
    assertThat(texts(systems, "system_name"))
        .containsExactlyInAnyOrder("leaf <1> \\ é", "gpu01", "gpu02");
    assertThat(texts(systems, "type")).containsExactlyInAnyOrder("switch", "host", "host");
    assertThat(systems.getFirst().propertyNames())
        .contains("guid", "ip", "severity", "capabilities");
    assertThat(ufm.list("/resources/systems/" + LEAF)).hasSize(1);

    assertThat(ufm.list("/resources/ports?active=True&show_disabled=False")).hasSize(6);
    assertThat(ufm.list("/resources/ports?show_disabled=true")).hasSize(7);
    assertThat(texts(ufm.list("/resources/ports?system=gpu01"), "guid")).containsExactly(A, B);

    assertThat(ufm.list("/resources/links?cable_info=True&monitoring_counters_info=False"))
        .hasSize(3);
    JsonNode page = ufm.get("/resources/links?system=gpu02&page_number=1&rpp=1000000000");
    assertFields(
        page.at("/data/0"),
        """
        {'name': '0000000000000031_1:00000000000000a0_3', 'source_guid': '0000000000000030',
         'source_port': '1', 'source_port_node_description': 'gpu02 mlx5_0',
         'destination_guid': '00000000000000a0', 'destination_port': '3'}""");
    JsonNode last = ufm.get("/resources/links?page_number=2&rpp=2");
    assertThat(last.get("data")).hasSize(1);
    assertFields(last, "{'total_resources': 3, 'num_of_pages': 2}");
  }

  @Test
  void thePdrPluginIsolatesAPortAndTheSdkReadsTheEvents() {
    assertFields(
        ufm.get("/resources/ports/%20" + C + "_1").get(0),
        """
        {'active_speed': 'NDR', 'active_width': '4x', 'external_number': 1,
         'peer': '00000000000000a0_3', 'description': 'Computer IB Port'}""");
    String isolate = "{'ports': ['%s_1'], 'ports_policy': 'UNHEALTHY', 'action': 'isolate'}";
    ufm.call("PUT", "/app/unhealthy_ports", isolate, C);
    ufm.call("PUT", "/app/unhealthy_ports", isolate, C);
    assertFields(
        ufm.get("/resources/ports/" + C + "_1").get(0),
        "{'logical_state': 'Down', 'active_width': null, 'severity': 'Warning'}");
    assertThat(ufm.list("/resources/links")).hasSize(2);
    ufm.call("PUT", "/app/unhealthy_ports", "{'ports': ['%s_3'], 'ports_policy': 'HEALTHY'}", LEAF);

    List<JsonNode> events = ufm.list("/app/events?object_name=" + C + "_1");
    assertThat(texts(events, "name")).containsExactly("Link is Down", "Link is Up");
    List<JsonNode> weft =
        rest.get("events:list?resource=" + fabric).get("events").valueStream().toList();
    assertThat(texts(ufm.list("/app/events"), "id")).isEqualTo(texts(weft, "sequence"));
    String first = "/app/events/" + events.getFirst().get("id");
    ufm.call("DELETE", first, "{}");
    assertThat(ufm.tryCall("DELETE", first, "{}").status()).isEqualTo(404);
    assertThat(ufm.list("/app/events")).hasSize(weft.size() - 1);
  }

  @Test
  void theSdkIsolatesASwitchAndBringsOnePortBack() {
    String job = act("mark_device_unhealthy");
    assertFields(ufm.get(job), "{'Status': 'Completed'}");
    assertThat(ufm.get(job).propertyNames()).contains("ID", "Summary");
    assertThat(ufm.list("/resources/ports?active=true")).isEmpty();

    ufm.call("PUT", "/app/unhealthy_ports", "{'ports': ['%s_2'], 'ports_policy': 'HEALTHY'}", LEAF);
    List<JsonNode> left = ufm.list("/app/unhealthy_ports");
    assertThat(texts(left, "PeerGUID")).containsOnly(LEAF);
    assertThat(texts(left, "PeerPortDname")).containsExactly("1", "3");
    act("mark_device_healthy");
    assertThat(ufm.list("/app/unhealthy_ports")).isEmpty();
  }

  @Test
  void theSdkPollsARebootUntilTheLinksAreBack() {
    String job = act("reboot");
    await()
        .atMost(Duration.ofSeconds(60))
        .until(() -> ufm.get(job).get("Status").asString().equals("Completed"));
    JsonNode port = ufm.view(fabric + "/nodes/0x" + LEAF + "/ports/1");
    assertFields(port, "{'logical_state': 'Active'}");
    assertThat(texts(ufm.list("/app/events?object_name=" + A + "_1"), "name"))
        .containsExactly("Link is Down", "Link is Up");
  }

  @Test
  void badRequestsAreRefusedAndChangeNothing() {
    String epoch = rest.get(fabric).get("epoch").asString();
    for (String body :
        List.of(
            "",
            "[",
            "[]",
            "{'a': ".repeat(5_000) + "1" + "}".repeat(5_000),
            "{'pkey': 18, 'guids': []}",
            "{'pkey': '0x0', 'guids': []}",
            "{'pkey': '0x12'}",
            "{'pkey': '0x12', 'guids': ['ALL']}",
            "{'pkey': '0x12', 'guids': [7]}",
            "{'pkey': '0x12', 'guids': ['0000000000000000']}",
            "{'pkey': '0x12', 'guids': [], 'memberships': ['full']}",
            "{'pkey': '0x12', 'guids': [], 'mtu_limit': 3}",
            "{'pkey': '0x12', 'guids': [], 'note': '" + "x".repeat(5 << 20) + "'}")) {
      Rest.Answer answer = ufm.tryCall("PUT", PKEYS, body);
      assertThat(answer.status()).as(answer.body()).isEqualTo(400);
      assertThat(answer.json().get("error").asString()).isNotEmpty();
    }
    String isolate = "{'ports': ['%s_1', '%s'], 'ports_policy': 'UNHEALTHY'}";
    assertThat(ufm.tryCall("PUT", "/app/unhealthy_ports", isolate, A, A + "_9").status())
        .isEqualTo(404);
    assertThat(ufm.tryCall("PUT", "/app/unhealthy_ports", isolate, A, LEAF + "_4").status())
        .isEqualTo(400);
    assertThat(ufm.tryCall("POST", "/actions", "{'action': 'sw_upgrade'}").status()).isEqualTo(400);
    assertThat(ufm.tryCall("PATCH", PKEYS, "{}").status()).isEqualTo(405);
    for (String path :
        List.of("/jobs/1", "/resources/ports/x", "/resources/ports?system=x", "/x")) {
      assertThat(ufm.http().tryGet(path).status()).as(path).isEqualTo(404);
    }
    assertThat(ufm.http().tryGet("/resources/links?rpp=0").status()).isEqualTo(400);
    assertThat(rest.get(fabric).get("epoch").asString()).isEqualTo(epoch);
  }

  /** Starts an action on the switch, and returns its job's path. */
  private String act(String action) {
    Rest.Answer answer =
        ufm.tryCall(
            "POST",
            "/actions",
            "{'params': {'action': 'isolate'}, 'action': '%s', 'object_ids': ['%s'], 'object_type': 'System', 'identifier': 'id'}",
            action,
            LEAF);
    assertThat(answer.status()).as(answer.body()).isEqualTo(202);
    return answer.body().replaceFirst(".*(/jobs/\\d+).*", "$1");
  }

  private List<String> members(String field) {
    return texts(
        ufm.get(PKEYS + "/0x12?guids_data=True").get("guids").valueStream().toList(), field);
  }

  private static List<String> texts(List<JsonNode> objects, String field) {
    return objects.stream().map(object -> object.get(field).asString()).toList();
  }

  private static void assertJson(JsonNode actual, String expected) {
    assertThat((Object) actual).isEqualTo(json(expected));
  }

  private static void assertFields(JsonNode actual, String expected) {
    assertThat(actual.properties()).containsAll(json(expected).properties());
  }

  private static JsonNode json(String text) {
    return JsonMapper.shared().readTree(text.replace('\'', '"'));
  }
}
