package dev.weft.kit.limit;

/**
 * The bytes of heap that each stored thing is counted as. They are the growth in live objects when
 * many are made, with some to spare.
 */
public final class Footprint {
  public static final int FABRIC = 16_000;
  public static final int PORT = 160;
  public static final int PD = 700;
  public static final int CQ = 300;
  public static final int MR = 700;
  public static final int SRQ = 400;
  public static final int AH = 500;
  public static final int LISTENER = 1_500;

  /** What a QP adds when it first leaves RESET: its attributes and its transport. */
  public static final int QP_IN_USE = 1_200;

  /** One end's record, with its trace and its state machine. */
  public static final int CONNECTION = 4_000;

  private Footprint() {}

  /** An adapter on its worker, by the id of its model. */
  public static int adapter(String model) {
    return switch (model) {
      case "amso1100" -> 140_000;
      case "hfi1" -> 45_000;
      default -> 8_000;
    };
  }

  /** A new QP, by the id of its adapter's model. */
  public static int qp(String model) {
    return model.equals("amso1100") ? 1_800 : 600;
  }
}
