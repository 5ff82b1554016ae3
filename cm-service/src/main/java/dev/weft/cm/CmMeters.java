package dev.weft.cm;

import dev.weft.cm.manager.ConnectionManager;
import dev.weft.cm.tid.Demultiplexer.Result;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** The service's own series. The loop writes them, and any thread may read them. */
final class CmMeters {
  private final MeterRegistry registry;
  private final Map<Result, Counter> received = new EnumMap<>(Result.class);
  private final Counter sent;
  private final Meter.MeterProvider<Counter> ended;
  private final AtomicInteger listeners;
  private final AtomicInteger live;
  private final AtomicInteger closed;

  CmMeters(MeterRegistry registry) {
    this.registry = registry;
    for (Result result : Result.values()) {
      received(result, 0);
    }
    sent =
        Counter.builder("weft.cm.messages.sent")
            .description("Messages to adapters")
            .register(registry);
    ended =
        Counter.builder("weft.cm.connections.ended")
            .description("Connection ends that are over, by reason")
            .withRegistry(registry);
    listeners = gauge("weft.cm.listeners", "Listeners");
    live = gauge("weft.cm.connections.live", "Connection ends that are not over");
    closed = gauge("weft.cm.connections.closed", "Records kept of connection ends that are over");
  }

  void received(Result result) {
    received(result, 1);
  }

  void sent(int messages) {
    sent.increment(messages);
  }

  void ended(String reason) {
    ended.withTag("reason", reason).increment();
  }

  void sample(ConnectionManager manager) {
    int over = manager.registry().closedCount();
    listeners.set(manager.listeners().index().all().size());
    live.set(manager.registry().records().all().size() - over);
    closed.set(over);
  }

  private void received(Result result, int messages) {
    received.computeIfAbsent(result, this::receivedCounter).increment(messages);
  }

  private Counter receivedCounter(Result result) {
    return Counter.builder("weft.cm.messages.received")
        .description("Messages from adapters, by what the demultiplexer did with them")
        .tag("result", result.name().toLowerCase(Locale.ROOT))
        .register(registry);
  }

  private AtomicInteger gauge(String name, String description) {
    var value = new AtomicInteger();
    Gauge.builder(name, value::get).description(description).register(registry);
    return value;
  }
}
