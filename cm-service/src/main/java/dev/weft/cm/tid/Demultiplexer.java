package dev.weft.cm.tid;

import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.HostMessage;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Hands each message from an adapter to the client that owns the entry which it names. */
public final class Demultiplexer {
  /** What became of a message. */
  public enum Result {
    /** A client took it. */
    HANDLED,
    /** Its entry has no owner, or the owner has no handler for its opcode. */
    CLIENTLESS,
    /** Its opcode is unknown, or it brings a TID that is past the table. */
    BAD_COMMAND
  }

  private final List<Client> clients = new ArrayList<>();
  private final Map<Long, Device> devices = new LinkedHashMap<>();

  public void register(Client client) {
    clients.add(client);
    devices.values().forEach(client::add);
  }

  public void unregister(Client client) {
    clients.remove(client);
    devices.values().forEach(client::remove);
  }

  public void add(Device device) {
    devices.put(device.adapter().getUid(), device);
    clients.forEach(client -> client.add(device));
  }

  public void remove(Device device) {
    clients.forEach(client -> client.remove(device));
    devices.remove(device.adapter().getUid());
  }

  public @Nullable Device device(long adapterUid) {
    return devices.get(adapterUid);
  }

  public List<Device> devices() {
    return List.copyOf(devices.values());
  }

  public Result dispatch(DeviceMessage message) {
    Device device = devices.get(message.getAdapterUid());
    if (device == null) {
      return Result.CLIENTLESS;
    }
    int tid = message.getTid();
    if ((message.hasActEstablish() || message.hasPassAcceptReq()) && !device.tids().covers(tid)) {
      return Result.BAD_COMMAND;
    }
    if (message.hasActEstablish() && device.orphans.remove(tid)) {
      return Result.CLIENTLESS;
    }
    return switch (message.getCplCase()) {
      case PASS_OPEN_RPL, CLOSE_LISTSRV_RPL -> deliver(device, device.stids().owner(tid), message);
      case PASS_ACCEPT_REQ ->
          deliver(device, device.stids().owner(message.getPassAcceptReq().getStid()), message);
      case ACT_OPEN_RPL -> deliver(device, device.atids().owner(tid), message);
      case ACT_ESTABLISH ->
          deliver(device, device.atids().owner(message.getActEstablish().getAtid()), message);
      case PASS_ESTABLISH,
          RX_DATA,
          TX_DMA_ACK,
          PEER_CLOSE,
          CLOSE_CON_RPL,
          ABORT_REQ_RSS,
          ABORT_RPL_RSS,
          RDMA_TERMINATE ->
          deliver(device, device.tids().owner(tid), message);
      case RX_MAD -> {
        Owner owner = device.tids().owner(tid);
        yield deliver(device, owner == null ? device.qp1Owner : owner, message);
      }
      case QP_EVENT ->
          deliver(device, device.qpOwners.get(message.getQpEvent().getConnection()), message);
      case QP_RPL -> {
        var onReply = device.awaited.remove(message.getQpRpl().getCookie());
        if (onReply == null) {
          yield Result.CLIENTLESS;
        }
        device.orphans.clear(); // This answers a later message, so the adapter has released them.
        onReply.accept(message.getQpRpl());
        yield Result.HANDLED;
      }
      default -> Result.BAD_COMMAND;
    };
  }

  private static Result deliver(Device device, @Nullable Owner owner, DeviceMessage message) {
    var handler = owner == null ? null : owner.client().handler(message.getCplCase());
    if (owner == null || handler == null) {
      answerForNobody(device, message);
      return Result.CLIENTLESS;
    }
    handler.accept(owner.context(), message);
    return Result.HANDLED;
  }

  /** Without these answers the adapter would hold a TID for ever. */
  private static void answerForNobody(Device device, DeviceMessage message) {
    int tid = message.getTid();
    if (message.hasAbortReqRss()) {
      device.send(tid, HostMessage.newBuilder().setAbortRpl(Device.SIGNAL));
    } else if (message.hasActEstablish()) {
      device.releaseTid(tid);
    } else if (message.hasPassAcceptReq()) {
      device.refuseTid(tid);
    }
  }
}
