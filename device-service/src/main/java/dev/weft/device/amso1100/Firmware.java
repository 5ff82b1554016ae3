package dev.weft.device.amso1100;

import dev.weft.api.v1.Amso1100.Request;
import dev.weft.api.v1.Fault;
import dev.weft.api.v1.Limits;
import dev.weft.device.amso1100.Handle.Kind;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Answers each request from its bytes. A destroy is only checked here: its handle is free once the
 * host has taken the reply, so one that timed out leaves its object whole.
 *
 * <p>The bodies, in 32-bit words, are in docs/amso1100.md.
 */
final class Firmware {
  static final int ADD_ADDR = 1;
  static final int DEL_ADDR = 2;

  /** In QP_MODIFY, for what is not to change. */
  static final int NO_CHANGE = -1;

  /** The firmware's TCP and its QPs' states. */
  interface Llp {
    boolean hasListener(int port);

    boolean mayMove(int qpHandle, int state);

    /** Starts a connect, or with a status other than OK, fails it. */
    void connect(int qpHandle, int address, int port, int status);
  }

  final HandleTable handles;
  private final Limits limits;
  private final int fabricAddress;
  private final Llp llp;
  private final Set<Integer> addresses = new HashSet<>();
  private List<Fault.FirmwareStatus> forced = List.of();

  Firmware(Limits limits, int fabricAddress, Llp llp) {
    this.limits = limits;
    this.fabricAddress = fabricAddress;
    this.llp = llp;
    handles = new HandleTable(limits);
  }

  /** Makes it answer some requests with a status, and not carry them out. */
  void force(List<Fault.FirmwareStatus> statuses) {
    forced = statuses;
  }

  Message answer(Message request) {
    int status =
        forced.stream()
            .filter(fault -> fault.getRequestValue() == request.id())
            .mapToInt(Fault.FirmwareStatus::getStatus)
            .findFirst()
            .orElseGet(() -> check(request).code);
    if (request.id() == Request.QP_CONNECT_VALUE) {
      llp.connect(request.word(0), request.word(1), request.word(2), status);
    }
    return status == Status.OK.code ? carryOut(request) : reply(request, status);
  }

  private Status check(Message request) {
    int first = request.word(0);
    return switch (Request.forNumber(request.id())) {
      case RNIC_SETCONFIG -> checkConfig(first, request.word(1));
      case CQ_CREATE -> okIf(fits(first, limits.getMaxCqe()), Status.INVALID_CQ_DEPTH);
      case CQ_DESTROY -> okIf(handles.has(Kind.CQ, first), Status.INVALID_CQ);
      case QP_CREATE -> checkQp(request);
      case QP_MODIFY -> checkModify(request);
      case QP_DESTROY -> okIf(handles.has(Kind.QP, first), Status.INVALID_QP);
      case NSMR_PBL, STAG_DEALLOC -> okIf(handles.has(Kind.MR, first), Status.INVALID_STAG);
      case QP_CONNECT -> okIf(addresses.contains(fabricAddress), Status.ADDR_NOT_AVAIL);
      case EP_LISTEN_CREATE ->
          addresses.contains(first)
              ? okIf(!llp.hasListener(request.word(1)), Status.ADDR_IN_USE)
              : Status.ADDR_NOT_AVAIL;
      case CR_ACCEPT -> okIf(handles.has(Kind.QP, request.word(1)), Status.INVALID_QP);
      default -> Status.OK;
    };
  }

  private Message carryOut(Message request) {
    return switch (Request.forNumber(request.id())) {
      case RNIC_QUERY ->
          reply(
              request,
              Status.OK.code,
              limits.getMaxQp(),
              limits.getMaxQpWr(),
              limits.getMaxCq(),
              limits.getMaxCqe(),
              limits.getMaxMr(),
              limits.getMaxPd());
      case RNIC_SETCONFIG -> {
        if (request.word(0) == ADD_ADDR) {
          addresses.add(request.word(1));
        } else {
          addresses.remove(request.word(1));
        }
        yield reply(request, Status.OK.code);
      }
      case CQ_CREATE -> create(request, Kind.CQ);
      case QP_CREATE -> create(request, Kind.QP);
      case NSMR_REGISTER -> create(request, Kind.MR);
      case EP_LISTEN_CREATE -> reply(request, Status.OK.code, request.word(2));
      default -> reply(request, Status.OK.code);
    };
  }

  private Message create(Message request, Kind kind) {
    if (!handles.hasRoom(kind)) {
      return reply(request, Status.INSUFFICIENT_RESOURCES.code);
    }
    Handle handle = handles.allocate(kind);
    return reply(request, Status.OK.code, handle.number(), handle.receiveQueue());
  }

  private Status checkConfig(int option, int address) {
    return option == ADD_ADDR
        ? okIf(!addresses.contains(address), Status.ADDR_IN_USE)
        : okIf(addresses.contains(address), Status.ADDR_NOT_AVAIL);
  }

  private Status checkQp(Message request) {
    if (!handles.has(Kind.CQ, request.word(1)) || !handles.has(Kind.CQ, request.word(2))) {
      return Status.INVALID_CQ;
    }
    if (!fits(request.word(3), limits.getMaxQpWr())) {
      return Status.INVALID_SQ_DEPTH;
    }
    return okIf(fits(request.word(4), limits.getMaxQpWr()), Status.INVALID_RQ_DEPTH);
  }

  private Status checkModify(Message request) {
    if (!handles.has(Kind.QP, request.word(0))) {
      return Status.INVALID_QP;
    }
    if (request.word(2) > limits.getMaxQpInitRdAtom()) {
      return Status.INVALID_ORD;
    }
    if (request.word(3) > limits.getMaxQpRdAtom()) {
      return Status.INVALID_IRD;
    }
    return okIf(
        request.word(1) == NO_CHANGE || llp.mayMove(request.word(0), request.word(1)),
        Status.INVALID_QP_STATE);
  }

  /** A depth counts slots, and one of them stays unused. */
  private static boolean fits(int depth, int maxEntries) {
    return depth > 1 && depth - 1 <= maxEntries;
  }

  private static Status okIf(boolean sound, Status otherwise) {
    return sound ? Status.OK : otherwise;
  }

  private static Message reply(Message request, int status, int... words) {
    ByteBuffer body = Message.words(words);
    return new Message(request.id(), status, request.context(), body);
  }
}
