package dev.weft.fabric.registry;

import com.google.protobuf.Message;
import dev.weft.fabric.directory.Directory;
import dev.weft.fabric.ledger.Ledger;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.error.Waits;
import dev.weft.kit.event.EventLog;
import dev.weft.kit.rpc.Change;
import dev.weft.kit.store.Commit;
import dev.weft.kit.store.Journal;
import dev.weft.kit.store.Row;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;

/** The one way to change a fabric. A fabric's changes take turns, in the order of their arrival. */
public final class Epochs implements AutoCloseable {
  private final Ledger ledger;
  private final Journal journal;
  private final EventLog events;
  private final Directory directory;
  private final Fabrics fabrics;

  // Virtual threads are not preempted, so routing on them would stall other calls.
  private final ExecutorService threads =
      Executors.newCachedThreadPool(Thread.ofPlatform().name("epoch-", 0).daemon().factory());

  public Epochs(ServiceKit kit, Ledger ledger, Directory directory, Fabrics fabrics) {
    this.ledger = ledger;
    journal = kit.journal();
    events = kit.events();
    this.directory = directory;
    this.fabrics = fabrics;
  }

  /**
   * Makes a fabric's next epoch, and returns it once it is committed and every live worker has
   * taken it. An edit that sets nothing makes no epoch, but its rows are committed all the same.
   * Call it outside the ledger.
   *
   * @param edit decides the change from {@link EpochChange#previous}, on another thread. It may be
   *     slow, and may refuse by throwing.
   * @param commit queues the rows, with the call's answer, while the ledger is held
   */
  public Epoch change(
      LiveFabric fabric, Consumer<EpochChange> edit, BiFunction<Epoch, List<Row>, Commit> commit) {
    Epoch next;
    Ledger.Entry entry;
    fabric.turn.lock();
    try {
      var change = new EpochChange(fabric, events);
      next = Waits.get(threads.submit(() -> prepare(change, edit)));
      entry = apply(change, next, commit);
    } catch (RejectedExecutionException e) {
      throw Directory.shuttingDown();
    } finally {
      fabric.turn.unlock();
    }
    directory.awaitWatchers(entry);
    return next;
  }

  /** Makes a change whose edit gives the answer, so that a long one is not built in the ledger. */
  public <R extends Message> R answer(
      LiveFabric fabric, Change<R> call, Function<EpochChange, R> edit) {
    var answer = new AtomicReference<R>();
    var _ =
        change(
            fabric,
            change -> answer.set(edit.apply(change)),
            (_, rows) -> call.commit(Objects.requireNonNull(answer.get()), rows));
    return Objects.requireNonNull(answer.get());
  }

  /** Makes a change that answers no call. */
  public void change(LiveFabric fabric, Consumer<EpochChange> edit) {
    journal.admit();
    var _ = change(fabric, edit, (_, rows) -> journal.append(rows));
  }

  /**
   * Puts what a feature has loaded back into a fabric's epoch, while the service starts. Nothing is
   * routed or written, and no feature is told.
   */
  public void restore(LiveFabric fabric, Consumer<EpochChange> edit) {
    var change = new EpochChange(fabric, events);
    edit.accept(change);
    Epoch restored = change.unrouted(change.previous().number());
    fabrics.advance(fabric, restored);
    fabrics.publish(fabric, restored);
  }

  @Override
  public void close() {
    threads.shutdown();
  }

  private Epoch prepare(EpochChange change, Consumer<EpochChange> edit) {
    edit.accept(change);
    if (!change.isEdited()) {
      return change.previous();
    }
    Epoch next = change.next(fabrics);
    FabricStore.changedRows(change.fabric(), change.previous(), next).forEach(change::write);
    fabrics.features().forEach(feature -> feature.onEpoch(change, next));
    if (change.isRerouted()) {
      change.raise("FABRIC_REROUTED", change.fabric().name(), "The fabric was rerouted.", Map.of());
    }
    return next;
  }

  private Ledger.Entry apply(
      EpochChange change, Epoch next, BiFunction<Epoch, List<Row>, Commit> commit) {
    LiveFabric fabric = change.fabric();
    synchronized (ledger) {
      fabrics.checkExists(fabric);
      change.runChecks();
      fabrics.advance(fabric, next);
      return ledger.publishAfter(
          commit.apply(next, change.apply()),
          () ->
              change.publish(
                  () -> {
                    if (change.isEdited()) {
                      fabrics.publish(fabric, next);
                    }
                  }));
    }
  }
}
