package dev.weft.kit;

import io.grpc.ServerServiceDefinition;
import java.util.List;

/** A running service. Whoever starts it decides whether it is served in-process or on a port. */
public interface Service extends AutoCloseable {
  /** Its gRPC services, public and internal, with {@link ServiceKit#telemetry} among them. */
  List<ServerServiceDefinition> definitions();

  /** Stops its threads and streams. Its {@link ServiceKit} is closed afterwards, by the starter. */
  @Override
  void close();
}
