package dev.weft.device.meters;

import dev.weft.api.v1.Completion;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;

/** The totals of a worker's adapters of one model. Any loop may add to them. */
public final class ModelMeters {
  private final AtomicLong qps = new AtomicLong();
  private final AtomicLong registeredBytes = new AtomicLong();
  private final MeterRegistry registry;
  private final String model;
  private final Counter packets;
  private final Counter bytes;
  private final Map<Completion.Status, Counter> completions =
      new EnumMap<>(Completion.Status.class);
  private final Map<Drop, Counter> drops = new EnumMap<>(Drop.class);

  public ModelMeters(MeterRegistry registry, String model) {
    this.registry = registry;
    this.model = model;
    Gauge.builder("weft.device.qps", qps, AtomicLong::get)
        .description("Queue pairs")
        .tag("model", model)
        .register(registry);
    Gauge.builder("weft.device.registered.bytes", registeredBytes, AtomicLong::get)
        .description("Bytes in memory regions")
        .tag("model", model)
        .register(registry);
    packets = counter("sent.packets", "Packets sent", model).register(registry);
    bytes = counter("sent.bytes", "Bytes sent, headers included", model).register(registry);
    for (Completion.Status status : Completion.Status.values()) {
      if (status != Completion.Status.UNRECOGNIZED && status.getNumber() != 0) {
        completions.put(
            status,
            counter("completions", "Work requests finished, signalled or not", model)
                .tag("status", status.name())
                .register(registry));
      }
    }
    for (Drop cause : Drop.values()) {
      drops.put(
          cause,
          counter("drops", "Packets thrown away", model)
              .tag("cause", cause.name())
              .register(registry));
    }
  }

  /** Returns a counter that only this model has. Its adapters share it. */
  public Counter own(String name, String description) {
    return counter(name, description, model).register(registry);
  }

  public void addQps(int count) {
    qps.addAndGet(count);
  }

  public void addRegisteredBytes(long count) {
    registeredBytes.addAndGet(count);
  }

  public void sent(int packetCount, long octets) {
    packets.increment(packetCount);
    bytes.increment((double) octets);
  }

  public void completed(Completion.Status status) {
    Objects.requireNonNull(completions.get(status)).increment();
  }

  public void dropped(Drop cause) {
    dropped(cause, 1);
  }

  public void dropped(Drop cause, int packetCount) {
    Objects.requireNonNull(drops.get(cause)).increment(packetCount);
  }

  private static Counter.Builder counter(String name, String description, String model) {
    return Counter.builder("weft.device." + name).description(description).tag("model", model);
  }
}
