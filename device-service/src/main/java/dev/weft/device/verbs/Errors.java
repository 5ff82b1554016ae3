package dev.weft.device.verbs;

import dev.weft.api.v1.Qp;
import dev.weft.device.memory.MemoryFault;
import dev.weft.kit.error.ApiException;
import org.jspecify.annotations.Nullable;

/** Refusals with the errno that libibverbs would give. */
public final class Errors {
  private Errors() {}

  /** The request is wrong in any state. */
  public static ApiException invalid(String reason, String message) {
    return ApiException.invalidArgument(reason, message).withErrno("EINVAL");
  }

  /** The QP's state does not allow the request. */
  public static ApiException wrongState(String message) {
    return ApiException.failedPrecondition("WRONG_QP_STATE", message).withErrno("EINVAL");
  }

  public static ApiException illegalTransition(Qp.State from, Qp.State to, String wayOut) {
    return ApiException.failedPrecondition(
            "ILLEGAL_QP_TRANSITION", "A QP cannot go from %s to %s. %s".formatted(from, to, wayOut))
        .withErrno("EINVAL");
  }

  public static ApiException full(String reason, String message) {
    return ApiException.resourceExhausted(reason, message).withErrno("ENOMEM");
  }

  public static ApiException busy(String reason, String message) {
    return ApiException.failedPrecondition(reason, message).withErrno("EBUSY");
  }

  /** Refuses a request whose local memory has a fault. */
  public static void checkSges(@Nullable MemoryFault fault) {
    if (fault != null) {
      throw invalid(
          "INVALID_SGE",
          "An entry of sges is refused: "
              + fault.words()
              + ". Check its lkey, address and length.");
    }
  }

  /** Refuses an unsigned value above its limit. */
  public static void checkAtMost(String field, long value, long limit) {
    if (Long.compareUnsigned(value, limit) > 0) {
      throw invalid(
          "LIMIT_EXCEEDED",
          "%s is %s, but this adapter allows at most %d."
              .formatted(field, Long.toUnsignedString(value), limit));
    }
  }
}
