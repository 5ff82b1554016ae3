package dev.weft.kit.directory;

import com.google.protobuf.Duration;
import dev.weft.api.v1.Cxgb3Options;
import dev.weft.api.v1.Limits;

/** What a cxgb3's options mean. The directory, the chip and the driver must agree on it. */
public final class T3Options {
  private static final Cxgb3Options DEFAULTS =
      Cxgb3Options.newBuilder().setRevision(Cxgb3Options.Revision.T3C).setTcamSize(32_768).build();
  private static final Duration ENDPOINT_TIMEOUT = Duration.newBuilder().setSeconds(60).build();
  private static final int SERVERS = 512;
  private static final int FILTERS = 128;
  private static final int MAX_ATIDS = 65_536;

  private T3Options() {}

  public static Cxgb3Options withDefaults(Cxgb3Options given) {
    Cxgb3Options.Builder options = DEFAULTS.toBuilder().mergeFrom(given);
    return (given.hasEndpointTimeout() ? options : options.setEndpointTimeout(ENDPOINT_TIMEOUT))
        .build();
  }

  /** The sizes of the three TID tables, which share the TCAM with the filters. */
  public static Limits tables(Cxgb3Options given) {
    Cxgb3Options options = withDefaults(given);
    int filters = options.getRevision() == Cxgb3Options.Revision.T3A ? 0 : FILTERS;
    int tids = options.getTcamSize() - SERVERS - filters;
    return Limits.newBuilder()
        .setMaxTid(tids)
        .setMaxStid(SERVERS)
        .setMaxAtid(Math.min(tids / 2, MAX_ATIDS))
        .build();
  }
}
