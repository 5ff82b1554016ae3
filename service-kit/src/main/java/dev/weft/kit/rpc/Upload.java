package dev.weft.kit.rpc;

import com.google.api.HttpBody;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import dev.weft.kit.error.ApiException;
import io.grpc.stub.StreamObserver;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Joins a stream of requests into the first, whose {@link HttpBody} then holds all the bytes. */
final class Upload<Q extends Message> implements StreamObserver<Q> {
  private final int maxBytes;
  private final Consumer<Q> whole;
  private final StreamObserver<?> answer;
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
    data = data.concat(((HttpBody) piece.getField(bodyField(piece))).getData());
    if (data.size() > maxBytes) {
      refuse("UPLOAD_TOO_LARGE", "The file is over the limit of " + (maxBytes >> 20) + " MiB.");
    }
  }

  @Override
  @SuppressWarnings("unchecked") // A message's builder builds that same type.
  public void onCompleted() {
    if (refused) {
      return;
    }
    if (first == null) {
      refuse("EMPTY_UPLOAD", "The stream has no message. Send the file in one or more.");
      return;
    }
    HttpBody body = HttpBody.newBuilder().setData(data).build();
    whole.accept((Q) first.toBuilder().setField(bodyField(first), body).build());
  }

  @Override
  public void onError(Throwable cancelled) {
    data = ByteString.EMPTY;
  }

  private void refuse(String reason, String message) {
    refused = true;
    data = ByteString.EMPTY;
    answer.onError(ApiException.invalidArgument(reason, message).toGrpc());
  }

  private static FieldDescriptor bodyField(Message request) {
    return request.getDescriptorForType().getFields().stream()
        .filter(field -> field.getType() == FieldDescriptor.Type.MESSAGE)
        .filter(field -> field.getMessageType().equals(HttpBody.getDescriptor()))
        .findFirst()
        .orElseThrow();
  }
}
