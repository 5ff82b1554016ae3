package dev.weft.wire.tid;

/** A PSN in a flow: generation:20 sequence:11. */
public final class FlowPsn {
  /** The sequence that no data packet has. */
  public static final int RESYNC_SEQUENCE = 2047;

  /** The generation that no flow has. */
  public static final int RESERVED_GENERATION = 0xF_FFFF;

  private static final int SEQUENCE_BITS = 11;

  private FlowPsn() {}

  public static int of(int generation, int sequence) {
    return ((generation << SEQUENCE_BITS) + sequence) & Integer.MAX_VALUE;
  }

  public static int generation(int psn) {
    return (psn >>> SEQUENCE_BITS) & RESERVED_GENERATION;
  }

  public static int sequence(int psn) {
    return psn & RESYNC_SEQUENCE;
  }

  public static int nextGeneration(int generation) {
    return (generation + 1) % RESERVED_GENERATION;
  }

  /** The PSN of a RESYNC that leaves a generation for the next. */
  public static int resyncFrom(int generation) {
    return of(nextGeneration(generation), -1);
  }
}
