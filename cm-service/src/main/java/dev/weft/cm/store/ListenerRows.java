package dev.weft.cm.store;

import static dev.weft.kit.store.Table.Type.BIGINT;
import static dev.weft.kit.store.Table.Type.BOOLEAN;
import static dev.weft.kit.store.Table.Type.INT;
import static dev.weft.kit.store.Table.Type.TEXT;
import static dev.weft.kit.store.Table.Type.TIMESTAMP;

import dev.weft.api.v1.Listener;
import dev.weft.api.v1.Responder;
import dev.weft.cm.connection.ListenEndpoint;
import dev.weft.kit.resource.Times;
import dev.weft.kit.store.Database;
import dev.weft.kit.store.ProtoText;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.Table;
import java.util.function.ObjLongConsumer;

/** The {@code listeners} table. */
public final class ListenerRows {
  private static final Table TABLE =
      Table.named("listeners")
          .key("name", TEXT)
          .column("adapter_uid", BIGINT)
          .column("adapter", TEXT)
          .column("port", INT)
          .column("auto_accept", BOOLEAN)
          .column("stid", INT)
          .column("backlog", INT)
          .column("mpa", TEXT)
          .column("ib", TEXT)
          .column("qp", TEXT)
          .column("responder", TEXT)
          .column("idle_timeout_ms", BIGINT)
          .column("create_time", TIMESTAMP);

  private ListenerRows() {}

  public static Row put(ListenEndpoint listener) {
    Listener view = listener.view();
    return TABLE.put(
        view.getName(),
        listener.adapterUid(),
        view.getAdapter(),
        view.getPort(),
        view.getAutoAccept(),
        view.getStid(),
        view.getBacklog(),
        ProtoText.write(view.getMpa()),
        ProtoText.write(view.getIb()),
        view.getQp(),
        view.hasIdleTimeout() ? view.getResponder().name() : null,
        view.hasIdleTimeout() ? Times.duration(view.getIdleTimeout()).toMillis() : null,
        Times.instant(view.getCreateTime()));
  }

  public static Row delete(ListenEndpoint listener) {
    return TABLE.delete(listener.view().getName());
  }

  /** Passes on each listener with its adapter's uid. */
  public static void load(Database database, ObjLongConsumer<Listener> reader) {
    database.query(
        "select * from listeners",
        row -> {
          var view =
              Listener.newBuilder()
                  .setName(row.getString("name"))
                  .setAdapter(row.getString("adapter"))
                  .setPort(row.getInt("port"))
                  .setAutoAccept(row.getBoolean("auto_accept"))
                  .setQp(row.getString("qp"))
                  .setStid(row.getInt("stid"))
                  .setBacklog(row.getInt("backlog"))
                  .setCreateTime(Times.timestamp(row.getTimestamp("create_time").toInstant()));
          ProtoText.readIfAny(row.getString("mpa"), view::getMpaBuilder);
          ProtoText.readIfAny(row.getString("ib"), view::getIbBuilder);
          if (row.getObject("responder") instanceof String kind) {
            ListenEndpoint.respond(
                view, Responder.Kind.valueOf(kind), row.getLong("idle_timeout_ms"));
          }
          reader.accept(view.build(), row.getLong("adapter_uid"));
        });
  }
}
