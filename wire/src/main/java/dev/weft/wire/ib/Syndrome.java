package dev.weft.wire.ib;

/** The first byte of an AETH: reserved:1 kind:2 value:5. */
public final class Syndrome {
  /** An ACK that sets no limit on credits. */
  public static final int ACK = 0x1F;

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

  private Syndrome() {}

  /** Says "receiver not ready", asking for the wait that a timer code stands for. */
  public static int rnrNak(int timerCode) {
    return RNR | timerCode;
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
