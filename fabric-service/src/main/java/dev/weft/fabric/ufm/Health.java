package dev.weft.fabric.ufm;

import com.google.protobuf.Duration;
import dev.weft.api.internal.v1.UfmJob;
import dev.weft.api.v1.CreateFaultRequest;
import dev.weft.api.v1.Fault;
import dev.weft.fabric.faults.FaultSet;
import dev.weft.fabric.faults.Faults;
import dev.weft.fabric.faults.Injection;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.resource.Names;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** UFM's actions. Each is a set of ordinary faults, known by the start of their ids. */
final class Health {
  private static final String UNHEALTHY = "unhealthy-";
  private static final Duration REBOOT_TIME = Duration.newBuilder().setSeconds(2).build();

  private Health() {}

  /** The faults that hold unhealthy ports down. */
  static List<Injection> isolations(Epoch epoch) {
    return withPrefix(epoch, UNHEALTHY).stream()
        .filter(fault -> fault.kind() == Fault.KindCase.LINK_DOWN)
        .toList();
  }

  static void mark(EpochChange change, List<String> names, boolean healthy) {
    var systems = new Systems(change.previous().topology());
    if (!healthy) {
      isolate(change, names.stream().mapToInt(systems::requirePort));
    } else if (names.equals(List.of("ALL"))) {
      restore(change, isolations(change.previous()).stream().mapToInt(Injection::port));
    } else {
      restore(change, names.stream().mapToInt(systems::requirePort));
    }
  }

  static void run(EpochChange change, UfmJob job, List<String> names) {
    var systems = new Systems(change.previous().topology());
    IntStream chosen =
        names.stream()
            .distinct()
            .flatMap(name -> systems.require(name).stream())
            .mapToInt(s -> s)
            .distinct();
    switch (job.getAction()) {
      case MARK_DEVICE_UNHEALTHY ->
          isolate(change, chosen.flatMap(systems::ports).filter(systems.topology::isCabled));
      case MARK_DEVICE_HEALTHY -> restore(change, chosen.flatMap(systems::ports));
      case REBOOT -> reboot(change, job, chosen.flatMap(systems::nodes));
      default -> throw new IllegalArgumentException(job.getAction().name());
    }
  }

  static boolean isRunning(Epoch epoch, UfmJob job) {
    return withPrefix(epoch, rebootPrefix(job)).stream().anyMatch(FaultSet.of(epoch)::isInForce);
  }

  private static void isolate(EpochChange change, IntStream ports) {
    Topology topology = change.previous().topology();
    var done = new BitSet();
    isolations(change.previous()).forEach(fault -> done.set(fault.port()));
    Map<String, CreateFaultRequest> faults = new LinkedHashMap<>();
    for (int port : ports.filter(port -> !done.get(port)).toArray()) {
      faults.put(
          UNHEALTHY + Names.guid(Systems.guid(topology, port)) + "_" + topology.number(port),
          CreateFaultRequest.newBuilder()
              .setFabricPort(change.fabric().portName(topology, port))
              .setLinkDown(Fault.LinkDown.getDefaultInstance())
              .build());
    }
    if (!faults.isEmpty()) {
      Faults.inject(change, faults);
    }
  }

  /** Either end of a cable brings it back. */
  private static void restore(EpochChange change, IntStream ports) {
    var named = new BitSet();
    ports.forEach(named::set);
    Set<Injection> lifted =
        isolations(change.previous()).stream()
            .filter(fault -> named.get(fault.port()) || named.get(fault.peer()))
            .collect(Collectors.toSet());
    if (!lifted.isEmpty()) {
      Faults.lift(change, lifted::contains);
    }
  }

  private static void reboot(EpochChange change, UfmJob job, IntStream nodes) {
    Topology topology = change.previous().topology();
    Map<String, CreateFaultRequest> faults = new LinkedHashMap<>();
    for (int node : nodes.toArray()) {
      String guid = Names.guid(topology.nodes().guid(node));
      var fault = CreateFaultRequest.newBuilder().setNode(guid).setDuration(REBOOT_TIME);
      if (topology.nodes().isSwitch(node)) {
        fault.setDeadSwitch(Fault.DeadSwitch.getDefaultInstance());
      } else {
        fault.setVanishedHost(Fault.VanishedHost.getDefaultInstance());
      }
      faults.put(rebootPrefix(job) + guid, fault.build());
    }
    Faults.inject(change, faults);
  }

  private static String rebootPrefix(UfmJob job) {
    return "reboot-" + job.getId() + "-";
  }

  private static List<Injection> withPrefix(Epoch epoch, String prefix) {
    return List.copyOf(
        FaultSet.of(epoch).byId().subMap(prefix, prefix + Character.MAX_VALUE).values());
  }
}
