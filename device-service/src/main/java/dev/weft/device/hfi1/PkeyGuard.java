package dev.weft.device.hfi1;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.Hfi1;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.verbs.QueuePair;
import dev.weft.kit.error.ApiException;
import dev.weft.wire.ib.Envelope;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Pkey;
import dev.weft.wire.ib.TransportPacket;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks P_Keys against a port's table, and keeps the first offenders and the traps. */
public final class PkeyGuard {
  private static final int BAD_PKEY_TRAP = 257;
  private static final int MAX_TRAPS = 100;
  private static final int DEFAULT_SUBNET_TIMEOUT = 18;
  private static final long TIMEOUT_UNIT_NANOS = 4_096;

  private static final class Outstanding {
    final Hfi1.Trap.Builder trap;
    long dueAt;

    Outstanding(Hfi1.Trap.Builder trap, long dueAt) {
      this.trap = trap;
      this.dueAt = dueAt;
    }
  }

  private final AdapterParts parts;
  private final long repeatNanos;
  private final EventLoop.Alarm alarm;
  private final List<Outstanding> traps = new ArrayList<>();
  private long violations;
  private Hfi1.@Nullable Offender firstIn;
  private Hfi1.@Nullable Offender firstOut;

  // The last packet that passed, and the ports as they were then. Most packets are like the last.
  private List<AdapterEntry.Port> checkedIn = List.of();
  private int passedPort;
  private int passedPkey;

  PkeyGuard(AdapterParts parts) {
    this.parts = parts;
    int timeout = parts.entry().getOptions().getHfi1().getSubnetTimeout();
    repeatNanos = TIMEOUT_UNIT_NANOS << (timeout == 0 ? DEFAULT_SUBNET_TIMEOUT : timeout);
    alarm = parts.loop().alarm(this::sendTraps);
  }

  public void repress(long transactionId) {
    if (!traps.removeIf(each -> each.trap.getTransactionId() == transactionId)) {
      throw ApiException.notFound(
          "TRAP_NOT_FOUND",
          "No trap with the transactionId %d is outstanding. GET /v1/%s/hfi1 lists those that are."
              .formatted(transactionId, parts.entry().getName()));
    }
  }

  public void forgetOffenders() {
    firstIn = null;
    firstOut = null;
  }

  /** A key passes if an entry has the same partition, and one of the two is a full member's. */
  @SuppressWarnings("ReferenceEquality") // A new table comes in a new list.
  boolean admits(int port, int pkey) {
    List<AdapterEntry.Port> ports = parts.ports();
    if (ports == checkedIn && port == passedPort && pkey == passedPkey) {
      return true;
    }
    if (Pkey.partners(pkey).stream().noneMatch(parts.port(port).getPkeysList()::contains)) {
      return false;
    }
    checkedIn = ports;
    passedPort = port;
    passedPkey = pkey;
    return true;
  }

  void refuseToSend(Envelope envelope, TransportPacket packet) {
    firstOut = firstOut == null ? offender(envelope, packet) : firstOut;
  }

  void refuseToReceive(int port, Envelope envelope, TransportPacket packet) {
    violations++;
    firstIn = firstIn == null ? offender(envelope, packet) : firstIn;
    if (traps.size() < MAX_TRAPS && isActive(port)) {
      Hfi1.Trap.Builder trap =
          Hfi1.Trap.newBuilder()
              .setTransactionId(violations)
              .setNumber(BAD_PKEY_TRAP)
              .setPort(port)
              .setSlid(envelope.slid)
              .setDlid(envelope.dlid)
              .setSourceQpn(sourceQpn(packet))
              .setDestQpn(packet.destQp())
              .setPkey(hex(packet.pkey()))
              .setSl(envelope.serviceLevel);
      traps.add(new Outstanding(trap, parts.loop().now()));
      sendTraps();
    }
  }

  void stop() {
    alarm.cancel();
  }

  void describe(Hfi1.Builder view) {
    view.setPkeyViolations(violations);
    traps.forEach(each -> view.addTraps(each.trap.build()));
    if (firstIn != null) {
      view.setFirstReceiveOffender(firstIn);
    }
    if (firstOut != null) {
      view.setFirstTransmitOffender(firstOut);
    }
  }

  private void sendTraps() {
    long now = parts.loop().now();
    for (Outstanding each : traps) {
      if (each.dueAt <= now) {
        each.trap.setSends(each.trap.getSends() + (isActive(each.trap.getPort()) ? 1 : 0));
        each.dueAt = now + repeatNanos;
      }
      alarm.ringBy(each.dueAt);
    }
  }

  private int sourceQpn(TransportPacket packet) {
    if (packet.opcode().service() == Opcode.Service.UD) {
      return packet.sourceQp();
    }
    QueuePair qp = parts.verbs().qp(packet.destQp());
    return qp == null ? 0 : qp.attributes().getDestQpn();
  }

  private boolean isActive(int port) {
    return parts.port(port).getActive();
  }

  private static Hfi1.Offender offender(Envelope envelope, TransportPacket packet) {
    return Hfi1.Offender.newBuilder().setLid(envelope.slid).setPkey(hex(packet.pkey())).build();
  }

  private static String hex(int pkey) {
    return "0x%04x".formatted(pkey);
  }
}
