package dev.weft.wire.mad;

/** The notices that an agent sends to its subnet manager unasked. */
public final class Trap {
  public static final int METHOD = 0x05;

  /** The manager's acknowledgement, which needs no answer. */
  public static final int REPRESS = 0x07;

  private static final int NOTICE = 0x02;
  private static final int GENERIC_AND_URGENT = 0x81;
  private static final int LINK_STATE_CHANGE = 128;

  private static final MadField TRANSACTION_ID = new MadField(8, 0, 64);
  private static final MadField KIND = Smp.field(0, 0, 8);
  private static final MadField PRODUCER_TYPE = Smp.field(1, 0, 24);
  private static final MadField NUMBER = Smp.field(4, 0, 16);
  private static final MadField ISSUER_LID = Smp.field(6, 0, 16);
  private static final MadField SWITCH_LID = Smp.field(10, 0, 16);

  private Trap() {}

  /** Trap 128: a link of this switch has fallen or come up. */
  public static byte[] linkStateChange(int switchLid, long transactionId) {
    byte[] mad = new byte[MadHeader.MAD_LENGTH];
    Mad.BASE_VERSION.set(mad, 1);
    Mad.CLASS.set(mad, Smp.LID_ROUTED);
    Mad.CLASS_VERSION.set(mad, Smp.VERSION);
    Mad.METHOD.set(mad, METHOD);
    TRANSACTION_ID.set(mad, transactionId);
    Mad.ATTRIBUTE.set(mad, NOTICE);
    KIND.set(mad, GENERIC_AND_URGENT);
    PRODUCER_TYPE.set(mad, Smp.NodeInfo.SWITCH);
    NUMBER.set(mad, LINK_STATE_CHANGE);
    ISSUER_LID.set(mad, switchLid);
    SWITCH_LID.set(mad, switchLid);
    return mad;
  }
}
