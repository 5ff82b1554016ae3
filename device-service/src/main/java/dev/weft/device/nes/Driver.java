package dev.weft.device.nes;

import dev.weft.api.v1.Fault;
import dev.weft.api.v1.GetNesRequest;
import dev.weft.api.v1.Nes;
import dev.weft.api.v1.NesOptions;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.meters.ModelMeters;
import dev.weft.device.nes.Statistics.Count;
import dev.weft.device.verbs.QueuePair;
import dev.weft.kit.resource.Page;
import dev.weft.kit.resource.Times;
import io.micrometer.core.instrument.Counter;
import java.util.ArrayDeque;
import java.util.List;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** The driver's PAU path for one interface: management QPs, one worker, and control commands. */
final class Driver {
  private static final int FIRST_MANAGEMENT_QPN = 36;
  private static final int MANAGEMENT_QPS = 4;
  private static final int SCALED_WINDOW = 256_960;
  private static final int CONTROL_SLOTS = 2_048;
  private static final int MAX_PAGE = 100;

  private record Work(PauQp qp, Frame segment) {}

  final EventLoop loop;
  final Statistics statistics = new Statistics();
  final int window;
  final long hashCommandNanos;
  private final int controlSlots;
  private final List<ManagementQp> managementQps;
  private final NavigableMap<Long, PauQp> pauQps = new TreeMap<>();
  private final Queue<Work> work = new ArrayDeque<>();
  private final Queue<Runnable> downloads = new ArrayDeque<>();
  private final Counter createdQps;
  private final Counter destroyedQps;
  private boolean outOfMemory;
  private boolean failsHashCommands;

  Driver(NesOptions options, EventLoop loop, ModelMeters meters) {
    this.loop = loop;
    window = options.getReceiveWindow() == 0 ? SCALED_WINDOW : options.getReceiveWindow();
    controlSlots = options.getControlSlots() == 0 ? CONTROL_SLOTS : options.getControlSlots();
    hashCommandNanos = Times.duration(options.getHashCommandTime()).toNanos();
    managementQps =
        IntStream.range(0, !options.hasPau() || options.getPau() ? MANAGEMENT_QPS : 0)
            .mapToObj(i -> new ManagementQp(FIRST_MANAGEMENT_QPN + i, loop, () -> !outOfMemory))
            .toList();
    createdQps = meters.own("pau.create.qps", "QPs that have moved into PAU mode");
    destroyedQps = meters.own("pau.destroy.qps", "QPs destroyed in PAU mode");
  }

  void onFaults(List<Fault> faults) {
    outOfMemory = faults.stream().anyMatch(Fault::hasOutOfMemory);
    failsHashCommands = faults.stream().anyMatch(Fault::hasHashFailure);
  }

  boolean hasPau() {
    return !managementQps.isEmpty();
  }

  boolean failsHashCommands() {
    return failsHashCommands;
  }

  boolean isInPauMode(QueuePair qp) {
    return !pauQps.isEmpty() && pauQps.containsKey((long) qp.qpn());
  }

  /** Puts a QP in PAU mode, or gives one that already is the state for its next connection. */
  PauQp enterPauMode(QueuePair qp, PauQp.Offload adapter, int next) {
    var pau =
        new PauQp(qp.name(), this, managementQps.get(qp.qpn() % MANAGEMENT_QPS), adapter, next);
    if (pauQps.put((long) qp.qpn(), pau) == null) {
      statistics.add(Count.PAU_QPS_CREATED);
      createdQps.increment();
    }
    return pau;
  }

  void onDestroyed(long qpn) {
    PauQp pau = pauQps.remove(qpn);
    if (pau != null) {
      pau.close();
      statistics.add(Count.PAU_QPS_DESTROYED);
      destroyedQps.increment();
    }
  }

  /** Takes a segment from the adapter, and leaves it for the worker. */
  void receive(PauQp qp, Frame segment) {
    if (!qp.hasRealEntry()) {
      statistics.add(Count.MISSED_FRAMES);
    } else if (qp.managementQp.receive()) {
      statistics.add(Count.MANAGEMENT_FRAMES);
    } else {
      statistics.add(Count.NO_BUFFER_DROPS);
      qp.dropped(segment);
      return;
    }
    if (work.isEmpty()) {
      loop.execute(this::runWorker);
    }
    work.add(new Work(qp, segment));
  }

  boolean canDownload() {
    return !outOfMemory && downloads.size() < controlSlots;
  }

  /** Queues a download command, which holds its slot until the adapter has carried it out. */
  void download(Runnable command) {
    statistics.add(Count.FORWARDED_FRAMES);
    if (downloads.isEmpty()) {
      loop.execute(this::completeDownloads);
    }
    downloads.add(command);
  }

  void shutDown() {
    work.clear();
    List.copyOf(pauQps.keySet()).forEach(this::onDestroyed);
    managementQps.forEach(ManagementQp::destroy);
  }

  Nes.Builder view(GetNesRequest request) {
    int size = request.getPageSize() == 0 ? MAX_PAGE : Math.min(MAX_PAGE, request.getPageSize());
    Page<PauQp> page =
        Page.ofNumbers(
            pauQps, _ -> true, request.getParent() + "/nes", size, request.getPageToken());
    return Nes.newBuilder()
        .setPau(hasPau())
        .setReceiveWindow(window)
        .setPauCreateQps((long) createdQps.count())
        .setPauDestroyQps((long) destroyedQps.count())
        .setStatistics(statistics.view())
        .addAllManagementQps(managementQps.stream().map(ManagementQp::view).toList())
        .addAllPauQps(page.map(PauQp::view))
        .setNextPageToken(page.nextPageToken());
  }

  private void runWorker() {
    for (Work next; (next = work.poll()) != null; ) {
      if (next.qp.isClosed()) {
        statistics.add(Count.ORPHAN_FRAMES);
      } else {
        next.qp.take(next.segment);
      }
    }
  }

  private void completeDownloads() {
    for (Runnable command; (command = downloads.poll()) != null; ) {
      command.run();
    }
  }
}
