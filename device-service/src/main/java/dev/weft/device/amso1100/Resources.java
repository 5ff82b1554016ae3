package dev.weft.device.amso1100;

import static java.util.Objects.requireNonNull;

import dev.weft.api.v1.Amso1100;
import dev.weft.device.amso1100.Handle.Kind;
import dev.weft.device.slots.Slots;
import dev.weft.device.verbs.Errors;
import dev.weft.device.verbs.ModelState;
import dev.weft.device.verbs.ProtectionDomain;
import dev.weft.device.verbs.QueuePair;
import dev.weft.device.verbs.Verbs;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Queue;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The PD id or the firmware's handle of each verbs object. All of them outlast a restart. */
final class Resources {
  private static final String PD_ID = "pd_id";
  private static final String HANDLE = "handle";
  private static final String RECEIVE_QUEUE = "receive_queue";
  private static final String CURSOR = "cursor";

  private final ModelState state;
  private final HandleTable table;
  private final Requests requests;
  private final Slots<ProtectionDomain> pds;
  private final Map<Object, Handle> handles = new HashMap<>();
  private final Map<Integer, QueuePair> qps = new HashMap<>();

  /** While a call is applied: the handles that its requests were given. */
  private @Nullable Queue<Handle> granted;

  /** Likewise, the id that its requests gave for a PD that it makes. */
  private OptionalInt promisedPd = OptionalInt.empty();

  Resources(Verbs verbs, HandleTable table, Requests requests) {
    this.table = table;
    this.requests = requests;
    state = verbs.modelState();
    pds = new Slots<>(0, verbs.limits().getMaxPd());
    pds.resumeAt(state.number(CURSOR, PD_ID, 0));
  }

  /** The host alone picks a PD's id: the next free one after the last that it gave. */
  void add(ProtectionDomain pd) {
    if (state.get(PD_ID, pd.name()) == null) {
      boolean promised = promisedPd.isPresent() && pds.get(promisedPd.getAsInt()) == null;
      state.put(PD_ID, pd.name(), promised ? promisedPd.getAsInt() : pds.nextFree());
      state.put(CURSOR, PD_ID, pds.cursor());
    }
    pds.put(idOf(pd), pd);
  }

  /** Picks the id of a PD that is yet to be made. */
  int nextPdId() {
    if (pds.isFull()) {
      throw Errors.full("TOO_MANY_PDS", "The adapter has no PD id left. Delete a PD first.");
    }
    return pds.nextFree();
  }

  void remove(ProtectionDomain pd) {
    pds.remove(idOf(pd));
    state.remove(PD_ID, pd.name());
  }

  int idOf(ProtectionDomain pd) {
    return state.number(PD_ID, pd.name(), 0);
  }

  /** Runs the part of a call that makes or deletes its objects, once the firmware has agreed. */
  <T> T apply(Queue<Handle> handlesGranted, OptionalInt newPd, Supplier<T> call) {
    promisedPd = newPd;
    granted = handlesGranted;
    try {
      return call.get();
    } finally {
      granted = null;
      promisedPd = OptionalInt.empty();
    }
  }

  boolean isRestored(String name) {
    return state.get(HANDLE, name) != null;
  }

  /** Gives an object the handle that it had before a restart, or the one made for it. */
  Handle add(Kind kind, Object object, String name) {
    Handle handle;
    if (isRestored(name)) {
      handle =
          new Handle(kind, state.number(HANDLE, name, 0), state.number(RECEIVE_QUEUE, name, 0));
      table.mark(handle, true);
    } else {
      handle = requireNonNull(granted).remove();
      state.put(HANDLE, name, handle.number());
      if (kind == Kind.QP) {
        state.put(RECEIVE_QUEUE, name, handle.receiveQueue());
      }
    }
    handles.put(object, handle);
    if (object instanceof QueuePair qp) {
      qps.put(handle.number(), qp);
    }
    return handle;
  }

  /** An object that goes with no call of its own, as a connection's QP does, is destroyed now. */
  void remove(Object object, String name) {
    Handle handle = requireNonNull(handles.remove(object));
    qps.remove(handle.number(), object);
    state.remove(HANDLE, name);
    state.remove(RECEIVE_QUEUE, name);
    if (granted == null) {
      destroy(handle);
    } else {
      table.mark(handle, false);
    }
  }

  /** Destroys, newest first, what the firmware made for a call that came to nothing. */
  void discard(ArrayDeque<Handle> unused) {
    while (!unused.isEmpty()) {
      destroy(unused.removeLast());
    }
  }

  Handle handleOf(Object object) {
    return requireNonNull(handles.get(object));
  }

  @Nullable QueuePair qp(int handle) {
    return qps.get(handle);
  }

  boolean isEmpty() {
    return handles.isEmpty();
  }

  List<Amso1100.Pd> describePds() {
    return pds.values().stream()
        .map(pd -> Amso1100.Pd.newBuilder().setName(pd.name()).setPdId(idOf(pd)).build())
        .toList();
  }

  private void destroy(Handle handle) {
    var _ =
        requests
            .run(new Errand().then(handle.kind().destroy, handle.number()), () -> true)
            .whenComplete((_, _) -> table.mark(handle, false));
  }
}
