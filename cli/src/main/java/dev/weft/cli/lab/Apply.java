package dev.weft.cli.lab;

import dev.weft.cli.client.Json;
import dev.weft.cli.client.Unreachable;
import dev.weft.cli.lab.Step.Action;
import dev.weft.kit.error.ApiException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Makes what a lab file has and the server lacks: all of it, or none. */
final class Apply {
  private final Lab lab;
  private final Resources resources;
  private final Receipts receipts;
  private final Mistakes mistakes;
  private final Map<Entry, Json> present = new HashMap<>();
  private final SequencedMap<Entry, String> receiptIds = new LinkedHashMap<>();

  Apply(Lab lab) {
    this.lab = lab;
    resources = lab.resources();
    receipts = lab.receipts();
    mistakes = lab.mistakes();
  }

  List<Step> run(boolean dryRun, Consumer<String> progress) {
    var references = new References(lab.byName(), resources, mistakes);
    lab.entries().forEach(references::check);
    mistakes.stopIfAny();
    lab.entries().forEach(entry -> mistakes.check(entry.start, () -> compare(entry)));
    List<String> dropped =
        lab.dropped().stream()
            .filter(
                name ->
                    resources
                        .find(name)
                        .flatMap(receipts::of)
                        .filter(receipts::isOfThisFile)
                        .isPresent())
            .toList();
    dropped.stream().filter(Naming::hasMadeUpId).forEach(this::refuseEditOf);
    mistakes.stopIfAny();

    var steps = new ArrayList<Step>();
    for (String name : dropped) {
      steps.add(new Step(name, Action.KEPT, "no longer in the file; weft delete removes it"));
    }
    for (Entry entry : lab.entries()) {
      Json resource = present.get(entry);
      if (resource != null) {
        if (!dryRun) {
          completeReceipt(entry, resource);
        }
        steps.add(Step.showing(resource, Action.UNCHANGED));
      } else if (dryRun) {
        steps.add(new Step(entry.name, Action.CREATED, ""));
      } else {
        progress.accept("Making " + entry.name);
        steps.add(Step.showing(create(entry), Action.CREATED));
      }
    }
    return steps;
  }

  private void compare(Entry entry) {
    Json resource = resources.find(entry.name).orElse(null);
    if (resource == null) {
      return;
    }
    Json receipt = receipts.of(resource).orElse(null);
    boolean finished = receipt != null && receipt.has("made");
    if (!finished
        && (Resources.isUntouched(resource)
            || (receipt != null && entry.name.endsWith(Resources.DEFAULT_PARTITION)))) {
      return; // Setting it takes two calls, and may be repeated.
    }
    if (receipt == null) {
      mistakes.add(
          entry.start,
          entry.name
              + " exists, and no lab file made it. Delete it, rename this one, or leave it out of the file to use it as it is.");
      return;
    }
    String wayOut =
        receipts.isOfThisFile(receipt)
            ? " To make it anew, run weft delete first."
            : " It is from " + receipts.origin(receipt) + ".";
    for (var each : Settings.differences(receipt.text("request"), entry.settings)) {
      mistakes.add(
          entry.at(each.path()),
          "%s exists with other settings: %s.%s".formatted(entry.name, each.describe(), wayOut));
    }
    if (finished) {
      for (var each :
          Settings.differences(receipt.text("outcome"), Settings.outcome(entry.kind, resource))) {
        mistakes.add(
            entry.at(each.path()),
            "%s has been changed since it was made: %s was %s, and is %s.%s"
                .formatted(entry.name, each.path(), each.before(), each.now(), wayOut));
      }
    }
    present.put(entry, resource);
  }

  /** An entry with no id gets another name when it is edited, and would run beside its old self. */
  private void refuseEditOf(String dropped) {
    for (Entry entry : lab.entries()) {
      if (entry.kind == Kind.of(dropped)
          && Naming.hasMadeUpId(entry.name)
          && !present.containsKey(entry)) {
        mistakes.add(
            entry.start,
            "This looks like an edit of %s, which the file made and no longer has. Run weft delete first or, to have both, give this one an id."
                .formatted(dropped));
        return;
      }
    }
  }

  /** For an apply that was killed, and a file that has moved. */
  private void completeReceipt(Entry entry, Json resource) {
    Json receipt = receipts.of(resource).orElseThrow();
    if (receipts.isOurs(receipt) && !(receipt.has("made") && receipts.isOfThisFile(receipt))) {
      receipts.finish(receipt.text("id"), entry, resource);
    }
  }

  private Json create(Entry entry) {
    try {
      String id = receipts.begin(entry);
      receiptIds.put(entry, id);
      Json resource = resources.create(entry, id);
      receipts.finish(id, entry, resource);
      return resource;
    } catch (ApiException e) {
      mistakes.add(entry.start, entry.name + " was refused: " + e.getMessage());
      throw mistakes.failure(takeBack(entry, e));
    }
  }

  private String takeBack(Entry refused, ApiException refusal) {
    try {
      // A failed connect leaves its record, and the default partition may be half set.
      String lastId = receiptIds.get(refused);
      if (lastId != null
          && (refusal.metadata("connection").equals(refused.name)
              || refused.name.endsWith(Resources.DEFAULT_PARTITION))) {
        resources.find(refused.name).ifPresent(left -> receipts.finish(lastId, refused, left));
      }
      var delete = new Delete(lab, false, false);
      var kept = new StringBuilder();
      for (var begun : receiptIds.reversed().entrySet()) {
        String name = begun.getKey().name;
        Predicate<Json> ofThisApply = receipt -> receipt.text("id").equals(begun.getValue());
        Step step =
            resources
                .find(name)
                .filter(resource -> receipts.of(resource).filter(ofThisApply).isPresent())
                .map(delete::delete)
                .orElse(new Step(name, Action.ABSENT, ""));
        if (step.action() == Action.KEPT) {
          kept.append("\nBut %s is left: %s.".formatted(name, step.note()));
        } else {
          receipts.forget(name, ofThisApply);
        }
      }
      return "What this apply had made was taken back." + kept;
    } catch (ApiException | Unreachable e) {
      return "Some of what this apply made is left: %s Run weft apply again, or weft delete."
          .formatted(e.getMessage());
    }
  }
}
