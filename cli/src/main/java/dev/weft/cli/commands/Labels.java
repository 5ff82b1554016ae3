package dev.weft.cli.commands;

import com.google.rpc.Code;
import dev.weft.cli.client.Api;
import dev.weft.cli.client.Json;
import dev.weft.kit.error.ApiException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Shows nodes and ports by description, as in {@code leaf0001/5}. */
final class Labels {
  private static final Pattern NAME =
      Pattern.compile("(fabrics/[^/]+)/nodes/(0x\\p{XDigit}{16})(?:/ports(/\\d+))?");

  /** After this many, one call for a whole fabric is quicker than one for each node. */
  private static final int SINGLE_READS = 40;

  private final Api api;
  private final Map<String, String> descriptions = new HashMap<>();
  private final Set<String> mapped = new HashSet<>();

  Labels(Api api) {
    this.api = api;
  }

  /** Any other name stays as it is. A node that is gone shows its GUID. */
  String of(String name) {
    Matcher parts = NAME.matcher(name);
    if (!parts.matches()) {
      return name;
    }
    String node = parts.group(1) + "/nodes/" + parts.group(2);
    if (!descriptions.containsKey(node) && !mapped.contains(parts.group(1))) {
      read(parts.group(1), node);
    }
    String description = descriptions.getOrDefault(node, "");
    return (description.isEmpty() ? parts.group(2) : description)
        + (parts.group(3) == null ? "" : parts.group(3));
  }

  /** Replaces the names in a sentence. */
  String within(String text) {
    return NAME.matcher(text).replaceAll(name -> Matcher.quoteReplacement(of(name.group())));
  }

  private void read(String fabric, String node) {
    try {
      if (descriptions.size() < SINGLE_READS) {
        descriptions.put(node, "");
        descriptions.put(node, api.get(node).text("description"));
        return;
      }
      mapped.add(fabric);
      Json map = api.get(fabric + "/map");
      List<String> guids = map.texts("guids");
      List<String> all = map.texts("descriptions");
      for (int i = 0; i < guids.size(); i++) {
        descriptions.put(fabric + "/nodes/" + guids.get(i), all.get(i));
      }
    } catch (ApiException e) {
      if (e.code() != Code.NOT_FOUND) {
        throw e;
      }
    }
  }
}
