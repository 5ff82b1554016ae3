package dev.weft.cm.tid;

import dev.weft.api.internal.v1.DeviceMessage;
import dev.weft.api.internal.v1.HostMessage;

/** What a model's own driver does with one device's messages, besides routing them. */
public interface Driver {
  /** For a model that has none. */
  Driver NONE = new Driver() {};

  /** May change a message that is about to go, and may send others ahead of it. */
  default void sending(HostMessage.Builder message) {}

  default void arrived(DeviceMessage message) {}

  /** Takes a reply that is for no client. */
  default void consume(DeviceMessage reply) {}

  default void dispatched(DeviceMessage message, Demultiplexer.Verdict verdict) {}
}
