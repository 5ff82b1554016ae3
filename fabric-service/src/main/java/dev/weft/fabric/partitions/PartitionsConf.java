package dev.weft.fabric.partitions;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.ImmutableSortedMap;
import com.google.common.primitives.UnsignedLongs;
import dev.weft.api.v1.Partition.Member;
import dev.weft.api.v1.Partition.Membership;
import dev.weft.fabric.formats.Findings;
import dev.weft.fabric.partitions.ConfSyntax.Item;
import dev.weft.fabric.partitions.ConfSyntax.Rule;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import dev.weft.wire.ib.Pkey;
import dev.weft.wire.mad.CmPath;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** What an OpenSM partitions.conf means for one fabric. */
public final class PartitionsConf {
  /** The largest file. */
  public static final int MAX_BYTES = 16 << 20;

  private static final int MAX_NAME_LENGTH = 255;
  private static final int MAX_MTU_CODE = 5;
  private static final int MAX_SL = 15;
  private static final Pattern NUMBER = Pattern.compile("0[xX]\\p{XDigit}+|0|[1-9]\\d*");
  private static final ImmutableSet<String> MULTICAST_FLAGS =
      ImmutableSet.of("ipoib", "scope", "Q_Key", "TClass", "FlowLabel");

  /** A partition, as far as the file has defined it. */
  private static final class Draft {
    final Map<String, Member> members = new HashMap<>();
    final String name;
    Qos qos = Qos.NONE;
    int line;

    Draft(String name) {
      this.name = name;
    }
  }

  private final Findings findings = new Findings();
  private final Set<String> noted = new HashSet<>();
  private final NavigableMap<Integer, Draft> drafts = new TreeMap<>();
  private final Map<String, Integer> keysByName = new HashMap<>();
  private final BitSet keysTaken = new BitSet();
  private final Predicate<String> unknown;
  private final BiPredicate<String, String> contains;

  private PartitionsConf(Topology topology) {
    unknown = Members.unknownIn(topology);
    contains = Members.containmentIn(topology);
    // As under OpenSM, a port that the file leaves out of the default partition is limited there.
    Definition standing = Definition.defaultWith(Membership.LIMITED);
    draft(standing.key(), standing.displayName()).members.putAll(standing.members());
    keysTaken.set(standing.key());
  }

  /** Replaces a fabric's partitions with a file's, and returns the warnings. */
  public static List<String> load(EpochChange change, String text) {
    var conf = new PartitionsConf(change.previous().topology());
    List<Rule> rules = ConfSyntax.read(text, conf.findings);
    rules.forEach(rule -> conf.keysTaken.set(writtenKey(rule.head())));
    rules.forEach(conf::apply);
    List<Definition> partitions = new ArrayList<>();
    conf.drafts.forEach(
        (key, draft) ->
            partitions.add(
                new Definition(
                    key, draft.name, draft.qos, ImmutableSortedMap.copyOf(draft.members))));
    try {
      Partitions.replaceAll(change, partitions);
    } catch (ApiException refusal) {
      String blamed = refusal.metadata("pkey");
      Draft draft = blamed.isEmpty() ? null : conf.drafts.get(Names.parsePkey(blamed));
      throw draft == null || draft.line == 0 ? refusal : Findings.onLine(draft.line, refusal);
    }
    return conf.findings.warnings();
  }

  private void apply(Rule rule) {
    Item head = rule.head();
    String name = isBareKey(head) ? "" : head.word();
    if (name.length() > MAX_NAME_LENGTH) {
      throw ConfSyntax.refusal(head.line(), "A name has at most 255 characters. Shorten this one.");
    }
    if (name.contains("\0")) {
      throw ConfSyntax.refusal(head.line(), "A name cannot hold NUL. Save the file as UTF-8.");
    }
    int written = writtenKey(head);
    Draft draft = draft(written != 0 ? written : keyFor(head), name);
    draft.line = head.line();
    Membership usual = Membership.LIMITED;
    boolean index0 = false;
    for (Item flag : rule.flags()) {
      switch (flag.word()) {
        case "indx0" -> index0 = true;
        case "defmember" -> usual = membership(flag);
        case "mtu", "rate", "sl" -> draft.qos = with(draft.qos, flag);
        default -> ignore(flag);
      }
    }
    for (Item item : rule.members()) {
      if (!item.value().chars().allMatch(Character::isLetter)) {
        throw notAMember(item);
      } else if (item.word().equals("SELF")) {
        noteOnce(item.line(), "SELF adds no member, here or below: Weft's manager has no port.");
      } else if (!item.word().equals("NONE")) {
        String guid = guid(item);
        add(draft, Members.of(guid, item.value().isEmpty() ? usual : membership(item), index0));
      }
    }
  }

  private Draft draft(int key, String name) {
    if (!name.isEmpty()) {
      keysByName.putIfAbsent(name, key);
    }
    return drafts.computeIfAbsent(key, _ -> new Draft(name));
  }

  /** The last word on a port's membership counts. */
  private void add(Draft draft, Member member) {
    draft.members.merge(member.getGuid(), member, Members::overrule);
    if (Members.isGroup(member.getGuid())) {
      draft.members.replaceAll(
          (guid, earlier) ->
              contains.test(member.getGuid(), guid) ? Members.overrule(earlier, member) : earlier);
    }
  }

  /** The key in a head, or 0 if it has none. */
  private static int writtenKey(Item head) {
    if (head.value().isEmpty() && !isBareKey(head)) {
      return 0;
    }
    long pkey = number(isBareKey(head) ? head.word() : head.value()).orElse(0);
    if (pkey >>> Character.SIZE != 0 || Pkey.key((int) pkey) == 0) {
      throw ConfSyntax.refusal(
          head.line(), head.quoted() + " has no valid pkey. Use one from 0x1 to 0x7fff.");
    }
    return Pkey.key((int) pkey);
  }

  private static boolean isBareKey(Item head) {
    return head.value().isEmpty() && NUMBER.matcher(head.word()).lookingAt();
  }

  /** A definition with no key adds to the partition of its name, or else gets a free key. */
  private int keyFor(Item head) {
    Integer known = keysByName.get(head.word());
    if (known != null) {
      return known;
    }
    int key = keysTaken.nextClearBit(1);
    if (key > Pkey.DEFAULT) {
      throw ConfSyntax.refusal(head.line(), "No pkey is left for this partition. Remove some.");
    }
    keysTaken.set(key);
    findings.warn(head.line(), head.quoted() + " has no pkey, and gets " + Names.pkey(key) + ".");
    return key;
  }

  private String guid(Item item) {
    if (Members.isGroup(item.word())) {
      return item.word();
    }
    long number = number(item.word()).orElse(0);
    if (number == 0) {
      throw notAMember(item);
    }
    String guid = Names.guid(number);
    if (unknown.test(guid)) {
      findings.warn(item.line(), guid + " is not on the fabric. It is a member once it is added.");
    }
    return guid;
  }

  private static ApiException notAMember(Item item) {
    return ConfSyntax.refusal(
        item.line(),
        item.quoted()
            + " is not a member. Write a GUID with 0x, ALL, ALL_CAS, ALL_SWITCHES, ALL_ROUTERS or"
            + " SELF; put \",\" between members, and \";\" before the next definition.");
  }

  /** As in OpenSM, the start of a word will do. */
  private Membership membership(Item item) {
    String word = item.value();
    if (!word.isEmpty() && "both".startsWith(word)) {
      noteOnce(item.line(), "\"both\" means full, here and below, as in OpenSM by default.");
      return Membership.FULL;
    }
    if (!word.isEmpty() && "full".startsWith(word)) {
      return Membership.FULL;
    }
    if (word.isEmpty() || !"limited".startsWith(word)) {
      findings.warn(
          item.line(), item.quoted() + " is not full, limited or both, so it means limited.");
    }
    return Membership.LIMITED;
  }

  private static Qos with(Qos qos, Item flag) {
    long code = number(flag.value()).orElse(-1);
    if (flag.word().equals("mtu") && code >= 1 && code <= MAX_MTU_CODE) {
      return new Qos(Qos.mtuOfCode((int) code), qos.rateLimitMbps(), qos.serviceLevel());
    }
    if (flag.word().equals("rate") && CmPath.mbpsOf(code) != 0) {
      return new Qos(qos.mtuLimit(), CmPath.mbpsOf(code), qos.serviceLevel());
    }
    if (flag.word().equals("sl") && code >= 0 && code <= MAX_SL) {
      return new Qos(qos.mtuLimit(), qos.rateLimitMbps(), (int) code);
    }
    throw ConfSyntax.refusal(
        flag.line(),
        flag.quoted()
            + " is out of range. Use InfiniBand's codes: mtu from 1 (256 bytes) to 5 (4096), rate"
            + " from 2 to 24, and sl from 0 to 15.");
  }

  private void ignore(Item flag) {
    if (MULTICAST_FLAGS.contains(flag.word())) {
      noteOnce(flag.line(), flag.word() + " has no effect, here or below: Weft has no IPoIB.");
    } else if (!flag.word().isEmpty()) {
      findings.warn(flag.line(), flag.quoted() + " is not a known flag, and is ignored.");
    }
  }

  private void noteOnce(int line, String message) {
    if (noted.add(message)) {
      findings.warn(line, message);
    }
  }

  /** Digits after a leading 0 are refused: OpenSM reads them as octal, and people mean hex. */
  private static OptionalLong number(String text) {
    try {
      return NUMBER.matcher(text).matches()
          ? OptionalLong.of(UnsignedLongs.decode(text))
          : OptionalLong.empty();
    } catch (NumberFormatException tooLong) {
      return OptionalLong.empty();
    }
  }
}
