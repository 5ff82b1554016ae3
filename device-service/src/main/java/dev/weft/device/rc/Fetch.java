package dev.weft.device.rc;

/** A read or an atomic whose response is still to be sent. It is used again once that has gone. */
final class Fetch {
  /** The PSN of its next response. */
  long psn;

  long firstPsn;

  /** One past its last PSN. */
  long endPsn;

  /** It answers a duplicate, and so takes none of the responder's resources. */
  boolean repeated;

  boolean atomic;

  /** What an atomic found. */
  long original;

  // What a read asks for.
  long address;
  int rkey;
  int length;
}
