package dev.weft.gateway.system;

import dev.weft.api.internal.v1.CheckReadyRequest;
import dev.weft.api.internal.v1.WorkerEntry;
import dev.weft.gateway.routing.Backend;
import dev.weft.gateway.routing.Router;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** Says whether every service can take calls. It asks them each time, so it is never stale. */
public final class Readiness {
  private final Router router;
  private final DirectoryCache directory;

  public Readiness(Router router, DirectoryCache directory) {
    this.router = router;
    this.directory = directory;
  }

  /** Throws UNAVAILABLE, naming who is not ready. */
  public void check() {
    checkAll(List.of(router.fabric(), router.cm()));
    directory.awaitCurrent();
    List<Backend> workers =
        directory.workers().stream().filter(WorkerEntry::getLive).map(router::worker).toList();
    if (workers.isEmpty()) {
      throw ApiException.unavailable("NOT_READY", "No worker is running. Start a device service.");
    }
    checkAll(workers);
  }

  private static void checkAll(List<Backend> services) {
    List<CompletableFuture<String>> asked = services.stream().map(Readiness::complaint).toList();
    String complaints =
        asked.stream()
            .map(Waits::get)
            .filter(complaint -> !complaint.isEmpty())
            .collect(Collectors.joining(" "));
    if (!complaints.isEmpty()) {
      throw ApiException.unavailable("NOT_READY", complaints);
    }
  }

  private static CompletableFuture<String> complaint(Backend service) {
    return Telemetry.ask(service, stub -> stub.checkReady(CheckReadyRequest.getDefaultInstance()))
        .handle((_, failure) -> failure == null ? "" : ApiException.from(failure).getMessage());
  }
}
