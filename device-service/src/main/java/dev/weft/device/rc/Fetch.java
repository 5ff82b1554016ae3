package dev.weft.device.rc;

import org.jspecify.annotations.Nullable;

/** A read or an atomic whose response is still to be sent. It is used again once that has gone. */
final class Fetch {
  /** The PSN of its next response. */
  long psn;

  long firstPsn;

  /** One past its last PSN. */
  long endPsn;

  /** It answers a duplicate. */
  boolean repeated;

  /** It takes none of the responder's resources, being a duplicate's or an extension's. */
  boolean exempt;

  /** Builds the response to an extension's read. */
  @Nullable ReadServer server;

  boolean atomic;

  /** What an atomic found. */
  long original;

  // What a read asks for.
  long address;
  int rkey;
  int length;
}
