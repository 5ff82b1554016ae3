package dev.weft.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import dev.weft.api.v1.FabricServiceGrpc;
import dev.weft.api.v1.GetFabricMetricsRequest;
import dev.weft.api.v1.ImportFabricRequest;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Token;
import io.grpc.Metadata;
import io.grpc.Status;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass(name = "in process: {0}")
@ValueSource(booleans = {false, true})
class StreamingTest {
  private static final String DOWNLOAD = "/v1/fabrics/lab/metrics";
  private static final String UPLOAD = "/v1/fabrics:import?id=dgx";
  private static final ByteString CHUNK = noise(64 << 10);
  // 64 MiB: several times what the sockets and windows on the way can hold.
  private static final int MANY = 1_024;

  @RegisterExtension final Rig rig;
  private final AtomicInteger sent = new AtomicInteger();

  StreamingTest(boolean inProcess) {
    rig = inProcess ? new Rig(Token.NONE, StandIn::startInProcess) : new Rig();
  }

  @Test
  void anUploadArrivesWholeInChunks() throws Exception {
    for (int size : new int[] {0, 64 << 10, 1_000_003}) {
      ByteString file = noise(size);
      rig.send(rig.request(UPLOAD).POST(BodyPublishers.ofByteArray(file.toByteArray())));

      var pieces =
          rig.fabric.calls.getLast().requests().stream()
              .map(ImportFabricRequest.class::cast)
              .toList();
      assertThat(pieces).hasSizeGreaterThan(size >> 16);
      assertThat(pieces.getFirst().getId()).isEqualTo("dgx");
      var data = pieces.stream().map(piece -> piece.getFile().getData()).toList();
      assertThat(ByteString.copyFrom(data).toByteArray()).isEqualTo(file.toByteArray());
    }
  }

  @Test
  void anUploadThatBreaksOffIsCancelledAndNeverCompleted() throws Exception {
    rig.fabric.onRequest = _ -> sent.incrementAndGet();
    String head =
        "POST " + UPLOAD + " HTTP/1.1\r\nHost: localhost\r\nContent-Length: 200000\r\n\r\n";
    try (var _ = rig.open(head + "x".repeat(100_000))) {
      await().until(() -> rig.fabric.calls.size() == 1);
    }
    await().until(rig.fabric.calls.getFirst().context()::isCancelled);
    assertThat(sent).hasValue(0);
  }

  @Test
  void aRefusalInTheMiddleOfAnUploadReachesTheClient() throws Exception {
    rig.fabric.onStart =
        call -> call.refuse(ApiException.invalidArgument("UPLOAD_TOO_LARGE", "No."));
    rig.send(rig.request(UPLOAD).POST(BodyPublishers.ofByteArray(new byte[20 << 20])))
        .refusal(400, "UPLOAD_TOO_LARGE");
  }

  @Test
  void aDownloadIsGzippedOnlyForClientsThatAcceptIt() throws Exception {
    rig.fabric.onRequest = sending(3, StreamingTest::finish);
    byte[] whole = CHUNK.concat(CHUNK).concat(CHUNK).toByteArray();
    assertThat(new GZIPInputStream(download("deflate, gzip;q=0.5"))).hasBinaryContent(whole);
    assertThat(download("gzip;q=0")).hasBinaryContent(whole);
  }

  @Test
  void aDownloadThatFailsNeverLooksComplete() throws Exception {
    Consumer<StandIn.Call> fail = call -> call.refuse(ApiException.unavailable("LOST", "Lost."));
    for (String encoding : new String[] {"gzip", "identity"}) {
      rig.fabric.onRequest = sending(128, fail); // More than is held back to be deflated.
      assertThatThrownBy(() -> download(encoding).readAllBytes()).isInstanceOf(IOException.class);

      rig.fabric.onRequest =
          call -> {
            call.grpc().sendMessage(StandIn.chunk(CHUNK.substring(0, 10)));
            fail.accept(call);
          };
      rig.send(rig.request(DOWNLOAD).header("Accept-Encoding", encoding)).refusal(503, "LOST");
    }
  }

  @Test
  void aSlowRestReaderHoldsTheServiceBack() throws Exception {
    rig.fabric.onRequest = sending(MANY, StreamingTest::finish);
    InputStream body = download("identity");
    awaitStall();
    assertThat(body.transferTo(OutputStream.nullOutputStream()))
        .isEqualTo((long) MANY * CHUNK.size());
  }

  @Test
  void aSlowGrpcReaderHoldsTheServiceBack() {
    rig.fabric.onRequest = sending(MANY, StreamingTest::finish);
    var chunks =
        FabricServiceGrpc.newBlockingStub(rig.channel())
            .getFabricMetrics(GetFabricMetricsRequest.getDefaultInstance());
    awaitStall();
    assertThat(chunks).toIterable().hasSize(MANY);
  }

  @Test
  void aSlowServiceHoldsARestUploaderBack() throws Exception {
    Iterable<byte[]> file =
        () ->
            Stream.generate(sent::incrementAndGet)
                .map(_ -> CHUNK.toByteArray())
                .limit(MANY)
                .iterator();
    assertHeldBack(() -> rig.send(rig.request(UPLOAD).POST(BodyPublishers.ofByteArrays(file))));
  }

  @Test
  void aSlowServiceHoldsAGrpcUploaderBack() throws Exception {
    assertHeldBack(
        () -> {
          var call = FabricServiceGrpc.newBlockingV2Stub(rig.channel()).importFabric();
          while (sent.getAndIncrement() < MANY) {
            call.write(ImportFabricRequest.newBuilder().setFile(StandIn.chunk(CHUNK)).build());
          }
          call.halfClose();
          return call.read();
        });
  }

  private void assertHeldBack(Callable<?> uploader) throws Exception {
    rig.fabric.onStart = _ -> {};
    var upload = new FutureTask<>(uploader);
    Thread.startVirtualThread(upload);
    await().until(() -> rig.fabric.calls.size() == 1);
    awaitStall();
    rig.fabric.calls.getFirst().grpc().request(Integer.MAX_VALUE);
    upload.get();
    assertThat(rig.fabric.calls.getFirst().requests().size()).isBetween(MANY, MANY + 1);
  }

  private void awaitStall() {
    var before = new AtomicInteger();
    await()
        .pollInterval(Duration.ofMillis(300))
        .atMost(Duration.ofMinutes(1))
        .until(() -> sent.get() > 0 && before.getAndSet(sent.get()) == sent.get());
    assertThat(sent.get()).isLessThan(MANY / 2);
  }

  private InputStream download(String encoding) throws Exception {
    var request = rig.request(DOWNLOAD).header("Accept-Encoding", encoding).build();
    return rig.http.send(request, BodyHandlers.ofInputStream()).body();
  }

  private Consumer<StandIn.Call> sending(int chunks, Consumer<StandIn.Call> ending) {
    return call -> {
      for (int i = 0; i < chunks; i++) {
        while (!call.grpc().isReady() && !call.context().isCancelled()) {
          LockSupport.parkNanos(200_000);
        }
        call.grpc().sendMessage(StandIn.chunk(CHUNK));
        sent.incrementAndGet();
      }
      ending.accept(call);
    };
  }

  private static void finish(StandIn.Call call) {
    call.grpc().close(Status.OK, new Metadata());
  }

  private static ByteString noise(int size) {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return ByteString.copyFrom(bytes);
  }
}
