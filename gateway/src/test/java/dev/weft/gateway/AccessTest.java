package dev.weft.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.weft.api.v1.FabricServiceGrpc;
import dev.weft.api.v1.ListFabricsRequest;
import dev.weft.api.v1.ListReceiptsRequest;
import dev.weft.api.v1.ReceiptServiceGrpc;
import dev.weft.gateway.api.Endpoint;
import dev.weft.kit.rpc.Gate;
import dev.weft.kit.rpc.Token;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.reflection.v1.ServerReflectionGrpc;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class AccessTest {
  private static final String SECRET = "0123456789abcdef";

  @Nested
  class WithAToken {
    @RegisterExtension final Rig rig = new Rig(Token.of(SECRET));

    @Test
    void everyRpcNeedsIt() throws Exception {
      for (Endpoint endpoint : StandIn.API.endpoints()) {
        Rig.Answer answer =
            rig.raw(
                endpoint.method() + " " + EveryRpcTest.path(endpoint),
                "Host: localhost\r\nAuthorization: Bearer wrong",
                "");
        answer.refusal(401, "TOKEN_REQUIRED");
        assertThat(answer.headers()).contains("WWW-Authenticate: Bearer");
        var rpc = endpoint.rpc();
        var unary = rpc.grpc().toBuilder().setType(MethodDescriptor.MethodType.UNARY).build();
        assertThatThrownBy(
                () ->
                    ClientCalls.blockingUnaryCall(
                        rig.channel(), unary, CallOptions.DEFAULT, rpc.request()))
            .hasMessageStartingWith("UNAUTHENTICATED");
      }
      var reflection = ServerReflectionGrpc.newBlockingV2Stub(rig.channel()).serverReflectionInfo();
      assertThatThrownBy(reflection::read).hasMessageStartingWith("UNAUTHENTICATED");
      rig.get("/v1/nothing").refusal(401, "TOKEN_REQUIRED");
      rig.get("/healthz/../metrics").refusal(401, "TOKEN_REQUIRED");
      assertThat(rig.fabric.calls).isEmpty();
    }

    @Test
    void itOpensEverythingUnderAnyHost() throws Exception {
      String headers = "Host: weft.example\r\nAuthorization: Bearer " + SECRET;
      assertThat(rig.raw("GET /v1/fabrics", headers, "").status()).isEqualTo(200);
      FabricServiceGrpc.newBlockingStub(rig.channel())
          .withInterceptors(Token.of(SECRET).attach())
          .listFabrics(ListFabricsRequest.getDefaultInstance());
      assertThat(rig.fabric.calls).hasSize(2);
    }

    @Test
    void healthAndThePageNeedNone() throws Exception {
      assertThat(rig.get("/healthz").status()).isEqualTo(200);
      assertThat(rig.get("/").status()).isEqualTo(200);
      var health = HealthGrpc.newBlockingStub(rig.channel());
      assertThat(health.check(HealthCheckRequest.getDefaultInstance()).getStatus())
          .isEqualTo(ServingStatus.SERVING);
    }
  }

  @Nested
  class WithAReadOnlyToken {
    private static final String READER = "a-token-that-only-reads";
    private final Token admin = Token.of(SECRET);

    @RegisterExtension
    final Rig rig = new Rig(admin, new Gate(admin, Token.of(READER)), each -> each.start(admin));

    @Test
    void neitherReceiptsNorAKeysStoredAnswerCanBeHad() throws Exception {
      String headers = "Host: localhost\r\nIdempotency-Key: k\r\nAuthorization: Bearer ";
      for (String call : List.of("GET /v1/receipts", "POST /v1/fabrics")) {
        assertThat(rig.raw(call, headers + SECRET, "").status()).isEqualTo(200);
        rig.raw(call, headers + READER, "").refusal(403, "READ_ONLY");
      }
      var receipts =
          ReceiptServiceGrpc.newBlockingStub(rig.channel())
              .withInterceptors(Token.of(READER).attach());
      assertThatThrownBy(() -> receipts.listReceipts(ListReceiptsRequest.getDefaultInstance()))
          .hasMessageContainingAll("PERMISSION_DENIED", "ListReceipts needs the admin token");
      assertThat(rig.fabric.calls).hasSize(2);
      assertThat(rig.raw("GET /v1/fabrics", headers + READER, "").status()).isEqualTo(200);
    }
  }

  @Nested
  class WithoutAToken {
    @RegisterExtension final Rig rig = new Rig();

    @Test
    void localCallersAreLetInWhateverTheirAuthorization() throws Exception {
      for (String host : List.of("localhost", "LOCALHOST:1", "127.9.0.255:8470", "[::1]:8470")) {
        String headers = "Host: %s\r\nOrigin: http://%s\r\nAuthorization: x".formatted(host, host);
        assertThat(rig.raw("GET /v1/fabrics", headers, "").status()).as(host).isEqualTo(200);
      }
    }

    @Test
    void aForeignHostOrOriginIsRefused() throws Exception {
      for (String host : List.of("a.example", "localhost.example", "127.0.0.1.example", "[::2]")) {
        rig.raw("POST /v1/fabrics", "Host: " + host, "").refusal(403, "FOREIGN_HOST");
      }
      for (String origin : List.of("null", "http://a.example", "http://localhost:3000")) {
        rig.raw("POST /v1/fabrics", "Host: localhost:8470\r\nOrigin: " + origin, "")
            .refusal(403, "FOREIGN_ORIGIN");
      }
      assertThat(rig.fabric.calls).isEmpty();
    }

    @Test
    void grpcKeepsTheSameRule() {
      var request = ListFabricsRequest.getDefaultInstance();
      var headers = new Metadata();
      headers.put(Metadata.Key.of("origin", Metadata.ASCII_STRING_MARSHALLER), "https://a.example");
      var fromAPage =
          FabricServiceGrpc.newBlockingStub(rig.channel())
              .withInterceptors(MetadataUtils.newAttachHeadersInterceptor(headers));
      assertThatThrownBy(() -> fromAPage.listFabrics(request))
          .hasMessageContainingAll("PERMISSION_DENIED", "Origin");

      ManagedChannel rebound =
          NettyChannelBuilder.forTarget(rig.channel().authority())
              .usePlaintext()
              .overrideAuthority("a.example")
              .build();
      try {
        assertThatThrownBy(() -> FabricServiceGrpc.newBlockingStub(rebound).listFabrics(request))
            .hasMessageContainingAll("PERMISSION_DENIED", "Host");
      } finally {
        rebound.shutdownNow();
      }
      assertThat(rig.fabric.calls).isEmpty();
    }
  }
}
