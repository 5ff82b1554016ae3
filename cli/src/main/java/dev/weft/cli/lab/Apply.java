package dev.weft.cli.lab;

import com.google.rpc.Code;
import dev.weft.cli.client.Json;
import dev.weft.cli.client.Unreachable;
import dev.weft.cli.lab.Step.Action;
import dev.weft.kit.error.ApiException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Makes what a lab file has and the server lacks: all of it, or none. */
final class Apply {
  private final Lab lab;
  private final Resources resources;
  private final Receipts receipts;
  private final Mistakes mistakes;
  private final Map<Entry, Json> present = new HashMap<>();
  private final List<Entry> begun = new ArrayList<>();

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
    mistakes.stopIfAny();

    var steps = new ArrayList<Step>();
    for (String name : lab.dropped()) {
      if (resources.find(name).flatMap(receipts::of).isPresent()) {
        steps.add(new Step(name, Action.KEPT, "no longer in the file; weft delete removes it"));
      }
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
            : " It is from " + receipt.text("file") + ".";
    for (var each : Settings.differences(receipt.text("request"), entry.settings)) {
      mistakes.add(
          entry.at(each.path()),
          "%s exists with other settings: %s is %s there, and %s here.%s"
              .formatted(entry.name, each.path(), each.before(), each.now(), wayOut));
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

  /** For an apply that was killed, and a file that has moved. */
  private void completeReceipt(Entry entry, Json resource) {
    Json receipt = receipts.of(resource).orElseThrow();
    if (receipts.isOurs(receipt, entry)
        && !(receipt.has("made") && receipts.isOfThisFile(receipt))) {
      receipts.finish(entry, resource);
    }
  }

  private Json create(Entry entry) {
    try {
      receipts.begin(entry);
      begun.add(entry);
      Json resource = resources.create(entry);
      receipts.finish(entry, resource);
      return resource;
    } catch (ApiException e) {
      if (e.code() == Code.ALREADY_EXISTS && resources.find(entry.name).isPresent()) {
        begun.remove(entry); // Someone else was quicker.
      }
      mistakes.add(entry.start, entry.name + " was refused: " + e.getMessage());
      throw mistakes.failure(takeBack());
    }
  }

  private String takeBack() {
    try {
      for (Entry entry : begun.reversed()) {
        // The one that was refused may be there too: a failed connect leaves its record.
        resources.find(entry.name).ifPresent(resource -> resources.delete(resource, false));
        receipts.forget(entry.name);
      }
      return "What this apply had made was taken back.";
    } catch (ApiException | Unreachable e) {
      return "Some of what this apply made is left: %s Run weft apply again, or weft delete."
          .formatted(e.getMessage());
    }
  }
}
