package dev.weft.cli.sysfs;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.rpc.Code;
import dev.weft.api.v1.AdapterServiceGrpc;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.FabricServiceGrpc;
import dev.weft.api.v1.GetAdapterRequest;
import dev.weft.api.v1.GetFabricRequest;
import dev.weft.api.v1.GetTransportCountersRequest;
import dev.weft.api.v1.ListFabricsRequest;
import dev.weft.api.v1.ListNodesRequest;
import dev.weft.api.v1.ListPortsRequest;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.Port;
import dev.weft.api.v1.QpServiceGrpc;
import dev.weft.api.v1.TransportCounters;
import dev.weft.cli.client.Client;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Reads one host's adapters from the API, as the files under {@code class/infiniband}. */
public final class HostFiles {
  private static final Pattern DEVICE_NAME = Pattern.compile("[A-Za-z0-9][\\w-]{0,62}");

  private final Client client;
  private final String host;
  private final String fabric;
  private final Map<String, TransportCounters> lastCounted = new HashMap<>();

  private HostFiles(Client client, String host, String fabric) {
    this.client = client;
    this.host = host;
    this.fabric = fabric;
  }

  /** Finds a host in the given fabric, or if that is empty, in the only one that has it. */
  public static HostFiles find(Client client, String host, String fabric) {
    List<String> found =
        (fabric.isEmpty() ? fabrics(client) : List.of(Names.qualify("fabrics", fabric)))
            .stream().filter(name -> !nodes(client, name, host).isEmpty()).toList();
    if (found.isEmpty()) {
      throw new IllegalArgumentException(
          "no CA's description starts with the word \"%s\". GET /v1/fabrics/{id}/nodes lists them."
              .formatted(host));
    }
    if (found.size() > 1) {
      throw new IllegalArgumentException(
          "%s is in %s. Choose one with --fabric.".formatted(host, String.join(", ", found)));
    }
    return new HostFiles(client, host, found.getFirst());
  }

  public String fabric() {
    return fabric;
  }

  /** Gives the text of each file, by its path. */
  public Map<String, String> read() {
    Fabric.LinkLayer linkLayer =
        client
            .call(
                FabricServiceGrpc.getGetFabricMethod(),
                GetFabricRequest.newBuilder().setName(fabric).build())
            .getLinkLayer();
    List<Node> nodes = nodes(client, fabric, host);
    List<String> names = nodes.stream().map(HostFiles::deviceName).toList();
    Map<String, String> files = new TreeMap<>();
    for (Node node : nodes) {
      String name = deviceName(node);
      String folder = Collections.frequency(names, name) > 1 ? name + "." + node.getGuid() : name;
      List<Port> ports =
          client
              .call(
                  FabricServiceGrpc.getListPortsMethod(),
                  ListPortsRequest.newBuilder().setParent(node.getName()).build())
              .getPortsList();
      var device = new DeviceFiles(node, linkLayer, hasRoce(node, linkLayer), ports);
      if (!node.getAdapter().isEmpty()) {
        device.addHwCounters(counted(node.getAdapter()));
      }
      device.files().forEach((path, text) -> files.put(folder + "/" + path, text + "\n"));
    }
    return files;
  }

  private boolean hasRoce(Node node, Fabric.LinkLayer linkLayer) {
    if (linkLayer != Fabric.LinkLayer.ETHERNET || node.getAdapter().isEmpty()) {
      return false;
    }
    var request = GetAdapterRequest.newBuilder().setName(node.getAdapter()).build();
    try {
      return client
          .call(AdapterServiceGrpc.getGetAdapterMethod(), request)
          .getModel()
          .equals("roce");
    } catch (ApiException e) {
      if (e.code() != Code.NOT_FOUND) {
        throw e;
      }
      return false; // It has just been deleted.
    }
  }

  /** A worker that is away must not hold up the port counters. */
  private TransportCounters counted(String adapter) {
    try {
      var request =
          GetTransportCountersRequest.newBuilder().setName(adapter + "/transportCounters");
      lastCounted.put(
          adapter, client.call(QpServiceGrpc.getGetTransportCountersMethod(), request.build()));
    } catch (ApiException e) {
      if (e.code() != Code.UNAVAILABLE && e.code() != Code.NOT_FOUND) {
        throw e;
      }
    }
    return lastCounted.getOrDefault(adapter, TransportCounters.getDefaultInstance());
  }

  /** The description's second word, if that is a plain file name. */
  private static String deviceName(Node node) {
    List<String> words =
        Splitter.on(CharMatcher.whitespace()).omitEmptyStrings().splitToList(node.getDescription());
    return words.size() > 1 && DEVICE_NAME.matcher(words.get(1)).matches() ? words.get(1) : "hca";
  }

  private static List<String> fabrics(Client client) {
    List<String> names = new ArrayList<>();
    var request = ListFabricsRequest.newBuilder();
    do {
      var page = client.call(FabricServiceGrpc.getListFabricsMethod(), request.build());
      page.getFabricsList().forEach(fabric -> names.add(fabric.getName()));
      request.setPageToken(page.getNextPageToken());
    } while (!request.getPageToken().isEmpty());
    return names;
  }

  private static List<Node> nodes(Client client, String fabric, String host) {
    var page =
        client.call(
            FabricServiceGrpc.getListNodesMethod(),
            ListNodesRequest.newBuilder().setParent(fabric).setHost(host).build());
    if (!page.getNextPageToken().isEmpty()) {
      throw new IllegalArgumentException(
          "more than %d CAs of %s start with \"%s\", so that is not one host."
              .formatted(page.getNodesCount(), fabric, host));
    }
    return page.getNodesList();
  }
}
