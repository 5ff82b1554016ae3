package dev.weft.gateway.api;

import static dev.weft.gateway.json.JsonWriter.object;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.ServiceDescriptor;
import dev.weft.gateway.json.JsonWriter;
import dev.weft.gateway.json.TextType;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** Writes the OpenAPI 3 document, from the same descriptors as the routes. */
public final class OpenApi {
  private static final String JSON = "application/json";
  private static final Map<String, Object> FILE = object("type", "string", "format", "binary");

  private final Comments comments;
  private final Schemas schemas;
  private final Map<String, Map<String, Object>> paths = new TreeMap<>();
  private final Map<String, Object> tags = new TreeMap<>();

  private OpenApi(Api api) {
    comments = new Comments(api.files());
    schemas = new Schemas(comments);
    api.endpoints().forEach(this::add);
  }

  public static byte[] document(Api api) {
    return JsonWriter.write(new OpenApi(api).root());
  }

  private Map<String, Object> root() {
    schemas.defined().put("Error", errorSchema());
    Map<String, Object> root = object("openapi", "3.0.3");
    String about = "An RDMA fabric that runs on a laptop.";
    root.put("info", object("title", "Weft", "version", "v1", "description", about));
    root.put("security", List.of(object("bearer", List.of()), object()));
    root.put("tags", List.copyOf(tags.values()));
    root.put("paths", paths);
    Map<String, Object> bearer = object("type", "http", "scheme", "bearer");
    bearer.put(
        "description",
        "Needed only by a Weft that has a token. The read-only token opens each call that lists no 403.");
    root.put(
        "components",
        object("securitySchemes", object("bearer", bearer), "schemas", schemas.defined()));
    return root;
  }

  private void add(Endpoint endpoint) {
    Rpc rpc = endpoint.rpc();
    ServiceDescriptor service = rpc.proto().getService();
    String tag = service.getName().replaceFirst("Service$", "");
    tags.put(tag, object("name", tag, "description", comments.on(service.getFullName())));

    String description = comments.on(rpc.proto().getFullName());
    Map<String, Object> operation = object("operationId", rpc.name(), "tags", List.of(tag));
    operation.put("summary", description.replace('\n', ' ').replaceFirst("\\. .*", "."));
    operation.put("description", description);
    List<Object> parameters = new ArrayList<>();
    operation.put("parameters", parameters);
    String path = path(endpoint.path(), parameters);

    Descriptor input = rpc.proto().getInputType();
    List<FieldDescriptor> free =
        input.getFields().stream().filter(field -> !endpoint.binds(field)).toList();
    if (endpoint.takesJson()) {
      operation.put("requestBody", jsonBody(input, free));
    } else {
      addQuery("", free, List.of(input), parameters);
    }
    if (endpoint.upload() != null) {
      operation.put(
          "requestBody", content("The file, as it is.", "application/octet-stream", FILE));
    }
    if (rpc.change() && !endpoint.eventStream()) {
      String meaning = "A repeat with the same key gets the first answer and has no second effect.";
      parameters.add(parameter("Idempotency-Key", "header", false, meaning, text()));
    }
    if (endpoint.cursor() != null) {
      String meaning = "The `id` of the last event taken. It overrides `cursor`.";
      parameters.add(parameter("Last-Event-ID", "header", false, meaning, text()));
    }
    Map<String, Object> responses = object("200", answer(endpoint));
    responses.put("401", refusal("The token is missing or wrong."));
    if (rpc.needsAdmin()) {
      responses.put("403", refusal("The token is read-only."));
    }
    responses.put("default", refusal("A refusal."));
    operation.put("responses", responses);
    paths
        .computeIfAbsent(path, _ -> object())
        .put(endpoint.method().toLowerCase(Locale.ROOT), operation);
  }

  private static Map<String, Object> refusal(String meaning) {
    return content(meaning, JSON, Schemas.reference("Error"));
  }

  private Map<String, Object> answer(Endpoint endpoint) {
    if (endpoint.download()) {
      return content("The document.", "*/*", FILE);
    }
    Object message = schemas.of(endpoint.rpc().proto().getOutputType());
    return endpoint.eventStream()
        ? content(
            "Server-sent events. Each has one such message as its `data`, the message's `type` as"
                + " its `event`, and its `cursor` as its `id`.",
            "text/event-stream",
            message)
        : content("Success.", JSON, message);
  }

  /** Gives each id a parameter, named for its collection: {@code /v1/adapters/{adapter}}. */
  private static String path(PathTemplate template, List<Object> parameters) {
    var path = new StringBuilder();
    String collection = "";
    for (String segment : template.segments()) {
      if (segment.equals(PathTemplate.ID)) {
        String name = collection.replaceFirst("s$", "");
        parameters.add(parameter(name, "path", true, "The id of the " + name + ".", text()));
        path.append("/{").append(name).append('}');
      } else {
        collection = segment;
        path.append('/').append(segment);
      }
    }
    return path + (template.verb().isEmpty() ? "" : ":" + template.verb());
  }

  private Map<String, Object> jsonBody(Descriptor input, List<FieldDescriptor> fields) {
    Map<String, Object> schema = schemas.withFields(input, fields);
    List<String> required =
        fields.stream().filter(Schemas::isRequired).map(FieldDescriptor::getJsonName).toList();
    if (!required.isEmpty()) {
      schema.put("required", required);
    }
    Map<String, Object> body = content(comments.on(input.getFullName()), JSON, schema);
    body.put("required", !required.isEmpty());
    return body;
  }

  private void addQuery(
      String prefix,
      List<FieldDescriptor> fields,
      List<Descriptor> outer,
      List<Object> parameters) {
    for (FieldDescriptor field : fields) {
      String name = prefix + field.getJsonName();
      if (!TextType.isObject(field)) {
        boolean required = prefix.isEmpty() && Schemas.isRequired(field);
        String description = comments.on(field.getFullName());
        parameters.add(parameter(name, "query", required, description, schemas.of(field)));
      } else if (!field.isRepeated() && !outer.contains(field.getMessageType())) {
        List<Descriptor> inner = new ArrayList<>(outer);
        inner.add(field.getMessageType());
        addQuery(name + ".", field.getMessageType().getFields(), inner, parameters);
      }
    }
  }

  private static Map<String, Object> errorSchema() {
    Map<String, Object> metadata = object("type", "object", "additionalProperties", text());
    metadata.put("description", "Facts for programs, such as `errno`.");
    Map<String, Object> info =
        record(
            "@type", text("Always `type.googleapis.com/google.rpc.ErrorInfo`."),
            "reason", text("A stable word for the cause, such as `ADAPTER_NOT_FOUND`."),
            "domain", text("Always `weft.dev`."),
            "metadata", metadata);
    Map<String, Object> error =
        record(
            "code",
            object("type", "integer", "description", "The HTTP status."),
            "status",
            text("The gRPC code, such as `NOT_FOUND`."),
            "message",
            text("The cause, and the way out."),
            "details",
            object("type", "array", "items", info),
            "requestId",
            text("The call's id in the logs, as in the header `X-Request-Id`."));
    return record("error", error);
  }

  private static Map<String, Object> parameter(
      String name, String in, boolean required, String description, Object schema) {
    return object(
        "name", name, "in", in, "required", required, "description", description, "schema", schema);
  }

  private static Map<String, Object> content(String description, String type, Object schema) {
    return object("description", description, "content", object(type, object("schema", schema)));
  }

  private static Map<String, Object> record(Object... properties) {
    return object("type", "object", "properties", object(properties));
  }

  private static Map<String, Object> text() {
    return object("type", "string");
  }

  private static Map<String, Object> text(String description) {
    return object("type", "string", "description", description);
  }
}
