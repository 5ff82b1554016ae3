package dev.weft.gateway.api;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Descriptors;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import dev.weft.api.v1.Owner;
import dev.weft.api.v1.OwnerOuterClass;
import dev.weft.kit.rpc.Effects;
import io.grpc.MethodDescriptor;
import io.grpc.protobuf.ProtoMethodDescriptorSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One public RPC.
 *
 * @param request the empty request
 * @param resource the request's {@code name} or {@code parent}, if it has one
 * @param change whether it has an effect
 * @param needsAdmin whether the read-only token is refused
 */
public record Rpc(
    MethodDescriptor<Message, Message> grpc,
    Descriptors.MethodDescriptor proto,
    Message request,
    Owner.Kind owner,
    @Nullable FieldDescriptor resource,
    boolean change,
    boolean needsAdmin) {

  @SuppressWarnings("unchecked") // Every generated method takes and gives messages.
  static Rpc of(MethodDescriptor<?, ?> method) {
    var grpc = (MethodDescriptor<Message, Message>) method;
    var proto =
        ((ProtoMethodDescriptorSupplier) requireNonNull(grpc.getSchemaDescriptor()))
            .getMethodDescriptor();
    var marshaller = (MethodDescriptor.PrototypeMarshaller<Message>) grpc.getRequestMarshaller();
    FieldDescriptor name = proto.getInputType().findFieldByName("name");
    return new Rpc(
        grpc,
        proto,
        requireNonNull(marshaller.getMessagePrototype()),
        proto.getService().getOptions().getExtension(OwnerOuterClass.owner),
        name != null ? name : proto.getInputType().findFieldByName("parent"),
        Effects.isChange(grpc),
        Effects.needsAdmin(grpc));
  }

  public String name() {
    return proto.getName();
  }
}
