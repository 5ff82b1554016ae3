package dev.weft.cli.host;

import dev.weft.kit.limit.Share;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import org.jspecify.annotations.Nullable;

/** The JVM's own meters, in one registry at a time: each term of a lease has a new one. */
final class ProcessMeters implements AutoCloseable {
  private @Nullable JvmGcMetrics collections;

  synchronized void moveTo(MeterRegistry meters) {
    close();
    new JvmMemoryMetrics().bindTo(meters);
    new FileDescriptorMetrics().bindTo(meters);
    new UptimeMetrics().bindTo(meters);
    Share.meter(meters);
    collections = new JvmGcMetrics();
    collections.bindTo(meters);
  }

  @Override
  public synchronized void close() {
    if (collections != null) {
      collections.close();
      collections = null;
    }
  }
}
