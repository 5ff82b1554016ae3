package dev.weft.device.rdmap;

import dev.weft.device.memory.MemoryFault;
import dev.weft.wire.iwarp.TerminateCause;
import org.jspecify.annotations.Nullable;

/**
 * Something found at this end that ends a stream.
 *
 * @param cause what the RFCs call it
 * @param memory why memory was refused, if that is the fault
 */
public record Fault(Site site, TerminateCause cause, @Nullable MemoryFault memory) {
  /** What was being done. */
  public enum Site {
    /** Carrying out one of this end's own work requests, or filling one of its receives. */
    LOCAL_WORK,
    /** Placing the peer's write. */
    WRITE,
    /** Taking or serving the peer's read or atomic. */
    READ,
    /** Taking the answer to a read or an atomic. */
    RESPONSE,
    /** Taking the peer's send or immediate data. */
    SEND,
    /** Invalidating the STag that the peer's send names. */
    INVALIDATE,
    /** Reading an FPDU or a segment's header. */
    STREAM
  }
}
