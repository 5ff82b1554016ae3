package dev.weft.device.cxgb3;

import dev.weft.api.internal.v1.ActOpenReq;
import dev.weft.api.internal.v1.ArpRpl;
import dev.weft.api.internal.v1.Cpl;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.v1.Cxgb3Options;
import dev.weft.device.iwarp.IwarpEngine;
import dev.weft.device.iwarp.TcpStream;
import dev.weft.device.offload.AdapterParts;
import dev.weft.device.offload.Endpoint;
import dev.weft.device.path.Route;
import dev.weft.device.rdmap.FaultReports;
import dev.weft.wire.ethernet.Mac;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A T3: an RNIC that frames by its L2T, SMT and MTU table, and says each abort twice. */
public final class Cxgb3Engine extends IwarpEngine {
  private static final FaultReports FAULT_REPORTS = new T3FaultReports();

  private final boolean t3a;
  private final Map<Integer, ControlBlock> blocks = new HashMap<>();
  private long[] l2t = {};
  private long sourceMac;

  public Cxgb3Engine(AdapterParts parts) {
    super(parts);
    t3a = parts.entry().getOptions().getCxgb3().getRevision() == Cxgb3Options.Revision.T3A;
    parts.verbs().use(new T3Queues());
  }

  @Override
  public void handle(HostMessage message) {
    int tid = message.getTid();
    switch (message.getCplCase()) {
      case ARP_REQ -> lookUp(message.getArpReq());
      case SMT_WRITE_REQ -> startOffload(tid, message.getSmtWriteReq());
      case L2T_WRITE_REQ -> writeL2t(tid, message.getL2TWriteReq());
      case PASS_ACCEPT_RPL -> {
        if (endpoint(tid) instanceof TcpStream stream) {
          blocks.put(tid, new ControlBlock(this, stream, message.getPassAcceptRpl().getTcb()));
        }
        super.handle(message);
      }
      case SET_TCB_FIELD, TX_DATA, CLOSE_CON_REQ, RDMA_INIT, ABORT_REQ, ABORT_RPL, TID_RELEASE ->
          handleForTid(message);
      default -> super.handle(message);
    }
  }

  @Override
  public void tellHost(int tid, DeviceMessage.Builder message) {
    ControlBlock block = blocks.get(tid);
    boolean last = false;
    switch (message.getCplCase()) {
      case ACT_ESTABLISH, PASS_ESTABLISH, SET_TCB_RPL -> {
        if (block != null) {
          message.setTcb(block.view());
        }
      }
      case PEER_CLOSE, CLOSE_CON_RPL -> {
        if (block != null) {
          block.finReceived |= message.hasPeerClose();
          block.finSent |= message.hasCloseConRpl();
          last = block.finReceived && block.finSent;
        }
      }
      case ABORT_REQ_RSS -> {
        if (message.getAbortReqRss() != Cpl.Status.RTX_NEG_ADVICE) {
          super.tellHost(tid, message);
        }
      }
      case ABORT_RPL_RSS -> {
        super.tellHost(tid, message);
        last = true;
      }
      default -> {}
    }
    super.tellHost(tid, message);
    if (last && t3a) {
      Endpoint ended = endpoint(tid);
      parts.loop().execute(() -> freeIfStill(tid, ended)); // Once the stream has wound up.
    }
  }

  @Override
  protected Endpoint newEndpoint(int tid, int localPort, ActOpenReq request, Route route) {
    var stream = (TcpStream) super.newEndpoint(tid, localPort, request, route);
    blocks.put(tid, new ControlBlock(this, stream, request.getTcb()));
    return stream;
  }

  @Override
  protected boolean keepsTidAfter(Cpl.Status failedOpen) {
    return !t3a && failedOpen != Cpl.Status.ARP_MISS && failedOpen != Cpl.Status.CONN_EXIST;
  }

  @Override
  protected void release(Endpoint endpoint) {
    super.release(endpoint);
    blocks.remove(endpoint.tid());
  }

  @Override
  protected FaultReports faultReports() {
    return FAULT_REPORTS;
  }

  /** Says whether a frame through an L2T entry has the addresses of this port and of a peer. */
  boolean addresses(int l2tIndex, int peerAddress) {
    return sourceMac == Mac.ofIp(address())
        && l2tIndex < l2t.length
        && l2t[l2tIndex] == Mac.ofIp(peerAddress);
  }

  private void handleForTid(HostMessage message) {
    int tid = message.getTid();
    Endpoint endpoint = endpoint(tid);
    boolean named = !message.getConnection().isEmpty();
    if (endpoint != null && named && !endpoint.connection().equals(message.getConnection())) {
      return; // It crossed its connection's last message, and the TID has a new user.
    }
    ControlBlock block = blocks.get(tid);
    if (message.hasSetTcbField()) {
      if (block != null) {
        block.l2tIndex = message.getSetTcbField().getL2TIndex();
        tellHost(tid, DeviceMessage.newBuilder().setSetTcbRpl(Cpl.Status.NONE));
      }
      return;
    }
    if (block != null) {
      block.noReset |= message.getNoRst();
    }
    super.handle(message);
    if (t3a && message.hasAbortRpl() && endpoint instanceof TcpStream stream && stream.isClosed()) {
      freeIfStill(tid, endpoint);
    }
  }

  private void freeIfStill(int tid, @Nullable Endpoint ended) {
    if (ended != null && ended.equals(endpoint(tid))) {
      release(ended);
    }
  }

  /** Each host begins so. The L2T of the one before means nothing to it. */
  private void startOffload(int index, long mac) {
    sourceMac = mac;
    l2t = new long[0];
    for (ControlBlock block : blocks.values()) {
      block.l2tIndex = ControlBlock.UNBOUND;
      block.stream.doorbell();
    }
    tellHost(index, DeviceMessage.newBuilder().setSmtWriteRpl(Cpl.Status.NONE));
  }

  private void writeL2t(int index, long mac) {
    if (index >= l2t.length) {
      l2t = Arrays.copyOf(l2t, 2 * index);
    }
    boolean changed = l2t[index] != mac;
    l2t[index] = mac;
    if (changed) {
      for (ControlBlock block : blocks.values()) {
        if (block.l2tIndex == index && block.reachesPeer()) {
          block.stream.doorbell();
        }
      }
    }
    tellHost(index, DeviceMessage.newBuilder().setL2TWriteRpl(Cpl.Status.NONE));
  }

  /** A neighbour answers if the fabric leads to it. On real sockets, the kernel does the rest. */
  private void lookUp(int address) {
    Route route = parts.routes().toAddress(parts.firstPort(), address, 0);
    route.whenCurrent(
        () -> {
          var reply = ArpRpl.newBuilder().setAddress(address);
          if (route.reachesAdapter()) {
            reply.setMac(Mac.ofIp(address));
          } else {
            parts.routes().forget(route);
          }
          tellHost(0, DeviceMessage.newBuilder().setArpRpl(reply));
        });
  }
}
