package dev.weft.device.rdmap;

import dev.weft.api.v1.Completion;
import dev.weft.device.memory.MemoryFault;
import dev.weft.device.verbs.WorkQueue;
import dev.weft.device.verbs.WorkRequest;
import dev.weft.wire.iwarp.DdpSegment;
import dev.weft.wire.iwarp.Terminate;
import dev.weft.wire.iwarp.TerminateCause;
import org.jspecify.annotations.Nullable;

/** A fault that ends the stream with a Terminate. Its message says what went wrong, in words. */
final class Violation extends Exception {
  private static final long serialVersionUID = 1;

  final byte[] payload;

  /** Blames a segment of the peer's, or with null, this end. */
  Violation(TerminateCause cause, @Nullable DdpSegment faulty, String words) {
    super(words, null, false, false);

    payload = Terminate.encode(cause, faulty);
  }

  /** Completes a local request with the status for a fault in its memory. */
  static Violation inLocalMemory(WorkQueue queue, WorkRequest request, MemoryFault fault) {
    queue.fail(
        request,
        switch (fault) {
          case UNKNOWN_KEY, NO_RIGHT, NO_BACKING -> Completion.Status.LOC_ACCESS_ERR;
          case OTHER_PD -> Completion.Status.LOC_PROT_ERR;
          case OUT_OF_BOUNDS -> Completion.Status.LOC_LEN_ERR;
          case WRAPS -> Completion.Status.GENERAL_ERR;
        });
    return local("in its " + request.describe() + ", " + fault.words());
  }

  static Violation local(String words) {
    return new Violation(TerminateCause.LOCAL_CATASTROPHIC, null, words);
  }
}
