package dev.weft.cm.manager;

import static java.util.stream.Collectors.groupingBy;

import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.internal.v1.UnbindQp;
import dev.weft.api.internal.v1.WorkerState;
import dev.weft.api.v1.Connection;
import dev.weft.cm.connection.CmClient;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Ending;
import dev.weft.cm.connection.Reason;
import dev.weft.cm.connection.Registry;
import dev.weft.cm.tid.Device;
import java.util.List;
import java.util.Map;

/** Brings what a worker holds and what the records say into agreement, as a stream opens. */
final class Recovery {
  private static final Ending WORKER_RESTARTED =
      Reason.WORKER_RESTARTED.because(
          "The adapter's worker restarted, which ends its connections. Connect again.");
  private static final Ending ENDED_UNSEEN =
      Reason.INTERRUPTED.because(
          "It ended while the connection manager was out of touch with the adapter.");

  private final Registry registry;
  private final Listeners listeners;
  private final Map<Long, List<WorkerState.Listener>> heldListeners;
  private final Map<Long, List<WorkerState.Tid>> heldTids;
  private final Map<Long, List<WorkerState.Qp>> heldQps;

  Recovery(Registry registry, Listeners listeners, WorkerState state) {
    this.registry = registry;
    this.listeners = listeners;
    heldListeners =
        state.getListenersList().stream().collect(groupingBy(WorkerState.Listener::getAdapterUid));
    heldTids = state.getTidsList().stream().collect(groupingBy(WorkerState.Tid::getAdapterUid));
    heldQps = state.getQpsList().stream().collect(groupingBy(WorkerState.Qp::getAdapterUid));
  }

  /** Fills a device's empty tables. */
  void recover(Device device, CmClient client) {
    long uid = device.adapter().getUid();
    Map<String, ConnectionRecord> records = registry.records().of(uid);
    for (WorkerState.Tid held : heldTids.getOrDefault(uid, List.of())) {
      ConnectionRecord record = records.get(held.getConnection());
      if (record != null
          && record.state() == Connection.State.ESTABLISHED
          && record.fields().getTid() == held.getTid()
          && held.getEstablished()) {
        client.newEndpoint(device, record).adopt();
      } else {
        device.releaseOrphan(held.getTid());
      }
    }
    for (ConnectionRecord record : records.values()) {
      if (record.endpoint() == null) {
        boolean sameRun = record.incarnation() == device.link().incarnation();
        registry.end(record, sameRun ? ENDED_UNSEEN : WORKER_RESTARTED);
      }
    }
    for (WorkerState.Qp held : heldQps.getOrDefault(uid, List.of())) {
      ConnectionRecord record = records.get(held.getConnection());
      if (record == null || record.isOver()) {
        var unbind =
            UnbindQp.newBuilder()
                .setConnection(held.getConnection())
                .setDestroy(record == null || !record.cameUp());
        device.send(0, HostMessage.newBuilder().setUnbindQp(unbind));
      }
    }
    for (ConnectionRecord record : List.copyOf(records.values())) {
      ConnectionRecord peer = record.peer();
      if (record.endpoint() != null && peer != null && peer.isOver()) {
        registry.abort(record, Ending.PEER_LOST); // Nobody was there to hear its goodbye.
      }
    }
    listeners.reconcile(device, client, heldListeners.getOrDefault(uid, List.of()));
  }
}
