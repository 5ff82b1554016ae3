package dev.weft.device.rc;

import dev.weft.device.packet.PacketWriter;
import dev.weft.device.packet.Refusal;
import dev.weft.wire.ib.TransportPacket;
import org.jspecify.annotations.Nullable;

/** The responder's side of a model's own requests, which take PSNs among the ordinary ones. */
public interface ReceiveExtension {
  /** What {@link #unfinishedFrom} returns if all is finished. */
  long NONE = Long.MAX_VALUE;

  /** Says whether a request is the extension's. */
  boolean owns(TransportPacket request);

  /** Carries out a request that is in order, and tells the responder, or refuses it. */
  @Nullable Refusal execute(TransportPacket request, long psn);

  /** Takes a duplicate. */
  void repeat(TransportPacket request, long psn);

  /** The first PSN of its oldest unfinished request. No answer to a later one passes it. */
  long unfinishedFrom();

  /** Says whether it has responses for {@link #respond}. */
  boolean hasResponses();

  /** Adds responses, now that the reads and atomics before them are served. */
  void respond(PacketWriter out);
}
