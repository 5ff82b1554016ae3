package dev.weft.kit.rpc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import com.google.api.HttpBody;
import com.google.common.collect.Iterators;
import com.google.protobuf.ByteString;
import com.google.rpc.Code;
import dev.weft.api.v1.CreateFabricRequest;
import dev.weft.api.v1.Fabric;
import dev.weft.api.v1.FabricServiceGrpc;
import dev.weft.api.v1.FatTree;
import dev.weft.api.v1.GetFabricMetricsRequest;
import dev.weft.api.v1.GetFabricRequest;
import dev.weft.api.v1.ImportFabricRequest;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.testkit.TestDatabase;
import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServiceDescriptor;
import io.grpc.stub.MetadataUtils;
import java.io.OutputStream;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RpcsTest {
  private static final String TARGET = Channels.IN_PROCESS + "rpcs";
  private static final int MIB = 1 << 20;

  private final String url = TestDatabase.create();
  private final AtomicInteger effects = new AtomicInteger();
  private final AtomicInteger mibWritten = new AtomicInteger();
  private final AtomicBoolean downloadEnded = new AtomicBoolean();
  private Channels channels;
  private ServiceKit kit;
  private Server server;

  @BeforeEach
  void start() {
    kit = new ServiceKit("sample", url);
    var descriptor =
        new ServiceDescriptor(
            FabricServiceGrpc.SERVICE_NAME,
            FabricServiceGrpc.getCreateFabricMethod(),
            FabricServiceGrpc.getGetFabricMethod(),
            FabricServiceGrpc.getImportFabricMethod(),
            FabricServiceGrpc.getGetFabricMetricsMethod());
    var service =
        kit.rpcs(descriptor)
            .change(FabricServiceGrpc.getCreateFabricMethod(), this::create)
            .query(
                FabricServiceGrpc.getGetFabricMethod(),
                request -> {
                  if (request.getName().equals("bug")) {
                    throw new IllegalStateException("a secret");
                  }
                  throw ApiException.notFound("GONE", request.getName() + " is gone.")
                      .withErrno("ENOENT");
                })
            .upload(
                FabricServiceGrpc.getImportFabricMethod(),
                MIB,
                (request, _) ->
                    Fabric.newBuilder()
                        .setName(request.getId() + request.getFile().getData().toStringUtf8())
                        .build())
            .download(
                FabricServiceGrpc.getGetFabricMetricsMethod(),
                (_, answer) -> {
                  try {
                    OutputStream out = answer.open("text/plain");
                    while (mibWritten.get() < 8) {
                      out.write(new byte[MIB]);
                      mibWritten.incrementAndGet();
                    }
                  } finally {
                    downloadEnded.set(true);
                  }
                })
            .build();
    server = Channels.serveInProcess(TARGET, List.of(service));
    channels = new Channels(Token.NONE);
  }

  @AfterEach
  void stop() {
    channels.close();
    server.shutdownNow();
    kit.close();
  }

  @Test
  void aReadCannotBeBoundSoThatItStoresAnswers() {
    Rpcs rpcs = kit.rpcs(FabricServiceGrpc.getServiceDescriptor());
    var read = FabricServiceGrpc.getGetFabricMethod();

    assertThat(catchThrowable(() -> rpcs.action(read, _ -> Fabric.getDefaultInstance())))
        .hasMessageContaining("GetFabric is a read");
  }

  private Fabric create(CreateFabricRequest request, Change<Fabric> change) {
    int effect = effects.incrementAndGet();
    if (request.getId().equals("refused-at-first") && effect == 1) {
      throw ApiException.failedPrecondition("NOT_YET", "Not yet.");
    }
    Fabric answer = Fabric.newBuilder().setEpoch(effect).build();
    change.commit(answer, List.of());
    return answer;
  }

  private Fabric create(String id, String key) {
    var headers = new Metadata();
    headers.put(IdempotencyKeys.HEADER, key);
    return stub()
        .withInterceptors(MetadataUtils.newAttachHeadersInterceptor(headers))
        .createFabric(
            CreateFabricRequest.newBuilder()
                .setId(id)
                .setFatTree(FatTree.getDefaultInstance())
                .build());
  }

  private FabricServiceGrpc.FabricServiceBlockingStub stub() {
    return FabricServiceGrpc.newBlockingStub(channels.to(TARGET));
  }

  private static ApiException refusal(ThrowingCallable call) {
    return ApiException.from(catchThrowable(call));
  }

  @Test
  void racingRepeatsHaveOneEffectAndOneAnswerAlsoAfterARestart() throws Exception {
    try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
      Callable<Fabric> call = () -> create("a", "key");
      for (Future<Fabric> answer :
          threads.invokeAll(Stream.generate(() -> call).limit(20).toList())) {
        assertThat(answer.get().getEpoch()).isEqualTo(1);
      }
    }
    stop();
    start();

    assertThat(create("a", "key").getEpoch()).isEqualTo(1);
    assertThat(effects).hasValue(1);
    assertThat(create("a", "another key").getEpoch()).isEqualTo(2);
  }

  @Test
  void aKeyIsRefusedOnAnotherRequestUntilItsDayIsOver() {
    create("a", "key");
    assertThat(refusal(() -> create("b", "key")).reason()).isEqualTo("IDEMPOTENCY_KEY_REUSED");
    assertThat(effects).hasValue(1);

    TestDatabase.query(
        url, "update sample.idempotency_keys set create_time = now() - '25h'::interval");
    assertThat(create("b", "key").getEpoch()).isEqualTo(2);
  }

  @Test
  void onlyExpiredKeysAreDeleted() {
    create("a", "old");
    TestDatabase.query(
        url, "update sample.idempotency_keys set create_time = now() - '25h'::interval");
    create("a", "new");

    new IdempotencyKeys(kit.database(), kit.journal()).deleteExpired();

    assertThat(TestDatabase.query(url, "select key from sample.idempotency_keys"))
        .containsExactly("new");
  }

  @Test
  void aRefusalDoesNotUseUpItsKey() {
    assertThat(refusal(() -> create("refused-at-first", "key")).reason()).isEqualTo("NOT_YET");
    assertThat(create("refused-at-first", "key").getEpoch()).isEqualTo(2);
  }

  @Test
  void aTryWhoseCallerHasGoneIsNotStarted() {
    var keys = new IdempotencyKeys(kit.database(), kit.journal());
    var request = CreateFabricRequest.getDefaultInstance();
    Runnable call =
        () -> keys.run("key", FabricServiceGrpc.getCreateFabricMethod(), request, this::create);
    var gone = Context.current().withCancellation();
    gone.close();

    assertThat(refusal(() -> gone.run(call)).code()).isEqualTo(Code.CANCELLED);
    assertThat(effects).hasValue(0);
    call.run();
    assertThat(effects).hasValue(1);
  }

  @Test
  void validationNamesFieldsAsJsonDoes() {
    ApiException error =
        refusal(
            () ->
                stub()
                    .createFabric(CreateFabricRequest.newBuilder().setLinkLayerValue(99).build()));

    assertThat(error.code()).isEqualTo(Code.INVALID_ARGUMENT);
    assertThat(error.getMessage()).contains("linkLayer: ", "fatTree").doesNotContain("generator");
    assertThat(effects).hasValue(0);
  }

  @Test
  void anErrorKeepsItsDetailsAndItsEndHoweverLongItsText() {
    String name = "💥".repeat(5_000);
    ApiException error =
        refusal(() -> stub().getFabric(GetFabricRequest.newBuilder().setName(name).build()));

    assertThat(error.code()).isEqualTo(Code.NOT_FOUND);
    assertThat(error.reason()).isEqualTo("GONE");
    assertThat(error.metadata("errno")).isEqualTo("ENOENT");
    assertThat(error.getMessage()).endsWith("💥 is gone.").hasSizeLessThan(1_300);
  }

  @Test
  void aBugTellsTheCallerNothingOfItself() {
    ApiException error =
        refusal(() -> stub().getFabric(GetFabricRequest.newBuilder().setName("bug").build()));

    assertThat(error.code()).isEqualTo(Code.INTERNAL);
    assertThat(error.getMessage()).doesNotContain("secret");
    assertThat(kit.meters().get("weft.rpc").tag("code", "INTERNAL").timer().count()).isEqualTo(1);
  }

  @Test
  void anUploadIsJoinedUpToItsLimit() throws Exception {
    assertThat(upload("one ", "two ", "three").getName()).isEqualTo("id:one two three");
    assertThat(refusal(() -> upload("x".repeat(MIB), "x")).getMessage()).contains("1 MiB");
    assertThat(refusal(this::upload).reason()).isEqualTo("EMPTY_UPLOAD");
  }

  private Fabric upload(String... pieces) throws Exception {
    var call = FabricServiceGrpc.newBlockingV2Stub(channels.to(TARGET)).importFabric();
    for (int i = 0; i < pieces.length; i++) {
      call.write(
          ImportFabricRequest.newBuilder()
              .setId(i == 0 ? "id:" : "")
              .setFile(HttpBody.newBuilder().setData(ByteString.copyFromUtf8(pieces[i])))
              .build());
    }
    call.halfClose();
    return call.read();
  }

  @Test
  void aDownloadArrivesWholeWithItsTypeFirst() {
    var chunks = stub().getFabricMetrics(GetFabricMetricsRequest.newBuilder().setName("f").build());

    assertThat(chunks.next().getContentType()).isEqualTo("text/plain");
    assertThat(Iterators.size(chunks)).isEqualTo(8 * 16 - 1);
  }

  @Test
  void aDownloadWaitsForItsReaderAndEndsWhenThatGoes() {
    try (var context = Context.current().withCancellation()) {
      context.run(
          () ->
              stub()
                  .getFabricMetrics(GetFabricMetricsRequest.newBuilder().setName("f").build())
                  .next());
    }

    await().untilTrue(downloadEnded);
    assertThat(mibWritten).hasValue(0);
  }
}
