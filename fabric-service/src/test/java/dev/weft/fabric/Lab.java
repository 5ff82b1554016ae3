package dev.weft.fabric;

import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import dev.weft.api.internal.v1.ReadEventsRequest;
import dev.weft.api.v1.Cable;
import dev.weft.api.v1.CablingServiceGrpc;
import dev.weft.api.v1.CreateCableRequest;
import dev.weft.api.v1.CreateFaultRequest;
import dev.weft.api.v1.CreateNodeRequest;
import dev.weft.api.v1.DeleteCableRequest;
import dev.weft.api.v1.DeleteFaultRequest;
import dev.weft.api.v1.DeleteNodeRequest;
import dev.weft.api.v1.Event;
import dev.weft.api.v1.Fault;
import dev.weft.api.v1.FaultServiceGrpc;
import dev.weft.api.v1.GetFabricRequest;
import dev.weft.api.v1.GetFaultRequest;
import dev.weft.api.v1.GetNodeRequest;
import dev.weft.api.v1.ListCablesRequest;
import dev.weft.api.v1.ListFaultsRequest;
import dev.weft.api.v1.ListNodesRequest;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.Port;
import dev.weft.api.v1.ResetFaultsRequest;
import dev.weft.api.v1.ResetFaultsResponse;
import java.util.ArrayList;
import java.util.List;

/** One fabric of a rig, broken and recabled by requests in Protobuf's text format. */
final class Lab {
  final String name;
  private final Rig rig;
  private ReadEventsRequest unread = ReadEventsRequest.newBuilder().setLimit(10_000).build();

  Lab(Rig rig, String id) {
    this.rig = rig;
    name = "fabrics/" + id;
  }

  Fault inject(String text) {
    return faults().createFault(request(CreateFaultRequest.class, text));
  }

  Fault inject(String port, String text) {
    return inject("fabric_port: '%s' %s".formatted(port, text));
  }

  Fault read(Fault fault) {
    return faults().getFault(GetFaultRequest.newBuilder().setName(fault.getName()).build());
  }

  Fault lift(Fault fault) {
    return faults().deleteFault(DeleteFaultRequest.newBuilder().setName(fault.getName()).build());
  }

  ResetFaultsResponse reset() {
    return faults().resetFaults(request(ResetFaultsRequest.class, ""));
  }

  List<Fault> listFaults() {
    return faults().listFaults(request(ListFaultsRequest.class, "")).getFaultsList();
  }

  Node addNode(String text) {
    return cabling().createNode(request(CreateNodeRequest.class, text));
  }

  void removeNode(String node, boolean force) {
    var request = DeleteNodeRequest.newBuilder().setName(name + "/nodes/" + node).setForce(force);
    var _ = cabling().deleteNode(request.build());
  }

  Cable addCable(String port, String peer, String text) {
    String ends = "fabric_port: '%s' peer_port: '%s' ".formatted(port, peer);
    return cabling().createCable(request(CreateCableRequest.class, ends + text));
  }

  /** Removes the cable at {@code node/ports/number}. */
  void removeCable(String port, boolean force) {
    String cable = name + "/cables/" + port.replace("/ports/", "-");
    var _ =
        cabling()
            .deleteCable(DeleteCableRequest.newBuilder().setName(cable).setForce(force).build());
  }

  /** Follows small pages, which must step over what has been removed. */
  List<Cable> cables() {
    List<Cable> all = new ArrayList<>();
    String token = "";
    do {
      String page = "page_size: 7 page_token: '" + token + "'";
      var answer = cabling().listCables(request(ListCablesRequest.class, page));
      all.addAll(answer.getCablesList());
      token = answer.getNextPageToken();
    } while (!token.isEmpty());
    return all;
  }

  List<Node> nodes() {
    return rig.fabrics.listNodes(request(ListNodesRequest.class, "")).getNodesList();
  }

  Node node(String node) {
    return rig.fabrics.getNode(
        GetNodeRequest.newBuilder().setName(name + "/nodes/" + node).build());
  }

  Port port(String port) {
    return rig.port(name + "/nodes/" + port);
  }

  long falls(String port) {
    return port(port).getCounters().getLinkDownedCounter();
  }

  long epoch() {
    return rig.fabrics.getFabric(GetFabricRequest.newBuilder().setName(name).build()).getEpoch();
  }

  /** The service's events since the last call. */
  List<Event> events() {
    var answer = rig.kit.events().read(unread);
    unread = unread.toBuilder().setAfter(answer.getPosition()).build();
    return answer.getEventsList();
  }

  List<String> eventTypes() {
    return events().stream().map(Event::getType).toList();
  }

  CablingServiceGrpc.CablingServiceBlockingStub cabling() {
    return CablingServiceGrpc.newBlockingStub(rig.channel);
  }

  private FaultServiceGrpc.FaultServiceBlockingStub faults() {
    return FaultServiceGrpc.newBlockingStub(rig.channel);
  }

  <T extends Message> T request(Class<T> type, String text) {
    return parse(type, "parent: '" + name + "' " + text);
  }

  static <T extends Message> T parse(Class<T> type, String text) {
    try {
      return TextFormat.parse(text, type);
    } catch (TextFormat.ParseException e) {
      throw new IllegalArgumentException(e);
    }
  }
}
