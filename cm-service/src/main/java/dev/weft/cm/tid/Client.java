package dev.weft.cm.tid;

import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** An upper-layer protocol that registers with the {@link Demultiplexer}. */
public abstract class Client {
  /** The result of a handler that keeps the message. The others are flags. */
  public static final int KEPT = 0;

  public static final int BUF_DONE = 1;
  public static final int BAD_MSG = 2;
  public static final int UNKNOWN_TID = 4;

  /** Takes a message with the context of the entry that it names, and returns its result. */
  public interface Handler {
    int take(Object context, DeviceMessage message);
  }

  private final Map<CplCase, Handler> handlers = new EnumMap<>(CplCase.class);

  /** Called once for each device that exists at registration or appears later. */
  protected void add(Device device) {}

  /** Called when a device or this client goes, while the device's tables still exist. */
  protected void remove(Device device) {}

  /** Handles an opcode, and keeps each message. */
  protected final <C> void on(CplCase opcode, Class<C> type, BiConsumer<C, DeviceMessage> handler) {
    handle(
        opcode,
        (context, message) -> {
          handler.accept(type.cast(context), message);
          return KEPT;
        });
  }

  protected final void handle(CplCase opcode, Handler handler) {
    handlers.put(opcode, handler);
  }

  protected final @Nullable Handler handler(CplCase opcode) {
    return handlers.get(opcode);
  }
}
