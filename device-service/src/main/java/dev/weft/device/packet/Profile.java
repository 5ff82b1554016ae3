package dev.weft.device.packet;

import dev.weft.api.v1.Completion;
import dev.weft.wire.ib.Psn;

/**
 * What a model chooses about the transport.
 *
 * @param maxMtu the largest {@code pathMtu}, up to 8192
 * @param shortReceive how a receive ends that is too small for its message
 * @param raisesRefusals whether a responder raises an async event for a request that it refuses
 */
public record Profile(Psn psn, int maxMtu, Completion.Status shortReceive, boolean raisesRefusals) {
  /** Keeps a read at the smallest MTU well inside half of the PSN space. */
  public static final int MAX_MESSAGE_BYTES = 1 << 30;

  public static final Profile STANDARD =
      new Profile(Psn.BITS_24, 4_096, Completion.Status.LOC_LEN_ERR, true);
}
