package dev.weft.device.path;

import dev.weft.api.internal.v1.FabricEntry;
import dev.weft.api.internal.v1.GetPathRequest;
import dev.weft.api.internal.v1.Path;
import dev.weft.api.internal.v1.WorkerServiceGrpc;
import dev.weft.api.v1.Route.Result;
import dev.weft.kit.directory.DirectoryCache;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Asks the fabric service for paths, and knows when an answer has gone stale. */
public final class PathFinder {
  private static final Executor AFTER_A_PAUSE =
      CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS);
  private static final Duration DEADLINE = Duration.ofSeconds(10);

  /** A path, and the state of the directory in which it was asked for. */
  record Found(Path path, long fabricUid, long epoch, long adapterChanges) {}

  private final BiConsumer<GetPathRequest, StreamObserver<Path>> getPath;
  private final DirectoryCache directory;
  private final AtomicLong adapterChanges = new AtomicLong();
  private final Throttles throttles = new Throttles();
  private volatile boolean closed;

  public PathFinder(ManagedChannel fabricService, DirectoryCache directory) {
    this(
        (request, answer) ->
            Thread.startVirtualThread(
                () ->
                    WorkerServiceGrpc.newStub(fabricService)
                        .withDeadlineAfter(DEADLINE)
                        .getPath(request, answer)),
        directory);
  }

  /** Takes its paths from any source that does not block. */
  public PathFinder(
      BiConsumer<GetPathRequest, StreamObserver<Path>> getPath, DirectoryCache directory) {
    this.getPath = getPath;
    this.directory = directory;
  }

  public Throttles throttles() {
    return throttles;
  }

  /** Notes that adapters have come or gone, so that paths may end differently. */
  public void adaptersChanged() {
    adapterChanges.incrementAndGet();
  }

  /** Stops asking again for paths that have not come. */
  public void close() {
    closed = true;
  }

  /** A path to an adapter outlives changes to others, so data flows without the fabric service. */
  boolean holds(Found found) {
    return found.epoch >= epochOf(found.fabricUid)
        && (found.adapterChanges == adapterChanges.get()
            || directory.adapter(found.path.getPeerAdapterUid()) != null);
  }

  /** Asks on another thread until there is an answer. */
  void find(long fabricUid, GetPathRequest request, Consumer<Found> then) {
    long epoch = epochOf(fabricUid);
    long changes = adapterChanges.get();
    var answer =
        new StreamObserver<Path>() {
          @Override
          public void onNext(Path path) {
            then.accept(new Found(path, fabricUid, Math.max(epoch, path.getEpoch()), changes));
          }

          @Override
          public void onError(Throwable failure) {
            switch (Status.fromThrowable(failure).getCode()) {
              case NOT_FOUND, INVALID_ARGUMENT, FAILED_PRECONDITION ->
                  onNext(Path.newBuilder().setResult(Result.NO_ROUTE).build());
              default -> {
                if (!closed) {
                  AFTER_A_PAUSE.execute(() -> find(fabricUid, request, then));
                }
              }
            }
          }

          @Override
          public void onCompleted() {}
        };
    getPath.accept(request, answer);
  }

  private long epochOf(long fabricUid) {
    FabricEntry fabric = directory.fabric(fabricUid);
    return fabric == null ? 0 : fabric.getEpoch();
  }
}
