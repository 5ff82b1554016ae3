package dev.weft.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.api.AnnotationsProto;
import com.google.api.HttpRule;
import com.google.common.net.UrlEscapers;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import io.grpc.MethodDescriptor;
import io.grpc.protobuf.ProtoMethodDescriptorSupplier;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Calls the gateway's HTTP port, by each method's HTTP rule. */
public final class RestClient implements Client {
  private static final Pattern VARIABLE = Pattern.compile("\\{(\\w+)=[^}]*}");

  private final Api api;

  public RestClient(Api api) {
    this.api = api;
  }

  @Override
  @SuppressWarnings("unchecked") // A message's builder builds that same type.
  public <Q extends Message, R extends Message> R call(MethodDescriptor<Q, R> method, Q request) {
    Message.Builder answer = method.parseResponse(InputStream.nullInputStream()).toBuilder();
    try {
      JsonFormat.parser().merge(new String(send(ruleOf(method), request), UTF_8), answer);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return (R) answer.build();
  }

  /** The JDK closes idle connections by itself. */
  @Override
  public void close() {}

  private static HttpRule ruleOf(MethodDescriptor<?, ?> method) {
    var schema =
        (ProtoMethodDescriptorSupplier) Objects.requireNonNull(method.getSchemaDescriptor());
    return schema.getMethodDescriptor().getOptions().getExtension(AnnotationsProto.http);
  }

  private byte[] send(HttpRule rule, Message request) throws IOException {
    FieldDescriptor verb =
        HttpRule.getDescriptor().findFieldByNumber(rule.getPatternCase().getNumber());
    Message.Builder rest = request.toBuilder();
    String path =
        VARIABLE
            .matcher(((String) rule.getField(verb)).substring("/v1/".length()))
            .replaceAll(
                variable -> {
                  FieldDescriptor field =
                      rest.getDescriptorForType().findFieldByName(variable.group(1));
                  rest.clearField(field);
                  return Matcher.quoteReplacement(
                      UrlEscapers.urlPathSegmentEscaper()
                          .escape((String) request.getField(field))
                          .replace("%2F", "/"));
                });
    if (rule.getBody().isEmpty()) {
      for (var field : rest.getAllFields().entrySet()) {
        path = Api.query(path, field.getKey().getJsonName(), field.getValue());
      }
    }
    return api.exchange(
        rule.getPatternCase().name(), path, JsonFormat.printer().print(rest).getBytes(UTF_8));
  }
}
