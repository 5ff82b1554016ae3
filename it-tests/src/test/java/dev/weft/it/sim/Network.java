package dev.weft.it.sim;

import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.internal.v1.DirectoryUpdate;
import dev.weft.api.internal.v1.FabricEntry;
import dev.weft.api.internal.v1.GetPathRequest;
import dev.weft.api.internal.v1.Impairment;
import dev.weft.api.internal.v1.Path;
import dev.weft.api.v1.Fault;
import dev.weft.api.v1.Route;
import dev.weft.device.carrier.Burst;
import dev.weft.device.carrier.Carrier;
import dev.weft.device.carrier.MemoryCarrier;
import dev.weft.device.path.PathFinder;
import dev.weft.kit.directory.DirectoryCache;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Function;

/**
 * The fabric between two adapters. It answers as the fabric service would, so its faults are
 * carried out by the code that carries out a user's.
 */
final class Network implements Carrier {
  static final long FABRIC_UID = 1;
  static final int PKEY = 0xFFFF;
  private static final int SUBNET = 0xC612_0000; // 198.18.0.0

  private static final int ROCE_HEADROOM = 200;

  final DirectoryCache directory = new DirectoryCache();
  final PathFinder paths = new PathFinder(this::findPath, directory);

  private final Scenario scenario;
  private final Clock clock;
  private final Trace trace;
  private final Carrier carrier = new MemoryCarrier();
  private final Map<Long, Executor> cables = new HashMap<>();
  private final Map<Long, List<Impairment>> faultsBySender = new HashMap<>();
  private final Executor answers;
  private int cuts;
  private boolean forgotten;
  private long epoch;

  Network(Scenario scenario, Clock clock, Trace trace) {
    this.scenario = scenario;
    this.clock = clock;
    this.trace = trace;
    answers = clock.lane(200 * Clock.MICRO);
    change("the fabric is up");
  }

  /** Adds an adapter to the directory. */
  AdapterEntry place(int uid, String id) {
    var entry =
        AdapterEntry.newBuilder()
            .setUid(uid)
            .setName("adapters/" + id)
            .setWorker(id)
            .setModel(scenario.model)
            .setFabricUid(FABRIC_UID)
            .setNodeGuid(0x100 + uid)
            .setIpAddress(SUBNET + uid);
    entry
        .addPortsBuilder()
        .setNumber(1)
        .setActive(true)
        .setGuid(0x200 + uid)
        .setLid(scenario.isEthernet() ? 0 : scenario.lidBase + uid)
        .addPkeys(PKEY);
    AdapterSettings.draw(scenario, entry);
    directory.apply(DirectoryUpdate.newBuilder().addAdapters(entry).build());
    return entry.build();
  }

  /** Starts the faults, and has the last of them end with the scenario's span. */
  void startFaults() {
    if (scenario.weather == Scenario.Weather.CLEAR) {
      return;
    }
    boolean harsh = scenario.weather == Scenario.Weather.HARSH;
    for (long sender : cables.keySet()) {
      faultsBySender.put(sender, drawFaults(sender, harsh ? 0.3 : 0.02));
    }
    change("faults start");
    // A short span would otherwise be over before the first retry.
    long lasting = scenario.spanNanos + scenario.oneOf(0L, 50 * Clock.MILLI, 20 * Clock.SECOND);
    clock.after(
        lasting,
        () -> {
          faultsBySender.clear();
          change("faults stop");
        });
    for (int i = harsh ? scenario.random.nextInt(3) : 0; i > 0; i--) {
      long longest = scenario.oneOf(Clock.MILLI, 300 * Clock.MILLI, 20 * Clock.SECOND);
      clock.within(scenario.spanNanos, () -> cut(longest));
    }
  }

  /** Has every question for a path refused from now on. */
  void forgetAdapters() {
    forgotten = true;
    change("the adapters are forgotten");
  }

  @Override
  public void attach(long adapterUid, Executor loop, Burst.PacketReceiver receiver) {
    cables.put(adapterUid, clock.lane(scenario.oneOf(2, 50) * Clock.MICRO));
    carrier.attach(adapterUid, loop, receiver);
  }

  @Override
  public void detach(long adapterUid) {
    carrier.detach(adapterUid);
  }

  @Override
  public void send(long adapterUid, int port, Burst burst, Runnable done) {
    cables.get(adapterUid).execute(() -> carrier.send(adapterUid, port, burst, done));
  }

  private List<Impairment> drawFaults(long sender, double worst) {
    List<Impairment> faults = new ArrayList<>();
    List<Function<Fault.Builder, Fault.Chance.Builder>> kinds =
        new ArrayList<>(
            List.of(
                Fault.Builder::getDropBuilder,
                Fault.Builder::getDuplicateBuilder,
                Fault.Builder::getReorderBuilder,
                Fault.Builder::getCorruptBuilder));
    if (scenario.isOmniPath()) {
      kinds.add(Fault.Builder::getCongestionBuilder);
    }
    for (int kind = 0; kind <= kinds.size(); kind++) {
      if (scenario.oneIn(2)) {
        Fault.Builder fault = Fault.newBuilder().setSeed(scenario.random.nextLong());
        if (kind < kinds.size()) {
          kinds.get(kind).apply(fault).setProbability(scenario.random.nextDouble(worst));
        } else {
          fault.getDelayBuilder().getJitterBuilder().setNanos(scenario.oneOf(100_000, 3_000_000));
        }
        faults.add(Impairment.newBuilder().setKey(sender + "/" + kind).setFault(fault).build());
        trace.note("fabric", "harms what " + sender + " sends:", fault);
      }
    }
    return faults;
  }

  private void cut(long longest) {
    cuts++;
    change("the cable is cut");
    clock.within(
        longest,
        () -> {
          cuts--;
          change("a cut is mended");
        });
  }

  private void change(String what) {
    trace.note("fabric", what, "");
    var fabric =
        FabricEntry.newBuilder()
            .setUid(FABRIC_UID)
            .setEpoch(++epoch)
            .setLinkLayer(scenario.model.getLinkLayer());
    directory.apply(DirectoryUpdate.newBuilder().addFabrics(fabric).build());
  }

  private void findPath(GetPathRequest request, StreamObserver<Path> answer) {
    if (forgotten || (cuts > 0 && scenario.oneIn(4))) { // As for an adapter that is being deleted.
      answers.execute(() -> answer.onError(Status.NOT_FOUND.asException()));
      return;
    }
    int peer =
        switch (request.getDestinationCase()) {
          case LID -> request.getLid() - scenario.lidBase;
          case IP_ADDRESS -> request.getIpAddress() - SUBNET;
          default -> (int) request.getAdapterUid();
        };
    Path.Builder path =
        Path.newBuilder()
            .setEpoch(epoch)
            .addPortIds((int) request.getAdapterUid())
            .setPkey(PKEY)
            .setMtu(
                scenario.mtu + (scenario.isEthernet() && !scenario.isIwarp() ? ROCE_HEADROOM : 0));
    if (cuts > 0 || directory.adapter(peer) == null) {
      path.setResult(Route.Result.NO_ROUTE);
    } else {
      path.setResult(Route.Result.DELIVERED)
          .addPortIds(peer)
          .setPeerAdapterUid(peer)
          .setPeerPort(1)
          .setDlid(scenario.isEthernet() ? 0 : scenario.lidBase + peer)
          .setRateMbps(100_000)
          .addAllImpairments(faultsBySender.getOrDefault(request.getAdapterUid(), List.of()));
    }
    answers.execute(() -> answer.onNext(path.build()));
  }
}
