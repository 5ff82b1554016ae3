package dev.weft.it.sim;

import dev.weft.api.v1.Connection;
import dev.weft.api.v1.CreateConnectionRequest;
import dev.weft.api.v1.CreateListenerRequest;
import dev.weft.api.v1.Qp;
import dev.weft.cm.connection.ConnectionRecord;
import java.util.ArrayList;
import java.util.List;

/** Connections that carry no data. They come and go around the others, and churn the TID tables. */
final class Crowd {
  static final int FIRST_PORT = 100;

  private final Scenario scenario;
  private final Clock clock;
  private final Manager manager;
  private final List<Host> hosts;
  private final List<ConnectionRecord> untouched = new ArrayList<>();

  Crowd(Scenario scenario, Clock clock, Manager manager, List<Host> hosts) {
    this.scenario = scenario;
    this.clock = clock;
    this.manager = manager;
    this.hosts = hosts;
  }

  /**
   * Each adapter accepts on the first port, resolves UD services on the second, and has no third.
   */
  void listen() {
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
  }

  void start() {
    for (int i = scenario.random.nextInt(2, 12); i > 0; i--) {
      clock.within(scenario.spanNanos + 10 * Clock.MILLI, this::connect);
      clock.within(scenario.spanNanos + 20 * Clock.MILLI, this::disturb);
    }
  }

  /** Holds that each connect that was left alone has ended as its port says. */
  void checkOutcomes() {
    for (ConnectionRecord record : untouched) {
      int port = Caller.listenerPort(record);
      Connection.State due =
          port == FIRST_PORT
              ? Connection.State.ESTABLISHED
              : port == FIRST_PORT + 1 && !scenario.isIwarp()
                  ? Connection.State.RESOLVED
                  : Connection.State.REJECTED;
      Broken.unless(record.state() == due, "%s is %s, not %s", record.name(), record.state(), due);
    }
  }

  private void connect() {
    int from = scenario.random.nextInt(2);

    var request =
        CreateConnectionRequest.newBuilder().setPort(FIRST_PORT + scenario.oneOf(0, 0, 0, 1, 2));
    if (!scenario.isIwarp() && request.getPort() == FIRST_PORT + 1) {
      request.getIbBuilder().setQpType(Qp.Type.UD);
    }
    manager.connect(hosts.get(from), hosts.get(1 - from), request).ifPresent(untouched::add);
    if (scenario.oneIn(2)) {
      clock.within(scenario.oneOf(100 * Clock.MICRO, 10 * Clock.MILLI), this::disturb);
    }
  }

  private void disturb() {
    List<ConnectionRecord> records =
        manager.records().stream()
            .filter(record -> Caller.listenerPort(record) >= FIRST_PORT)
            .toList();
    if (!records.isEmpty()) {
      ConnectionRecord record = records.get(scenario.random.nextInt(records.size()));
      untouched.remove(record);
      untouched.remove(record.peer());
      if (record.isOver()) {
        var _ = manager.call().delete(record);
      } else {
        manager.end(record, scenario.oneIn(2));
      }
    }
  }
}
