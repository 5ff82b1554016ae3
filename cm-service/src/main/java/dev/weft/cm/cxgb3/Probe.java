package dev.weft.cm.cxgb3;

import com.google.common.collect.EvictingQueue;
import dev.weft.api.internal.v1.DeviceMessage.CplCase;
import dev.weft.api.internal.v1.HostMessage;
import dev.weft.api.v1.Cxgb3Client;
import dev.weft.api.v1.TidEntry;
import dev.weft.api.v1.TidRequest;
import dev.weft.cm.connection.Failures;
import dev.weft.cm.tid.Client;
import dev.weft.cm.tid.Device;
import dev.weft.cm.tid.Owner;
import dev.weft.cm.tid.StackTable;
import dev.weft.kit.error.ApiException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Queue;

/** A client that a user registered. It notes its calls, and owns the entries that it is told to. */
final class Probe extends Client {
  private static final int KEPT_CALLS = 256;

  /** Tables compare these by identity. */
  record Context(T3Device t3, String text) {}

  /** One hardware TID may be inserted again under another context. */
  private record Key(TidEntry.Table table, int id, String text) {
    static Key of(TidEntry.Table table, int id, String text) {
      return new Key(table, id, table == TidEntry.Table.TID ? text : "");
    }
  }

  final long order;

  private final Cxgb3Client description;
  private final Queue<Cxgb3Client.Call> calls = EvictingQueue.create(KEPT_CALLS);
  private final Map<T3Device, Map<Key, Context>> held = new HashMap<>();

  Probe(Cxgb3Client description, long order) {
    this.order = order;
    this.description = description;
    for (String opcode : description.getOpcodesList()) {
      handle(
          CplCase.valueOf(opcode),
          (context, _) -> {
            note(opcode, ((Context) context).t3, ((Context) context).text);
            return description.getResult();
          });
    }
  }

  String name() {
    return description.getName();
  }

  Cxgb3Client view() {
    return description.toBuilder().addAllCalls(calls).build();
  }

  @Override
  protected void add(Device device) {
    if (device.driver() instanceof T3Device t3) {
      note("add", t3, "");
    }
  }

  /** Nobody reclaims a client's entries for it. */
  @Override
  protected void remove(Device device) {
    if (device.driver() instanceof T3Device t3) {
      note("remove", t3, "");
      held.getOrDefault(t3, Map.of()).forEach((key, context) -> giveBack(t3, key, context));
      held.remove(t3);
    }
  }

  /** Returns the id of the entry. */
  int take(T3Device t3, TidRequest request) {
    var context = new Context(t3, request.getContext());
    var owner = new Owner(this, context);
    int id =
        t3.table(request.getTable()) instanceof StackTable stack
            ? allocate(t3, stack, request, owner)
            : insert(t3, request, owner);
    held.computeIfAbsent(t3, _ -> new LinkedHashMap<>())
        .put(Key.of(request.getTable(), id, context.text), context);
    return id;
  }

  void free(T3Device t3, TidRequest request) {
    Key key = Key.of(request.getTable(), requireId(request), request.getContext());
    Map<Key, Context> ofDevice = held.get(t3);
    Context context = ofDevice == null ? null : ofDevice.remove(key);
    if (context == null) {
      throw ApiException.notFound(
              "TID_NOT_HELD",
              "%s does not hold %s %s%s. Free only what :takeTid gave it, and only once."
                  .formatted(
                      name(),
                      key.table,
                      Integer.toUnsignedString(key.id),
                      key.table == TidEntry.Table.TID ? " as \"" + key.text + "\"" : ""))
          .withErrno("EINVAL");
    }
    giveBack(t3, key, context);
    if (key.table == TidEntry.Table.TID && !t3.isT3a()) {
      t3.device.send(
          key.id, HostMessage.newBuilder().setTidRelease(Device.SIGNAL).setConnection(name()));
      Owner owner = t3.device.tids().owner(key.id);
      if (owner != null && owner.client() instanceof Probe) {
        t3.device.tids().clear(key.id); // Outright, whoever is there. But never a connection.
      }
    }
  }

  private static int allocate(T3Device t3, StackTable table, TidRequest request, Owner owner) {
    if (request.hasId()) {
      throw ApiException.invalidArgument(
          "INVALID_TID", "The table picks each " + request.getTable() + ". Leave id out.");
    }
    if (request.getTable() == TidEntry.Table.ATID) {
      IwchClient.checkAtidReserve(t3.device);
    }
    int id = table.allocate(owner);
    if (id == StackTable.NONE) {
      throw Failures.tableFull(t3.device, request.getTable().name(), table);
    }
    return id;
  }

  private int insert(T3Device t3, TidRequest request, Owner owner) {
    var tids = t3.device.tids();
    int id = requireId(request);
    if (!tids.covers(id)) {
      throw ApiException.invalidArgument(
          "INVALID_TID", "A hardware TID is from 0 to %d.".formatted(tids.size() - 1));
    }
    Owner present = tids.owner(id);
    Key key = Key.of(TidEntry.Table.TID, id, request.getContext());
    if ((present != null && !(present.client() instanceof Probe))
        || held.getOrDefault(t3, Map.of()).containsKey(key)) {
      throw ApiException.alreadyExists(
          "TID_IN_USE",
          "TID %d is a connection's, or was inserted with this context. Use another."
              .formatted(id));
    }
    if (tids.inUse() >= tids.size()) {
      throw Failures.tableFull(t3.device, "TID", tids);
    }
    tids.insert(id, owner);
    return id;
  }

  private static int requireId(TidRequest request) {
    if (!request.hasId()) {
      throw ApiException.invalidArgument("INVALID_TID", "Give the entry's id.");
    }
    return request.getId();
  }

  private static void giveBack(T3Device t3, Key key, Context context) {
    if (t3.table(key.table) instanceof StackTable stack) {
      stack.free(key.id);
    } else {
      t3.device.tids().remove(key.id, context);
    }
  }

  private void note(String callback, T3Device t3, String context) {
    calls.add(
        Cxgb3Client.Call.newBuilder()
            .setCallback(callback)
            .setDevice(t3.name())
            .setAdapter(t3.device.adapter().getName())
            .setContext(context)
            .build());
  }
}
