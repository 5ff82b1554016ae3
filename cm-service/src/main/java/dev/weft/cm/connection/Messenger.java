package dev.weft.cm.connection;

import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.v1.TraceEntry.Direction;
import dev.weft.cm.tid.Device;

/** Sends one connection's messages, and writes its trace. A model's driver may hold some back. */
public class Messenger {
  protected final Device device;
  protected final ConnectionRecord record;
  private final Timers timers;

  protected Messenger(Device device, ConnectionRecord record, Timers timers) {
    this.device = device;
    this.record = record;
    this.timers = timers;
  }

  /** Takes what a connect needs besides its ATID, or refuses and takes nothing. */
  protected void admit() {}

  /** The connection was established on an earlier stream. */
  protected void adopted(int tid) {}

  protected void send(int headerTid, HostMessage.Builder message, String detail) {
    trace(Direction.OUT, message.getCplCase().name(), detail);
    device.send(headerTid, message.setRequestId(record.requestId()));
  }

  /** Drops what it has held back, and says whether that leaves ACT_OPEN_REQ unsent. */
  protected boolean withdraw() {
    return false;
  }

  /** The endpoint is gone. */
  protected void close() {}

  protected final void received(CplCase opcode, String detail) {
    trace(Direction.IN, opcode.name(), detail);
  }

  private void trace(Direction direction, String opcode, String detail) {
    if (!record.isOver()) {
      record.trace().add(new Trace.Entry(timers.wallTime(), direction, opcode, detail));
    }
  }
}
