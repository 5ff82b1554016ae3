package dev.weft.cm;

import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.api.v1.ConnectionServiceGrpc;
import dev.weft.api.v1.Cxgb3ServiceGrpc;
import dev.weft.api.v1.Listener;
import dev.weft.cm.connection.ListenEndpoint;
import dev.weft.cm.connection.Timers;
import dev.weft.cm.manager.ConnectionManager;
import dev.weft.cm.store.ConnectionRows;
import dev.weft.cm.store.ListenerRows;
import dev.weft.kit.Service;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.store.Journal;
import dev.weft.kit.store.Row;
import io.grpc.ManagedChannel;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** The connection manager, wired to PostgreSQL, the directory and the workers. */
public final class CmService implements Service {
  /** The gRPC services that a standby must already have on its port. */
  public static final List<ServiceDescriptor> API =
      List.of(
          ConnectionServiceGrpc.getServiceDescriptor(), Cxgb3ServiceGrpc.getServiceDescriptor());

  private final DirectoryCache directory = new DirectoryCache();
  private final Journal journal;
  private final Loop loop;
  private final ConnectionManager manager;
  private final CmMeters meters;
  private final Workers workers;
  private final Announcer announcer;
  private final Answers answers;
  private final Cxgb3Calls cxgb3;
  private final List<ServerServiceDefinition> definitions;

  private CmService(ServiceKit kit, Channels channels) {
    var timers = new Timers(Instant.now());
    journal = kit.journal();
    loop = new Loop(timers);
    manager = new ConnectionManager(timers, new SplittableRandom(), kit.stored());
    meters = new CmMeters(kit.meters());
    workers = new Workers(loop, manager, directory, channels, meters, kit.lease().term());
    announcer = new Announcer(kit.events());
    answers = new Answers(manager, journal, meters, announcer);
    ListenerRows.load(kit.database(), manager.listeners()::restore);
    manager.registry().restore(ConnectionRows.load(kit.database()));
    var context = new Context(loop, manager, directory, workers);
    cxgb3 = new Cxgb3Calls(context, kit);
    definitions = List.of(api(kit, context), cxgb3.bind(kit), kit.telemetry(this::checkReady));
  }

  /** Loads the saved state and starts. It does not wait for the other services. */
  public static Service start(ServiceKit kit, ManagedChannel fabricService, Channels channels) {
    kit.claimSchema();
    var service = new CmService(kit, channels);
    service.loop.start(service::endTurn);
    service.directory.watch(fabricService, update -> service.loop.run(() -> service.apply(update)));
    return service;
  }

  @Override
  public List<ServerServiceDefinition> definitions() {
    return definitions;
  }

  @Override
  public void close() {
    directory.close();
    loop.stop(
        () -> {
          workers.close();
          manager.stop();
        });
  }

  private ServerServiceDefinition api(ServiceKit kit, Context context) {
    var listeners = new ListenerCalls(context, announcer);
    var queries = new ConnectionQueries(context);
    var changes = new ConnectionChanges(context, queries, answers);
    return kit.rpcs(ConnectionServiceGrpc.getServiceDescriptor())
        .change(ConnectionServiceGrpc.getCreateListenerMethod(), listeners::create)
        .query(ConnectionServiceGrpc.getGetListenerMethod(), listeners::get)
        .query(ConnectionServiceGrpc.getListListenersMethod(), listeners::list)
        .change(ConnectionServiceGrpc.getDeleteListenerMethod(), listeners::delete)
        .change(ConnectionServiceGrpc.getCreateConnectionMethod(), changes::create)
        .query(ConnectionServiceGrpc.getGetConnectionMethod(), queries::get)
        .query(ConnectionServiceGrpc.getListConnectionsMethod(), queries::list)
        .change(ConnectionServiceGrpc.getDeleteConnectionMethod(), changes::delete)
        .change(ConnectionServiceGrpc.getAcceptConnectionMethod(), changes::accept)
        .change(ConnectionServiceGrpc.getRejectConnectionMethod(), changes::reject)
        .change(ConnectionServiceGrpc.getDisconnectConnectionMethod(), changes::disconnect)
        .change(ConnectionServiceGrpc.getAbortConnectionMethod(), changes::abort)
        .query(ConnectionServiceGrpc.getGetTidTablesMethod(), queries::tidTables)
        .build();
  }

  /** Nobody waits for the commit: after a crash, the next snapshot removes the same rows. */
  private void apply(DirectoryUpdate update) {
    List<Row> dropped = new ArrayList<>();
    for (ListenEndpoint listener : manager.apply(update)) {
      dropped.add(ListenerRows.delete(listener));
      dropped.add(
          announcer.listener("LISTENER_DELETED", listener.view(), "went with its adapter."));
    }
    update.getRemovedWorkersList().forEach(workers::forget);
    update.getWorkersList().forEach(workers::follow);
    dropped.addAll(cxgb3.follow(update));
    journal.append(dropped);
  }

  private void endTurn() {
    for (Listener full : manager.registry().overflows().takeNews()) {
      String verb = "refused a request, because the adapter's TID table is full.";
      journal.append(List.of(announcer.listener("LISTENER_TID_TABLE_FULL", full, verb)));
    }
    answers.settle();
    workers.flush();
    meters.sample(manager);
  }

  private void checkReady() {
    loop.refuseIfStopped();
    directory.awaitCurrent();
    workers.checkAttached();
  }
}
