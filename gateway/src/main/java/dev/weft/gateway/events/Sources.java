package dev.weft.gateway.events;

import dev.weft.api.internal.v1.ReadEventsRequest;
import dev.weft.api.internal.v1.ReadEventsResponse;
import dev.weft.api.internal.v1.TelemetryServiceGrpc;
import dev.weft.api.internal.v1.WorkerEntry;
import dev.weft.gateway.routing.Backend;
import dev.weft.gateway.routing.Router;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.rpc.Channels;
import io.grpc.Context;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The processes that have an event log. Their number changes as workers join. */
final class Sources {
  static final String FABRIC = "fabric";

  private static final String CM = "cm";
  private static final Duration ANSWER_LIMIT = Duration.ofSeconds(5);

  private final Router router;
  private final DirectoryCache directory;

  /** What one read of a source gave. If it failed, the answer is empty. */
  record Batch(String source, ReadEventsResponse answer, @Nullable ApiException failure) {}

  Sources(Router router, DirectoryCache directory) {
    this.router = router;
    this.directory = directory;
  }

  List<String> names() {
    List<String> names = new ArrayList<>(List.of(FABRIC, CM));
    directory.workers().stream().map(WorkerEntry::getName).sorted().forEach(names::add);
    return names;
  }

  /** Waits briefly until {@link #names} has every worker, and throws UNAVAILABLE if it may not. */
  void awaitNames() {
    directory.awaitCurrent();
  }

  /** Reads in the background, until the current call ends. The future never fails. */
  CompletableFuture<Batch> read(String source, ReadEventsRequest request) {
    return CompletableFuture.supplyAsync(
            () ->
                TelemetryServiceGrpc.newBlockingStub(backend(source))
                    .withDeadlineAfter(ANSWER_LIMIT.plusSeconds(request.getWait().getSeconds()))
                    .readEvents(request),
            Context.current().fixedContextExecutor(Channels.VIRTUAL_THREADS))
        .handle(
            (answer, failure) ->
                failure == null
                    ? new Batch(source, answer, null)
                    : new Batch(
                        source,
                        ReadEventsResponse.getDefaultInstance(),
                        ApiException.from(failure)));
  }

  /** Reads every source at once. */
  List<Batch> readAll(Function<String, ReadEventsRequest> request) {
    var reads = names().stream().map(source -> read(source, request.apply(source))).toList();
    return reads.stream().map(Waits::get).toList();
  }

  private Backend backend(String source) {
    return switch (source) {
      case FABRIC -> router.fabric();
      case CM -> router.cm();
      default -> {
        WorkerEntry worker = directory.worker(source);
        if (worker == null || !worker.getLive()) {
          throw ApiException.unavailable("WORKER_ABSENT", source + " is not running.");
        }
        yield router.worker(worker);
      }
    };
  }
}
