package dev.weft.fabric.madsocket;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** What one MAD socket has done since it was opened. */
final class MadMeters implements AutoCloseable {
  private final MeterRegistry registry;
  private final Tags tags;
  private final List<Meter> registered = new ArrayList<>();

  final AtomicInteger clients = new AtomicInteger();
  final Counter answered;
  final Counter timedOut;
  final Counter failed;
  final Counter refused;
  final Counter malformed;
  final Counter undelivered;

  MadMeters(MeterRegistry registry, String endpoint) {
    this.registry = registry;
    tags = Tags.of("endpoint", endpoint);
    registered.add(
        Gauge.builder("weft.mad.clients", clients::get)
            .description("Programs connected to a MAD socket")
            .tags(tags)
            .register(registry));
    answered = datagrams("answered");
    timedOut = datagrams("timed_out");
    failed = datagrams("failed");
    refused = datagrams("refused");
    malformed = datagrams("malformed");
    undelivered = datagrams("undelivered");
  }

  @Override
  public void close() {
    registered.forEach(registry::remove);
  }

  private Counter datagrams(String outcome) {
    Counter counter =
        Counter.builder("weft.mad.datagrams")
            .description("Datagrams at a MAD socket, by what became of them")
            .tags(tags.and("outcome", outcome))
            .register(registry);
    registered.add(counter);
    return counter;
  }
}
