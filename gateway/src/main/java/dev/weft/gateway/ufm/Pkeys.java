package dev.weft.gateway.ufm;

import static dev.weft.gateway.json.JsonWriter.object;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import dev.weft.api.internal.v1.EditUfmPartitionRequest;
import dev.weft.api.internal.v1.EditUfmPartitionRequest.Edit;
import dev.weft.api.internal.v1.UfmPartitions;
import dev.weft.api.v1.Partition;
import dev.weft.api.v1.Partition.Member;
import dev.weft.api.v1.Partition.Membership;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Partitions, in UFM's words. */
final class Pkeys {
  private static final int MANAGEMENT = 0x7fff;
  private static final int KIB = 1_024;
  private static final int MAX_NAME_LENGTH = 255;
  private static final double LOWEST_RATE = 2.5;
  private static final List<Number> RATES =
      List.of(LOWEST_RATE, 5, 10, 14, 20, 25, 30, 40, 56, 60, 80, 100, 112, 120, 168, 200, 300);
  private static final List<Integer> SERVICE_LEVELS = IntStream.range(0, 16).boxed().toList();
  private static final Pattern GUID = Pattern.compile("(?:0[xX])?0{0,4}(\\p{XDigit}{16})");

  private Pkeys() {}

  static Object list(Call call) {
    List<UfmPartitions.Entry> all = call.fabric().readPartitions(call.about(0)).getEntriesList();
    if (!call.flag("guids_data") && !call.flag("qos_conf")) {
      return all.stream().map(partition -> Names.pkey(partition.getKey()));
    }
    Map<String, Object> byKey = new LinkedHashMap<>();
    all.forEach(partition -> byKey.put(Names.pkey(partition.getKey()), view(call, partition)));
    return byKey;
  }

  static Object get(Call call) {
    int key = keyInPath(call);
    UfmPartitions found = call.fabric().readPartitions(call.about(key));
    if (found.getEntriesCount() > 0) {
      return view(call, found.getEntries(0));
    }
    if (call.settings().getMissingPkeyIsNotFound()) {
      throw ApiException.notFound(
          "PARTITION_NOT_FOUND", "The pkey " + Names.pkey(key) + " does not exist.");
    }
    return Map.of();
  }

  /** UFM ignores {@code memberships} here, and so makes those members full. */
  static Object add(Call call) {
    Body body = call.body();
    List<String> guids = body.requiredTexts("guids");
    return send(call, edit(Edit.ADD, body).addAllMembers(members(body, guids, same(body, guids))));
  }

  static Object replace(Call call) {
    Body body = call.body();
    List<String> guids = body.requiredTexts("guids");
    List<String> memberships = body.texts("memberships").orElse(same(body, guids));
    if (memberships.size() != guids.size()) {
      throw Call.invalid("memberships needs one entry for each of guids.");
    }
    return send(call, edit(Edit.REPLACE, body).addAllMembers(members(body, guids, memberships)));
  }

  static Object create(Call call) {
    return send(call, edit(Edit.CREATE, call.body()));
  }

  static Object setQos(Call call) {
    return send(call, edit(Edit.UPDATE, call.body()));
  }

  static Object addHosts(Call call) {
    Body body = call.body();
    var request = edit(Edit.ADD, body);
    String membership = body.text("membership").orElse("full");
    for (String host : HostRanges.expand(body.requiredText("hosts_names"))) {
      request.addHosts(member(body, host, membership));
    }
    return send(call, request);
  }

  static Object removeHosts(Call call) {
    var request = edit(Edit.REMOVE, keyInPath(call));
    HostRanges.expand(call.path().getLast()).forEach(h -> request.addHostsBuilder().setGuid(h));
    return send(call, request);
  }

  static Object removeGuids(Call call) {
    Body body = call.body();
    return remove(call, Names.parsePkey(body.requiredText("pkey")), body.requiredTexts("guids"));
  }

  static Object removeGuidsInPath(Call call) {
    return remove(call, keyInPath(call), Splitter.on(',').splitToList(call.path().getLast()));
  }

  static Object delete(Call call) {
    return send(call, edit(Edit.DELETE, keyInPath(call)));
  }

  private static Object remove(Call call, int key, List<String> guids) {
    var request = edit(Edit.REMOVE, key);
    guids.forEach(guid -> request.addMembersBuilder().setGuid(guid(guid)));
    return send(call, request);
  }

  private static Object send(Call call, EditUfmPartitionRequest.Builder request) {
    var _ = call.fabric().editPartition(request.setDoor(call.door()).build());
    return Map.of();
  }

  private static EditUfmPartitionRequest.Builder edit(Edit edit, int key) {
    return EditUfmPartitionRequest.newBuilder().setEdit(edit).setKey(key);
  }

  private static EditUfmPartitionRequest.Builder edit(Edit edit, Body body) {
    int key = Names.parsePkey(body.requiredText("pkey"));
    String name = body.text("partition_name").orElse("api_pkey_" + Names.pkey(key));
    if (name.length() > MAX_NAME_LENGTH) {
      throw Call.invalid("partition_name has at most " + MAX_NAME_LENGTH + " characters.");
    }
    var request = edit(edit, key).setDisplayName(name);
    body.flag("ip_over_ib").ifPresent(request::setIpOverIb);
    body.choice("mtu_limit", List.of(2, 4)).ifPresent(n -> request.setMtuLimit(n.intValue() * KIB));
    body.choice("rate_limit", RATES).ifPresent(request::setRateLimitGbps);
    body.choice("service_level", SERVICE_LEVELS)
        .ifPresent(level -> request.setServiceLevel(level.intValue()));
    return request;
  }

  private static List<String> same(Body body, List<String> guids) {
    return Collections.nCopies(guids.size(), body.text("membership").orElse("full"));
  }

  private static List<Member> members(Body body, List<String> guids, List<String> memberships) {
    return IntStream.range(0, guids.size())
        .mapToObj(i -> member(body, guid(guids.get(i)), memberships.get(i)))
        .toList();
  }

  private static Member member(Body body, String who, String membership) {
    return Member.newBuilder()
        .setGuid(who)
        .setIndex0(body.flag("index0").orElse(false))
        .setMembership(
            switch (membership) {
              case "full" -> Membership.FULL;
              case "limited" -> Membership.LIMITED;
              default -> throw Call.invalid("A membership is \"full\" or \"limited\".");
            })
        .build();
  }

  private static String guid(String text) {
    Matcher guid = GUID.matcher(text.strip());
    if (!guid.matches()) {
      throw Call.invalid("\"%s\" is not a GUID. Use 16 hex digits.".formatted(text));
    }
    return guid.group(1);
  }

  private static int keyInPath(Call call) {
    return Names.parsePkey(call.path().get(2));
  }

  private static Object view(Call call, UfmPartitions.Entry partition) {
    Map<String, Object> view =
        object("partition", name(partition), "ip_over_ib", partition.getIpOverIb());
    if (call.flag("guids_data")) {
      view.put(
          "guids", partition.getMembersList().stream().filter(Pkeys::isPort).map(Pkeys::entry));
      partition.getMembersList().stream()
          .filter(member -> !isPort(member))
          .findFirst()
          .ifPresent(group -> view.put("membership", membership(group)));
    }
    if (call.flag("qos_conf")) {
      view.put("qos_conf", qos(partition.getQos()));
    }
    return view;
  }

  private static String name(UfmPartitions.Entry partition) {
    if (partition.getKey() == MANAGEMENT) {
      return "management";
    }
    String given = partition.getDisplayName();
    return given.isEmpty() ? "api_pkey_" + Names.pkey(partition.getKey()) : given;
  }

  /** UFM has no way to say that there is no limit, and shows its defaults. */
  private static Object qos(Partition.Qos qos) {
    double gbps = qos.getRateLimitGbps() == 0 ? LOWEST_RATE : qos.getRateLimitGbps();
    return object(
        "mtu_limit", Math.max(2, qos.getMtuLimit() / KIB),
        "service_level", qos.getServiceLevel(),
        "rate_limit", gbps == Math.rint(gbps) ? (Object) Math.round(gbps) : (Object) gbps);
  }

  private static boolean isPort(Member member) {
    return member.getGuid().startsWith("0x");
  }

  private static Object entry(Member member) {
    return object(
        "guid", member.getGuid().substring("0x".length()),
        "index0", member.getIndex0(),
        "membership", membership(member));
  }

  private static String membership(Member member) {
    return Ascii.toLowerCase(member.getMembership().name());
  }
}
