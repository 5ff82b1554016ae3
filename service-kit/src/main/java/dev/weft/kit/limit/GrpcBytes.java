package dev.weft.kit.limit;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.WireFormat;
import dev.weft.kit.error.ApiException;
import io.grpc.Context;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor.PrototypeMarshaller;
import io.grpc.ServerStreamTracer;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Holds room for a gRPC call's largest message each way. Only a tracer sees a message's bytes as
 * they arrive, and only a marshaller sees what they would unzip and parse to.
 */
final class GrpcBytes extends ServerStreamTracer {
  // A message is held in direct memory, parsed into larger objects, and copied by its handler.
  private static final int COPIES_OF_REQUEST = 6;
  private static final int COPIES_OF_ANSWER = 2;

  /** An empty entry of a list takes two bytes on the wire. */
  private static final int MOST_PER_BYTE = COPIES_OF_REQUEST + Admission.OBJECT_BYTES / 2;

  private static final int UNKNOWN_FIELD_BYTES = 512;
  private static final int MAX_DEPTH = 100;
  private static final Context.Key<GrpcBytes> CURRENT = Context.key("bytes");

  private final Hold bodies = Share.BODIES.hold();
  private long arriving;
  private long roomForRequest = (long) Admission.SMALL_BYTES * COPIES_OF_REQUEST;
  private long largestOut = Admission.SMALL_BYTES;
  private @Nullable ApiException refusal;

  /**
   * Parses requests only once there is room. To throw here would tell the caller nothing, so a
   * refused request is parsed as an empty one, and {@link #checkRequest} throws.
   */
  record Requests<Q>(PrototypeMarshaller<Q> plain) implements PrototypeMarshaller<Q> {
    @Override
    public Q parse(InputStream request) {
      Q empty = Objects.requireNonNull(getMessagePrototype());
      GrpcBytes call = CURRENT.get();
      try {
        return plain.parse(call.admit(request, ((Message) empty).getDescriptorForType()));
      } catch (ApiException e) {
        call.refusal = e;
      } catch (IOException | StatusRuntimeException e) {
        call.refusal = unreadable(e);
      }
      return empty;
    }

    @Override
    public InputStream stream(Q request) {
      return plain.stream(request);
    }

    @Override
    public @Nullable Q getMessagePrototype() {
      return plain.getMessagePrototype();
    }

    @Override
    public Class<Q> getMessageClass() {
      return plain.getMessageClass();
    }
  }

  /** Throws if the current call's last request was not parsed. */
  static void checkRequest() {
    ApiException refusal = CURRENT.get().refusal;
    if (refusal != null) {
      throw refusal;
    }
  }

  @Override
  public Context filterContext(Context context) {
    return context.withValue(CURRENT, this);
  }

  @Override
  public void inboundMessage(int number) {
    arriving = 0;
  }

  @Override
  public void inboundWireSize(long bytes) {
    arriving += bytes;
    try {
      makeRoom(arriving * COPIES_OF_REQUEST);
    } catch (ApiException full) {
      // The transport sends no details from here, so the reason goes in the message.
      throw full.prefixed(full.reason() + ": ").toGrpc();
    }
  }

  @Override
  public void outboundMessageSent(int number, long wireBytes, long plainBytes) {
    if (wireBytes > largestOut) {
      bodies.add((wireBytes - largestOut) * COPIES_OF_ANSWER);
      largestOut = wireBytes;
    }
  }

  @Override
  public void streamClosed(Status status) {
    bodies.close();
  }

  private synchronized void makeRoom(long bytes) {
    if (bytes > roomForRequest) {
      bodies.take(bytes - roomForRequest);
      roomForRequest = bytes;
    }
  }

  private InputStream admit(InputStream request, Descriptor type) throws IOException {
    if (request instanceof KnownLength && coversTheWorst(request.available())) {
      return request;
    }
    ByteString plain = ByteString.EMPTY;
    byte[] chunk;
    do {
      chunk = request.readNBytes(Admission.CHUNK_BYTES);
      plain = plain.concat(UnsafeByteOperations.unsafeWrap(chunk));
      makeRoom((long) plain.size() * COPIES_OF_REQUEST);
    } while (chunk.length == Admission.CHUNK_BYTES);
    makeRoom((long) plain.size() * COPIES_OF_REQUEST + objects(plain.newCodedInput(), type, 0));
    return plain.newInput();
  }

  /** While room is plentiful, taking too much is cheaper than reading each request twice. */
  private synchronized boolean coversTheWorst(long length) {
    long worst = length * MOST_PER_BYTE;
    if (length <= Admission.SMALL_BYTES || worst <= roomForRequest) {
      return true;
    }
    Budget budget = Share.BODIES.budget();
    boolean plentiful = budget.usedBytes() + worst <= budget.limitBytes() / 16;
    if (plentiful) {
      makeRoom(worst);
    }
    return plentiful;
  }

  /** The bytes of the objects that a message parses to, which may be far more than its own. */
  private static long objects(CodedInputStream in, Descriptor type, int depth) throws IOException {
    long bytes = 0;
    for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
      FieldDescriptor field = type.findFieldByNumber(WireFormat.getTagFieldNumber(tag));
      int wireType = WireFormat.getTagWireType(tag);
      boolean expected = field != null && wireType == field.getLiteType().getWireType();
      if (field != null
          && expected
          && field.getType() == FieldDescriptor.Type.MESSAGE
          && depth < MAX_DEPTH) {
        int outer = in.pushLimit(in.readRawVarint32());
        bytes += Admission.OBJECT_BYTES + objects(in, field.getMessageType(), depth + 1);
        in.popLimit(outer);
        continue;
      }
      int start = in.getTotalBytesRead();
      in.skipField(tag);
      long length = (long) in.getTotalBytesRead() - start;
      boolean delimited = wireType == WireFormat.WIRETYPE_LENGTH_DELIMITED;
      if (field != null && expected) {
        bytes += field.isRepeated() ? Admission.VALUE_BYTES * (delimited ? 2 : 1) : 0;
      } else if (field != null && delimited && field.isPackable()) {
        bytes += length * 2 * Long.BYTES;
      } else {
        bytes += UNKNOWN_FIELD_BYTES * (wireType == WireFormat.WIRETYPE_START_GROUP ? length : 1);
      }
    }
    return bytes;
  }

  private static ApiException unreadable(Exception failure) {
    if (Status.fromThrowable(failure).getCode() == Status.Code.RESOURCE_EXHAUSTED) {
      return ApiException.from(failure); // It unzips to more than the largest message.
    }
    return ApiException.invalidArgument(
        "MALFORMED_MESSAGE",
        "The request is not this method's protobuf message, or nests over %d levels deep."
            .formatted(MAX_DEPTH));
  }
}
