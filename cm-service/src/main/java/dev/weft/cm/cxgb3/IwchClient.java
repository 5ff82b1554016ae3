package dev.weft.cm.cxgb3;

import static java.util.Objects.requireNonNull;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import dev.weft.api.v1.Mpa;
import dev.weft.api.v1.TidEntry;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Ending;
import dev.weft.cm.connection.Endpoint;
import dev.weft.cm.connection.Errno;
import dev.weft.cm.connection.ListenEndpoint;
import dev.weft.cm.connection.Messenger;
import dev.weft.cm.connection.Reason;
import dev.weft.cm.connection.Registry;
import dev.weft.cm.iwarp.IwarpClient;
import dev.weft.cm.tid.Device;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Ipv4;
import dev.weft.kit.resource.Times;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The T3's iWARP client. It is the oldest, so it also names each device and sets up its link. */
public final class IwchClient extends IwarpClient {
  public static final String MODEL = "models/cxgb3";

  static final String NAME = "cxgb3Clients/iw-cxgb3";

  /** The hardware TIDs that connects leave for the peers' requests. */
  private static final int ATID_RESERVE = 16;

  /** The MPA header and 256 bytes of private data. */
  private static final int FRAME_BUFFER = 276;

  private final Registry registry;
  private final BitSet units = new BitSet();
  private final Map<Long, LinkSettings> settings = new HashMap<>();

  public IwchClient(Registry registry, RandomGenerator random) {
    super(registry, random);
    this.registry = registry;
    List.of(
            CplCase.ACT_ESTABLISH,
            CplCase.PASS_ESTABLISH,
            CplCase.RX_DATA,
            CplCase.PEER_CLOSE,
            CplCase.CLOSE_CON_RPL,
            CplCase.ABORT_REQ_RSS,
            CplCase.ABORT_RPL_RSS)
        .forEach(this::filter);
    Handler abortReply = requireNonNull(handler(CplCase.ABORT_RPL_RSS));
    handle(
        CplCase.ABORT_RPL,
        (endpoint, message) ->
            abortReply.take(
                endpoint, message.toBuilder().setAbortRplRss(message.getAbortRpl()).build()));
    handle(
        CplCase.SET_TCB_RPL,
        (endpoint, message) -> {
          var _ = messengerOf(endpoint).passes(message);
          return BUF_DONE;
        });
  }

  /** What administrators have set, by adapter. */
  public Map<Long, LinkSettings> settings() {
    return settings;
  }

  static T3Messenger messengerOf(Object endpoint) {
    return (T3Messenger) ((Endpoint) endpoint).messenger();
  }

  static void checkAtidReserve(Device device) {
    int taken = device.atids().inUse() + device.tids().inUse();
    if (taken + ATID_RESERVE > device.tids().size()) {
      throw ApiException.resourceExhausted(
              "TID_TABLE_FULL",
              ("%s has %d of its %d TIDs taken or promised, and needs %d free to connect."
                      + " Close a connection first, or use another adapter.")
                  .formatted(device.adapter().getName(), taken, device.tids().size(), ATID_RESERVE))
          .withErrno("ENOMEM");
    }
  }

  /** Describes one of its own entries. */
  static void describe(Object context, TidEntry.Builder view) {
    view.setClient(NAME);
    if (context instanceof ListenEndpoint listener) {
      view.setContext(listener.view().getName()).setState(listener.isOpen() ? "LISTEN" : "DEAD");
    } else {
      messengerOf(context).describe(view.setState(stateOf((Endpoint) context)));
    }
  }

  /** The opcodes that it has handlers for. */
  List<String> opcodes() {
    return Opcodes.inbound().stream().filter(op -> handler(op) != null).map(Enum::name).toList();
  }

  @Override
  public @Nullable Ending abortsAccept(AdapterEntry adapter, Mpa chosen) {
    try {
      checkDepths(adapter, chosen);
      return null;
    } catch (ApiException tooDeep) {
      return new Ending(Reason.ABORTED, tooDeep.prefixed("The request is aborted: "), false);
    }
  }

  @Override
  protected void add(Device device) {
    if (device.adapter().getModel().getName().equals(MODEL)) {
      int unit = units.nextClearBit(0);
      units.set(unit);
      LinkSettings link =
          settings.computeIfAbsent(device.adapter().getUid(), _ -> new LinkSettings());
      device.setDriver(new T3Device(device, unit, link, registry.timers()));
    }
  }

  @Override
  protected void remove(Device device) {
    if (device.driver() instanceof T3Device t3) {
      super.remove(device);
      t3.neighbours.close();
      units.clear(t3.unit);
    }
  }

  @Override
  protected Messenger newMessenger(Device device, ConnectionRecord record) {
    return new T3Messenger(t3(device), record, registry);
  }

  @Override
  protected void incoming(Device device, ListenEndpoint listener, DeviceMessage message) {
    if (t3(device).l2t.hasRoomFor(Ipv4.format(message.getPassAcceptReq().getPeerAddress()))) {
      super.incoming(device, listener, message);
    } else {
      device.refuseTid(message.getTid());
    }
  }

  @Override
  protected Duration peerTimeout(Device device) {
    return Times.duration(t3(device).options.getEndpointTimeout());
  }

  @Override
  protected boolean timesTheReply() {
    return true;
  }

  @Override
  protected Ending report(ConnectionRecord record, Ending ending) {
    Endpoint endpoint = record.endpoint();
    if (endpoint == null) {
      return ending;
    }
    T3Messenger messenger = messengerOf(endpoint);
    if (ending.reason() == Reason.PROTOCOL_ERROR && messenger.frameBytes() > FRAME_BUFFER) {
      return ending.with(Errno.EINVAL);
    }
    if (ending.reason() != Reason.TIMED_OUT) {
      return ending;
    }
    if (messenger.abortedByPeer()) {
      return ending.with(Errno.ECONNRESET); // Whatever status the chip gave.
    }
    return record.cameUp() ? ending.with(Errno.ENOTCONN) : ending; // Its own abort is no error.
  }

  private static T3Device t3(Device device) {
    return (T3Device) device.driver();
  }

  private void filter(CplCase opcode) {
    Handler next = requireNonNull(handler(opcode));
    handle(
        opcode,
        (endpoint, message) ->
            messengerOf(endpoint).passes(message) ? next.take(endpoint, message) : KEPT);
  }
}
