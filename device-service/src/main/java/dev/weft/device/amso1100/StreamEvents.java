package dev.weft.device.amso1100;

import com.google.protobuf.ByteString;
import dev.weft.api.internal.v1.Cpl;
import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.PassAcceptReq;
import dev.weft.kit.error.ApiException;
import dev.weft.wire.mpa.MpaFrame;
import java.net.ProtocolException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Turns what happens on a stream into the firmware's events. The host hears by way of queue 2. */
final class StreamEvents {
  static final int MAX_PRIVATE_DATA = 200;
  private static final byte[] NOTHING = {};
  private static final int NO_QP = 0;

  private static final class Stream {
    /** The SYN, at a passive end. */
    @Nullable PassAcceptReq request;

    String connection = "";
    int qpHandle = NO_QP;
    int localPort;

    /** What has come of the peer's MPA frame, until that is whole. */
    @Nullable ByteString startup = ByteString.EMPTY;

    int fins;
  }

  private final Events events;
  private final int address;
  private final BiConsumer<Integer, DeviceMessage.Builder> host;
  private final Map<Integer, Integer> qpByAtid = new HashMap<>();
  private final Map<Integer, Stream> streams = new HashMap<>();

  StreamEvents(Events events, int address, BiConsumer<Integer, DeviceMessage.Builder> host) {
    this.events = events;
    this.address = address;
    this.host = host;
  }

  /** Returns the private data of an MPA frame of this end's. */
  static byte[] privateDataIn(ByteString frame) {
    return frame.substring(MpaFrame.HEADER_LENGTH).toByteArray(); // Revision 1 adds nothing to it.
  }

  void opening(int atid, int qpHandle) {
    qpByAtid.put(atid, qpHandle);
  }

  void accepting(int tid, int qpHandle) {
    stream(tid).qpHandle = qpHandle;
  }

  boolean isPassive(int tid) {
    return stream(tid).request != null;
  }

  String connectionOf(int tid) {
    return stream(tid).connection;
  }

  /** Follows what the host says of a TID. */
  void note(HostMessage message) {
    if (message.hasTidRelease() || message.getPassAcceptRpl().getReject()) {
      streams.remove(message.getTid());
    } else if (message.hasPassAcceptRpl()) {
      stream(message.getTid()).connection = message.getPassAcceptRpl().getConnection();
    }
  }

  /** Passes a message on to the host, through queue 2 if it is one that the firmware reports. */
  void tell(int tid, DeviceMessage.Builder message) {
    switch (message.getCplCase()) {
      case ACT_OPEN_RPL -> openFailed(tid, message, resultOf(message.getActOpenRpl()).code);
      case RX_DATA -> onStartupBytes(tid, message);
      case PEER_CLOSE, CLOSE_CON_RPL -> {
        if (++stream(tid).fins == 2) {
          ended(tid, message, Event.LLP_CLOSE_COMPLETE, Status.CONN_RESET);
        } else {
          host.accept(tid, message);
        }
      }
      case ABORT_REQ_RSS -> {
        if (message.getAbortReqRss() == Cpl.Status.CONN_RESET) {
          ended(tid, message, Event.LLP_CONNECTION_RESET, Status.CONN_RESET);
        } else {
          ended(tid, message, Event.LLP_CONNECTION_LOST, Status.CONN_TIMEDOUT);
        }
      }
      default -> {
        begin(tid, message);
        host.accept(tid, message);
      }
    }
  }

  /** The driver gives the failure the errno of the event's result. */
  void openFailed(int atid, DeviceMessage.Builder reply, int result) {
    events.raiseOnQp(
        Event.ACTIVE_CONNECT_RESULTS,
        result,
        takeQp(atid),
        QpStates.IDLE,
        NOTHING,
        event -> {
          if (!reply.hasError()) { // A real socket's own words say more.
            reply.setError(Status.connectFailure(event.result()).toStatus());
          }
          host.accept(atid, reply);
        });
  }

  /** Fails a connect that never got as far as QP_CONNECT. */
  void refuseOpen(int atid, ApiException why) {
    ApiException error =
        ApiException.of(why.code(), "ADAPTER_ERROR", why.getMessage())
            .withErrno(why.metadata("errno"));
    host.accept(
        atid,
        DeviceMessage.newBuilder().setActOpenRpl(Cpl.Status.GENERAL).setError(error.toStatus()));
  }

  private void begin(int tid, DeviceMessage.Builder message) {
    if (message.hasPassAcceptReq() || message.hasActEstablish()) {
      var stream = new Stream();
      if (message.hasPassAcceptReq()) {
        stream.request = message.getPassAcceptReq();
      } else {
        stream.qpHandle = takeQp(message.getActEstablish().getAtid());
        stream.localPort = message.getActEstablish().getLocalPort();
      }
      streams.put(tid, stream);
    }
  }

  private void onStartupBytes(int tid, DeviceMessage.Builder message) {
    Stream stream = stream(tid);
    MpaFrame frame = completeFrame(stream, message.getRxData());
    PassAcceptReq syn = stream.request;
    if (frame == null) {
      host.accept(tid, message);
    } else if (syn != null) {
      byte[] more = withData(frame, tid, syn.getPeerAddress(), syn.getPeerPort());
      events.raiseConnectionRequest(syn.getStid(), more, _ -> host.accept(tid, message));
    } else {
      boolean accepted = frame.kind() == MpaFrame.Kind.REPLY;
      events.raiseOnQp(
          Event.ACTIVE_CONNECT_RESULTS,
          (accepted ? Status.OK : Status.CONN_RESET).code,
          stream.qpHandle,
          accepted ? QpStates.RTS : QpStates.IDLE,
          accepted ? withData(frame, address, stream.localPort) : NOTHING,
          _ -> host.accept(tid, message));
      stream.qpHandle = accepted ? stream.qpHandle : NO_QP;
    }
  }

  /** An active end that still awaits its reply hears of the end as its connect's result. */
  private void ended(int tid, DeviceMessage.Builder message, Event event, Status connectResult) {
    Stream stream = stream(tid);
    if (stream.qpHandle == NO_QP) {
      host.accept(tid, message);
      return;
    }
    boolean connecting = stream.request == null && stream.startup != null;
    events.raiseOnQp(
        connecting ? Event.ACTIVE_CONNECT_RESULTS : event,
        connecting ? connectResult.code : 0,
        stream.qpHandle,
        connecting || event == Event.LLP_CLOSE_COMPLETE ? QpStates.IDLE : QpStates.ERROR,
        NOTHING,
        _ -> host.accept(tid, message));
  }

  private static @Nullable MpaFrame completeFrame(Stream stream, ByteString more) {
    if (stream.startup == null) {
      return null;
    }
    stream.startup = stream.startup.concat(more);
    try {
      MpaFrame frame = MpaFrame.decode(stream.startup.toByteArray());
      if (frame != null) {
        stream.startup = null;
      }
      return frame;
    } catch (ProtocolException _) {
      return null; // The connection manager says what is wrong with it.
    }
  }

  private static byte[] withData(MpaFrame frame, int... words) {
    byte[] data =
        Arrays.copyOf(frame.privateData(), Math.min(frame.privateData().length, MAX_PRIVATE_DATA));
    int[] all = Arrays.copyOf(words, words.length + 1);
    all[words.length] = data.length;
    return Message.join(Message.words(all), data).array();
  }

  private static Status resultOf(Cpl.Status open) {
    return switch (open) {
      case CONN_RESET -> Status.CONN_REFUSED;
      case CONN_TIMEDOUT -> Status.CONN_TIMEDOUT;
      case ARP_MISS -> Status.HOST_UNREACHABLE;
      default -> Status.INSUFFICIENT_RESOURCES;
    };
  }

  private int takeQp(int atid) {
    Integer handle = qpByAtid.remove(atid);
    return handle == null ? NO_QP : handle;
  }

  /** A TID that is gone gets a stream that nothing keeps. */
  private Stream stream(int tid) {
    Stream stream = streams.get(tid);
    return stream == null ? new Stream() : stream;
  }
}
