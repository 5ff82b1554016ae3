package dev.weft.kit.rpc;

import com.google.api.AnnotationsProto;
import com.google.protobuf.DescriptorProtos.MethodOptions;
import dev.weft.api.v1.OwnerOuterClass;
import io.grpc.MethodDescriptor;
import io.grpc.protobuf.ProtoMethodDescriptorSupplier;

/** Tells reads from changes, by what the protos say. */
public final class Effects {
  private Effects() {}

  /** An RPC is a change unless its HTTP rule is a GET or it declares {@code NO_SIDE_EFFECTS}. */
  public static boolean isChange(MethodDescriptor<?, ?> method) {
    if (!(method.getSchemaDescriptor() instanceof ProtoMethodDescriptorSupplier proto)) {
      return true;
    }
    MethodOptions options = proto.getMethodDescriptor().getOptions();
    return !options.getExtension(AnnotationsProto.http).hasGet()
        && options.getIdempotencyLevel() != MethodOptions.IdempotencyLevel.NO_SIDE_EFFECTS;
  }

  /** Whether it is a change, or a read that is marked {@code admin_only}. */
  public static boolean needsAdmin(MethodDescriptor<?, ?> method) {
    return isChange(method)
        || (method.getSchemaDescriptor() instanceof ProtoMethodDescriptorSupplier proto
            && proto.getMethodDescriptor().getOptions().getExtension(OwnerOuterClass.adminOnly));
  }
}
