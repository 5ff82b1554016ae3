package dev.weft.device.rc;

import dev.weft.device.memory.MemoryFault;
import dev.weft.device.packet.PacketWriter;
import org.jspecify.annotations.Nullable;

/** Builds the response to a read that a {@link ReceiveExtension} has accepted. */
@FunctionalInterface
public interface ReadServer {
  /** Begins one of its packets, counted from 0, and fills it in unless memory is at fault. */
  @Nullable MemoryFault beginPacket(int index, PacketWriter out);
}
