package dev.weft.device.amso1100;

import com.google.rpc.Code;
import dev.weft.api.v1.Completion;
import dev.weft.kit.error.ApiException;
import java.util.Arrays;

/** The firmware's statuses, and the driver's three maps from them. */
enum Status {
  OK(0),
  INSUFFICIENT_RESOURCES(1),
  INVALID_MODIFIER(2),
  IN_USE(4),
  INVALID_RNIC(5),
  INVALID_CQ(8),
  NOT_IMPLEMENTED(10),
  PD_IN_USE(12),
  INVALID_PD(13),
  INVALID_ADDRESS(15),
  INVALID_NETMASK(16),
  INVALID_QP(17),
  INVALID_QP_STATE(18),
  TOO_MANY_WRS_POSTED(19),
  INVALID_SQ_DEPTH(22),
  INVALID_RQ_DEPTH(23),
  INVALID_ORD(24),
  INVALID_IRD(25),
  INVALID_STAG(27),
  QP_IN_USE(28),
  MR_IN_USE(30),
  INVALID_CQ_DEPTH(34),
  INVALID_EP(36),
  FLUSHED(38),
  INVALID_WQE(39),
  BASE_AND_BOUNDS_VIOLATION(42),
  ACCESS_VIOLATION(43),
  INVALID_PD_ID(44),
  ZERO_RDMA_READ_RESOURCES(47),
  QP_NOT_PRIVILEGED(48),
  STAG_STATE_NOT_INVALID(49),
  INVALID_WINDOW(59),
  TOTAL_LENGTH_TOO_BIG(60),
  ADDR_IN_USE(62),
  ADDR_NOT_AVAIL(63),
  NET_UNREACHABLE(65),
  CONN_RESET(67),
  NO_BUFS(68),
  CONN_TIMEDOUT(69),
  CONN_REFUSED(70),
  HOST_UNREACHABLE(71),
  STACK_ERROR(76),
  INVALID_MTU(78),
  NOT_FOUND(103),
  /** Any number that has no name here. */
  OTHER(255);

  final int code;

  Status(int code) {
    this.code = code;
  }

  static Status of(int code) {
    return Arrays.stream(values()).filter(known -> known.code == code).findAny().orElse(OTHER);
  }

  /** The errno of a reply that failed. */
  String errno() {
    return switch (this) {
      case INSUFFICIENT_RESOURCES, ZERO_RDMA_READ_RESOURCES, NO_BUFS -> "ENOMEM";
      case QP_IN_USE, MR_IN_USE -> "EBUSY";
      case ADDR_IN_USE -> "EADDRINUSE";
      case ADDR_NOT_AVAIL -> "EADDRNOTAVAIL";
      case CONN_RESET -> "ECONNRESET";
      case NOT_IMPLEMENTED, INVALID_WQE -> "ENOSYS";
      case QP_NOT_PRIVILEGED -> "EPERM";
      case STACK_ERROR -> "EPROTO";
      case BASE_AND_BOUNDS_VIOLATION, ACCESS_VIOLATION -> "EFAULT";
      case INVALID_MODIFIER,
          INVALID_RNIC,
          INVALID_CQ,
          INVALID_ADDRESS,
          INVALID_QP,
          INVALID_STAG,
          INVALID_EP,
          INVALID_PD_ID,
          STAG_STATE_NOT_INVALID,
          INVALID_MTU ->
          "EINVAL";
      default -> "EAGAIN";
    };
  }

  /** The errno of a connect that failed. Here CONN_RESET means that the peer rejected it. */
  String connectErrno() {
    return switch (this) {
      case CONN_RESET -> "ENETRESET";
      case CONN_REFUSED -> "ECONNREFUSED";
      case CONN_TIMEDOUT -> "ETIMEDOUT";
      case NET_UNREACHABLE -> "ENETUNREACH";
      case HOST_UNREACHABLE -> "EHOSTUNREACH";
      case INVALID_RNIC, INVALID_QP, INVALID_QP_STATE -> "EINVAL";
      case ADDR_NOT_AVAIL -> "EADDRNOTAVAIL";
      default -> "EIO";
    };
  }

  /** The status of a completion. */
  Completion.Status completion() {
    return switch (this) {
      case OK -> Completion.Status.SUCCESS;
      case FLUSHED -> Completion.Status.WR_FLUSH_ERR;
      case BASE_AND_BOUNDS_VIOLATION -> Completion.Status.LOC_PROT_ERR;
      case ACCESS_VIOLATION -> Completion.Status.LOC_ACCESS_ERR;
      case INVALID_WINDOW -> Completion.Status.MW_BIND_ERR;
      case TOTAL_LENGTH_TOO_BIG -> Completion.Status.LOC_LEN_ERR;
      default -> Completion.Status.GENERAL_ERR;
    };
  }

  /** Words the failure of a request for its caller. */
  static ApiException refusal(String request, int code) {
    Status status = of(code);
    Code kind =
        switch (status.errno()) {
          case "ENOMEM" -> Code.RESOURCE_EXHAUSTED;
          case "EADDRINUSE" -> Code.ALREADY_EXISTS;
          case "EINVAL" -> Code.INVALID_ARGUMENT;
          default -> Code.FAILED_PRECONDITION;
        };
    return ApiException.of(
            kind,
            "FIRMWARE_REFUSED",
            "%s failed with the firmware's status %d (%s). %s"
                .formatted(request, code, status, status.wayOut()))
        .withErrno(status.errno())
        .with("firmwareStatus", Integer.toString(code));
  }

  /** Words the result of a connect. The reason becomes the connection's. */
  static ApiException connectFailure(int code) {
    Status status = of(code);
    String reason =
        switch (status) {
          case CONN_REFUSED -> "NO_LISTENER";
          case CONN_RESET -> "REJECTED";
          case CONN_TIMEDOUT -> "TIMED_OUT";
          case NET_UNREACHABLE, HOST_UNREACHABLE -> "UNREACHABLE";
          default -> "ADAPTER_ERROR";
        };
    Code kind = status == CONN_TIMEDOUT ? Code.DEADLINE_EXCEEDED : Code.FAILED_PRECONDITION;
    return ApiException.of(kind, reason, refusal("QP_CONNECT", code).getMessage())
        .withErrno(status.connectErrno())
        .with("firmwareStatus", Integer.toString(code));
  }

  private String wayOut() {
    return switch (this) {
      case INSUFFICIENT_RESOURCES -> "Its table is full: delete something first.";
      case INVALID_CQ_DEPTH -> "Ask for a cqe within the adapter's maxCqe.";
      case INVALID_SQ_DEPTH, INVALID_RQ_DEPTH -> "Ask for queues within the adapter's maxQpWr.";
      case INVALID_ORD, INVALID_IRD -> "Ask for read depths within the adapter's limits.";
      case INVALID_QP_STATE ->
          "Only a connection gives RTS. From there a QP can go to SQD or ERR, and from ERR to RESET.";
      case INVALID_CQ, INVALID_QP, INVALID_STAG -> "Check that what it names still exists.";
      case ADDR_IN_USE -> "Choose another address or port.";
      case ADDR_NOT_AVAIL -> "The RDMA interface lacks that address: add it with :addAddress.";
      case CONN_REFUSED -> "Nothing listens there. Create a listener with POST /v1/listeners.";
      case CONN_TIMEDOUT, HOST_UNREACHABLE -> "Check the address, and the route with :trace.";
      default -> "Check the adapter's faults.";
    };
  }
}
