package dev.weft.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.api.AnnotationsProto;
import com.google.api.HttpRule;
import com.google.common.net.UrlEscapers;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import com.google.rpc.Code;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.rpc.Token;
import io.grpc.MethodDescriptor;
import io.grpc.protobuf.ProtoMethodDescriptorSupplier;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Calls the gateway's HTTP port, by each method's HTTP rule. */
public final class RestClient implements Client {
  private static final Pattern VARIABLE = Pattern.compile("\\{(\\w+)=[^}]*}");

  private final HttpClient http =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .proxy(HttpClient.Builder.NO_PROXY)
          .build();
  private final String baseUrl;
  private final Token token;

  public RestClient(String baseUrl, Token token) {
    this.baseUrl = baseUrl;
    this.token = token;
  }

  @Override
  @SuppressWarnings("unchecked") // A message's builder builds that same type.
  public <Q extends Message, R extends Message> R call(MethodDescriptor<Q, R> method, Q request) {
    try {
      HttpResponse<String> response =
          http.send(httpRequest(ruleOf(method), request), HttpResponse.BodyHandlers.ofString());
      if (!response.headers().firstValue("Content-Type").orElse("").contains("json")) {
        throw new IOException(baseUrl + " answered " + response.statusCode() + " with no JSON");
      }
      if (response.statusCode() != 200) {
        JsonNode error = JsonMapper.shared().readTree(response.body()).path("error");
        throw ApiException.of(
            Code.valueOf(error.path("status").asString()),
            error.at("/details/0/reason").asString(),
            error.path("message").asString());
      }
      Message.Builder answer = method.parseResponse(InputStream.nullInputStream()).toBuilder();
      JsonFormat.parser().merge(response.body(), answer);
      return (R) answer.build();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      throw Waits.interrupted();
    }
  }

  @Override
  public void close() {
    http.close();
  }

  private static HttpRule ruleOf(MethodDescriptor<?, ?> method) {
    var schema =
        (ProtoMethodDescriptorSupplier) Objects.requireNonNull(method.getSchemaDescriptor());
    return schema.getMethodDescriptor().getOptions().getExtension(AnnotationsProto.http);
  }

  private HttpRequest httpRequest(HttpRule rule, Message request) throws IOException {
    FieldDescriptor verb =
        HttpRule.getDescriptor().findFieldByNumber(rule.getPatternCase().getNumber());
    Message.Builder rest = request.toBuilder();
    String path =
        VARIABLE
            .matcher((String) rule.getField(verb))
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
    boolean hasBody = !rule.getBody().isEmpty();
    var builder =
        HttpRequest.newBuilder(URI.create(baseUrl + path + (hasBody ? "" : query(rest.build()))))
            .timeout(Duration.ofMinutes(2))
            .method(
                rule.getPatternCase().name(),
                hasBody
                    ? HttpRequest.BodyPublishers.ofString(JsonFormat.printer().print(rest))
                    : HttpRequest.BodyPublishers.noBody());
    token.authorization().ifPresent(value -> builder.header("Authorization", value));
    return builder.build();
  }

  private static String query(Message fields) {
    var query = new StringJoiner("&", "?", "").setEmptyValue("");
    fields
        .getAllFields()
        .forEach(
            (field, value) ->
                query.add(field.getJsonName() + "=" + URLEncoder.encode(value.toString(), UTF_8)));
    return query.toString();
  }
}
