package dev.weft.fabric.api;

import com.google.common.collect.ImmutableMap;
import com.google.protobuf.Empty;
import dev.weft.api.v1.ClearPortStatusRequest;
import dev.weft.api.v1.Fabric.LinkLayer;
import dev.weft.api.v1.GetPortStatusRequest;
import dev.weft.api.v1.PortStatus;
import dev.weft.api.v1.PortStatusServiceGrpc;
import dev.weft.fabric.counters.PortCounter;
import dev.weft.fabric.counters.Reading;
import dev.weft.fabric.registry.Fabrics;
import dev.weft.fabric.registry.LiveFabric;
import dev.weft.fabric.registry.NodeFinder;
import dev.weft.fabric.traffic.CounterAccess;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.event.EventLog;
import dev.weft.kit.resource.Names;
import dev.weft.kit.rpc.Change;
import dev.weft.wire.ib.OpaFraming;
import io.grpc.ServerServiceDefinition;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/** The handlers of PortStatusService: an Omni-Path port's counters in its PMA's units. */
public final class PortStatusApi {
  private static final int WORDS_PER_FLIT = OpaFraming.FLIT / PortCounter.OCTETS_PER_WORD;
  private static final long MAX_LINK_DOWNED = 0xFFFF_FFFFL;

  /** The unicast counts go with the totals, of which they are a part. */
  private static final ImmutableMap<PortCounter, Integer> MASK_BITS =
      ImmutableMap.<PortCounter, Integer>builder()
          .put(PortCounter.PORT_XMIT_DATA, 31)
          .put(PortCounter.PORT_RCV_DATA, 30)
          .put(PortCounter.PORT_XMIT_PKTS, 29)
          .put(PortCounter.PORT_RCV_PKTS, 28)
          .put(PortCounter.PORT_MULTICAST_XMIT_PKTS, 27)
          .put(PortCounter.PORT_MULTICAST_RCV_PKTS, 26)
          .put(PortCounter.PORT_XMIT_WAIT, 25)
          .put(PortCounter.PORT_RCV_FECN, 23)
          .put(PortCounter.PORT_RCV_BECN, 22)
          .put(PortCounter.PORT_RCV_CONSTRAINT_ERRORS, 16)
          .put(PortCounter.PORT_XMIT_DISCARDS, 14)
          .put(PortCounter.PORT_XMIT_CONSTRAINT_ERRORS, 13)
          .put(PortCounter.PORT_RCV_ERRORS, 10)
          .put(PortCounter.PORT_UNICAST_XMIT_PKTS, 29)
          .put(PortCounter.PORT_UNICAST_RCV_PKTS, 28)
          .put(PortCounter.LINK_DOWNED_COUNTER, 6)
          .buildOrThrow();

  private final Fabrics fabrics;
  private final CounterAccess counters;
  private final EventLog events;

  public PortStatusApi(Fabrics fabrics, CounterAccess counters, EventLog events) {
    this.fabrics = fabrics;
    this.counters = counters;
    this.events = events;
  }

  public ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(PortStatusServiceGrpc.getServiceDescriptor())
        .query(PortStatusServiceGrpc.getGetPortStatusMethod(), this::get)
        .change(PortStatusServiceGrpc.getClearPortStatusMethod(), this::clear)
        .build();
  }

  private PortStatus get(GetPortStatusRequest request) {
    LiveFabric fabric = omniPath(request.getParent());
    Reading now = counters.read(fabric);
    int port = NodeFinder.findPort(fabric, fabric.committed().topology(), request.getParent());
    return PortStatus.newBuilder()
        .setPortXmitData(
            Long.divideUnsigned(now.value(port, PortCounter.PORT_XMIT_DATA), WORDS_PER_FLIT))
        .setPortRcvData(
            Long.divideUnsigned(now.value(port, PortCounter.PORT_RCV_DATA), WORDS_PER_FLIT))
        .setPortXmitPkts(now.value(port, PortCounter.PORT_XMIT_PKTS))
        .setPortRcvPkts(now.value(port, PortCounter.PORT_RCV_PKTS))
        .setPortMulticastXmitPkts(now.value(port, PortCounter.PORT_MULTICAST_XMIT_PKTS))
        .setPortMulticastRcvPkts(now.value(port, PortCounter.PORT_MULTICAST_RCV_PKTS))
        .setPortXmitWait(now.value(port, PortCounter.PORT_XMIT_WAIT))
        .setPortRcvFecn(now.value(port, PortCounter.PORT_RCV_FECN))
        .setPortRcvBecn(now.value(port, PortCounter.PORT_RCV_BECN))
        .setPortRcvConstraintErrors(now.value(port, PortCounter.PORT_RCV_CONSTRAINT_ERRORS))
        .setPortXmitDiscards(now.value(port, PortCounter.PORT_XMIT_DISCARDS))
        .setPortXmitConstraintErrors(now.value(port, PortCounter.PORT_XMIT_CONSTRAINT_ERRORS))
        .setPortRcvErrors(now.value(port, PortCounter.PORT_RCV_ERRORS))
        .setLinkDowned(
            (int) now.sum(port, port + 1, PortCounter.LINK_DOWNED_COUNTER, MAX_LINK_DOWNED))
        .build();
  }

  private Empty clear(ClearPortStatusRequest request, Change<Empty> change) {
    LiveFabric fabric = omniPath(request.getParent());
    int port = NodeFinder.findPort(fabric, fabric.committed().topology(), request.getParent());
    int mask = HexFormat.fromHexDigits(request.getMask().substring("0x".length()));
    List<PortCounter> picked =
        MASK_BITS.entrySet().stream()
            .filter(bit -> (mask >>> bit.getValue() & 1) != 0)
            .map(Map.Entry::getKey)
            .toList();
    String name = fabric.portName(fabric.committed().topology(), port);
    counters.change(
        fabric,
        update -> update.clear(port, port + 1, picked),
        rows -> {
          rows.add(CounterAccess.clearedEvent(events, name, Map.of("mask", request.getMask())));
          return change.commit(Empty.getDefaultInstance(), rows);
        });
    return Empty.getDefaultInstance();
  }

  private LiveFabric omniPath(String port) {
    LiveFabric fabric = fabrics.require(Names.root(port));
    if (fabric.linkLayer() != LinkLayer.OMNI_PATH) {
      throw ApiException.failedPrecondition(
          "WRONG_LINK_LAYER",
          fabric.name() + " is not Omni-Path. GET the port, or use its :clearCounters.");
    }
    return fabric;
  }
}
