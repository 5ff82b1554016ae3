package dev.weft.fabric.registry;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** One fabric's totals, by model. Used while holding the ledger; they go with the fabric. */
public final class FabricMeters {
  private final MeterRegistry registry;
  private final Tags tags;
  private final List<Meter> registered = new ArrayList<>();
  private final Map<String, ModelTotals> byModel = new HashMap<>();

  /** The adapters of one model, and what they have sent since this process started. */
  public record ModelTotals(AtomicInteger adapters, Counter packets, Counter bytes) {}

  FabricMeters(MeterRegistry registry, String fabricId) {
    this.registry = registry;
    tags = Tags.of("fabric", fabricId);
  }

  public ModelTotals of(String modelId) {
    return byModel.computeIfAbsent(modelId, _ -> register(tags.and("model", modelId)));
  }

  void register(Supplier<Epoch> epoch) {
    gauge(
        "nodes",
        "Switches, CAs and routers",
        tags,
        () -> epoch.get().topology().nodes().existing());
    gauge("links", "Cables", tags, () -> epoch.get().topology().linkCount());
    gauge("epoch", "The committed epoch", tags, () -> epoch.get().number());
  }

  void remove() {
    registered.forEach(registry::remove);
  }

  private ModelTotals register(Tags labels) {
    var adapters = new AtomicInteger();
    gauge("adapters", "Attached adapters", labels, () -> adapters);
    return new ModelTotals(
        adapters,
        counter("sent.packets", "Packets that adapters sent into the fabric", labels),
        counter("sent.bytes", "Bytes that adapters sent into the fabric, with headers", labels));
  }

  private void gauge(String name, String help, Tags labels, Supplier<Number> value) {
    registered.add(
        Gauge.builder("weft.fabric." + name, value)
            .description(help)
            .tags(labels)
            .register(registry));
  }

  private Counter counter(String name, String help, Tags labels) {
    Counter counter =
        Counter.builder("weft.fabric." + name).description(help).tags(labels).register(registry);
    registered.add(counter);
    return counter;
  }
}
