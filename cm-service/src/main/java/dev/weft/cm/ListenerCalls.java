package dev.weft.cm;

import com.google.protobuf.Empty;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.CreateListenerRequest;
import dev.weft.api.v1.DeleteListenerRequest;
import dev.weft.api.v1.GetListenerRequest;
import dev.weft.api.v1.ListListenersRequest;
import dev.weft.api.v1.ListListenersResponse;
import dev.weft.api.v1.Listener;
import dev.weft.cm.connection.ListenEndpoint;
import dev.weft.cm.manager.Listeners;
import dev.weft.cm.store.ListenerRows;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Page;
import dev.weft.kit.rpc.Change;
import dev.weft.kit.store.Row;
import java.util.List;
import java.util.function.Function;

/** The API's calls on listeners. */
final class ListenerCalls {
  private final Context context;
  private final Announcer announcer;
  private final Loop loop;
  private final Listeners listeners;

  ListenerCalls(Context context, Announcer announcer) {
    this.announcer = announcer;
    this.context = context;
    loop = context.loop();
    listeners = context.manager().listeners();
  }

  Listener create(CreateListenerRequest request, Change<Listener> change) {
    AdapterEntry adapter = context.reach(request.getAdapter());
    var resolved = request.toBuilder().setQp(Inputs.qpName(adapter, request.getQp())).build();
    Function<ListenEndpoint, Listener> commit =
        listener -> {
          Row event = announcer.listener("LISTENER_CREATED", listener.view(), "is open.");
          change.commit(listener.view(), List.of(ListenerRows.put(listener), event));
          return listener.view();
        };
    return loop.await(
        loop.call(() -> context.manager().listen(adapter, resolved).thenApply(commit)));
  }

  Listener get(GetListenerRequest request) {
    return loop.call(() -> require(request.getName()).view());
  }

  ListListenersResponse list(ListListenersRequest request) {
    var scope = context.scope(listeners.index(), request.getAdapter());
    return loop.call(
        () -> {
          Page<ListenEndpoint> page =
              Page.ofIds(
                  scope.get(),
                  ListenEndpoint::isOpen,
                  "listeners " + request.getAdapter(),
                  request.getPageSize(),
                  request.getPageToken());
          return ListListenersResponse.newBuilder()
              .addAllListeners(page.map(ListenEndpoint::view))
              .setNextPageToken(page.nextPageToken())
              .build();
        });
  }

  Empty delete(DeleteListenerRequest request, Change<Empty> change) {
    Context.awaitCleanup(
        loop.call(
            () -> {
              ListenEndpoint listener = require(request.getName());
              Row event = announcer.listener("LISTENER_DELETED", listener.view(), "was deleted.");
              change.commit(
                  Empty.getDefaultInstance(), List.of(ListenerRows.delete(listener), event));
              return listeners.delete(listener);
            }));
    return Empty.getDefaultInstance();
  }

  private ListenEndpoint require(String nameOrId) {
    String name = Names.qualify("listeners", nameOrId);
    ListenEndpoint listener = listeners.index().get(name);
    if (listener == null || !listener.isOpen()) {
      throw ApiException.notFound(
          "LISTENER_NOT_FOUND", name + " does not exist. GET /v1/listeners lists those that do.");
    }
    return listener;
  }
}
