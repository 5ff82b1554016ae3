package dev.weft.wire.tid;

/**
 * The TID RDMA parameters that two QPs exchange in a compare-and-swap.
 *
 * <pre>
 * context:8 qpPrefix:8 pages-1:11 timeout:5 reserved:6 urgent:1 version:3 jobKey:6 reads:6
 * writes:6 capability:4
 * </pre>
 */
public record OpfnWord(long bits) {
  /** The address that makes a compare-and-swap an OPFN request. */
  public static final long ADDRESS = -1;

  /** The capability code alone, which turns TID RDMA down. */
  public static final OpfnWord DECLINED = new OpfnWord(1);

  public static final int JOB_KEY = 32;
  public static final int READ_SEGMENTS = 6;
  public static final int WRITE_SEGMENTS = 4;

  private static final long QP_PREFIX = 0x80;

  /** The word of a QP that wants TID RDMA, and is not urgent. */
  public static OpfnWord offer(int context, int timeoutCode) {
    return new OpfnWord(
        (long) context << 56
            | QP_PREFIX << 48
            | (TidList.SEGMENT_PAGES - 1L) << 37
            | (long) timeoutCode << 32
            | JOB_KEY << 16
            | READ_SEGMENTS << 10
            | WRITE_SEGMENTS << 4
            | DECLINED.bits);
  }

  /** Says whether it offers TID RDMA in the one version and segment size that drivers use. */
  public boolean isOffer() {
    return field(0, 4) == DECLINED.bits
        && field(22, 3) == 0
        && field(37, 11) == TidList.SEGMENT_PAGES - 1
        && readSegments() > 0
        && writeSegments() > 0;
  }

  /** The BTH's QP in a control packet to its owner. */
  public int kdethQp() {
    return field(48, 8) << 16 | field(56, 8);
  }

  /** The BTH's QP in a data packet to one of its owner's flows. */
  public int flowQp(int flow) {
    return kdethQp() | flow << 11;
  }

  public int timeoutCode() {
    return field(32, 5);
  }

  public boolean isUrgent() {
    return field(25, 1) != 0;
  }

  public int jobKey() {
    return field(16, 6);
  }

  public int readSegments() {
    return field(10, 6);
  }

  public int writeSegments() {
    return field(4, 6);
  }

  @Override
  public String toString() {
    return "0x%016X".formatted(bits);
  }

  private int field(int lowestBit, int width) {
    return (int) (bits >>> lowestBit) & ((1 << width) - 1);
  }
}
