package dev.weft.kit.call;

import dev.weft.kit.error.ApiException;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;

/** A call that may be ended under its handler, whose later answers are then dropped. */
public class EndableCall<Q, R> extends SimpleForwardingServerCall<Q, R> {
  private volatile boolean ended;
  private boolean answered;
  private boolean closed;

  public EndableCall(ServerCall<Q, R> call) {
    super(call);
  }

  public synchronized void end(ApiException why) {
    ended = true;
    // A call that has sent its one answer is about to close by itself.
    if (!answered) {
      why.passTo(this::close);
    }
  }

  public boolean wasEnded() {
    return ended;
  }

  @Override
  public synchronized void sendHeaders(Metadata headers) {
    if (!closed) {
      super.sendHeaders(headers);
    }
  }

  @Override
  public synchronized void sendMessage(R answer) {
    if (!closed) {
      answered = getMethodDescriptor().getType().serverSendsOneMessage();
      super.sendMessage(answer);
    }
  }

  @Override
  public synchronized void close(Status status, Metadata trailers) {
    if (!closed) {
      closed = true;
      super.close(status, trailers);
    }
  }
}
