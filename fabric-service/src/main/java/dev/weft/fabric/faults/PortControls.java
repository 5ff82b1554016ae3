package dev.weft.fabric.faults;

import com.google.protobuf.Duration;
import dev.weft.api.v1.CreateFaultRequest;
import dev.weft.api.v1.Fault;
import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.EpochChange;
import dev.weft.fabric.topology.LinkRate;
import dev.weft.fabric.topology.Topology;
import dev.weft.kit.resource.Names;
import java.util.HashMap;
import java.util.Map;

/** An operator's settings of a cabled port. Each is kept as a fault, named after the port. */
public final class PortControls {
  private static final String LIMIT = "limit-";
  private static final String RESET = "reset-";

  /** Ends a reset that a crash interrupted. */
  private static final Duration LONGEST_RESET = Duration.newBuilder().setSeconds(1).build();

  private PortControls() {}

  public static void setDisabled(EpochChange change, int port, boolean disabled) {
    if (disabled == FaultSet.of(change).isDisabled(port)) {
      return;
    }
    String id = id(change, "disabled-", port);
    Faults.lift(change, fault -> fault.id().equals(id) || fault.disables(port));
    if (disabled) {
      var down = Fault.LinkDown.newBuilder().setDisabled(true);
      Faults.inject(change, id, on(change, port).setLinkDown(down).build());
    }
  }

  /** Holds a port's link to a rate, in place of any limit before. Its cable's rate is no limit. */
  public static void limit(EpochChange change, int port, LinkRate rate) {
    Faults.lift(change, fault -> isLimit(fault) && fault.port() == port);
    if (!rate.equals(change.previous().topology().rate(port))) {
      var degrade = Fault.Degrade.newBuilder().setWidth(rate.width()).setSpeed(rate.speed().name());
      String id = id(change, LIMIT, port) + "-" + rate;
      Faults.inject(change, id, on(change, port).setDegrade(degrade).build());
    }
  }

  /** The rates to which ports are held, by port. */
  public static Map<Integer, LinkRate> limits(Epoch epoch) {
    FaultSet faults = FaultSet.of(epoch);
    Map<Integer, LinkRate> limits = new HashMap<>();
    for (Injection fault : faults.all()) {
      if (isLimit(fault) && fault.inForceAt(faults.time())) {
        Fault.Degrade degrade = fault.settings().getDegrade();
        LinkRate cable = epoch.topology().rate(fault.port());
        limits.put(fault.port(), cable.with(degrade.getWidth(), degrade.getSpeed()));
      }
    }
    return limits;
  }

  /** Takes a port's link down until {@link #endReset}, in a later change. */
  public static void startReset(EpochChange change, int port) {
    endReset(change, port);
    Faults.inject(
        change,
        id(change, RESET, port),
        on(change, port)
            .setLinkDown(Fault.LinkDown.getDefaultInstance())
            .setDuration(LONGEST_RESET)
            .build());
  }

  public static void endReset(EpochChange change, int port) {
    String id = id(change, RESET, port);
    Faults.lift(change, fault -> fault.id().equals(id));
  }

  private static boolean isLimit(Injection fault) {
    return fault.kind() == Fault.KindCase.DEGRADE && fault.id().startsWith(LIMIT);
  }

  private static String id(EpochChange change, String prefix, int port) {
    Topology topology = change.previous().topology();
    String guid = Names.guid(topology.nodes().guid(topology.nodeOf(port)));
    return prefix + guid + "-" + topology.number(port);
  }

  private static CreateFaultRequest.Builder on(EpochChange change, int port) {
    String name = change.fabric().portName(change.previous().topology(), port);
    return CreateFaultRequest.newBuilder().setFabricPort(name);
  }
}
