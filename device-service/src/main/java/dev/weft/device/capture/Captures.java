package dev.weft.device.capture;

import com.google.common.io.ByteStreams;
import com.google.protobuf.Empty;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.Capture;
import dev.weft.api.v1.Capture.EndReason;
import dev.weft.api.v1.CreateCaptureRequest;
import dev.weft.api.v1.ListCapturesRequest;
import dev.weft.api.v1.ListCapturesResponse;
import dev.weft.device.memory.RegionFiles;
import dev.weft.device.offload.Engine;
import dev.weft.device.verbs.Verbs;
import dev.weft.kit.ServiceKit;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.error.Waits;
import dev.weft.kit.resource.Names;
import dev.weft.kit.resource.Page;
import dev.weft.kit.resource.Times;
import dev.weft.kit.rpc.Change;
import dev.weft.kit.rpc.Download;
import dev.weft.kit.store.Commit;
import dev.weft.kit.store.Journal;
import dev.weft.wire.pcapng.Pcapng;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A worker's captures. Its lock guards their records, and is never held while a file is used. */
public final class Captures implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Captures.class);
  private static final int MAX_KEPT = 64;
  private static final long DEFAULT_PACKETS = 1_000_000;
  private static final long DEFAULT_BYTES = 64L << 20;
  private static final long DEFAULT_MILLIS = 600_000;

  /** A capture as it is stored, and while it runs, its recording. */
  private static final class Entry {
    SavedCapture saved;
    @Nullable Recording recording;

    /** Done once {@link #saved} says how it ended. */
    CompletableFuture<Void> ended = CompletableFuture.completedFuture(null);

    Entry(SavedCapture saved) {
      this.saved = saved;
    }
  }

  private final String worker;
  private final Journal journal;
  private final Disk disk;
  private final NavigableMap<String, Entry> byName = new TreeMap<>();
  private boolean closed;

  /** Ends the captures that a crash left running, and deletes the files that have no row. */
  public Captures(String worker, ServiceKit kit, Path folder) throws IOException {
    this.worker = worker;
    journal = kit.journal();
    disk = new Disk(folder, folder.toFile()::getUsableSpace);
    Set<Path> wanted = new HashSet<>();
    for (SavedCapture saved : SavedCapture.load(kit.database(), worker)) {
      wanted.add(saved.fileIn(folder));
      byName.put(
          saved.view().getName(), new Entry(saved.view().hasEndTime() ? saved : recover(saved)));
    }
    try (Stream<Path> files = Files.list(folder)) {
      files.filter(file -> !wanted.contains(file)).forEach(RegionFiles::delete);
    }
  }

  /** Starts one. Call it on the adapter's loop. */
  public synchronized Capture start(
      Verbs verbs,
      Engine engine,
      Executor loop,
      CreateCaptureRequest request,
      Change<Capture> change) {
    AdapterEntry adapter = engine.entry();
    String name = adapter.getName() + "/captures/" + Names.chosenOrNewId(request.getId(), "c");
    checkRoom(name);
    Capture view = describe(name, request);
    var file = new CaptureFile(disk, SavedCapture.fileIn(disk.folder, adapter.getUid(), view));
    var recording = new Recording(view, file, loop, sink -> Tap.of(verbs, engine, sink));
    var entry = new Entry(new SavedCapture(adapter.getUid(), recording.tap.linkType(), view));
    entry.recording = recording;
    entry.ended = recording.outcome.thenAccept(outcome -> noteEnd(entry, outcome));
    byName.put(name, entry);
    change.commit(view, List.of(entry.saved.put(worker)));
    recording.start(entry.saved.header());
    return view;
  }

  public Capture get(String name) {
    return view(require(name));
  }

  public ListCapturesResponse list(String adapter, ListCapturesRequest request) {
    Page<Entry> page;
    synchronized (this) {
      page =
          Page.ofIds(
              of(adapter),
              _ -> true,
              adapter + "/captures",
              request.getPageSize(),
              request.getPageToken());
    }
    return ListCapturesResponse.newBuilder()
        .addAllCaptures(page.map(this::view))
        .setNextPageToken(page.nextPageToken())
        .build();
  }

  public Capture stop(String name, Change<Capture> change) {
    Entry entry = require(name);
    Waits.get(end(entry, EndReason.STOPPED));
    synchronized (this) {
      change.commit(
          entry.saved.view(), isKept(entry) ? List.of(entry.saved.put(worker)) : List.of());
      return entry.saved.view();
    }
  }

  public void download(String name, long offset, Download answer) throws IOException {
    Entry entry = require(name);
    long length = view(entry).getBytes();
    Path file = saved(entry).fileIn(disk.folder);
    if (length == 0 || file.toFile().length() < length) {
      throw ApiException.failedPrecondition(
          "CAPTURE_FILE_LOST",
          "The file of " + name + " is missing or cut short. Delete it, and capture again.");
    }
    if (offset > length) {
      throw ApiException.invalidArgument(
          "OFFSET_PAST_END", "%s has %d bytes. Give an offset up to that.".formatted(name, length));
    }
    String fileName = name.replaceFirst("adapters/", "").replace("/captures/", "-") + ".pcapng";
    try (InputStream in = Files.newInputStream(file)) {
      in.skipNBytes(offset);
      ByteStreams.limit(in, length - offset)
          .transferTo(answer.openFile("application/x-pcapng", fileName));
    }
  }

  public Empty delete(String name, Change<Empty> change) {
    Entry entry = require(name);
    Waits.get(end(entry, EndReason.STOPPED));
    synchronized (this) {
      if (isKept(entry)) {
        forget(entry, change.commit(Empty.getDefaultInstance(), List.of(entry.saved.delete())));
      }
    }
    return Empty.getDefaultInstance();
  }

  /** Deletes the captures of the adapters that are gone. */
  public synchronized void follow(DirectoryCache directory) {
    for (Entry entry : List.copyOf(byName.values())) {
      if (directory.adapter(entry.saved.adapterUid()) == null) {
        forget(entry, journal.append(List.of(entry.saved.delete())));
      }
    }
  }

  /** Deletes the rows of the captures that a worker had, up to an adapter's uid. */
  public static void purgeRows(ServiceKit kit, String worker, long uidLimit) {
    var _ =
        kit.journal()
            .append(
                SavedCapture.load(kit.database(), worker).stream()
                    .filter(saved -> saved.adapterUid() < uidLimit)
                    .map(SavedCapture::delete)
                    .toList());
  }

  /** Ends those that run. The adapters' loops must still be running. */
  @Override
  public void close() {
    List<CompletableFuture<Void>> ends;
    synchronized (this) {
      closed = true;
      ends = byName.values().stream().map(entry -> end(entry, EndReason.WORKER_RESTARTED)).toList();
    }
    ends.forEach(CompletableFuture::join);
    disk.close();
  }

  private static Capture describe(String name, CreateCaptureRequest request) {
    long millis =
        request.hasMaxDuration()
            ? Times.duration(request.getMaxDuration()).toMillis()
            : DEFAULT_MILLIS;
    return Capture.newBuilder()
        .setName(name)
        .setState(Capture.State.RUNNING)
        .setMaxPackets(request.getMaxPackets() == 0 ? DEFAULT_PACKETS : request.getMaxPackets())
        .setMaxBytes(request.getMaxBytes() == 0 ? DEFAULT_BYTES : request.getMaxBytes())
        .setMaxDuration(Times.ofMillis(millis))
        .setSnapLength(
            request.getSnapLength() == 0 ? Pcapng.MAX_SNAP_LENGTH : request.getSnapLength())
        .setCreateTime(Times.timestamp(Instant.now()))
        .build();
  }

  private SavedCapture recover(SavedCapture running) {
    SavedCapture ended;
    try {
      ended =
          running.ended(
              EndReason.WORKER_RESTARTED,
              CaptureFile.recover(running.fileIn(disk.folder), running.header()));
    } catch (IOException e) {
      LOG.warn("Cannot recover {}: {}", running.view().getName(), e.toString());
      ended = running.ended(EndReason.DISK_FAILED, new CaptureFile.Size(0, 0));
    }
    var _ = journal.append(List.of(ended.put(worker)));
    return ended;
  }

  private void checkRoom(String name) {
    if (closed) {
      throw ApiException.shuttingDown();
    }
    if (byName.containsKey(name)) {
      throw ApiException.alreadyExists(
          "CAPTURE_EXISTS", name + " already exists. Choose another id, or delete it first.");
    }
    for (Entry other : of(Names.root(name)).values()) {
      if (other.recording != null) {
        throw ApiException.failedPrecondition(
            "CAPTURE_RUNNING",
            other.saved.view().getName()
                + " is running, and an adapter runs one at a time. Stop it first.");
      }
    }
    if (byName.size() >= MAX_KEPT) {
      throw ApiException.resourceExhausted(
          "TOO_MANY_CAPTURES",
          "%s keeps its limit of %d captures. Delete one, such as %s."
              .formatted(worker, MAX_KEPT, byName.firstKey()));
    }
  }

  private NavigableMap<String, Entry> of(String adapter) {
    return byName.subMap(adapter + "/", true, adapter + "/~", false);
  }

  private synchronized Entry require(String name) {
    Entry entry = byName.get(name);
    if (entry == null) {
      throw ApiException.notFound(
          "CAPTURE_NOT_FOUND",
          "%s does not exist. GET /v1/%s/captures lists those that do."
              .formatted(name, Names.root(name)));
    }
    return entry;
  }

  private Capture view(Entry entry) {
    CompletableFuture<CaptureFile.Size> size;
    synchronized (this) {
      if (entry.recording == null) {
        return entry.saved.view();
      }
      size = entry.recording.sync();
    }
    CaptureFile.Size soFar = Waits.get(size);
    SavedCapture saved = saved(entry);
    return saved.view().hasEndTime() ? saved.view() : saved.viewWith(soFar);
  }

  private synchronized SavedCapture saved(Entry entry) {
    return entry.saved;
  }

  private synchronized CompletableFuture<Void> end(Entry entry, EndReason reason) {
    if (entry.recording != null) {
      entry.recording.stop(reason);
    }
    return entry.ended;
  }

  private synchronized void noteEnd(Entry entry, Recording.Outcome outcome) {
    entry.saved = entry.saved.ended(outcome.reason(), outcome.size());
    entry.recording = null;
    if (isKept(entry)) {
      var _ = journal.append(List.of(entry.saved.put(worker)));
    }
  }

  private boolean isKept(Entry entry) {
    return entry.equals(byName.get(entry.saved.view().getName()));
  }

  /** A file outlives its row, so that a crash never leaves a row without its packets. */
  private void forget(Entry entry, Commit deletion) {
    byName.remove(entry.saved.view().getName());
    Path file = entry.saved.fileIn(disk.folder);
    CompletableFuture<Void> ended = end(entry, EndReason.STOPPED);
    deletion.whenDurable(
        () -> {
          var _ = ended.thenRunAsync(() -> RegionFiles.delete(file), Thread::startVirtualThread);
        });
  }
}
