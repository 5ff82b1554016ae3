package dev.weft.gateway.system;

import static dev.weft.gateway.json.JsonWriter.object;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.api.HttpBody;
import com.google.common.base.Suppliers;
import com.google.protobuf.ByteString;
import dev.weft.api.internal.v1.FabricEntry;
import dev.weft.api.v1.SystemServiceGrpc;
import dev.weft.gateway.api.Api;
import dev.weft.gateway.api.OpenApi;
import dev.weft.gateway.json.JsonWriter;
import dev.weft.gateway.routing.Router;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import dev.weft.kit.rpc.Download;
import io.grpc.Metadata;
import io.grpc.ServerCallHandler;
import io.grpc.ServerServiceDefinition;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/** The RPCs that the gateway serves itself. */
public final class SystemService {
  /** Carries the address that a REST caller used. */
  public static final Metadata.Key<String> HTTP_ADDRESS =
      Metadata.Key.of("weft-http-address", Metadata.ASCII_STRING_MARSHALLER);

  private static final String JSON = "application/json";
  private static final int CHUNK_BYTES = 64 * 1024;

  private final DirectoryCache directory;
  private final boolean tls;
  private final Metrics metrics;
  private final Supplier<byte[]> openApi;

  public SystemService(
      Api api,
      Router router,
      DirectoryCache directory,
      PrometheusMeterRegistry meters,
      boolean tls) {
    this.tls = tls;
    this.directory = directory;
    metrics = new Metrics(router, directory, meters);
    openApi = Suppliers.memoize(() -> OpenApi.document(api));
  }

  public ServerServiceDefinition definition() {
    return ServerServiceDefinition.builder(SystemServiceGrpc.getServiceDescriptor())
        .addMethod(
            SystemServiceGrpc.getGetMetricsMethod(),
            document(Download.PROMETHEUS_TEXT, (_, _) -> metrics.scrape().getBytes(UTF_8)))
        .addMethod(
            SystemServiceGrpc.getGetPrometheusTargetsMethod(),
            document(JSON, (request, headers) -> targets(address(request.getAddress(), headers))))
        .addMethod(SystemServiceGrpc.getGetOpenApiMethod(), document(JSON, (_, _) -> openApi.get()))
        .build();
  }

  private static String address(String given, Metadata headers) {
    String address =
        given.isEmpty() ? Objects.requireNonNullElse(headers.get(HTTP_ADDRESS), "") : given;
    if (!address.matches("[^\\s/]+:\\d{1,5}")) {
      throw ApiException.invalidArgument(
          "INVALID_FIELD", "address: must be the REST API's host:port, such as localhost:8470.");
    }
    return address;
  }

  private byte[] targets(String address) {
    if (directory.fabrics().isEmpty()) {
      // On an error Prometheus keeps its targets; on a list that is too short it drops them.
      directory.awaitCurrent();
    }
    List<Object> groups = new ArrayList<>();
    groups.add(group(address, "__metrics_path__", "/metrics"));
    for (FabricEntry fabric :
        directory.fabrics().stream().sorted(Comparator.comparing(FabricEntry::getName)).toList()) {
      String path = "/v1/" + fabric.getName() + "/metrics";
      String id = Names.idIn("fabrics", fabric.getName());
      String links = String.valueOf(fabric.getLinkCount());
      groups.add(
          group(address, "__metrics_path__", path, "fabric", id, "__meta_weft_links", links));
    }
    return JsonWriter.write(groups);
  }

  private Object group(String address, Object... pairs) {
    Map<String, Object> labels = object(pairs);
    if (tls) {
      labels.put("__scheme__", "https");
    }
    return object("targets", List.of(address), "labels", labels);
  }

  private static <Q> ServerCallHandler<Q, HttpBody> document(
      String type, BiFunction<Q, Metadata, byte[]> content) {
    return (call, headers) ->
        ServerCalls.<Q, HttpBody>asyncServerStreamingCall(
                (request, out) -> {
                  try {
                    send(type, content.apply(request, headers), out);
                  } catch (RuntimeException e) {
                    out.onError(ApiException.from(e).toGrpc());
                  }
                })
            .startCall(call, headers);
  }

  private static void send(String type, byte[] bytes, StreamObserver<HttpBody> out) {
    for (int done = 0; done < bytes.length; done += CHUNK_BYTES) {
      var data = ByteString.copyFrom(bytes, done, Math.min(CHUNK_BYTES, bytes.length - done));
      out.onNext(HttpBody.newBuilder().setContentType(done == 0 ? type : "").setData(data).build());
    }
    out.onCompleted();
  }
}
