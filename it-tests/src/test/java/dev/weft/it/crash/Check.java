package dev.weft.it.crash;

/** What must hold after a round. */
enum Check {
  ACKNOWLEDGED_EXISTS(false),
  SAME_IDS_AND_KEYS(false),
  SAME_BYTES(false),
  DELETED_STAYS_GONE(false),
  ACTS_ONCE(false),
  COUNTERS_NEVER_FALL(false),
  CONNECTIONS_LAST(false),
  WORK_GOES_ON(false),
  NO_LEAKED_OBJECT(true),
  NO_LEAKED_TID(true),
  NO_LEAKED_ROW(true),
  NO_LEAKED_FILE(true),
  DATABASE_AGREES(true),
  METRICS_AGREE(true),
  SERVICES_AGREE(true);

  /** Whether Weft has time to make it true, as when a worker cleans up after its return. */
  final boolean settles;

  Check(boolean settles) {
    this.settles = settles;
  }

  Violation broken(Object... what) {
    return new Violation(this, what);
  }
}
