package dev.weft.cm.connection;

import dev.weft.api.v1.CmEvent;
import dev.weft.api.v1.Connection;
import dev.weft.kit.resource.Times;
import java.time.Instant;

/** The events that librdmacm would give the user of one end. */
public final class CmEvents {
  private CmEvents() {}

  /** Adds an event to a record's history. The status is 0, a REJ's reason or a negated errno. */
  public static void raise(ConnectionRecord record, CmEvent.Type type, int status, Instant time) {
    record
        .fields()
        .addCmEvents(
            CmEvent.newBuilder()
                .setType(type)
                .setStatus(status)
                .setErrno(status < 0 ? Errno.of(-status).name() : "")
                .setTime(Times.timestamp(time)));
  }

  /** Adds the event that tells of an end, unless its own user brought it about. */
  static void raiseLast(ConnectionRecord record, Ending ending, Instant time) {
    Reason reason = ending.reason();
    String rejectCode = ending.error().metadata("rejectCode");
    String sidrStatus = ending.error().metadata("sidrStatus");
    Errno errno = ending.errno();
    if (reason == Reason.ADAPTER_DELETED) {
      raise(record, CmEvent.Type.DEVICE_REMOVAL, 0, time);
    } else if (reason == Reason.RESOLVED) {
      if (record.fields().getSide() == Connection.Side.ACTIVE) {
        raise(record, CmEvent.Type.ESTABLISHED, 0, time);
      }
    } else if (!sidrStatus.isEmpty()) {
      raise(record, CmEvent.Type.UNREACHABLE, Integer.parseInt(sidrStatus), time);
    } else if (record.cameUp()) {
      boolean clean = errno == Errno.ENOTCONN || reason.closesCleanly();
      raise(record, CmEvent.Type.DISCONNECTED, clean ? 0 : errno.status(), time);
    } else if (!rejectCode.isEmpty()) {
      raise(record, CmEvent.Type.REJECTED, Integer.parseInt(rejectCode), time);
    } else if (record.fields().getSide() == Connection.Side.PASSIVE) {
      if (errno == Errno.ETIMEDOUT) {
        raise(record, CmEvent.Type.UNREACHABLE, errno.status(), time);
      }
    } else if (reason != Reason.ABORTED) {
      boolean resolved = record.fields().getCmEventsCount() > 0;
      raise(
          record,
          resolved ? ofFailedConnect(errno) : CmEvent.Type.ADDR_ERROR,
          errno.status(),
          time);
    }
  }

  private static CmEvent.Type ofFailedConnect(Errno errno) {
    return switch (errno) {
      case ECONNREFUSED, ECONNRESET -> CmEvent.Type.REJECTED;
      case ETIMEDOUT -> CmEvent.Type.UNREACHABLE;
      default -> CmEvent.Type.CONNECT_ERROR;
    };
  }
}
