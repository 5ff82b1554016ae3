package dev.weft.device.peer;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.api.internal.v1.PeerBookings;
import dev.weft.api.internal.v1.PeerBurst;
import dev.weft.api.internal.v1.PeerHello;
import dev.weft.api.internal.v1.PeerMessage;
import dev.weft.api.internal.v1.PeerServiceGrpc;
import dev.weft.api.internal.v1.WorkerEntry;
import dev.weft.device.carrier.Burst;
import dev.weft.device.carrier.Carrier;
import dev.weft.device.carrier.MemoryCarrier;
import dev.weft.kit.directory.DirectoryCache;
import dev.weft.kit.error.ApiException;
import dev.weft.kit.rpc.Channels;
import dev.weft.kit.rpc.Receiver;
import dev.weft.kit.rpc.Reconnector;
import dev.weft.kit.rpc.Sender;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes a burst to the worker that hosts its adapter. This worker's own stay in memory. */
public final class PeerCarrier implements Carrier, AutoCloseable {
  /** Shared by all links, so that one which is made anew goes on from where the last one was. */
  final AtomicLong lastNumber = new AtomicLong();

  final Counter sentPackets;
  final Counter lostPackets;
  final Consumer<Map<String, Long>> onBookings;

  private final PeerHello self;
  private final DirectoryCache directory;
  private final Channels channels;
  private final Carrier local = new MemoryCarrier();
  private final Map<Long, Executor> loops = new ConcurrentHashMap<>();
  private final Map<String, PeerLink> links = new ConcurrentHashMap<>();
  private final Map<String, Reconnector<PeerMessage, PeerMessage>> dialled = new HashMap<>();

  /** For what arrives. The senders' windows bound how many there are. */
  private final Deque<Burst> spare = new ConcurrentLinkedDeque<>();

  private boolean closed;

  /**
   * Makes one that knows no other worker yet.
   *
   * @param onBookings takes what another worker has passed to {@link #share}
   */
  public PeerCarrier(
      String worker,
      long incarnation,
      DirectoryCache directory,
      Channels channels,
      MeterRegistry meters,
      Consumer<Map<String, Long>> onBookings) {
    self = PeerHello.newBuilder().setWorker(worker).setIncarnation(incarnation).build();
    this.directory = directory;
    this.channels = channels;
    this.onBookings = onBookings;
    sentPackets =
        Counter.builder("weft.device.peer.packets")
            .description("Packets for adapters on other workers")
            .register(meters);
    lostPackets =
        Counter.builder("weft.device.peer.lost.packets")
            .description("Packets on their way to a worker when it was given up")
            .register(meters);
    Gauge.builder(
            "weft.device.peer.streams",
            () -> links.values().stream().filter(PeerLink::isOpen).count())
        .description("Other workers to which a stream is open")
        .register(meters);
  }

  @Override
  public void attach(long adapterUid, Executor loop, Burst.PacketReceiver receiver) {
    local.attach(adapterUid, loop, receiver);
    loops.put(adapterUid, loop);
  }

  @Override
  public void detach(long adapterUid) {
    loops.remove(adapterUid);
    local.detach(adapterUid);
  }

  @Override
  public void send(long adapterUid, int port, Burst burst, Runnable done) {
    PeerLink link = linkTo(adapterUid);
    if (link == null) {
      local.send(adapterUid, port, burst, done);
    } else {
      link.send(adapterUid, port, burst, done);
    }
  }

  @Override
  public @Nullable String otherWorkerOf(long adapterUid) {
    AdapterEntry adapter = links.isEmpty() ? null : directory.adapter(adapterUid);
    return adapter == null || adapter.getWorker().equals(self.getWorker())
        ? null
        : adapter.getWorker();
  }

  @Override
  public boolean isAway(long adapterUid) {
    PeerLink link = linkTo(adapterUid);
    return link != null && link.isGivenUp();
  }

  /** Names the other workers to which no stream is open. */
  public List<String> missedWorkers() {
    return links.entrySet().stream()
        .filter(link -> !link.getValue().isOpen())
        .map(Map.Entry::getKey)
        .toList();
  }

  /** Tells every other worker how many bytes this one has put through each rate limit. */
  public void share(Map<String, Long> octets) {
    PeerBookings bookings = PeerBookings.newBuilder().putAllOctets(octets).build();
    links.values().forEach(link -> link.send(bookings));
  }

  /** Keeps a link to the latest run of every other worker. */
  public synchronized void follow(DirectoryUpdate update) {
    update.getRemovedWorkersList().forEach(this::unlink);
    for (WorkerEntry worker : update.getWorkersList()) {
      if (closed || worker.getName().equals(self.getWorker())) {
        continue;
      }
      PeerLink link = links.get(worker.getName());
      if (link != null && link.leadsTo(worker)) {
        link.setLive(worker.getLive());
      } else {
        link(worker);
      }
    }
  }

  /** Gives up on the workers that have been silent too long. Call it several times a second. */
  public void checkSilence(long nowNanos) {
    links.values().forEach(link -> link.checkSilence(nowNanos));
  }

  /** Serves a stream that another worker has opened. */
  public Receiver<PeerMessage> accept(Sender<PeerMessage> sender) {
    return new Receiver<>() {
      private @Nullable Receiver<PeerMessage> stream;

      @Override
      public void onMessage(PeerMessage message) {
        if (stream == null) {
          PeerLink link = links.get(message.getHello().getWorker());
          if (link == null) {
            throw unknownRun();
          }
          link.check(message.getHello());
          stream = link.open(sender);
        }
        stream.onMessage(message);
      }

      @Override
      public void onClose() {
        if (stream != null) {
          stream.onClose();
        }
      }
    };
  }

  @Override
  public synchronized void close() {
    closed = true;
    links.keySet().forEach(this::unlink);
  }

  static ApiException unknownRun() {
    return ApiException.unavailable(
        "UNKNOWN_PEER", "One of the two workers has not yet heard of the other's latest start.");
  }

  /** Hands a burst that has arrived to its adapter, and tells its link when that has taken it. */
  void deliver(PeerLink from, long number, PeerBurst arrived) {
    Executor loop = loops.getOrDefault(arrived.getAdapterUid(), Runnable::run);
    Burst used = spare.pollFirst();
    Burst burst = used != null ? used : new Burst();
    burst.load(arrived.getPackets());
    local.send(
        arrived.getAdapterUid(),
        arrived.getPort(),
        burst,
        () -> {
          burst.clear();
          spare.addFirst(burst);
          if (from.noteTaken(number)) {
            loop.execute(from::sendTaken); // After the adapter's answer, which can carry the news.
          }
        });
  }

  private @Nullable PeerLink linkTo(long adapterUid) {
    String worker = otherWorkerOf(adapterUid);
    return worker == null ? null : links.get(worker);
  }

  /** Replaces any earlier link in one step, so that no sender finds the worker without one. */
  private void link(WorkerEntry worker) {
    var hello = self.toBuilder().setPeerIncarnation(worker.getIncarnation()).build();
    var link = new PeerLink(this, hello, worker);
    end(worker.getName(), links.put(worker.getName(), link));
    if (self.getWorker().compareTo(worker.getName()) < 0 && !worker.getAddress().isEmpty()) {
      dialled.put(
          worker.getName(),
          new Reconnector<>(
              channels.to(worker.getAddress()), PeerServiceGrpc.getCarryMethod(), link::open));
    }
  }

  private void unlink(String worker) {
    end(worker, links.remove(worker));
  }

  private void end(String worker, @Nullable PeerLink link) {
    if (link != null) {
      link.close();
    }
    var reconnector = dialled.remove(worker);
    if (reconnector != null) {
      reconnector.close();
    }
  }
}
