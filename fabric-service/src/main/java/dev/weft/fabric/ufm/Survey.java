package dev.weft.fabric.ufm;

import com.google.protobuf.CodedOutputStream;
import dev.weft.api.internal.v1.ReadUfmSystemsRequest;
import dev.weft.api.internal.v1.UfmSystem;
import dev.weft.api.v1.Node;
import dev.weft.api.v1.Port;
import dev.weft.fabric.counters.Reading;
import dev.weft.fabric.faults.FaultSet;
import dev.weft.fabric.faults.Injection;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.Topology;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Writes the systems of one epoch, with their ports and links. */
final class Survey {
  private final Epoch epoch;
  private final Topology topology;
  private final Systems systems;
  private final @Nullable Reading counters;
  private final Map<Integer, Long> isolatedSince = new HashMap<>();

  Survey(Epoch epoch, @Nullable Reading counters) {
    this.epoch = epoch;
    this.counters = counters;
    topology = epoch.topology();
    systems = new Systems(topology);
    for (Injection fault : Health.isolations(epoch)) {
      isolatedSince.put(fault.port(), fault.start());
    }
  }

  void write(ReadUfmSystemsRequest request, OutputStream out) throws IOException {
    CodedOutputStream coded = CodedOutputStream.newInstance(out);
    if (request.getPort().isEmpty()) {
      for (int system : chosen(request)) {
        coded.writeMessageNoTag(system(system, systems.ports(system)));
      }
    } else {
      int port = systems.requirePort(request.getPort());
      coded.writeMessageNoTag(system(systems.systemOf(topology.nodeOf(port)), IntStream.of(port)));
    }
    coded.flush();
  }

  private int[] chosen(ReadUfmSystemsRequest request) {
    Node.Type type = request.getType();
    String name = request.getSystem();
    return (name.isEmpty() ? systems.all() : systems.require(name).stream().mapToInt(s -> s))
        .filter(s -> type == Node.Type.TYPE_UNSPECIFIED || type == topology.nodes().type(s))
        .toArray();
  }

  private UfmSystem system(int system, IntStream ports) {
    var view =
        UfmSystem.newBuilder()
            .setGuid(topology.nodes().guid(system))
            .setName(systems.name(system))
            .setType(topology.nodes().type(system))
            .setUnresponsive(systems.nodes(system).anyMatch(FaultSet.of(epoch)::isUnresponsive));
    ports.forEach(port -> view.addPorts(port(port)));
    return view.build();
  }

  private UfmSystem.Port.Builder port(int port) {
    var view =
        UfmSystem.Port.newBuilder()
            .setNear(end(port))
            .setState(epoch.state(port))
            .setPhysicalState(FaultSet.physicalState(epoch, port))
            .setIsolatedMillis(isolatedSince.getOrDefault(port, 0L));
    if (topology.isCabled(port)) {
      view.setFar(end(topology.peer(port)));
    }
    if (view.getPhysicalState() == Port.PhysicalState.LINK_UP) {
      LinkRate rate = epoch.active().rate(port);
      view.setLanes(rate.lanes())
          .setSpeed(rate.speed().name())
          .setDegraded(!rate.equals(topology.rate(port)));
    }
    return view;
  }

  private UfmSystem.End.Builder end(int port) {
    UfmSystem.End.Builder end = systems.end(port);
    if (counters != null) {
      var shown = Port.newBuilder();
      counters.show(port, shown);
      end.setCounters(shown.getCounters());
    }
    return end;
  }
}
