package dev.weft.cli.client;

import com.google.protobuf.Message;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.Token;
import dev.weft.kit.rpc.Trust;
import io.grpc.CallOptions;
import io.grpc.MethodDescriptor;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import org.jspecify.annotations.Nullable;

/** Calls the gateway's gRPC port. */
public final class GrpcClient implements Client {
  private final Channels channels;
  private final String target;

  public GrpcClient(String target, Token token, @Nullable Trust trust) {
    this.channels = new Channels(token, trust);
    this.target = target;
  }

  @Override
  public <Q extends Message, R extends Message> R call(MethodDescriptor<Q, R> method, Q request) {
    try {
      return ClientCalls.blockingUnaryCall(
          channels.to(target), method, CallOptions.DEFAULT, request);
    } catch (StatusRuntimeException e) {
      throw ApiException.from(e);
    }
  }

  @Override
  public void close() {
    channels.close();
  }
}
