package dev.weft.cm.tid;

import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** An upper-layer protocol that registers with the {@link Demultiplexer}. */
public abstract class Client {
  private final Map<CplCase, BiConsumer<Object, DeviceMessage>> handlers =
      new EnumMap<>(CplCase.class);

  /** Called once for each device that exists at registration or appears later. */
  protected void add(Device device) {}

  /** Called when a device or this client goes, while the device's tables still exist. */
  protected void remove(Device device) {}

  /** Handles an opcode. The handler gets the context of the entry that the message names. */
  protected final <C> void on(CplCase opcode, Class<C> type, BiConsumer<C, DeviceMessage> handler) {
    handlers.put(opcode, (context, message) -> handler.accept(type.cast(context), message));
  }

  final @Nullable BiConsumer<Object, DeviceMessage> handler(CplCase opcode) {
    return handlers.get(opcode);
  }
}
