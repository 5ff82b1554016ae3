package dev.weft.cli.lab;

import com.google.protobuf.Message;
import dev.weft.api.v1.CreateAdapterRequest;
import dev.weft.api.v1.CreateConnectionRequest;
import dev.weft.api.v1.CreateEndpointRequest;
import dev.weft.api.v1.CreateFabricRequest;
import dev.weft.api.v1.CreateFaultRequest;
import dev.weft.api.v1.CreateListenerRequest;
import dev.weft.api.v1.CreatePartitionRequest;
import dev.weft.api.v1.CreateTrafficRequest;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The sections of a lab file, in the order in which they are made. */
enum Kind {
  FABRICS(
      CreateFabricRequest.getDefaultInstance(),
      "routingEngine",
      "switchCount",
      "caCount",
      "linkCount"),
  PARTITIONS(CreatePartitionRequest.getDefaultInstance(), "members", "qos", "displayName"),
  ENDPOINTS(CreateEndpointRequest.getDefaultInstance()),
  ADAPTERS(CreateAdapterRequest.getDefaultInstance()),
  LISTENERS(CreateListenerRequest.getDefaultInstance()),
  CONNECTIONS(CreateConnectionRequest.getDefaultInstance()),
  TRAFFIC(CreateTrafficRequest.getDefaultInstance()),
  FAULTS(CreateFaultRequest.getDefaultInstance());

  @SuppressWarnings("ImmutableEnumChecker") // Messages are immutable.
  final Message request;

  /** The resource's settings that other calls can change once it is made. */
  @SuppressWarnings("ImmutableEnumChecker")
  final List<String> changeable;

  Kind(Message request, String... changeable) {
    this.request = request;
    this.changeable = List.of(changeable);
  }

  static Optional<Kind> named(String collection) {
    return Arrays.stream(values()).filter(kind -> kind.collection().equals(collection)).findAny();
  }

  /** The kind of the resource with this name. */
  static Kind of(String name) {
    List<String> parts = List.of(name.split("/", -1));
    return named(parts.get(Math.max(0, parts.size() - 2)))
        .orElseThrow(() -> new IllegalArgumentException("Lab files do not make " + name + "."));
  }

  String collection() {
    return name().toLowerCase(Locale.ROOT);
  }

  String singular() {
    return collection().replaceFirst("s$", "");
  }

  boolean isInFabric() {
    return request.getDescriptorForType().findFieldByName("parent") != null;
  }
}
