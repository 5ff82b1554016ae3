package dev.weft.kit.error;

import com.google.protobuf.Any;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.rpc.Code;
import com.google.rpc.ErrorInfo;
import com.google.rpc.Status;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.BiConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A refusal: a code, a stable reason, and a message that names the cause and the way out. */
public final class ApiException extends RuntimeException {
  private static final long serialVersionUID = 1;
  private static final Logger LOG = LoggerFactory.getLogger(ApiException.class);
  // Messages quote users' text, and gRPC's trailers are limited to 8 KiB.
  private static final int MAX_MESSAGE_LENGTH = 600;

  private final Code code;
  private final ErrorInfo info;

  private ApiException(Code code, ErrorInfo info, String message) {
    super(shorten(message), null, false, false);
    this.code = code;
    this.info = info;
  }

  /** Makes an error with any code. The reason is an UPPER_SNAKE_CASE word. */
  public static ApiException of(Code code, String reason, String message) {
    return new ApiException(
        code, ErrorInfo.newBuilder().setDomain("weft.dev").setReason(reason).build(), message);
  }

  public static ApiException invalidArgument(String reason, String message) {
    return of(Code.INVALID_ARGUMENT, reason, message);
  }

  public static ApiException notFound(String reason, String message) {
    return of(Code.NOT_FOUND, reason, message);
  }

  public static ApiException alreadyExists(String reason, String message) {
    return of(Code.ALREADY_EXISTS, reason, message);
  }

  public static ApiException failedPrecondition(String reason, String message) {
    return of(Code.FAILED_PRECONDITION, reason, message);
  }

  public static ApiException resourceExhausted(String reason, String message) {
    return of(Code.RESOURCE_EXHAUSTED, reason, message);
  }

  public static ApiException unavailable(String reason, String message) {
    return of(Code.UNAVAILABLE, reason, message);
  }

  public static ApiException shuttingDown() {
    return unavailable("SHUTTING_DOWN", "Weft is shutting down.");
  }

  public static ApiException callerGone() {
    return of(Code.CANCELLED, "CANCELLED", "The caller has gone.");
  }

  /** Reads an error that another service sent. */
  public static ApiException from(Status status) {
    Code known = Code.forNumber(status.getCode());
    Code code = known == null ? Code.UNKNOWN : known;
    for (Any detail : status.getDetailsList()) {
      if (detail.is(ErrorInfo.class)) {
        try {
          return new ApiException(code, detail.unpack(ErrorInfo.class), status.getMessage());
        } catch (InvalidProtocolBufferException e) {
          throw new IllegalArgumentException(e);
        }
      }
    }
    return of(code, code.name(), status.getMessage());
  }

  /** Turns any failure into one fit for a caller. What is not a refusal is a bug, and is logged. */
  public static ApiException from(Throwable failure) {
    Throwable cause = failure.getCause();
    if (cause != null
        && (failure instanceof CompletionException || failure instanceof ExecutionException)) {
      return from(cause);
    }
    if (failure instanceof ApiException refusal) {
      return refusal;
    }
    Status status = StatusProto.fromThrowable(failure);
    if (status != null) {
      return from(status);
    }
    LOG.error("Internal error", failure);
    return of(Code.INTERNAL, "INTERNAL", "Weft failed inside; its log has the details.");
  }

  /** Adds the errno that libibverbs or librdmacm would give, by name. */
  public ApiException withErrno(String errno) {
    return with("errno", errno);
  }

  /** Adds a fact that programs can read from the error's metadata. */
  public ApiException with(String key, String value) {
    return new ApiException(code, info.toBuilder().putMetadata(key, value).build(), getMessage());
  }

  /** Puts words before the message, such as which entry of a list is at fault. */
  public ApiException prefixed(String prefix) {
    return new ApiException(code, info, prefix + getMessage());
  }

  public Code code() {
    return code;
  }

  public String reason() {
    return info.getReason();
  }

  /** Returns a fact from the metadata, or an empty string. */
  public String metadata(String key) {
    return info.getMetadataOrDefault(key, "");
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }

  public Status toStatus() {
    return Status.newBuilder()
        .setCode(code.getNumber())
        .setMessage(getMessage())
        .addDetails(Any.pack(info))
        .build();
  }

  public StatusRuntimeException toGrpc() {
    return StatusProto.toStatusRuntimeException(toStatus());
  }

  /** Hands this error to a call's {@code close} or a listener's {@code onClose}. */
  public void passTo(BiConsumer<io.grpc.Status, Metadata> close) {
    StatusRuntimeException error = toGrpc();
    close.accept(error.getStatus(), Objects.requireNonNull(error.getTrailers()));
  }

  /** Ends a call that has not started, and returns the listener for it. */
  public <Q> ServerCall.Listener<Q> refuse(ServerCall<Q, ?> call) {
    passTo(call::close);
    return new ServerCall.Listener<>() {};
  }

  /** Cuts the middle, because the end of a message says the way out. */
  private static String shorten(String message) {
    int length = message.codePointCount(0, message.length());
    if (length <= MAX_MESSAGE_LENGTH) {
      return message;
    }
    int half = MAX_MESSAGE_LENGTH / 2 - 2;
    return message.substring(0, message.offsetByCodePoints(0, half))
        + "..."
        + message.substring(message.offsetByCodePoints(message.length(), -half));
  }
}
