package dev.weft.cm;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.Connection;
import dev.weft.api.v1.GetConnectionRequest;
import dev.weft.api.v1.GetTidTablesRequest;
import dev.weft.api.v1.ListConnectionsRequest;
import dev.weft.api.v1.ListConnectionsResponse;
import dev.weft.api.v1.TidTables;
import dev.weft.cm.connection.ConnectionRecord;
import dev.weft.cm.connection.Index;
import dev.weft.cm.tid.Device;
import dev.weft.cm.tid.IdTable;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Page;

/** The API's calls that read connections and TID tables. */
final class ConnectionQueries {
  private static final String TID_TABLES = "/tidTables";

  private final Context context;
  private final Index<ConnectionRecord> records;

  ConnectionQueries(Context context) {
    this.context = context;
    records = context.manager().registry().records();
  }

  Connection get(GetConnectionRequest request) {
    return context.loop().call(() -> require(request.getName()).view());
  }

  ListConnectionsResponse list(ListConnectionsRequest request) {
    var scope = context.scope(records, request.getAdapter());
    Connection.State state = request.getState();
    return context
        .loop()
        .call(
            () -> {
              Page<ConnectionRecord> page =
                  Page.ofIds(
                      scope.get(),
                      record ->
                          state == Connection.State.STATE_UNSPECIFIED || record.state() == state,
                      "connections " + state + " " + request.getAdapter(),
                      request.getPageSize(),
                      request.getPageToken());
              return ListConnectionsResponse.newBuilder()
                  .addAllConnections(page.map(ConnectionRecord::view))
                  .setNextPageToken(page.nextPageToken())
                  .build();
            });
  }

  TidTables tidTables(GetTidTablesRequest request) {
    AdapterEntry adapter = context.reachParent(request.getName(), TID_TABLES);
    return context.loop().call(() -> view(context.manager().requireDevice(adapter)));
  }

  /** On any thread: finds a record, or throws NOT_FOUND. */
  ConnectionRecord require(String nameOrId) {
    String name = Names.qualify("connections", nameOrId);
    ConnectionRecord record = records.get(name);
    if (record == null) {
      throw ApiException.notFound(
          "CONNECTION_NOT_FOUND",
          name + " does not exist. GET /v1/connections lists those that do.");
    }
    return record;
  }

  private static TidTables view(Device device) {
    return TidTables.newBuilder()
        .setName(device.adapter().getName() + TID_TABLES)
        .setStids(view(device.stids()))
        .setAtids(view(device.atids()))
        .setTids(view(device.tids()))
        .build();
  }

  private static TidTables.Table view(IdTable table) {
    return TidTables.Table.newBuilder()
        .setFirst(table.first())
        .setSize(table.size())
        .setInUse(table.inUse())
        .build();
  }
}
