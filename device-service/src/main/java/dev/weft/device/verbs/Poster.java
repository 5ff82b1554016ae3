package dev.weft.device.verbs;

/** One that posts requests and takes their completions itself, in place of a CQ. */
interface Poster {
  /** Takes back a request that has its outcome. It must not post before the task ends. */
  void completed(WorkRequest request);

  /** Takes back a request whose QP was reset or deleted. */
  void discarded(WorkRequest request);
}
