package dev.weft.cm.connection;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import dev.weft.api.internal.v1.PassAcceptReq;
import dev.weft.api.v1.Connection;
import dev.weft.api.v1.IbParameters;
import dev.weft.api.v1.Mpa;
import dev.weft.api.v1.Qp;
import dev.weft.cm.tid.Client;
import dev.weft.cm.tid.Device;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Ipv4;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Times;
import java.util.HexFormat;
import java.util.function.BiConsumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A transport's client of the demultiplexer. This part handles listening and opening. */
public abstract class CmClient extends Client {
  /** The most private data that each step of a handshake can carry. */
  public record DataLimits(int connect, int accept, int reject) {}

  /** The only source of chance, so that a seed replays a whole run. */
  protected final RandomGenerator random;

  final Registry registry;

  protected CmClient(Registry registry, RandomGenerator random) {
    this.registry = registry;
    this.random = random;
    on(
        CplCase.PASS_OPEN_RPL,
        ListenEndpoint.class,
        (listener, message) -> listener.onOpenReply(message));
    on(CplCase.CLOSE_LISTSRV_RPL, ListenEndpoint.class, (listener, _) -> listener.onCloseReply());
    on(
        CplCase.PASS_ACCEPT_REQ,
        ListenEndpoint.class,
        (listener, message) -> incoming(listener.device(), listener, message));
    on(
        CplCase.PASS_ACCEPT_FULL,
        ListenEndpoint.class,
        (listener, message) -> {
          if (refuseForWantOfTid(listener.device(), message.getPassAcceptFull())) {
            listener.countRefusal();
            registry
                .overflows()
                .note(listener.device(), listener.view(), registry.timers().wallTime());
          }
        });
    traced(CplCase.ACT_OPEN_RPL, Endpoint.class, Endpoint::onOpenFailed);
    traced(CplCase.ACT_ESTABLISH, Endpoint.class, Endpoint::onOpened);
    traced(
        CplCase.QP_EVENT,
        Endpoint.class,
        (endpoint, message) -> endpoint.onQpEvent(message.getQpEvent()));
  }

  /** Takes the MPA request of the handshake, since its revision decides how much room is left. */
  public abstract DataLimits dataLimits(AdapterEntry adapter, Mpa request, Qp.Type type);

  /** Refuses MPA choices that an adapter cannot follow. */
  public void checkMpa(AdapterEntry adapter, Mpa chosen) {
    if (!chosen.equals(Mpa.getDefaultInstance())) {
      throw ApiException.invalidArgument(
              "INVALID_MPA", adapter.getName() + " does not speak iWARP. Leave mpa out.")
          .withErrno("EINVAL");
    }
  }

  /** Returns how an accept with these choices ends its connection, if this driver aborts it. */
  public @Nullable Ending abortsAccept(AdapterEntry adapter, Mpa chosen) {
    return null;
  }

  /** Refuses choices for the InfiniBand CM that an adapter cannot follow. */
  public void checkIb(AdapterEntry adapter, IbParameters chosen) {
    if (!chosen.equals(IbParameters.getDefaultInstance())) {
      throw invalidIb(
          adapter.getName()
              + " speaks iWARP, which has no UD and no IB CM. Leave out ib, and a listener's qp.");
    }
  }

  public static ApiException invalidIb(String message) {
    return ApiException.invalidArgument("INVALID_IB_PARAMETERS", message).withErrno("EINVAL");
  }

  /** Refuses a connect from an adapter whose port has no address yet. */
  public void checkAddressed(AdapterEntry adapter) {}

  /** Returns the key of the partition that a connect is in, or nothing if the link has none. */
  public String choosePartition(AdapterEntry adapter, String given) {
    if (!given.isEmpty()) {
      throw ApiException.invalidArgument(
              "NO_PARTITIONS",
              adapter.getName() + " is on Ethernet, which has no partitions. Leave pkey out.")
          .withErrno("EINVAL");
    }
    return "";
  }

  /**
   * Says how this client's driver reports an end, whose errno may not be the usual one. The errno
   * decides the RDMA CM event, and ENOTCONN gives DISCONNECTED the status 0. The record is still in
   * the state that it is ending from.
   */
  protected Ending report(ConnectionRecord record, Ending ending) {
    return ending;
  }

  /** Makes the state machine for a record, in no state yet. */
  public abstract Endpoint newEndpoint(Device device, ConnectionRecord record);

  /** The same for a connect, given the type of QP that its user asked for. */
  public Endpoint newInitiator(Device device, ConnectionRecord record, Qp.Type type) {
    return newEndpoint(device, record);
  }

  /** Takes or refuses the TID of a PASS_ACCEPT_REQ. */
  protected abstract void incoming(Device device, ListenEndpoint listener, DeviceMessage message);

  /** Answers a request that got no TID, unless the adapter has. Says whether it was a new one. */
  protected boolean refuseForWantOfTid(Device device, PassAcceptReq request) {
    return true;
  }

  protected Messenger newMessenger(Device device, ConnectionRecord record) {
    return new Messenger(device, record, registry.timers());
  }

  /** Makes the record of a new end. */
  public final ConnectionRecord newRecord(
      Device device, String id, Connection.Side side, int peerAddress, int peerPort) {
    var fields =
        Connection.newBuilder()
            .setName("connections/" + (id.isEmpty() ? newId() : Names.checkId(id)))
            .setState(Connection.State.CONNECTING)
            .setSide(side)
            .setAdapter(device.adapter().getName())
            .setLocalAddress(Ipv4.format(device.adapter().getIpAddress()))
            .setPeerAddress(Ipv4.format(peerAddress))
            .setPeerPort(peerPort)
            .setCreateTime(Times.timestamp(registry.timers().wallTime()));
    return new ConnectionRecord(fields, device.adapter().getUid(), device.link().incarnation());
  }

  @Override
  protected void remove(Device device) {
    device.contexts(this, Endpoint.class).forEach(Endpoint::detach);
    device.contexts(this, ListenEndpoint.class).forEach(ListenEndpoint::detach);
  }

  /** Handles an opcode for an endpoint, after adding the message to its trace. */
  protected final <E extends Endpoint> void traced(
      CplCase opcode, Class<E> type, BiConsumer<E, DeviceMessage> handler) {
    on(
        opcode,
        type,
        (endpoint, message) -> {
          endpoint.traceIn(opcode, detail(message));
          handler.accept(endpoint, message);
        });
  }

  private String newId() {
    return "c-" + HexFormat.of().toHexDigits(random.nextLong());
  }

  private static String detail(DeviceMessage message) {
    return switch (message.getCplCase()) {
      case ACT_OPEN_RPL -> message.getActOpenRpl().name();
      case ABORT_REQ_RSS -> message.getAbortReqRss().name();
      case QP_EVENT -> message.getQpEvent().getKind().name();
      case PEER_CLOSE -> "FIN";
      case RDMA_TERMINATE -> message.getRdmaTerminate().getDescription();
      default -> "";
    };
  }
}
