package dev.weft.cli.lab;

import static dev.weft.cli.lab.Mistakes.refusal;

import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.fabric.registry.DefaultFabrics;
import dev.weft.fabric.registry.NodeFinder;
import dev.weft.kit.resource.Names;
import dev.weft.kit.rpc.Validation;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Fills in what a lab file leaves out, holds each request to its rules, and names its resource. */
final class Naming {
  private final Resources resources;
  private final Mistakes mistakes;
  private final Map<String, Entry> byName = new LinkedHashMap<>();
  private final Map<String, Integer> twins = new HashMap<>();
  private final List<Entry> fabrics;

  private Naming(List<Entry> entries, Resources resources, Mistakes mistakes) {
    this.resources = resources;
    this.mistakes = mistakes;
    fabrics = entries.stream().filter(entry -> entry.kind == Kind.FABRICS).toList();
  }

  /** Returns the entries by name, in order. A fault of an adapter that is nowhere is left out. */
  static Map<String, Entry> of(List<Entry> entries, Resources resources, Mistakes mistakes) {
    var naming = new Naming(entries, resources, mistakes);
    for (Entry entry : entries) {
      mistakes.check(entry.start, () -> naming.name(entry));
      if (entry.kind == Kind.FABRICS && entry.name.isEmpty()) {
        mistakes.stopIfAny(); // All that is in it would be reported too.
      }
    }
    return naming.byName;
  }

  private void name(Entry entry) {
    if (entry.text("parent").startsWith("adapters/")
        && entry.kind == Kind.FAULTS
        && entry.text("adapter").isEmpty()) {
      entry.set("adapter", entry.text("parent"));
      entry.places.put("adapter", entry.at("parent"));
      entry.set("parent", "");
    }
    qualify(entry, "fabrics", "parent", "fabric");
    qualify(entry, "adapters", "adapter", "peer");
    if (entry.kind == Kind.ADAPTERS) {
      placeAdapter(entry);
    } else if (entry.kind.isInFabric() && entry.text("parent").isEmpty()) {
      Optional<String> parent = parentOf(entry);
      if (parent.isEmpty()) {
        return;
      }
      entry.set("parent", parent.get());
    }
    for (String violation : Validation.violations(entry.request.build())) {
      mistakes.add(entry.at(violation.split(": ", 2)[0]), violation + ".");
    }
    String parent = entry.kind.isInFabric() ? entry.text("parent") + "/" : "";
    String idField = entry.kind == Kind.PARTITIONS ? "pkey" : "id";
    mistakes.check(
        entry.at(idField),
        () -> {
          entry.name = parent + entry.kind.collection() + "/" + id(entry);
          entry.settings = Settings.of(entry.request, entry.name);
          Entry first = byName.putIfAbsent(entry.name, entry);
          if (first != null) {
            throw refusal(
                "%s is also on line %s. Give each its own %s."
                    .formatted(entry.name, first.start.getLine() + 1, idField));
          }
        });
  }

  static boolean hasMadeUpId(String name) {
    return name.matches(".*/" + Kind.of(name).singular() + "-[0-9a-f]{12}(-\\d+)?");
  }

  /** An id that is left out comes from the settings, so that every apply finds the same one. */
  private String id(Entry entry) {
    if (entry.kind == Kind.PARTITIONS) {
      entry.set("pkey", Names.pkey(Names.parsePkey(entry.text("pkey"))));
      return entry.text("pkey");
    }
    if (entry.text("id").isEmpty()) {
      String kind = entry.kind.singular();
      String id = kind + "-" + Settings.publicDigest(entry.request);
      int count = twins.merge(id, 1, Integer::sum);
      entry.set("id", count == 1 ? id : id + "-" + count);
    }
    return Names.checkId(entry.text("id"));
  }

  private void qualify(Entry entry, String collection, String... fields) {
    for (String field : fields) {
      if (!entry.text(field).isEmpty()) {
        mistakes.check(
            entry.at(field), () -> entry.set(field, Names.qualify(collection, entry.text(field))));
      }
    }
  }

  private void placeAdapter(Entry adapter) {
    if (!adapter.text("fabric").isEmpty()) {
      return;
    }
    if (NodeFinder.isName(adapter.text("node"))) {
      adapter.set("fabric", Names.root(adapter.text("node")));
    } else if (!fabrics.isEmpty() && adapter.text("hostAddress").isEmpty()) {
      adapter.set("fabric", onlyFabric("fabric"));
    }
  }

  private Optional<String> parentOf(Entry entry) {
    String adapter = entry.text("adapter");
    if (adapter.isEmpty()) {
      return Optional.of(
          List.of("fabricPort", "node", "endpoint").stream()
              .map(entry::text)
              .filter(NodeFinder::isName)
              .map(Names::root)
              .findAny()
              .orElseGet(() -> onlyFabric("parent")));
    }
    Entry declared = byName.get(adapter);
    if (declared == null) {
      return resources.find(adapter).map(found -> found.text("fabric"));
    }
    if (!declared.text("fabric").isEmpty()) {
      return Optional.of(declared.text("fabric"));
    }
    return resources
        .model(declared.text("model"))
        .map(model -> DefaultFabrics.name(LinkLayer.valueOf(model.text("linkLayer"))));
  }

  private String onlyFabric(String field) {
    if (fabrics.size() != 1) {
      throw refusal(
          "Say which fabric this is in, with %s. That can be left out only in a file that makes one fabric."
              .formatted(field));
    }
    return fabrics.getFirst().name;
  }
}
