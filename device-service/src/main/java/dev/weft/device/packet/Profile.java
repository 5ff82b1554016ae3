package dev.weft.device.packet;

import dev.weft.api.v1.Completion;
import dev.weft.wire.ib.Psn;

/**
 * What a model chooses about the transport.
 *
 * @param maxMtu the largest {@code pathMtu}, up to 8192
 * @param shortReceive how a receive ends that is too small for its message
 * @param raisesRefusals whether a responder raises an async event for a request that it refuses
 * @param window how many PSNs a requester may have unanswered
 * @param packetsPerRead the longest response that one read request asks for
 */
public record Profile(
    Psn psn,
    int maxMtu,
    Completion.Status shortReceive,
    boolean raisesRefusals,
    int window,
    int packetsPerRead) {
  /** Keeps a read at the smallest MTU well inside half of the PSN space. */
  public static final int MAX_MESSAGE_BYTES = 1 << 30;

  public static final Profile STANDARD =
      new Profile(Psn.BITS_24, 4_096, Completion.Status.LOC_LEN_ERR, true);

  /** Several bursts of small packets, so that neither end's loop waits for the other. */
  private static final int LOSSLESS_WINDOW = 1_024;

  /** A window must reach from one packet that asks for an ACK to the next. */
  private static final int MIN_LOSSY_WINDOW = 20;

  /** A larger one is no faster nearby, and lets fewer QPs share the receiver's buffer. */
  private static final int MAX_LOSSY_WINDOW = 64;

  /** For a link that holds senders back. */
  public Profile(Psn psn, int maxMtu, Completion.Status shortReceive, boolean raisesRefusals) {
    this(psn, maxMtu, shortReceive, raisesRefusals, LOSSLESS_WINDOW, Integer.MAX_VALUE);
  }

  /**
   * For a link that loses what the receiver has no room for. Nothing holds a read's response back,
   * so a long read is asked for a window at a time.
   */
  public static Profile lossy(int maxMtu, int roomInPackets) {
    int window = Math.clamp(roomInPackets, MIN_LOSSY_WINDOW, MAX_LOSSY_WINDOW);
    return new Profile(
        STANDARD.psn, maxMtu, STANDARD.shortReceive, STANDARD.raisesRefusals, window, window);
  }
}
