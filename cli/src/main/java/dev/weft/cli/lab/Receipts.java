package dev.weft.cli.lab;

import dev.weft.cli.client.Api;
import dev.weft.cli.client.Json;
import java.io.File;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The server's notes of what lab files have made, as one lab file sees them. */
final class Receipts {
  private final Api api;
  private final Resources resources;
  private final String file;
  private final Map<String, Json> byResource = new HashMap<>();

  Receipts(Api api, Resources resources, String file) {
    this.api = api;
    this.resources = resources;
    this.file = file;
    resources.list("receipts").forEach(each -> byResource.put(each.text("resource"), each));
  }

  /** A resource's receipt, unless that is of an earlier resource with the same name. */
  Optional<Json> of(Json resource) {
    return Optional.ofNullable(byResource.get(resource.text("name")))
        .filter(each -> !each.has("made") || each.text("made").equals(resources.madeAt(resource)));
  }

  /** The names that this file has receipts for, whether or not they still exist. */
  List<String> names() {
    return byResource.values().stream()
        .filter(this::isOfThisFile)
        .map(each -> each.text("resource"))
        .sorted()
        .toList();
  }

  boolean isOfThisFile(Json receipt) {
    return receipt.text("file").equals(file);
  }

  /** Whether this file made it, perhaps under a path that it no longer has. */
  boolean isOurs(Json receipt, Entry entry) {
    return isOfThisFile(receipt)
        || (receipt.text("request").equals(entry.settings)
            && !new File(receipt.text("file")).exists());
  }

  /** Comes before the create, so that an apply that is killed leaves nothing without a receipt. */
  void begin(Entry entry) {
    set(entry, "", "");
  }

  void finish(Entry entry, Json resource) {
    set(entry, resources.madeAt(resource), Settings.outcome(entry.kind, resource));
  }

  void forget(String name) {
    var _ = api.delete(Api.query("receipts", "resource", name));
  }

  private void set(Entry entry, String made, String outcome) {
    var _ =
        api.post(
            "receipts",
            Json.of(
                "resource",
                entry.name,
                "file",
                file,
                "request",
                entry.settings,
                "made",
                made,
                "outcome",
                outcome));
  }
}
