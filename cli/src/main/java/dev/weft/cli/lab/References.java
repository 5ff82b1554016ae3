package dev.weft.cli.lab;

import static dev.weft.cli.lab.Mistakes.hint;
import static dev.weft.cli.lab.Mistakes.refusal;

import dev.weft.api.v1.CreateFabricRequest;
import dev.weft.api.v1.CreateTrafficRequest;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.ImportFabricRequest;
import dev.weft.cli.client.Json;
import dev.weft.fabric.formats.TopologyFile;
import dev.weft.fabric.registry.DefaultFabrics;
import dev.weft.fabric.registry.NodeFinder;
import dev.weft.fabric.topology.Generators;
import dev.weft.fabric.topology.NodeTable;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.resource.Names;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Checks that all that a lab file mentions is in the file or on the server. A fabric that is yet to
 * be made is built here, by the server's own code, to know its nodes and ports.
 */
final class References {
  private record Draft(Topology topology, LinkLayer linkLayer) {}

  private final Map<String, Entry> declared;
  private final Resources resources;
  private final Mistakes mistakes;
  private final Map<String, Draft> drafts = new HashMap<>();
  private final Set<String> onServer = new HashSet<>();

  References(Map<String, Entry> declared, Resources resources, Mistakes mistakes) {
    this.declared = declared;
    this.resources = resources;
    this.mistakes = mistakes;
  }

  /** Takes the entries in their order, so that fabrics come first. */
  void check(Entry entry) {
    if (entry.kind == Kind.FABRICS) {
      mistakes.check(entry.at("file"), () -> draft(entry));
      return;
    }
    String fabric = entry.text("parent") + entry.text("fabric");
    for (String field : List.of("parent", "fabric", "adapter", "peer")) {
      field(entry, field, this::require);
    }
    field(entry, "model", model -> checkModel(model, fabric));
    field(entry, "qp", qp -> require(Names.qualify(entry.text("adapter") + "/qps", qp)));
    if (entry.kind == Kind.CONNECTIONS) {
      field(entry, "pkey", pkey -> checkPartition(entry.text("adapter"), pkey));
    }
    if (!drafts.containsKey(fabric) && !onServer.contains(fabric)) {
      return;
    }
    field(entry, "endpoint", id -> require(Names.qualify(fabric + "/endpoints", id)));
    field(entry, "fabricPort", port -> checkPort(fabric, port));
    field(entry, "node", node -> checkNode(fabric, node));
    field(entry, "target", node -> checkNode(fabric, node));
    if (entry.request instanceof CreateTrafficRequest.Builder traffic) {
      for (int i = 0; i < traffic.getHostsCount(); i++) {
        String host = traffic.getHosts(i);
        mistakes.check(entry.at("hosts[" + i + "]"), () -> checkNode(fabric, host));
      }
    }
  }

  private void field(Entry entry, String field, Consumer<String> check) {
    if (!entry.text(field).isEmpty()) {
      mistakes.check(entry.at(field), () -> check.accept(entry.text(field)));
    }
  }

  private void draft(Entry fabric) {
    if (fabric.request.build() instanceof ImportFabricRequest request) {
      Topology topology = TopologyFile.read(request.getFile().getData()).topology();
      drafts.put(fabric.name, new Draft(topology, request.getLinkLayer()));
    } else if (fabric.request.build() instanceof CreateFabricRequest request
        && request.getGeneratorCase() != CreateFabricRequest.GeneratorCase.GENERATOR_NOT_SET) {
      drafts.put(fabric.name, new Draft(Generators.generate(request), request.getLinkLayer()));
    }
  }

  private void require(String name) {
    if (declared.containsKey(name) || onServer.contains(name) || DefaultFabrics.isDefault(name)) {
      return;
    }
    if (resources.find(name).isEmpty()) {
      String collection = name.substring(0, name.lastIndexOf('/') + 1);
      List<String> ids =
          declared.keySet().stream()
              .filter(each -> each.startsWith(collection))
              .map(each -> each.substring(collection.length()))
              .filter(id -> !id.contains("/"))
              .toList();
      throw refusal(
          name
              + " is neither in this file nor on the server."
              + hint(name.substring(collection.length()), ids));
    }
    onServer.add(name);
  }

  private void checkModel(String id, String fabric) {
    Json model =
        resources
            .model(id)
            .orElseThrow(
                () ->
                    refusal("There is no model \"" + id + "\"." + hint(id, resources.modelIds())));
    Draft draft = drafts.get(fabric);
    if (draft != null) {
      LinkLayer has =
          draft.linkLayer == LinkLayer.LINK_LAYER_UNSPECIFIED
              ? LinkLayer.INFINIBAND
              : draft.linkLayer;
      if (!has.name().equals(model.text("linkLayer"))) {
        throw refusal(
            "The model %s needs a fabric whose linkLayer is %s, and that of %s is %s."
                .formatted(id, model.text("linkLayer"), fabric, has));
      }
    }
  }

  private void checkPartition(String adapter, String pkey) {
    String partition = "/partitions/" + Names.pkey(Names.parsePkey(pkey));
    Entry entry = declared.get(adapter);
    String fabric =
        entry != null
            ? entry.text("fabric")
            : resources.find(adapter).map(found -> found.text("fabric")).orElse("");
    if (!fabric.isEmpty() && !partition.equals(Resources.DEFAULT_PARTITION)) {
      require(fabric + partition);
    }
  }

  private void checkNode(String fabric, String reference) {
    String node = reference.replace(fabric + "/nodes/", "");
    Draft draft = drafts.get(fabric);
    if (draft != null) {
      var _ = find(fabric, draft.topology.nodes(), node);
    } else if (!node.contains("/")) { // A description with a slash has no URL.
      require(fabric + "/nodes/" + node);
    }
  }

  private void checkPort(String fabric, String reference) {
    if (!reference.matches(".+/ports/\\d{1,9}")) {
      throw refusal("\"" + reference + "\" is not a port. Write it as leaf0000/ports/1.");
    }
    int cut = reference.lastIndexOf("/ports/");
    String node = reference.substring(0, cut).replace(fabric + "/nodes/", "");
    int number = Integer.parseInt(reference.substring(reference.lastIndexOf('/') + 1));
    Draft draft = drafts.get(fabric);
    if (draft != null) {
      NodeTable nodes = draft.topology.nodes();
      int index = find(fabric, nodes, node);
      int port = nodes.port(index, number);
      if (port == Topology.NONE || !draft.topology.isCabled(port)) {
        List<Integer> cabled =
            draft.topology.cabledPorts(index).mapToObj(draft.topology::number).toList();
        throw refusal(
            "%s has no cable at port %s. Its cabled ports are %s.".formatted(node, number, cabled));
      }
    } else if (!node.contains("/")) {
      require(fabric + "/nodes/" + node + "/ports/" + number);
    }
  }

  private static int find(String fabric, NodeTable nodes, String node) {
    int byGuid =
        NodeFinder.parseGuid(node).stream()
            .mapToInt(nodes::withGuid)
            .findAny()
            .orElse(Topology.NONE);
    int[] found = byGuid == Topology.NONE ? nodes.withDescription(node) : new int[] {byGuid};
    if (found.length > 1) {
      throw refusal(
          "%s nodes are described as \"%s\". Name one by its GUID, such as %s."
              .formatted(found.length, node, Names.guid(nodes.guid(found[0]))));
    }
    if (found.length == 0) {
      List<String> all = IntStream.range(0, nodes.count()).mapToObj(nodes::description).toList();
      throw refusal("%s has no node \"%s\".%s".formatted(fabric, node, hint(node, all)));
    }
    return found[0];
  }
}
