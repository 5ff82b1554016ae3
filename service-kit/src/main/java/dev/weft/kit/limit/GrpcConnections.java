package dev.weft.kit.limit;

import io.grpc.Attributes;
import io.grpc.ServerTransportFilter;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Sends away the connections to a gRPC port that are over its limit. */
final class GrpcConnections extends ServerTransportFilter {
  private static final int LIMIT = Heap.fit(16_384, 16_000, 2);

  private final Semaphore room = new Semaphore(LIMIT);

  @Override
  public Attributes transportReady(Attributes connection) {
    if (!room.tryAcquire()) {
      // Netty makes a GOAWAY of this cause, which clients report as RESOURCE_EXHAUSTED.
      String why =
          "TOO_MANY_CONNECTIONS: the limit for gRPC connections is %d. Share or close channels, or %s."
              .formatted(LIMIT, Heap.ENLARGE);
      throw new IllegalStateException(why, new Http2Exception(Http2Error.ENHANCE_YOUR_CALM, why));
    }
    return connection;
  }

  /** One that never became ready has no attributes. */
  @Override
  public void transportTerminated(@Nullable Attributes connection) {
    if (connection != null) {
      room.release();
    }
  }
}
