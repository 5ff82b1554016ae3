package dev.weft.fabric.agents;

import dev.weft.fabric.registry.Epoch;
import dev.weft.fabric.registry.Epochs;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.subnet.ManagedSubnet;
import dev.weft.fabric.subnet.Manager;
import dev.weft.fabric.subnet.Subnets;
import dev.weft.fabric.topology.NodeInfo;
import dev.weft.fabric.traffic.CounterAccess;
import dev.weft.kit.ServiceKit;
import dev.weft.wire.mad.Mad;
import dev.weft.wire.mad.Pma;
import dev.weft.wire.mad.Sa;
import dev.weft.wire.mad.Smp;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Answers one fabric's MADs from its committed epoch, each on its caller's thread. */
public final class Agents {
  /** In place of a response's length: none would come. */
  public static final int LOST = -1;

  private final LiveFabric fabric;
  private final PortSetter ports;
  private final PerformanceAgent performance;
  private final @Nullable ManagedSubnet managed;
  private volatile Subnet cached;

  public Agents(
      LiveFabric fabric, ServiceKit kit, Epochs epochs, CounterAccess counters, Subnets subnets) {
    managed = subnets.of(fabric);
    this.fabric = fabric;
    ports = new PortSetter(fabric, epochs);
    performance = new PerformanceAgent(fabric, counters, kit.journal(), kit.events());
    cached = new Subnet(fabric.committed());
  }

  /** Says whether a MAD's sender waits for a response. */
  public static boolean isRequest(byte[] mad) {
    return Mad.IS_RESPONSE.get(mad) == 0;
  }

  /** Places a program at the node that its SIM_HOST names, or throws NOT_FOUND. */
  public Caller attach(String host) {
    Subnet subnet = subnet();
    return new Caller(EndPort.startingAt(subnet.cabled, SimHost.port(subnet, host)));
  }

  public NodeInfo nodeOf(Caller caller) {
    Subnet subnet = subnet();
    return subnet.nodes.info(subnet.cabled.nodeOf(caller.home.port()));
  }

  /** A MAD with an attribute of the caller's own port, as its driver would know it. */
  public byte[] ownAttribute(Caller caller, int attribute) {
    byte[] mad = SubnetAgent.read(subnet(), caller.home, attribute);
    if (managed != null) {
      var _ = managed.show(caller.home.port(), mad, Mad.OK);
    }
    return mad;
  }

  /** Makes a program the subnet manager at its port. False if the fabric has its own. */
  public boolean seat(Caller caller, Manager manager) {
    if (managed != null) {
      managed.seat(caller.home.port(), manager);
    }
    return managed != null;
  }

  public void unseat(Manager manager) {
    if (managed != null) {
      managed.unseat(manager);
    }
  }

  /** Passes a request on if it reaches an external manager and is for it, or else returns null. */
  public @Nullable CompletableFuture<byte[]> relay(Caller caller, int dlid, byte[] mad) {
    if (managed == null
        || (Smp.isSmp(mad)
            ? Mad.ATTRIBUTE.get(mad) != Smp.SmInfo.ID
            : Mad.CLASS.get(mad) != Sa.CLASS)) {
      return null;
    }
    Subnet subnet = subnet();
    EndPort at = MadRouter.deliver(subnet, caller.home, dlid, mad);
    Manager manager = at == null ? null : managed.managerAt(at.port());
    int slid = dlid == Smp.PERMISSIVE_LID ? dlid : subnet.cabled.lid(caller.home.port());
    return manager == null ? null : manager.ask(slid, dlid, mad);
  }

  /** Turns a request into its response, and returns its length or {@link #LOST}. */
  public int answer(Caller caller, int dlid, byte[] mad) {
    Subnet subnet = subnet();
    EndPort at = MadRouter.deliver(subnet, caller.home, dlid, mad);
    if (at == null) {
      return LOST;
    }
    int version = Mad.CLASS_VERSION.get(mad);
    return switch (Mad.CLASS.get(mad)) {
      case Smp.DIRECTED, Smp.LID_ROUTED ->
          respond(mad, version == Smp.VERSION ? manage(subnet, at, mad) : Mad.BAD_VERSION);
      case Pma.CLASS ->
          respond(
              mad,
              version == Pma.VERSION
                  ? performance.answer(subnet, caller, at, mad)
                  : Mad.BAD_VERSION);
      case Sa.CLASS -> subnet.hasManagerAt(at.port()) ? Administrator.answer(subnet, mad) : LOST;
      default -> respond(mad, Mad.BAD_VERSION);
    };
  }

  /** Marks a MAD as the response to itself, and returns its length. */
  static int respond(byte[] mad, int status) {
    if (Mad.METHOD.get(mad) == Mad.SET) {
      Mad.METHOD.set(mad, Mad.GET);
    }
    Mad.IS_RESPONSE.set(mad, 1);
    Mad.STATUS.set(mad, status);
    Smp.RETURNING.set(mad, Mad.CLASS.get(mad) == Smp.DIRECTED ? 1 : 0);
    return mad.length;
  }

  private int manage(Subnet subnet, EndPort at, byte[] mad) {
    return switch (Mad.METHOD.get(mad)) {
      case Mad.GET -> get(subnet, at, mad);
      case Mad.SET -> {
        int status =
            managed == null
                ? ports.set(subnet, at, mad)
                : managed.set(at.port(), mad, () -> ports.setPhysical(subnet, at, mad));
        int shown = get(subnet(), at, mad);
        yield status == Mad.OK ? shown : status;
      }
      default -> Mad.UNSUPPORTED_METHOD;
    };
  }

  private int get(Subnet subnet, EndPort at, byte[] mad) {
    int status = SubnetAgent.get(subnet, at, mad);
    return managed == null ? status : managed.show(at.port(), mad, status);
  }

  private Subnet subnet() {
    Epoch epoch = fabric.committed();
    Subnet subnet = cached;
    if (subnet.epoch.number() != epoch.number()) {
      subnet = new Subnet(epoch);
      cached = subnet;
    }
    return subnet;
  }
}
