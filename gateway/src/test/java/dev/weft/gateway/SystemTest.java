package dev.weft.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.weft.api.v1.GetPrometheusTargetsRequest;
import dev.weft.api.v1.SystemServiceGrpc;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Token;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.reflection.v1.ServerReflectionGrpc;
import io.grpc.reflection.v1.ServerReflectionRequest;
import io.grpc.reflection.v1.ServiceResponse;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SystemTest {
  private static final String SERIES =
      """
      # HELP weft_rpc_seconds Time to serve a call
      # TYPE weft_rpc_seconds summary
      weft_rpc_seconds_count{method="a} \\"é\\",b=",worker="w9"} 2
      weft_rpc_seconds_sum{method="a} \\"é\\",b=",worker="w9"} 0.5
      # HELP weft_things Things
      # TYPE weft_things gauge
      weft_things 3.0
      """;

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void metricsMergeEveryServiceFamilyByFamily() throws Exception {
    rig.fabric.metrics = SERIES;
    rig.worker.metrics = SERIES;
    rig.cm.silent = true;
    rig.get("/v1/adapters/x/qps");

    assertThat(rig.get("/metrics").body())
        .contains(
            """
            # HELP weft_rpc_seconds Time to serve a call
            # TYPE weft_rpc_seconds summary
            weft_rpc_seconds_count{service="fabric",method="a} \\"é\\",b=",worker="w9"} 2
            weft_rpc_seconds_sum{service="fabric",method="a} \\"é\\",b=",worker="w9"} 0.5
            weft_rpc_seconds_count{service="device",worker="w0",method="a} \\"é\\",b=",exported_worker="w9"} 2
            """,
            """
            # TYPE weft_things gauge
            weft_things{service="fabric"} 3.0
            weft_things{service="device",worker="w0"} 3.0
            """,
            "weft_service_up{service=\"fabric\"} 1\n",
            "weft_service_up{service=\"cm\"} 0\n",
            "weft_service_up{service=\"device\",worker=\"w0\"} 1\n",
            "weft_service_up{service=\"device\",worker=\"w1\"} 0\n",
            "weft_http_requests_seconds_count{service=\"gateway\",rpc=\"ListQps\",status=\"404\"} 1")
        .containsOnlyOnce("# TYPE weft_service_up");
  }

  @Test
  @Tag("interop")
  void promtoolAcceptsTheMetrics() throws Exception {
    List.of(rig.fabric, rig.cm, rig.worker).forEach(service -> service.metrics = SERIES);
    new JvmMemoryMetrics().bindTo(rig.gateway.meters());
    new ProcessorMetrics().bindTo(rig.gateway.meters());
    new JvmThreadMetrics().bindTo(rig.gateway.meters());
    rig.get("/v1/fabrics");

    Process promtool =
        new ProcessBuilder("promtool", "check", "metrics").redirectErrorStream(true).start();
    try (OutputStream in = promtool.getOutputStream()) {
      in.write(rig.get("/metrics").body().getBytes(UTF_8));
    }

    assertThat(promtool.getInputStream()).hasContent("");
    assertThat(promtool.waitFor()).isZero();
  }

  @Test
  void targetsAreAtTheAddressThatTheCallerUsed() throws Exception {
    var request = rig.request("/v1/prometheus/targets");
    assertThat(rig.send(request).body())
        .isEqualToIgnoringWhitespace(
            """
            [{"targets": ["HERE"], "labels": {"__metrics_path__": "/metrics"}},
             {"targets": ["HERE"],
              "labels": {"__metrics_path__": "/v1/fabrics/lab/metrics", "fabric": "lab",
                         "__meta_weft_links": "0"}}]
            """
                .replace("HERE", "127.0.0.1:" + rig.port()));

    var stub = SystemServiceGrpc.newBlockingStub(rig.channel());
    var asked = GetPrometheusTargetsRequest.newBuilder();
    assertThatThrownBy(() -> stub.getPrometheusTargets(asked.build()).next())
        .hasMessageStartingWith("INVALID_ARGUMENT: address");
    assertThat(
            stub.getPrometheusTargets(asked.setAddress("weft:1").build())
                .next()
                .getData()
                .toStringUtf8())
        .contains("\"weft:1\"");
  }

  @Test
  void healthNamesWhoIsNotReady() throws Exception {
    var health = HealthGrpc.newBlockingStub(rig.channel());
    var watch =
        health.watch(HealthCheckRequest.newBuilder().setService("weft.v1.QpService").build());
    assertThat(watch.next().getStatus()).isEqualTo(ServingStatus.SERVING);
    assertThatThrownBy(() -> health.check(HealthCheckRequest.newBuilder().setService("x").build()))
        .hasMessageStartingWith("NOT_FOUND");

    rig.worker.notReady = ApiException.unavailable("DATABASE", "PostgreSQL is away.");
    assertThat(complaint()).isEqualTo("workers/w0 is not ready: PostgreSQL is away.");
    assertThat(watch.next().getStatus()).isEqualTo(ServingStatus.NOT_SERVING);

    rig.cm.stop();
    rig.fabric.silent = true;
    assertThat(complaint())
        .contains("The fabric service did not answer", "The connection manager cannot be reached");
  }

  @Test
  void healthNeedsALiveWorker() throws Exception {
    rig.workerLive = false;
    rig.fabric.stop();
    rig.fabric.start(Token.NONE);
    await()
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(() -> assertThat(complaint()).startsWith("No worker is running"));
  }

  @Test
  void reflectionListsThePublicServicesAlone() throws Exception {
    var call = ServerReflectionGrpc.newBlockingV2Stub(rig.channel()).serverReflectionInfo();
    call.write(ServerReflectionRequest.newBuilder().setListServices("").build());
    assertThat(call.read().getListServicesResponse().getServiceList())
        .extracting(ServiceResponse::getName)
        .contains("weft.v1.QpService", "weft.v1.SystemService", "grpc.health.v1.Health")
        .contains("grpc.reflection.v1alpha.ServerReflection")
        .noneMatch(name -> name.contains("internal"));
    call.write(ServerReflectionRequest.newBuilder().setFileContainingSymbol("weft.v1.Qp").build());
    assertThat(call.read().getFileDescriptorResponse().getFileDescriptorProtoCount()).isPositive();
  }

  private String complaint() throws Exception {
    return rig.get("/healthz").refusal(503, "NOT_READY");
  }
}
