package dev.weft.cm.connection;

import com.google.rpc.Code;
import dev.weft.kit.error.ApiException;

/** Why a connection ended. The names are part of the API. */
public enum Reason {
  DISCONNECTED("ENOTCONN"),
  RESOLVED("ENOTCONN"),
  ABORTED("ECONNABORTED"),
  RESET("ECONNRESET"),
  TERMINATED("EPROTO"),
  TIMED_OUT("ETIMEDOUT", Code.DEADLINE_EXCEEDED),
  NO_LISTENER("ECONNREFUSED"),
  REJECTED("ECONNREFUSED"),
  NO_RESOURCES("ENOMEM", Code.RESOURCE_EXHAUSTED),
  PEER_TID_TABLE_FULL("ECONNREFUSED", Code.RESOURCE_EXHAUSTED),
  UNREACHABLE("EHOSTUNREACH"),
  PKEY_VIOLATION("EACCES"),
  PROTOCOL_ERROR("EPROTO"),
  ADAPTER_ERROR("EIO"),
  QP_WITHDRAWN("ECONNABORTED"),
  RESPONDER_FAILED("ECONNABORTED"),
  STALE_CONNECTION("ECONNRESET"),
  PEER_LOST("ECONNRESET"),
  INTERRUPTED("ENETRESET", Code.UNAVAILABLE),
  WORKER_LOST("ENETRESET", Code.UNAVAILABLE),
  WORKER_RESTARTED("ENETRESET", Code.UNAVAILABLE),
  ADAPTER_DELETED("ENODEV");

  private final String errno;
  private final Code code;

  Reason(String errno) {
    this(errno, Code.FAILED_PRECONDITION);
  }

  Reason(String errno, Code code) {
    this.errno = errno;
    this.code = code;
  }

  /** Makes an ending. The message is a sentence for the user. */
  public Ending because(String message) {
    return new Ending(this, ApiException.of(code, name(), message).withErrno(errno), false);
  }

  /** One end refused the other. */
  boolean isRefusal() {
    return this == NO_LISTENER || this == REJECTED || this == PEER_TID_TABLE_FULL;
  }

  /** An established end that closes for this reason is told of no error. */
  boolean closesCleanly() {
    return this == DISCONNECTED || this == ABORTED || this == TERMINATED || this == QP_WITHDRAWN;
  }

  /** The end had no chance to tell its peer. */
  boolean isSilent() {
    return this == PKEY_VIOLATION
        || this == INTERRUPTED
        || this == WORKER_LOST
        || this == WORKER_RESTARTED
        || this == ADAPTER_DELETED;
  }
}
