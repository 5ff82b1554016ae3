package dev.weft.gateway.api;

import static com.google.common.base.Preconditions.checkState;

import com.google.api.AnnotationsProto;
import com.google.api.HttpBody;
import com.google.api.HttpRule;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An RPC's {@code google.api.http} rule.
 *
 * @param takesJson the body is the request, as JSON; otherwise the query holds the fields
 * @param upload the {@link HttpBody} field that the body is streamed into, if there is one
 * @param download the answer is a stream of {@link HttpBody} chunks
 */
public record Endpoint(
    Rpc rpc,
    String method,
    PathTemplate path,
    boolean takesJson,
    @Nullable FieldDescriptor upload,
    boolean download) {
  /** The field of a streamed message, and of its request, that says where to resume. */
  public static final String CURSOR = "cursor";

  /** Reads an RPC's rule. One that the gateway would serve wrongly stops it from starting. */
  static Optional<Endpoint> of(Rpc rpc) {
    if (!rpc.proto().getOptions().hasExtension(AnnotationsProto.http)) {
      return Optional.empty();
    }
    HttpRule rule = rpc.proto().getOptions().getExtension(AnnotationsProto.http);
    Descriptor input = rpc.proto().getInputType();
    boolean takesJson = rule.getBody().equals("*");
    FieldDescriptor upload = input.findFieldByName(rule.getBody());
    boolean download = rpc.proto().getOutputType().equals(HttpBody.getDescriptor());
    checkState(
        (upload == null
                ? takesJson || rule.getBody().isEmpty()
                : upload.getMessageType().equals(HttpBody.getDescriptor()))
            && rpc.proto().isClientStreaming() == (upload != null)
            && (!download || rpc.proto().isServerStreaming())
            && rule.getAdditionalBindingsCount() == 0
            && rule.getResponseBody().isEmpty(),
        "%s needs one binding, with no body, \"*\" or an HttpBody; an HttpBody always streams",
        rpc.name());
    FieldDescriptor pattern =
        HttpRule.getDescriptor().findFieldByNumber(rule.getPatternCase().getNumber());
    var path = PathTemplate.parse((String) rule.getField(pattern), input);
    return Optional.of(
        new Endpoint(rpc, rule.getPatternCase().name(), path, takesJson, upload, download));
  }

  /** Says whether the answer is a stream of messages, which REST gives as server-sent events. */
  public boolean eventStream() {
    return rpc.proto().isServerStreaming() && !download;
  }

  /** The request's field that {@code Last-Event-ID} fills, if this stream can be resumed. */
  public @Nullable FieldDescriptor cursor() {
    return eventStream() ? rpc.proto().getInputType().findFieldByName(CURSOR) : null;
  }

  /** Says whether the path or an upload fills a field of the request. */
  public boolean binds(FieldDescriptor field) {
    return field.equals(upload)
        || path.variables().stream().anyMatch(variable -> variable.field().equals(field));
  }
}
