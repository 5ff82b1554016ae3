package dev.weft.cm;

import com.google.protobuf.Empty;
import com.google.protobuf.Message;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.api.v1.CreateCxgb3ClientRequest;
import dev.weft.api.v1.Cxgb3;
import dev.weft.api.v1.Cxgb3Client;
import dev.weft.api.v1.Cxgb3ClientRequest;
import dev.weft.api.v1.Cxgb3ServiceGrpc;
import dev.weft.api.v1.ListCxgb3ClientsRequest;
import dev.weft.api.v1.ListCxgb3ClientsResponse;
import dev.weft.api.v1.ListTidEntriesRequest;
import dev.weft.api.v1.ListTidEntriesResponse;
import dev.weft.api.v1.Neighbour;
import dev.weft.api.v1.SetLinkMtuRequest;
import dev.weft.api.v1.TidRequest;
import dev.weft.api.v1.UpdateNeighbourRequest;
import dev.weft.cm.cxgb3.Clients;
import dev.weft.cm.cxgb3.Injector;
import dev.weft.cm.cxgb3.IwchClient;
import dev.weft.cm.cxgb3.LinkSettings;
import dev.weft.cm.cxgb3.T3Device;
import dev.weft.cm.store.Cxgb3Rows;
import dev.weft.cm.tid.IdTable;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Page;
import dev.weft.kit.rpc.Change;
import dev.weft.kit.store.Commit;
import dev.weft.kit.store.Journal;
import dev.weft.kit.store.Row;
import io.grpc.ServerServiceDefinition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.function.Function;

/** The API's calls on the cxgb3 driver. */
final class Cxgb3Calls {
  private static final String SUFFIX = "/cxgb3";

  private final Context context;
  private final Loop loop;
  private final Journal journal;
  private final Clients clients;
  private final Map<Long, LinkSettings> links;

  /** Loads what users have set. */
  Cxgb3Calls(Context context, ServiceKit kit) {
    this.context = context;
    loop = context.loop();
    journal = kit.journal();
    IwchClient iwarp = context.manager().cxgb3();
    clients = new Clients(context.manager().demultiplexer(), iwarp);
    links = iwarp.settings();
    Cxgb3Rows.load(kit.database(), clients, links);
  }

  ServerServiceDefinition bind(ServiceKit kit) {
    return kit.rpcs(Cxgb3ServiceGrpc.getServiceDescriptor())
        .query(Cxgb3ServiceGrpc.getGetCxgb3Method(), call -> on(call.getName(), T3Device::view))
        .query(Cxgb3ServiceGrpc.getListTidEntriesMethod(), this::listEntries)
        .change(Cxgb3ServiceGrpc.getSetLinkMtuMethod(), this::setMtu)
        .change(
            Cxgb3ServiceGrpc.getInjectCplMethod(),
            (call, _) -> on(call.getName(), t3 -> Injector.inject(t3, call)))
        .change(
            Cxgb3ServiceGrpc.getTakeTidMethod(),
            (call, _) -> on(call.getName(), t3 -> clients.take(t3, call)))
        .change(Cxgb3ServiceGrpc.getFreeTidMethod(), (call, _) -> freeTid(call))
        .change(Cxgb3ServiceGrpc.getUpdateNeighbourMethod(), (call, _) -> updateNeighbour(call))
        .change(Cxgb3ServiceGrpc.getCreateCxgb3ClientMethod(), this::register)
        .query(
            Cxgb3ServiceGrpc.getGetCxgb3ClientMethod(),
            call -> loop.call(() -> clients.get(call.getName())))
        .query(Cxgb3ServiceGrpc.getListCxgb3ClientsMethod(), this::listClients)
        .change(Cxgb3ServiceGrpc.getDeleteCxgb3ClientMethod(), this::unregister)
        .build();
  }

  /** On the loop: forgets the settings of deleted adapters, and returns the rows that do so. */
  List<Row> follow(DirectoryUpdate update) {
    List<Row> rows = new ArrayList<>();
    for (long uid :
        update.getSnapshot() ? List.copyOf(links.keySet()) : update.getRemovedAdaptersList()) {
      if (context.directory().adapter(uid) == null && links.remove(uid) != null) {
        rows.addAll(Cxgb3Rows.deleteAdapter(uid));
      }
    }
    return rows;
  }

  private ListTidEntriesResponse listEntries(ListTidEntriesRequest request) {
    return on(
        request.getParent(),
        t3 -> {
          IdTable table = t3.table(request.getTable());
          Page<Integer> page =
              Page.ofIndexes(
                  table.first(),
                  table.first() + table.size(),
                  id -> table.owner(id) != null,
                  "entries " + t3.adapterUid() + " " + table.first(),
                  request.getPageSize(),
                  request.getPageToken());
          return ListTidEntriesResponse.newBuilder()
              .addAllEntries(page.map(id -> Clients.entry(t3, request.getTable(), id)))
              .setNextPageToken(page.nextPageToken())
              .build();
        });
  }

  private Cxgb3 setMtu(SetLinkMtuRequest request, Change<Cxgb3> change) {
    return on(
        request.getName(),
        t3 -> {
          t3.settings().setMtu(request.getMtu());
          return commit(change, t3.view(), Cxgb3Rows.link(t3));
        });
  }

  private Empty freeTid(TidRequest request) {
    return on(
        request.getName(),
        t3 -> {
          clients.free(t3, request);
          return Empty.getDefaultInstance();
        });
  }

  /** The answer waits for a look-up, so any idempotency key commits after the change. */
  private Neighbour updateNeighbour(UpdateNeighbourRequest request) {
    record Begun(Future<?> lookUp, Commit commit) {}
    Begun begun =
        on(
            request.getName(),
            t3 ->
                new Begun(
                    t3.update(request),
                    journal.append(List.of(Cxgb3Rows.neighbour(t3, request.getAddress())))));
    begun.commit.await();
    Context.awaitCleanup(begun.lookUp);
    return on(request.getName(), t3 -> t3.neighbour(request.getAddress()));
  }

  private Cxgb3Client register(CreateCxgb3ClientRequest request, Change<Cxgb3Client> change) {
    return loop.call(
        () -> {
          Cxgb3Client client = clients.register(request);
          return commit(change, client, Cxgb3Rows.put(client, Instant.now()));
        });
  }

  private Cxgb3Client unregister(Cxgb3ClientRequest request, Change<Cxgb3Client> change) {
    return loop.call(
        () -> {
          Cxgb3Client client = clients.unregister(request.getName());
          return commit(change, client, Cxgb3Rows.delete(client));
        });
  }

  private ListCxgb3ClientsResponse listClients(ListCxgb3ClientsRequest request) {
    Page<Cxgb3Client> page =
        Page.ofNumbers(
            loop.call(clients::all),
            _ -> true,
            "cxgb3Clients",
            request.getPageSize(),
            request.getPageToken());
    return ListCxgb3ClientsResponse.newBuilder()
        .addAllCxgb3Clients(page.items())
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  private static <R extends Message> R commit(Change<R> change, R answer, Row row) {
    change.commit(answer, List.of(row));
    return answer;
  }

  /** Runs a call on the loop, with the device that a name such as adapters/a/cxgb3 stands for. */
  private <R> R on(String name, Function<T3Device, R> call) {
    AdapterEntry adapter = context.reachParent(name, SUFFIX);
    if (!adapter.getModel().getName().equals(IwchClient.MODEL)) {
      throw ApiException.failedPrecondition(
          "WRONG_MODEL",
          "%s is of the model %s, not cxgb3. Name an adapter of that model."
              .formatted(adapter.getName(), Names.idIn("models", adapter.getModel().getName())));
    }
    return loop.call(
        () -> call.apply((T3Device) context.manager().requireDevice(adapter).driver()));
  }
}
