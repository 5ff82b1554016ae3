package dev.weft.wire.ib;

import java.util.Arrays;

/** The first byte of an AETH: reserved:1 kind:2 value:5. */
public final class Syndrome {
  /** An ACK that sets no limit on credits. */
  public static final int ACK_UNLIMITED = 0x1F;

  public static final int NAK_SEQUENCE = 0x60;
  public static final int NAK_INVALID_REQUEST = 0x61;
  public static final int NAK_ACCESS = 0x62;
  public static final int NAK_OPERATION = 0x63;

  private static final int KIND = 0x60;
  private static final int RNR = 0x20;
  private static final int[] RNR_MICROS = {
    655_360, 10, 20, 30, 40, 60, 80, 120, 160, 240, 320, 480, 640, 960, 1_280, 1_920, 2_560, 3_840,
    5_120, 7_680, 10_240, 15_360, 20_480, 30_720, 40_960, 61_440, 81_920, 122_880, 163_840, 245_760,
    327_680, 491_520
  };
  private static final int[] CREDITS = {
    0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1_024, 1_536,
    2_048, 3_072, 4_096, 6_144, 8_192, 12_288, 16_384, 24_576, 32_768
  };

  private Syndrome() {}

  /** An ACK that offers this many posted receives, rounded down to what a code stands for. */
  public static int ack(int receives) {
    int found = Arrays.binarySearch(CREDITS, receives);
    return found >= 0 ? found : -found - 2;
  }

  /** The receives that an ACK offers, unless it is {@link #ACK_UNLIMITED}. */
  public static int credits(int syndrome) {
    return CREDITS[syndrome & 0x1F];
  }

  /** Says "receiver not ready", asking for the wait that a timer code stands for. */
  public static int rnrNak(int timerCode) {
    return RNR | timerCode;
  }

  /** The timer code of the shortest wait that is at least this long, or else of the longest. */
  public static int rnrTimerCovering(long nanos) {
    int code = 1;
    while (code < RNR_MICROS.length && rnrWaitNanos(code) < nanos) {
      code++;
    }
    return code % RNR_MICROS.length;
  }

  /** Says whether it is a NAK after which the responder's QP is in ERR. */
  public static boolean isFatal(int syndrome) {
    return syndrome > NAK_SEQUENCE;
  }

  public static boolean isAck(int syndrome) {
    return (syndrome & KIND) == 0;
  }

  public static boolean isRnrNak(int syndrome) {
    return (syndrome & KIND) == RNR;
  }

  public static long rnrWaitNanos(int syndrome) {
    return RNR_MICROS[syndrome & 0x1F] * 1_000L;
  }
}
