package dev.weft.gateway.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.EnumDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.media.Schema;
import io.swagger.v3.oas.models.parameters.Parameter;
import io.swagger.v3.parser.OpenAPIV3Parser;
import io.swagger.v3.parser.core.models.SwaggerParseResult;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class OpenApiTest {
  private static final Api API = Api.load();
  private static final String TEXT = new String(OpenApi.document(API), UTF_8);
  private static final SwaggerParseResult PARSED = new OpenAPIV3Parser().readContents(TEXT);
  private static final OpenAPI DOCUMENT = PARSED.getOpenAPI();

  @Test
  void aRealParserFindsEveryRpcAndNoFault() {
    assertThat(PARSED.getMessages()).isEmpty();
    assertThat(
            DOCUMENT.getPaths().values().stream().flatMap(path -> path.readOperations().stream()))
        .extracting(Operation::getOperationId)
        .doesNotHaveDuplicates()
        .containsExactlyInAnyOrderElementsOf(
            API.endpoints().stream().map(Endpoint::rpc).map(Rpc::name).toList());
    assertThat(Pattern.compile("#/components/schemas/([^\"]+)").matcher(TEXT).results())
        .isNotEmpty()
        .allMatch(
            reference -> DOCUMENT.getComponents().getSchemas().containsKey(reference.group(1)));
    assertThat(DOCUMENT.getComponents().getSecuritySchemes().get("bearer").getScheme())
        .isEqualTo("bearer");
  }

  @Test
  void anOperationHasItsIdsFieldsCommentsAndErrors() {
    Operation write = DOCUMENT.getPaths().get("/v1/adapters/{adapter}/mrs/{mr}:write").getPost();
    assertThat(write.getSummary()).startsWith("Stores bytes in a region");
    assertThat(write.getParameters())
        .extracting(Parameter::getName)
        .containsExactly("adapter", "mr", "Idempotency-Key");
    Schema<?> body = write.getRequestBody().getContent().get("application/json").getSchema();
    assertThat(body.getProperties()).containsKey("data").doesNotContainKey("name");
    assertThat(body.getProperties().get("offset").getDescription()).contains("region's start");
    var refusal = write.getResponses().get("default").getContent().get("application/json");
    assertThat(refusal.getSchema().get$ref()).endsWith("/Error");
    assertThat(write.getResponses()).containsKeys("401", "403");
    Operation read = DOCUMENT.getPaths().get("/v1/adapters/{adapter}/mrs/{mr}:read").getPost();
    assertThat(read.getResponses()).containsKey("401").doesNotContainKey("403");

    assertThat(DOCUMENT.getPaths().get("/v1/fabrics/{fabric}:trace").getGet().getParameters())
        .filteredOn(Parameter::getRequired)
        .extracting(Parameter::getName)
        .containsExactly("fabric", "from", "to");
  }

  @Test
  void aStreamOfMessagesIsShownAsServerSentEvents() {
    Operation watch = DOCUMENT.getPaths().get("/v1/events").getGet();
    assertThat(watch.getParameters())
        .extracting(Parameter::getName)
        .containsExactly("resource", "types", "cursor", "Last-Event-ID");
    var stream = watch.getResponses().get("200").getContent().get("text/event-stream");
    assertThat(stream.getSchema().get$ref()).endsWith("Event");
  }

  @Test
  void everyDeclarationInEveryProtoHasAComment() {
    List<String> names = new ArrayList<>();
    for (FileDescriptorProto file : API.files().getFileList()) {
      if (file.getPackage().startsWith("weft.")) {
        for (var service : file.getServiceList()) {
          String name = file.getPackage() + "." + service.getName();
          names.add(name);
          service.getMethodList().forEach(rpc -> names.add(name + "." + rpc.getName()));
        }
        collect(file.getPackage(), file.getMessageTypeList(), file.getEnumTypeList(), names);
      }
    }
    var comments = new Comments(API.files());
    assertThat(names).contains("weft.v1.Node.Type.CA", "weft.internal.v1.WorkerEntry.live");
    assertThat(names).filteredOn(name -> comments.on(name).isEmpty()).isEmpty();
  }

  private static void collect(
      String scope,
      List<DescriptorProto> messages,
      List<EnumDescriptorProto> enums,
      List<String> names) {
    for (EnumDescriptorProto type : enums) {
      String name = scope + "." + type.getName();
      names.add(name);
      type.getValueList().forEach(value -> names.add(name + "." + value.getName()));
    }
    for (DescriptorProto type : messages) {
      if (!type.getOptions().getMapEntry()) {
        String name = scope + "." + type.getName();
        names.add(name);
        type.getFieldList().forEach(field -> names.add(name + "." + field.getName()));
        collect(name, type.getNestedTypeList(), type.getEnumTypeList(), names);
      }
    }
  }
}
