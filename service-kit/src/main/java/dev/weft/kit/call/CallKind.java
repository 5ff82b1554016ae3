package dev.weft.kit.call;

import com.google.api.HttpBody;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.MethodDescriptor.PrototypeMarshaller;
import java.util.Set;

/** What becomes of a call when its process stops. */
public enum CallKind {
  /** It ends by itself, and is waited for. */
  FINITE,
  /** A long poll or a stream, which is ended. */
  OPEN_ENDED,
  /** A health check, or what services keep asking of each other. It goes on. */
  EXEMPT;

  private static final Set<String> LONG_POLLS = Set.of("PollCq", "WaitCq", "ReceiveAmso1100Frames");
  private static final Set<String> STILL_SERVED =
      Set.of(
          "grpc.health.v1.Health/Check",
          "weft.internal.v1.WorkerService/GetPath",
          "weft.internal.v1.TelemetryService/ReadEvents",
          "weft.internal.v1.LeaseService/GetTerm");

  public static CallKind of(MethodDescriptor<?, ?> method) {
    String name = method.getFullMethodName();
    MethodType type = method.getType();
    if (STILL_SERVED.contains(name)
        || (type == MethodType.BIDI_STREAMING && name.startsWith("weft.internal."))) {
      return EXEMPT;
    }
    boolean endless = !type.serverSendsOneMessage() && !isDownload(method);
    return endless || LONG_POLLS.contains(method.getBareMethodName()) ? OPEN_ENDED : FINITE;
  }

  private static boolean isDownload(MethodDescriptor<?, ?> method) {
    return method.getResponseMarshaller() instanceof PrototypeMarshaller<?> answers
        && answers.getMessagePrototype() instanceof HttpBody;
  }
}
