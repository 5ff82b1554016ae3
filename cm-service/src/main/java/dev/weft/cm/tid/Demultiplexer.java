package dev.weft.cm.tid;

import dev.weft.api.internal.v1.Cpl;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.QpRpl;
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
    /** It is a reply for no client. */
    CONSUMED,
    /** Its opcode is unknown. */
    BAD_COMMAND,
    /** It brings a TID that is past the table. */
    FATAL
  }

  /** A result with its flags, and the client whose handler ran. */
  public record Verdict(Result result, int flags, @Nullable Client client) {}

  private static final Verdict CLIENTLESS =
      new Verdict(Result.CLIENTLESS, Client.BUF_DONE | Client.BAD_MSG, null);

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
    return device == null ? Result.CLIENTLESS : dispatch(device, message, true).result;
  }

  /** Dispatches a message that the adapter never sent, so any new TID in it is not given back. */
  public static Verdict inject(Device device, DeviceMessage message) {
    return dispatch(device, message, false);
  }

  /** Finds the entry that a message names. */
  public static @Nullable Owner ownerOf(Device device, DeviceMessage message) {
    int tid = message.getTid();
    return switch (message.getCplCase()) {
      case PASS_OPEN_RPL, CLOSE_LISTSRV_RPL, PASS_ACCEPT_FULL -> device.stids().owner(tid);
      case PASS_ACCEPT_REQ -> device.stids().owner(message.getPassAcceptReq().getStid());
      case ACT_OPEN_RPL -> device.atids().owner(tid);
      case ACT_ESTABLISH -> device.atids().owner(message.getActEstablish().getAtid());
      case RX_MAD -> device.tids().owner(tid) == null ? device.qp1Owner : device.tids().owner(tid);
      case QP_EVENT -> device.qpOwners.get(message.getQpEvent().getConnection());
      case QP_RPL, ARP_RPL, L2T_WRITE_RPL, SMT_WRITE_RPL, CPL_NOT_SET -> null;
      default -> device.tids().owner(tid);
    };
  }

  public static boolean isPastTheTable(Device device, DeviceMessage message) {
    return (message.hasActEstablish() || message.hasPassAcceptReq())
        && !device.tids().covers(message.getTid());
  }

  /** Says whether an ABORT_REQ_RSS only reports retransmissions. */
  public static boolean isNegativeAdvice(DeviceMessage message) {
    return message.getAbortReqRss() == Cpl.Status.RTX_NEG_ADVICE
        || message.getAbortReqRss() == Cpl.Status.PERSIST_NEG_ADVICE;
  }

  private static Verdict dispatch(Device device, DeviceMessage message, boolean genuine) {
    device.driver().arrived(message);
    Verdict verdict = route(device, message, genuine);
    device.driver().dispatched(message, verdict);
    return verdict;
  }

  private static Verdict route(Device device, DeviceMessage message, boolean genuine) {
    if (isPastTheTable(device, message)) {
      return new Verdict(Result.FATAL, Client.BUF_DONE, null);
    }
    if (genuine && message.hasActEstablish() && device.orphans.remove(message.getTid())) {
      return CLIENTLESS;
    }
    Owner owner = ownerOf(device, message);
    Client.Handler handler = owner == null ? null : owner.client().handler(message.getCplCase());
    if (owner != null && handler != null) {
      return new Verdict(Result.HANDLED, handler.take(owner.context(), message), owner.client());
    }
    return switch (message.getCplCase()) {
      case QP_RPL -> answered(device, message.getQpRpl());
      case ARP_RPL, L2T_WRITE_RPL, SMT_WRITE_RPL, SET_TCB_RPL -> {
        device.driver().consume(message);
        yield new Verdict(Result.CONSUMED, Client.BUF_DONE, null);
      }
      case CPL_NOT_SET -> new Verdict(Result.BAD_COMMAND, CLIENTLESS.flags, null);
      case ABORT_REQ_RSS -> {
        if (!isNegativeAdvice(message)) {
          device.send(message.getTid(), HostMessage.newBuilder().setAbortRpl(Device.SIGNAL));
        }
        yield new Verdict(Result.CLIENTLESS, Client.BUF_DONE, null);
      }
      default -> {
        if (genuine) {
          giveBackTid(device, message);
        }
        yield CLIENTLESS;
      }
    };
  }

  private static Verdict answered(Device device, QpRpl reply) {
    var onReply = device.awaited.remove(reply.getCookie());
    if (onReply == null) {
      return CLIENTLESS;
    }
    device.orphans.clear(); // This answers a later message, so the adapter has released them.
    onReply.accept(reply);
    return new Verdict(Result.HANDLED, Client.KEPT, null);
  }

  /** Otherwise the adapter would hold it for ever. */
  private static void giveBackTid(Device device, DeviceMessage message) {
    if (message.hasActEstablish()) {
      device.releaseTid(message.getTid());
    } else if (message.hasPassAcceptReq()) {
      device.refuseTid(message.getTid());
    } else if (message.hasHeldTid()) {
      device.releaseTid(message.getHeldTid());
    }
  }
}
