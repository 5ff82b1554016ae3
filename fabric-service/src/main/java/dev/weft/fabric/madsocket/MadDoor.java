package dev.weft.fabric.madsocket;

import dev.weft.api.v1.Endpoint;
import dev.weft.fabric.agents.Agents;
import dev.weft.fabric.endpoints.Door;
import dev.weft.fabric.endpoints.StoredEndpoint;
import dev.weft.fabric.registry.Epochs;
import dev.weft.fabric.subnet.Subnets;
import dev.weft.fabric.traffic.CounterAccess;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import java.io.IOException;

/** Opens MAD sockets. */
public final class MadDoor implements Door {
  private final ServiceKit kit;
  private final Epochs epochs;
  private final CounterAccess counters;
  private final Subnets subnets;

  public MadDoor(ServiceKit kit, Epochs epochs, CounterAccess counters, Subnets subnets) {
    this.subnets = subnets;
    this.kit = kit;
    this.epochs = epochs;
    this.counters = counters;
  }

  @Override
  public Listener open(StoredEndpoint endpoint) {
    Endpoint.Mad mad = endpoint.settings().getMad();
    if (!mad.hasUdpPort() && !System.getProperty("os.name").equals("Linux")) {
      throw ApiException.failedPrecondition(
          "LINUX_ONLY", "Only Linux has abstract sockets. Give mad.udpPort, and no socketName.");
    }
    Transport transport =
        mad.hasUdpPort()
            ? new UdpTransport(mad.getUdpPort())
            : new LocalTransport(mad.getSocketName());
    var agents = new Agents(endpoint.fabric(), kit, epochs, counters, subnets);
    try {
      return new MadServer(endpoint.name(), transport, agents, kit.meters());
    } catch (IOException e) {
      throw endpoint.taken(String.valueOf(e.getMessage()));
    }
  }
}
