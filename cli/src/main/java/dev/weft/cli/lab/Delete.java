package dev.weft.cli.lab;

import dev.weft.cli.client.Api;
import dev.weft.cli.client.Json;
import dev.weft.cli.lab.Step.Action;
import dev.weft.kit.resource.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Deletes what a lab file made, and nothing else. */
final class Delete {
  private static final Set<String> OVER =
      Set.of("ENDED", "FINISHED", "CLOSED", "REJECTED", "FAILED", "RESOLVED");
  private static final int MAX_NAMES_SHOWN = 3;

  private final Lab lab;
  private final Resources resources;
  private final Receipts receipts;
  private final boolean dryRun;
  private final boolean force;
  private final Set<String> gone = ConcurrentHashMap.newKeySet();

  Delete(Lab lab, boolean dryRun, boolean force) {
    this.lab = lab;
    this.dryRun = dryRun;
    this.force = force;
    resources = lab.resources();
    receipts = lab.receipts();
  }

  List<Step> run(Consumer<String> progress) {
    lab.mistakes().stopIfAny();
    var names = new ArrayList<>(lab.dropped());
    names.addAll(lab.byName().keySet());
    var steps = new ArrayList<Step>();
    for (Kind kind : List.of(Kind.values()).reversed()) {
      progress.accept("Deleting " + kind.collection());
      var ofKind = names.reversed().stream().filter(name -> Kind.of(name) == kind).toList();
      steps.addAll(AtOnce.each(ofKind, this::deleteWithReceipts));
    }
    var used = new TreeSet<String>();
    for (Entry entry : lab.entries()) {
      Stream.of("parent", "fabric", "adapter", "peer").map(entry::text).forEach(used::add);
    }
    used.removeAll(Set.copyOf(names));
    used.stream()
        .filter(name -> !name.isEmpty() && resources.find(name).isPresent())
        .forEach(name -> steps.add(new Step(name, Action.KEPT, "the file only refers to it")));
    return steps;
  }

  private Step deleteWithReceipts(String name) {
    Step step = resources.find(name).map(this::delete).orElse(new Step(name, Action.ABSENT, ""));
    if (!dryRun && step.action() != Action.KEPT) {
      receipts.forget(name, each -> step.action() == Action.DELETED || receipts.isOurs(each));
    }
    return step;
  }

  Step delete(Json resource) {
    String name = resource.text("name");
    Json receipt = receipts.of(resource).orElse(null);
    if (receipt == null) {
      return Resources.isUntouched(resource)
          ? new Step(name, Action.ABSENT, "")
          : new Step(name, Action.KEPT, "no lab file made it");
    }
    if (!receipts.isOurs(receipt) && !(force && receipts.differsOnlyInHost(receipt))) {
      String wayOut = receipts.differsOnlyInHost(receipt) ? "; weft delete --force removes it" : "";
      return new Step(name, Action.KEPT, "it is from " + receipts.origin(receipt) + wayOut);
    }
    // To put the default partition back lets every port in, which others may have shut out since.
    if (name.endsWith(Resources.DEFAULT_PARTITION)
        && !force
        && !Resources.isUntouched(resource)
        && !receipt.text("outcome").equals(Settings.outcome(Kind.PARTITIONS, resource))) {
      return new Step(
          name, Action.KEPT, "it has been changed since; weft delete --force puts it back");
    }
    List<String> others = force ? List.of() : othersIn(name);
    if (!others.isEmpty()) {
      int more = others.size() - MAX_NAMES_SHOWN;
      String shown = String.join(", ", others.stream().limit(MAX_NAMES_SHOWN).toList());
      return new Step(
          name,
          Action.KEPT,
          "it holds "
              + shown
              + (more > 0 ? " and " + more + " more" : "")
              + "; weft delete --force removes those too");
    }
    if (!dryRun) {
      resources.delete(resource, force);
    }
    gone.add(name);
    gone.add(resource.text("peerConnection"));
    return new Step(name, Action.DELETED, "");
  }

  /** What would go with a resource, is still in use, and is not this file's. */
  private List<String> othersIn(String name) {
    List<String> lists =
        switch (Kind.of(name)) {
          case FABRICS -> listsOfFabric(name);
          case ADAPTERS ->
              List.of(
                  Api.query("listeners", "adapter", name),
                  Api.query("connections", "adapter", name),
                  name + "/faults");
          case ENDPOINTS -> List.of(Names.root(name) + "/faults");
          default -> List.of();
        };
    return lists.stream()
        .flatMap(path -> resources.list(path).stream())
        .filter(each -> !OVER.contains(each.text("state")))
        .filter(each -> Kind.of(name) != Kind.ENDPOINTS || each.text("endpoint").equals(name))
        .map(each -> each.text("name"))
        .filter(each -> !gone.contains(each) && !each.endsWith(Resources.DEFAULT_PARTITION))
        .toList();
  }

  private List<String> listsOfFabric(String fabric) {
    var lists = new ArrayList<>(List.of(Api.query("adapters", "fabric", fabric)));
    boolean partitioned = resources.find(fabric + Resources.DEFAULT_PARTITION).isPresent();
    for (Kind kind : Kind.values()) {
      if (kind.isInFabric() && (partitioned || kind != Kind.PARTITIONS)) {
        lists.add(fabric + "/" + kind.collection());
      }
    }
    return lists;
  }
}
