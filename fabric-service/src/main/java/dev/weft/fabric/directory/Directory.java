package dev.weft.fabric.directory;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DirectoryAck;
import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.api.internal.v1.FabricEntry;
import dev.weft.api.internal.v1.WorkerEntry;
import dev.weft.fabric.ledger.Ledger;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.rpc.Receiver;
import dev.weft.kit.rpc.Sender;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/** The directory as watchers know it, and how far each of them has come. */
public final class Directory implements AutoCloseable {
  /**
   * Nobody waits for some changes, such as a flap's, so they would pile up for a stalled watcher.
   */
  private static final int MAX_UNACKNOWLEDGED = 10_000;

  private final Duration silenceLimit;
  private final Map<String, WorkerEntry> workers = new TreeMap<>();
  private final Map<Long, FabricEntry> fabrics = new TreeMap<>();
  private final Map<Long, AdapterEntry> adapters = new TreeMap<>();
  private final Set<Watcher> watchers = new HashSet<>();
  private long revision = 1;
  private long uidLimit;
  private boolean closed;

  public Directory(Duration silenceLimit) {
    this.silenceLimit = silenceLimit;
  }

  /** Opens a watch, and sends it the whole directory. */
  public synchronized Receiver<DirectoryAck> watch(Sender<DirectoryUpdate> sender) {
    var watcher = new Watcher(sender);
    if (closed) {
      sender.close(shuttingDown());
      return watcher;
    }
    watchers.add(watcher);
    sender.send(
        DirectoryUpdate.newBuilder()
            .setRevision(revision)
            .setSnapshot(true)
            .setUidLimit(uidLimit)
            .addAllWorkers(workers.values())
            .addAllFabrics(fabrics.values())
            .addAllAdapters(adapters.values())
            .build());
    return watcher;
  }

  /** Takes a change, and sends it to every watcher. It never blocks. */
  public synchronized void publish(DirectoryUpdate.Builder change) {
    DirectoryUpdate update = change.setRevision(revision + 1).build();
    update.getRemovedAdaptersList().forEach(adapters::remove);
    update.getRemovedFabricsList().forEach(fabrics::remove);
    update.getRemovedWorkersList().forEach(workers::remove);
    uidLimit = Math.max(uidLimit, update.getUidLimit());
    update.getWorkersList().forEach(worker -> workers.put(worker.getName(), worker));
    update.getFabricsList().forEach(fabric -> fabrics.put(fabric.getUid(), fabric));
    update.getAdaptersList().forEach(adapter -> adapters.put(adapter.getUid(), adapter));
    for (Watcher watcher : List.copyOf(watchers)) {
      if (watcher.acknowledged == revision) {
        watcher.silentSinceNanos = System.nanoTime();
      } else if (revision - Math.max(watcher.acknowledged, watcher.first) > MAX_UNACKNOWLEDGED) {
        drop(watcher, silent());
      }
      watcher.sender.send(update);
    }
    revision++;
  }

  /** Waits until a change is published, and each watcher has taken it or has been dropped. */
  public void awaitWatchers(Ledger.Entry change) {
    change.await();
    synchronized (this) {
      long wanted = revision;
      for (Watcher watcher : List.copyOf(watchers)) {
        awaitAck(watcher, wanted);
      }
    }
  }

  /** The refusal that ends a stream when the service stops. */
  public static ApiException shuttingDown() {
    return ApiException.unavailable("SHUTTING_DOWN", "The fabric service is shutting down.");
  }

  @Override
  public synchronized void close() {
    closed = true;
    List.copyOf(watchers).forEach(watcher -> drop(watcher, shuttingDown()));
  }

  private void awaitAck(Watcher watcher, long wanted) {
    while (watcher.acknowledged < wanted && watchers.contains(watcher)) {
      long left = watcher.silentSinceNanos + silenceLimit.toNanos() - System.nanoTime();
      if (left <= 0) {
        drop(watcher, silent());
      }
      try {
        TimeUnit.NANOSECONDS.timedWait(this, left);
      } catch (InterruptedException e) {
        throw Waits.interrupted();
      }
    }
  }

  private static ApiException silent() {
    return ApiException.unavailable(
        "WATCHER_SILENT", "An update was not acknowledged in time. Watch again.");
  }

  private void drop(Watcher watcher, ApiException why) {
    watcher.sender.close(why);
    watcher.onClose();
  }

  private final class Watcher implements Receiver<DirectoryAck> {
    final Sender<DirectoryUpdate> sender;
    final long first = revision;
    long acknowledged;
    long silentSinceNanos = System.nanoTime();

    Watcher(Sender<DirectoryUpdate> sender) {
      this.sender = sender;
    }

    @Override
    public void onMessage(DirectoryAck ack) {
      synchronized (Directory.this) {
        if (ack.getPing()) {
          sender.send(DirectoryUpdate.newBuilder().setPong(true).build());
        } else if (ack.getRevision() > acknowledged) {
          acknowledged = Math.min(ack.getRevision(), revision);
          silentSinceNanos = System.nanoTime();
          Directory.this.notifyAll();
        }
      }
    }

    @Override
    public void onClose() {
      synchronized (Directory.this) {
        watchers.remove(this);
        Directory.this.notifyAll();
      }
    }
  }
}
