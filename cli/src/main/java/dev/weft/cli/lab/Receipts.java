package dev.weft.cli.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.rpc.Code;
import dev.weft.cli.client.Api;
import dev.weft.cli.client.Json;
import dev.weft.kit.error.ApiException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/**
 * The server's notes of what lab files have made, as one lab file sees them. Each try at a create
 * has its own, so two applies at once cannot overwrite each other's. Threads may work on different
 * resources at once.
 */
final class Receipts {
  private final Api api;
  private final Resources resources;
  private final Map<String, Entry> entries;
  private final String host;
  private final String file;
  private final Map<String, List<Json>> byResource = new ConcurrentHashMap<>();

  Receipts(Api api, Resources resources, Map<String, Entry> entries, Path file) throws IOException {
    this.api = api;
    this.resources = resources;
    this.entries = entries;
    this.file = file.toRealPath().toString();
    // Java's own call needs the name to resolve, and may wait for DNS.
    try (var name = new ProcessBuilder("uname", "-n").start().getInputStream()) {
      host = new String(name.readAllBytes(), UTF_8).strip();
    }
    resources.list("receipts").forEach(each -> about(each.text("resource")).add(each));
  }

  /** The receipt of this very resource, and not of another with the same name. */
  Optional<Json> of(Json resource) {
    List<Json> all = about(resource.text("name"));
    return all.stream()
        .filter(each -> each.text("made").equals(resources.madeAt(resource)))
        .findAny()
        .or(
            () ->
                all.stream().filter(each -> !each.has("made") && ledTo(each, resource)).findAny());
  }

  /**
   * Whether the create that followed an unfinished receipt made a resource. Its repeat changes
   * nothing: it gets the first answer if there was one, and otherwise finds the name taken.
   */
  private boolean ledTo(Json receipt, Json resource) {
    Entry entry = entries.get(resource.text("name"));
    if (entry == null || !receipt.text("request").equals(entry.settings)) {
      return false;
    }
    try {
      return entry.name.endsWith(Resources.DEFAULT_PARTITION)
          || resources
              .create(entry, receipt.text("id"))
              .text("createTime")
              .equals(resource.text("createTime"));
    } catch (ApiException e) {
      if (e.code() == Code.UNAVAILABLE || e.code() == Code.ABORTED) {
        throw e;
      }
      return false;
    }
  }

  /** The names that this file has receipts for, whether or not they still exist. */
  List<String> names() {
    return byResource.values().stream()
        .flatMap(List::stream)
        .filter(this::isOfThisFile)
        .map(each -> each.text("resource"))
        .distinct()
        .sorted()
        .toList();
  }

  boolean isOfThisFile(Json receipt) {
    return isOfThisHost(receipt) && receipt.text("file").equals(file);
  }

  /** Whether this file made it, perhaps under a path that it no longer has. */
  boolean isOurs(Json receipt) {
    return isOfThisFile(receipt)
        || (isOfThisHost(receipt)
            && hasOurSettings(receipt)
            && Files.notExists(Path.of(receipt.text("file"))));
  }

  /** Whether it may be ours, from a container or a laptop that now has another name. */
  boolean differsOnlyInHost(Json receipt) {
    return receipt.text("file").equals(file) && hasOurSettings(receipt);
  }

  String origin(Json receipt) {
    return receipt.text("file") + (isOfThisHost(receipt) ? "" : " on " + receipt.text("host"));
  }

  private boolean isOfThisHost(Json receipt) {
    return receipt.text("host").equals(host);
  }

  private boolean hasOurSettings(Json receipt) {
    Entry entry = entries.get(receipt.text("resource"));
    return entry != null && receipt.text("request").equals(entry.settings);
  }

  /**
   * Comes before the create, so that an apply that is killed leaves nothing without a receipt.
   * Returns its id.
   */
  String begin(Entry entry) {
    String id = UUID.randomUUID().toString();
    set(id, entry, "", "");
    return id;
  }

  void finish(String id, Entry entry, Json resource) {
    set(id, entry, resources.madeAt(resource), Settings.outcome(entry.kind, resource));
    forget(entry.name, each -> !each.text("id").equals(id));
  }

  void forget(String name, Predicate<Json> which) {
    for (Json receipt : about(name).stream().filter(which).toList()) {
      var _ = api.delete(Api.query("receipts", "id", receipt.text("id")));
      about(name).remove(receipt);
    }
  }

  private void set(String id, Entry entry, String made, String outcome) {
    Json receipt =
        api.post(
            "receipts",
            Json.of("id", id, "resource", entry.name, "host", host, "file", file)
                .with("request", entry.settings)
                .with("made", made)
                .with("outcome", outcome));
    about(entry.name).removeIf(each -> each.text("id").equals(id));
    about(entry.name).add(receipt);
  }

  private List<Json> about(String name) {
    return byResource.computeIfAbsent(name, _ -> new ArrayList<>());
  }
}
