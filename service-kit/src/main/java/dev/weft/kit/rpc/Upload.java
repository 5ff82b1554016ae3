package dev.weft.kit.rpc;

import com.google.api.HttpBody;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.limit.Hold;
import dev.weft.kit.limit.Share;
import io.grpc.stub.StreamObserver;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Joins a stream of requests into the first, whose {@link HttpBody} then holds all the bytes. */
final class Upload<Q extends Message> implements StreamObserver<Q> {
  private final int maxBytes;
  private final Consumer<Q> whole;
  private final StreamObserver<?> answer;
  private final Hold room = Share.BODIES.hold();
  private @Nullable Q first;
  private ByteString data = ByteString.EMPTY;
  private boolean refused;

  Upload(int maxBytes, Consumer<Q> whole, StreamObserver<?> answer) {
    this.maxBytes = maxBytes;
    this.whole = whole;
    this.answer = answer;
  }

  @Override
  public void onNext(Q piece) {
    if (refused) {
      return;
    }
    if (first == null) {
      first = piece;
    }
    ByteString more = ((HttpBody) piece.getField(bodyField(piece))).getData();
    data = data.concat(more);
    try {
      if (data.size() > maxBytes) {
        throw ApiException.invalidArgument(
            "UPLOAD_TOO_LARGE", "The file is over the limit of " + (maxBytes >> 20) + " MiB.");
      }
      room.take(more.size());
    } catch (ApiException refusal) {
      refuse(refusal);
    }
  }

  @Override
  @SuppressWarnings("unchecked") // A message's builder builds that same type.
  public void onCompleted() {
    if (refused) {
      return;
    }
    if (first == null) {
      refuse(
          ApiException.invalidArgument(
              "EMPTY_UPLOAD", "The stream has no message. Send the file in one or more."));
      return;
    }
    HttpBody body = HttpBody.newBuilder().setData(data).build();
    try (room) {
      whole.accept((Q) first.toBuilder().setField(bodyField(first), body).build());
    }
  }

  @Override
  public void onError(Throwable cancelled) {
    data = ByteString.EMPTY;
    room.close();
  }

  private void refuse(ApiException why) {
    refused = true;
    data = ByteString.EMPTY;
    room.close();
    answer.onError(why.toGrpc());
  }

  private static FieldDescriptor bodyField(Message request) {
    return request.getDescriptorForType().getFields().stream()
        .filter(field -> field.getType() == FieldDescriptor.Type.MESSAGE)
        .filter(field -> field.getMessageType().equals(HttpBody.getDescriptor()))
        .findFirst()
        .orElseThrow();
  }
}
