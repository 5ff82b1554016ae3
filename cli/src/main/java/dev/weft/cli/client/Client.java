package dev.weft.cli.client;

import com.google.protobuf.Message;
import io.grpc.MethodDescriptor;

/** One way to reach the public API. A refusal is thrown as an {@code ApiException}. */
public interface Client extends AutoCloseable {
  <Q extends Message, R extends Message> R call(MethodDescriptor<Q, R> method, Q request);

  @Override
  void close();
}
