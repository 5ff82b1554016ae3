package dev.weft.device.ib;

import com.google.protobuf.ByteString;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.Mad;
import dev.weft.api.internal.v1.PassAcceptReq;
import dev.weft.api.internal.v1.QpEvent;
import dev.weft.api.v1.Qp.State;
import dev.weft.api.v1.QpAttributes;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.meters.Drop;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.offload.Endpoint;
import dev.weft.device.offload.Engine;
import dev.weft.device.path.Outlet;
import dev.weft.device.path.Route;
import dev.weft.device.rc.RcTransport;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.QpAttributeChecks;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.ib.IbPacket;
import dev.weft.wire.ib.Opcode;
import dev.weft.wire.ib.Pkey;
import dev.weft.wire.mad.CmMad;
import dev.weft.wire.mad.CmMessage;
import dev.weft.wire.mad.IpCmHeader;
import dev.weft.wire.mad.MadHeader;
import java.net.ProtocolException;

/** An InfiniBand channel adapter: RC QPs, and QP 1 for the connection manager's datagrams. */
public final class IbEngine extends Engine {
  private static final int GSI_QPN = 1;
  private static final int GSI_QKEY = 0x8001_0000;
  private static final int NO_TID = 0xFF_FFFF;

  private final IbPacket inbound = new IbPacket();
  private final IbPacket outbound = new IbPacket();
  private int gsiPsn;

  public IbEngine(AdapterParts parts) {
    super(parts);
  }

  @Override
  public void receive(int port, byte[] bytes, int start, int length) {
    IbPacket.Flaw flaw = inbound.parse(bytes, start, length);
    if (flaw != null) {
      parts.meters().dropped(dropFor(flaw));
    } else if (inbound.opcode() == Opcode.UD_SEND_ONLY) {
      if (!passUpMad(port)) {
        parts.meters().dropped(Drop.BAD_MAD);
      }
    } else {
      QueuePair qp = parts.verbs().qp(inbound.destQp());
      if (qp != null
          && qp.transport() instanceof RcDriver driver
          && qp.attributes().getDlid() == inbound.slid()
          && qp.attributes().getPort() == port) {
        driver.receive(inbound);
      } else {
        parts.meters().dropped(Drop.NO_QP);
      }
    }
  }

  @Override
  public void modify(QueuePair qp, State target, QpAttributes attributes) {
    State from = qp.state();
    IbQpRules.checkTransition(from, target, attributes);
    IbQpRules.checkValues(attributes, parts.verbs().limits(), parts.ports());
    if (target == State.RESET) {
      bindings().withdraw(qp);
      qp.reset();
      return;
    }
    if (target == State.ERR) {
      qp.fail("It was moved to ERR with :modify.");
      return;
    }
    int partition = 0;
    // From RTR on, the index that was set may have come to name another partition.
    if (attributes.hasPkeyIndex()
        || (qp.isIdle() && (target == State.RTR || attributes.hasPort()))) {
      QpAttributes all = qp.attributes().toBuilder().mergeFrom(attributes).build();
      partition = IbQpRules.partitionAt(port(all.getPort()), all.getPkeyIndex());
    }
    qp.set(IbQpRules.withPsnsCut(attributes));
    qp.enter(target);
    if (target == State.RTR) {
      qp.attach(new RcDriver(this, parts.loop(), qp, new RcTransport(qp, outbound), partition));
    } else if (qp.transport() instanceof RcDriver driver) {
      if (from == State.RTR) {
        driver.startSending();
      }
      if (attributes.hasDlid() || attributes.hasPort() || partition != 0) {
        driver.reroute(partition == 0 ? driver.partition() : partition);
      }
      driver.doorbell();
    }
  }

  @Override
  public void checkSend(QueuePair qp, WorkRequest request) {
    if (qp.state() == State.ERR) {
      return;
    }
    if (qp.isIdle() || qp.state() == State.RTR) {
      throw Errors.wrongState(
          "%s is in %s, and takes sends from RTS on. Connect it first."
              .formatted(qp.name(), qp.state()));
    }
    QpAttributeChecks.checkCanRead(qp, request);
    MemoryFault fault = request.check(qp.memory());
    if (fault != null) {
      throw Errors.invalid(
          "INVALID_SGE",
          "An entry of sges is refused: "
              + fault.words()
              + ". Check its lkey, address and length.");
    }
  }

  /** A connection lasts until its DREQ, even if its QP is draining or has failed. */
  @Override
  protected boolean isConnected(QueuePair qp) {
    return !qp.isIdle() && qp.state() != State.RTR;
  }

  @Override
  public void checkReceive(QueuePair qp) {
    if (qp.state() == State.RESET) {
      throw Errors.wrongState(
          qp.name()
              + " is in RESET, and takes receives from INIT on. Connect or :modify it first.");
    }
  }

  @Override
  protected QpAttributes initAttributes() {
    return QpAttributes.newBuilder().setPkeyIndex(0).setPort(parts.firstPort()).build();
  }

  @Override
  protected void sendMad(Mad mad) {
    ByteString data = mad.getData();
    if (data.size() != MadHeader.MAD_LENGTH) {
      parts.meters().dropped(Drop.BAD_MAD);
      return;
    }
    Route route = parts.routes().toLid(mad.getPort(), mad.getLid(), mad.getPkey());
    Outlet.sendOne(
        route,
        out -> {
          outbound
              .begin(out.bytes(), out.next(), Opcode.UD_SEND_ONLY, data.size())
              .lids(lidOf(mad.getPort()), mad.getLid())
              .partition(route.path().getPkey(), route.path().getServiceLevel())
              .bth(GSI_QPN, gsiPsn++, false)
              .deth(GSI_QKEY, GSI_QPN);
          data.copyTo(out.bytes(), outbound.payloadOffset());
          RcTransport.seal(outbound, out);
          if (route.violatesPartition()) {
            reportViolation(mad.getConnection(), route);
          }
        });
  }

  Route routeOf(QueuePair qp, int partition) {
    return parts.routes().toLid(qp.attributes().getPort(), qp.attributes().getDlid(), partition);
  }

  /** Tells a connection, if there is one, that its partition refused a packet. */
  void reportViolation(String connection, Route route) {
    if (!connection.isEmpty()) {
      QpEvent.Builder event =
          QpEvent.newBuilder()
              .setConnection(connection)
              .setKind(QpEvent.Kind.PKEY_VIOLATION)
              .setViolation(route.path().getViolation());
      tellHost(0, DeviceMessage.newBuilder().setQpEvent(event));
    }
  }

  int lidOf(int portNumber) {
    return port(portNumber).getLid();
  }

  /** A port that has lost its cable has no LID and no partitions. */
  AdapterEntry.Port port(int portNumber) {
    for (AdapterEntry.Port port : parts.ports()) {
      if (port.getNumber() == portNumber) {
        return port;
      }
    }
    return AdapterEntry.Port.getDefaultInstance();
  }

  /** Says whether the datagram was one that the host could be given. */
  private boolean passUpMad(int port) {
    if (inbound.destQp() != GSI_QPN
        || inbound.qkey() != GSI_QKEY
        || inbound.payloadLength() != MadHeader.MAD_LENGTH
        || parts.host().session() == null) {
      return false;
    }
    ByteString data =
        ByteString.copyFrom(inbound.bytes(), inbound.payloadOffset(), MadHeader.MAD_LENGTH);
    Mad mad =
        Mad.newBuilder()
            .setPort(port)
            .setLid(inbound.slid())
            .setPkey(Pkey.key(inbound.pkey()))
            .setData(data)
            .build();
    CmMessage message;
    try {
      message = CmMad.decode(data.toByteArray()).message();
    } catch (ProtocolException e) {
      return false;
    }
    int tid = message.remoteId() & 0xFFFF;
    if (message instanceof CmMessage.Req req) {
      int servicePort = (int) req.serviceId() & 0xFFFF;
      if (req.serviceId() == IpCmHeader.serviceId(servicePort) && isListening(servicePort)) {
        return offer(
            servicePort, PassAcceptReq.newBuilder().setReq(mad), free -> new Endpoint(this, free));
      }
      tid = NO_TID;
    }
    tellHost(tid, DeviceMessage.newBuilder().setRxMad(mad));
    return true;
  }

  private static Drop dropFor(IbPacket.Flaw flaw) {
    return switch (flaw) {
      case BAD_LENGTH -> Drop.BAD_LENGTH;
      case BAD_VCRC -> Drop.BAD_VCRC;
      case BAD_ICRC -> Drop.BAD_ICRC;
      case UNSUPPORTED -> Drop.UNSUPPORTED;
    };
  }
}
