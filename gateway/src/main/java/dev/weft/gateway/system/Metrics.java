package dev.weft.gateway.system;

import com.google.protobuf.ByteString;
import dev.weft.api.internal.v1.ScrapeRequest;
import dev.weft.api.internal.v1.TelemetryServiceGrpc.TelemetryServiceBlockingStub;
import dev.weft.api.internal.v1.WorkerEntry;
import dev.weft.gateway.routing.Backend;
import dev.weft.gateway.routing.Router;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.Waits;
import dev.weft.kit.resource.Names;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/** Gathers every process's meters. One that is down or slow shows only as not up. */
final class Metrics {
  private static final String UP =
      """
      # HELP weft_service_up Whether the service answered this scrape
      # TYPE weft_service_up gauge
      weft_service_up\s""";

  private final Router router;
  private final DirectoryCache directory;
  private final PrometheusMeterRegistry own;

  Metrics(Router router, DirectoryCache directory, PrometheusMeterRegistry own) {
    this.router = router;
    this.directory = directory;
    this.own = own;
  }

  String scrape() {
    Map<Map<String, String>, CompletableFuture<Optional<String>>> texts = new LinkedHashMap<>();
    texts.put(Map.of("service", "fabric"), ask(router.fabric()));
    texts.put(Map.of("service", "cm"), ask(router.cm()));
    for (WorkerEntry worker : directory.workers()) {
      String id = Names.idIn("workers", worker.getName());
      texts.put(
          new TreeMap<>(Map.of("service", "device", "worker", id)),
          worker.getLive()
              ? ask(router.worker(worker))
              : CompletableFuture.completedFuture(Optional.empty()));
    }
    texts.put(
        Map.of("service", "gateway"), CompletableFuture.completedFuture(Optional.of(own.scrape())));

    var merged = new Exposition();
    texts.forEach(
        (labels, asked) -> {
          Optional<String> text = Waits.get(asked);
          merged.add(text.orElse(""), labels);
          merged.add(UP + (text.isPresent() ? 1 : 0), labels);
        });
    return merged.text();
  }

  private static CompletableFuture<Optional<String>> ask(Backend service) {
    return Telemetry.ask(service, Metrics::read).handle((text, _) -> Optional.ofNullable(text));
  }

  private static String read(TelemetryServiceBlockingStub service) {
    List<ByteString> chunks = new ArrayList<>();
    service
        .scrape(ScrapeRequest.getDefaultInstance())
        .forEachRemaining(chunk -> chunks.add(chunk.getData()));
    return ByteString.copyFrom(chunks).toStringUtf8();
  }
}
