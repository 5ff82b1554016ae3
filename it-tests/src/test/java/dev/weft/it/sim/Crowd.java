package dev.weft.it.sim;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.CreateConnectionRequest;
import dev.weft.api.v1.CreateListenerRequest;
import dev.weft.api.v1.Qp;
import dev.weft.cm.connection.ConnectionRecord;
import java.util.List;

/** Connections that carry no data. They come and go around the others, and churn the TID tables. */
final class Crowd {
  static final int FIRST_PORT = 100;

  private final Scenario scenario;
  private final Clock clock;
  private final Manager manager;
  private final List<Host> hosts;

  Crowd(Scenario scenario, Clock clock, Manager manager, List<Host> hosts) {
    this.scenario = scenario;
    this.clock = clock;
    this.manager = manager;
    this.hosts = hosts;
  }

  /**
   * Each adapter accepts on the first port, resolves UD services on the second, and has no third.
   */
  void gather() {
    for (Host host : hosts) {
      var listener = CreateListenerRequest.newBuilder().setAutoAccept(true);
      var _ =
          manager
              .call()
              .listen(host.entry, listener.setId(host.id + "-rc").setPort(FIRST_PORT).build());
      if (!scenario.isIwarp()) {
        listener
            .setId(host.id + "-ud")
            .setPort(FIRST_PORT + 1)
            .getIbBuilder()
            .setQpType(Qp.Type.UD);
        var _ = manager.call().listen(host.entry, listener.build());
      }
    }
    for (int i = scenario.random.nextInt(2, 12); i > 0; i--) {
      clock.within(scenario.spanNanos + 10 * Clock.MILLI, this::connect);
      clock.within(scenario.spanNanos + 20 * Clock.MILLI, this::disturb);
    }
  }

  private void connect() {
    int from = scenario.random.nextInt(2);
    AdapterEntry adapter = hosts.get(from).entry;
    var request =
        CreateConnectionRequest.newBuilder().setPort(FIRST_PORT + scenario.oneOf(0, 0, 0, 1, 2));
    if (!scenario.isIwarp() && request.getPort() == FIRST_PORT + 1) {
      request.getIbBuilder().setQpType(Qp.Type.UD);
    }
    if (manager.reaches(adapter)) {
      manager.call().connect(adapter, hosts.get(1 - from).entry.getIpAddress(), request.build());
      if (scenario.oneIn(2)) {
        clock.within(scenario.oneOf(100 * Clock.MICRO, 10 * Clock.MILLI), this::disturb);
      }
    }
  }

  private void disturb() {
    List<ConnectionRecord> records =
        manager.records().stream()
            .filter(record -> Caller.listenerPort(record) >= FIRST_PORT)
            .toList();
    if (!records.isEmpty()) {
      ConnectionRecord record = records.get(scenario.random.nextInt(records.size()));
      if (record.isOver()) {
        var _ = manager.call().delete(record);
      } else {
        manager.end(record, scenario.oneIn(2));
      }
    }
  }
}
