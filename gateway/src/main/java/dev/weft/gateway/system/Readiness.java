package dev.weft.gateway.system;

import dev.weft.api.internal.v1.CheckReadyRequest;
import dev.weft.api.internal.v1.WorkerEntry;
import dev.weft.gateway.routing.Backend;
import dev.weft.gateway.routing.Router;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Says whether every service can take calls. It asks them each time, so it is never stale. */
public final class Readiness {
  private final Router router;
  private final DirectoryCache directory;

  public Readiness(Router router, DirectoryCache directory) {
    this.router = router;
    this.directory = directory;
  }

  /**
   * Throws UNAVAILABLE, naming who is not ready. One worker is enough, because new adapters go to
   * it.
   *
   * @return a warning for each other worker that is not ready, or is absent and has adapters
   */
  public List<String> check() {
    List<String> complaints = complaints(List.of(router.fabric(), router.cm()));
    if (!complaints.isEmpty()) {
      throw notReady(complaints);
    }
    directory.awaitCurrent();
    Collection<WorkerEntry> known = directory.workers();
    List<Backend> workers =
        known.stream().filter(WorkerEntry::getLive).map(router::worker).toList();
    if (workers.isEmpty()) {
      throw notReady(List.of("No worker is running. Start a device service."));
    }
    List<String> warnings = new ArrayList<>(complaints(workers));
    if (warnings.size() == workers.size()) {
      throw notReady(warnings);
    }
    for (WorkerEntry worker : known) {
      if (!worker.getLive() && hasAdapters(worker)) {
        warnings.add(worker.getName() + " is out of reach, so its adapters are unavailable.");
      }
    }
    return warnings;
  }

  private boolean hasAdapters(WorkerEntry worker) {
    return directory.adapters().stream()
        .anyMatch(each -> each.getWorker().equals(worker.getName()));
  }

  private static ApiException notReady(List<String> complaints) {
    return ApiException.unavailable("NOT_READY", String.join(" ", complaints));
  }

  private static List<String> complaints(List<Backend> services) {
    List<CompletableFuture<String>> asked = services.stream().map(Readiness::complaint).toList();
    return asked.stream().map(Waits::get).filter(complaint -> !complaint.isEmpty()).toList();
  }

  private static CompletableFuture<String> complaint(Backend service) {
    return Telemetry.ask(service, stub -> stub.checkReady(CheckReadyRequest.getDefaultInstance()))
        .handle((_, failure) -> failure == null ? "" : ApiException.from(failure).getMessage());
  }
}
