package dev.weft.cm.connection;

import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.v1.TraceEntry.Direction;
import dev.weft.cm.tid.Device;

/** Sends one connection's messages, and writes its trace. */
record Messenger(Device device, ConnectionRecord record, Timers timers) {
  void send(int headerTid, HostMessage.Builder message, String detail) {
    trace(Direction.OUT, message.getCplCase().name(), detail);
    device.send(headerTid, message);
  }

  void received(CplCase opcode, String detail) {
    trace(Direction.IN, opcode.name(), detail);
  }

  private void trace(Direction direction, String opcode, String detail) {
    if (!record.isOver()) {
      record.trace().add(new Trace.Entry(timers.wallTime(), direction, opcode, detail));
    }
  }
}
