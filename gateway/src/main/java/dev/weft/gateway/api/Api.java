package dev.weft.gateway.api;

import com.google.common.io.Resources;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.DescriptorProtos.ServiceDescriptorProto;
import io.grpc.ServiceDescriptor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Every public service, found in the descriptor set that the protos' build leaves.
 *
 * @param files all of Weft's protos, with their comments
 */
public record Api(FileDescriptorSet files, List<Service> services) {
  static final String PACKAGE = "weft.v1";

  /** One public service. */
  public record Service(ServiceDescriptor grpc, List<Rpc> rpcs) {}

  public static Api load() {
    FileDescriptorSet files = readFiles();
    List<Service> services = new ArrayList<>();
    for (FileDescriptorProto file : files.getFileList()) {
      if (file.getPackage().equals(PACKAGE)) {
        for (ServiceDescriptorProto service : file.getServiceList()) {
          ServiceDescriptor grpc = generated(file, service);
          services.add(new Service(grpc, grpc.getMethods().stream().map(Rpc::of).toList()));
        }
      }
    }
    return new Api(files, List.copyOf(services));
  }

  public List<Rpc> rpcs() {
    return services.stream().flatMap(service -> service.rpcs().stream()).toList();
  }

  /** The REST form of each RPC that has one. */
  public List<Endpoint> endpoints() {
    return rpcs().stream().flatMap(rpc -> Endpoint.of(rpc).stream()).toList();
  }

  /** Reads the protos without loading any generated class. */
  public static FileDescriptorSet readFiles() {
    try {
      return FileDescriptorSet.parseFrom(
          Resources.toByteArray(Resources.getResource(Api.class, "/weft-api.binpb")));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Generated messages are faster than dynamic ones, and cross an in-process channel uncopied. */
  private static ServiceDescriptor generated(
      FileDescriptorProto file, ServiceDescriptorProto service) {
    String stub = file.getOptions().getJavaPackage() + "." + service.getName() + "Grpc";
    try {
      return (ServiceDescriptor) Class.forName(stub).getMethod("getServiceDescriptor").invoke(null);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("cannot load " + stub, e);
    }
  }
}
