package dev.weft.it.sim;

import com.google.protobuf.Message;
import dev.weft.api.internal.v1.AdapterEntry;
import dev.weft.api.v1.Access;
import dev.weft.api.v1.CreateMrRequest;
import dev.weft.api.v1.CreateSrqRequest;
import dev.weft.api.v1.DeleteMrRequest;
import dev.weft.api.v1.GetHfi1Request;
import dev.weft.api.v1.Mr;
import dev.weft.api.v1.RecvWr;
import dev.weft.api.v1.Sge;
import dev.weft.api.v1.TidRdma;
import dev.weft.device.hfi1.Hfi1Engine;
import dev.weft.device.loop.EventLoop;
import dev.weft.device.memory.Region;
import dev.weft.device.memory.RegionFiles;
import dev.weft.device.meters.ModelMeters;
import dev.weft.device.net.HostNetwork;
import dev.weft.device.offload.Engine;
import dev.weft.device.verbs.Commons;
import dev.weft.device.verbs.SharedReceiveQueue;
import dev.weft.device.verbs.Verbs;
import dev.weft.device.worker.Shard;
import dev.weft.kit.limit.Budget;
import dev.weft.kit.limit.Share;
import dev.weft.kit.store.Commit;
import dev.weft.kit.store.Row;
import dev.weft.kit.store.RowSink;
import dev.weft.kit.store.Table;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/**
 * A worker with one real adapter. Its journal and its region files are all that is stood in for.
 */
final class Host implements Clock.Actor, AutoCloseable {
  static final int PAGE = 4_096;

  /** The most that a request moves: two TID RDMA segments and a half. */
  static final int MAX_BULK = 160 * PAGE;

  private static final int REGION_BYTES = 16 * PAGE;
  private static final byte[] NOISE = new byte[4 * MAX_BULK];
  private static final HostNetwork NO_SOCKETS = new HostNetwork(List.of());
  private static final ModelMeters METERS = new ModelMeters(new SimpleMeterRegistry(), "simulated");
  private static final List<Access.Flag> ALL_RIGHTS =
      List.of(
          Access.Flag.LOCAL_WRITE,
          Access.Flag.REMOTE_WRITE,
          Access.Flag.REMOTE_READ,
          Access.Flag.REMOTE_ATOMIC);

  static {
    new Random(0).nextBytes(NOISE);
  }

  final String id;
  final AdapterEntry entry;
  final Shard shard;
  final Verbs verbs;
  final Engine engine;
  final Budget budget = new Budget(Share.QUEUED, Long.MAX_VALUE);
  final ReferenceMemory memory = new ReferenceMemory();
  final List<End> ends = new ArrayList<>();

  /** What its requests send. Nobody may write to it. */
  final Mr source;

  /** Null if its model has none. */
  final SharedReceiveQueue srq;

  final Map<Long, RecvWr> sharedReceives = new LinkedHashMap<>();

  long receivesPosted;

  private final Scenario scenario;
  private final Trace trace;
  private Mr open;
  private long used;

  Host(int uid, String id, Scenario scenario, Clock clock, Network network, Trace trace) {
    this.id = id;
    this.scenario = scenario;
    this.trace = trace;
    entry = network.place(uid, id);
    shard = Shard.on(new EventLoop(clock::now), network);
    var commons =
        new Commons(
            new SlowJournal(clock.lane(Clock.MILLI)),
            new NoEventLog(),
            new NoFiles(),
            new Budget(Share.STORED, Long.MAX_VALUE),
            budget,
            scenario.random);
    verbs = new Verbs(entry, shard.loop(), commons, METERS);
    verbs.initialize();
    engine = shard.plug(entry, verbs, network.directory, network.paths, NO_SOCKETS, METERS);
    engine.routes().setTap(trace.tap(id));
    source =
        register(scenario.bulky ? MAX_BULK + PAGE : REGION_BYTES, List.of(Access.Flag.REMOTE_READ));
    open = register(REGION_BYTES);
    srq =
        verbs.limits().getMaxSrq() == 0
            ? null
            : verbs.createSrq(CreateSrqRequest.getDefaultInstance());
    clock.add(this);
  }

  @Override
  public long nanosToWork() {
    return shard.loop().nanosToWork();
  }

  @Override
  public void step() {
    shard.loop().step();
    ends.forEach(End::poll);
  }

  /** Makes a change as the API does, which takes it through the model's firmware, if any. */
  <T> T change(Message request, Supplier<T> call) {
    CompletableFuture<T> outcome = verbs.hooks().carry(request, call);
    while (!outcome.isDone() && nanosToWork() <= 0) {
      shard.loop().step();
    }
    Broken.unless(outcome.isDone(), "%s does not answer %s", id, request);
    return outcome.join();
  }

  /** Empty on any model but hfi1. */
  TidRdma tidRdma() {
    return engine instanceof Hfi1Engine hfi1
        ? hfi1.view(GetHfi1Request.getDefaultInstance()).getTidRdma()
        : TidRdma.getDefaultInstance();
  }

  /** Makes a region that is open to all, and full of noise. */
  Mr register(int length) {
    return register(length, ALL_RIGHTS);
  }

  void deregister(Mr mr) {
    trace.note(id, "deletes", mr);
    memory.freeze(mr.getAddress());
    change(
        DeleteMrRequest.newBuilder().setName(mr.getName()).build(),
        () -> {
          verbs.regions().delete(verbs.mrs().require(mr.getName()));
          return true;
        });
  }

  /** Returns bytes that nothing else has been given, after a gap that nothing may touch. */
  Sge fresh(int length, int alignment) {
    long at = Math.ceilDiv(used + 1 + scenario.random.nextInt(8), alignment) * alignment;
    if (at + length > open.getLength()) {
      open = register(Math.max(REGION_BYTES, length + PAGE));
      at = 0;
    }
    used = at + length;
    return part(open, at, length);
  }

  static Sge part(Mr mr, long offset, int length) {
    return Sge.newBuilder()
        .setAddress(mr.getAddress() + offset)
        .setLkey(mr.getLkey())
        .setLength(length)
        .build();
  }

  @Override
  public void close() {
    verbs.mrs().all().forEach(Region::close);
    shard.loop().close();
  }

  private Mr register(int length, List<Access.Flag> rights) {
    var request =
        CreateMrRequest.newBuilder()
            .setParent(entry.getName())
            .setLength(length)
            .addAllAccess(rights)
            .build();
    Region region = change(request, () -> verbs.regions().create(request));
    int from = scenario.random.nextInt(NOISE.length - length);
    byte[] noise = Arrays.copyOfRange(NOISE, from, from + length);
    Broken.unless(region.store(0, noise, 0, length), "a new region takes no bytes");
    memory.add(() -> verbs.regions().view(region), region::load, noise);
    return verbs.regions().view(region);
  }

  private record SlowJournal(Executor commits) implements RowSink {
    @Override
    public void admit() {}

    @Override
    public Commit append(List<Row> rows) {
      return new Commit(CompletableFuture.runAsync(() -> {}, commits), () -> true);
    }
  }

  private static final class NoEventLog implements Commons.EventRows {
    private static final Row ROW = Table.named("events").key("id", Table.Type.BIGINT).put(0L);

    @Override
    public Row row(String type, String resource, String message, Map<String, String> attributes) {
      return ROW;
    }
  }

  private static final class NoFiles extends RegionFiles {
    NoFiles() {
      super(java.nio.file.Path.of("unused"), Long.MAX_VALUE, () -> Long.MAX_VALUE);
    }

    @Override
    protected MemorySegment allocate(java.nio.file.Path file, long length, Arena arena) {
      return arena.allocate(length, PAGE);
    }
  }
}
