package dev.weft.device.nes;

import dev.weft.api.v1.Nes;

/** What one adapter's PAU path has done. */
final class Statistics {
  /** In the order of the fields of {@link Nes.Statistics}, which explains each. */
  enum Count {
    PAU_QPS_CREATED,
    PAU_QPS_DESTROYED,
    MANAGEMENT_FRAMES,
    MISSED_FRAMES,
    NO_BUFFER_DROPS,
    ORPHAN_FRAMES,
    OLD_DROPS,
    WINDOW_DROPS,
    STALE_DISCARDS,
    EMPTY_DISCARDS,
    FORWARDED_FRAMES,
    MERGED_FPDUS,
    STALLS,
    RESENT_SEGMENTS,
    FRAMING_ERRORS,
    HASH_FAILURES
  }

  private final long[] counts = new long[Count.values().length];

  @SuppressWarnings("EnumOrdinal")
  void add(Count count) {
    counts[count.ordinal()]++;
  }

  Nes.Statistics view() {
    Nes.Statistics.Builder view = Nes.Statistics.newBuilder();
    Nes.Statistics.getDescriptor()
        .getFields()
        .forEach(field -> view.setField(field, counts[field.getIndex()]));
    return view.build();
  }
}
