package dev.weft.device.meters;

import dev.weft.api.v1.Completion;
import dev.weft.api.v1.TransportCounters;
import java.util.Locale;

/** One adapter's transport counters. Only its loop touches them. */
@SuppressWarnings("EnumOrdinal") // Only memory holds them.
public final class AdapterCounters {
  private final long[] counts = new long[TransportCounter.values().length];

  public void add(TransportCounter counter) {
    counts[counter.ordinal()]++;
  }

  public void sendFailed(Completion.Status status) {
    add(TransportCounter.REQ_CQE_ERROR);
    if (status == Completion.Status.REM_ACCESS_ERR) {
      add(TransportCounter.REQ_REMOTE_ACCESS_ERRORS);
    }
  }

  public TransportCounters view() {
    var view = TransportCounters.newBuilder();
    for (TransportCounter counter : TransportCounter.values()) {
      String field = counter.name().toLowerCase(Locale.ROOT);
      view.setField(
          TransportCounters.getDescriptor().findFieldByName(field), counts[counter.ordinal()]);
    }
    return view.build();
  }
}
