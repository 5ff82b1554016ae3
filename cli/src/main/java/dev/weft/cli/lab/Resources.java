package dev.weft.cli.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Suppliers;
import com.google.protobuf.MessageOrBuilder;
import com.google.protobuf.util.JsonFormat;
import com.google.rpc.Code;
import dev.weft.api.v1.CreatePartitionRequest;
import dev.weft.api.v1.ImportFabricRequest;
import dev.weft.cli.client.Api;
import dev.weft.cli.client.Json;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Reads, makes and deletes resources of any kind. Every fabric has the default partition from the
 * start, so to make it is to set it, and to delete it is to put it back.
 */
final class Resources {
  static final String DEFAULT_PARTITION = "/partitions/0x7fff";

  private final Api api;
  private final Supplier<List<Json>> models = Suppliers.memoize(() -> list("models"));

  Resources(Api api) {
    this.api = api;
  }

  Optional<Json> find(String name) {
    try {
      return Optional.of(api.get(Api.escape(name).replace("%2F", "/")));
    } catch (ApiException e) {
      // An Ethernet fabric refuses every call about partitions.
      if (e.code() == Code.NOT_FOUND || e.code() == Code.FAILED_PRECONDITION) {
        return Optional.empty();
      }
      throw e;
    }
  }

  List<Json> list(String path) {
    String field = path.replaceAll("\\?.*", "").replaceAll(".*/", "");
    return api.list(path, field).toList();
  }

  List<String> modelIds() {
    return models.get().stream().map(model -> Names.idIn("models", model.text("name"))).toList();
  }

  Optional<Json> model(String nameOrId) {
    return models.get().stream()
        .filter(model -> List.of(nameOrId, "models/" + nameOrId).contains(model.text("name")))
        .findAny();
  }

  /** Whether this is a default partition that is as a new fabric has it. */
  static boolean isUntouched(Json resource) {
    List<Json> members = resource.list("members");
    Json qos = resource.get("qos");
    return resource.text("name").endsWith(DEFAULT_PARTITION)
        && members.size() == 1
        && members.getFirst().text("guid").equals("ALL")
        && members.getFirst().text("membership").equals("FULL")
        && qos.fields().stream().allMatch(field -> qos.number(field) == 0);
  }

  /** A repeat with the same key gets the first answer. The default partition is just set again. */
  Json create(Entry entry, String key) {
    Api once = api.withIdempotencyKey(key);
    try {
      return switch (entry.request.build()) {
        case ImportFabricRequest request -> upload(once, request);
        case CreatePartitionRequest request when entry.name.endsWith(DEFAULT_PARTITION) ->
            setPartition(entry.name, json(request));
        default ->
            once.post(entry.name.substring(0, entry.name.lastIndexOf('/')), json(entry.request));
      };
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A connection takes its other end along. */
  void delete(Json resource, boolean force) {
    String name = resource.text("name");
    Kind kind = Kind.of(name);
    try {
      if (name.endsWith(DEFAULT_PARTITION)) {
        var _ = setPartition(name, Json.of("members", List.of(Json.of("guid", "ALL").value())));
      } else {
        boolean forced =
            kind == Kind.CONNECTIONS || kind == Kind.ADAPTERS || (force && kind == Kind.FABRICS);
        var _ = api.delete(forced ? name + "?force=true" : name);
      }
    } catch (ApiException e) {
      if (e.code() != Code.NOT_FOUND) {
        throw e;
      }
    }
    if (resource.has("peerConnection")) {
      delete(Json.of("name", resource.text("peerConnection")), force);
    }
  }

  /** What tells a resource from an earlier one of the same name. */
  String madeAt(Json resource) {
    return resource.has("createTime")
        ? resource.text("createTime")
        : api.get(Names.root(resource.text("name"))).text("createTime");
  }

  private static Json upload(Api api, ImportFabricRequest request) throws IOException {
    Json options = json(request.toBuilder().clearFile());
    String path = "fabrics:import";
    for (String field : options.fields()) {
      path = Api.query(path, field, options.text(field));
    }
    return api.upload(path, request.getFile().getData().newInput(), _ -> {});
  }

  private Json setPartition(String name, Json request) {
    var _ = api.post(name + ":setMembers", only(request, "members"));
    return api.post(
        name + ":setQos",
        request.has("qos") ? only(request, "qos") : Json.of("qos", Json.of().value()));
  }

  private static Json only(Json request, String field) {
    return request.has(field) ? Json.of(field, request.get(field).value()) : Json.of();
  }

  private static Json json(MessageOrBuilder request) throws IOException {
    return Json.parse(JsonFormat.printer().print(request).getBytes(UTF_8));
  }
}
